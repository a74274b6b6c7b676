"""ONNX's own conformance suite, with its own tolerances, as it is and with each node test rewritten.

A test that onnx_known_failures.toml lists must fail, and every other must pass.
"""

import functools
import tomllib
from pathlib import Path

import numpy as np
import onnx
import onnx.backend.test
import pytest
from onnx import numpy_helper

import linnet.backend

KNOWN_FAILURES = tomllib.loads(Path(__file__).with_name("onnx_known_failures.toml").read_text())["failure"]
# The "Real" category downloads its models.
NODE, MODEL = ("Node",), ("Simple", "PyTorchConverted", "PyTorchOperator")


def freeze_inputs(graph, feed, first):
    for declared in list(graph.input)[first:]:
        if declared.type.HasField("tensor_type"):
            graph.initializer.append(numpy_helper.from_array(np.asarray(feed.pop(declared.name)), declared.name))
            graph.input.remove(declared)


def forget_sizes(graph, _feed):
    """Gives each axis of each input a symbol of its own, and leaves the other shapes to be inferred."""
    for declared in graph.input:
        for axis, size in enumerate(declared.type.tensor_type.shape.dim):
            size.dim_param = f"{declared.name}_{axis}"
    for declared in graph.output:
        if declared.type.HasField("tensor_type"):
            declared.type.tensor_type.ClearField("shape")
    graph.ClearField("value_info")


freeze_parameters = functools.partial(freeze_inputs, first=1)
REWRITES = {
    "constants": [freeze_parameters],
    "folded": [functools.partial(freeze_inputs, first=0)],
    "symbolic": [forget_sizes],
    "exported": [freeze_parameters, forget_sizes],
}


def rewriting_backend(rewrites):
    """A backend that converts late, when the inputs are there for the rewrites to use."""

    class Rewriting(linnet.backend.Backend):
        def __init__(self, model):
            self.model = model

        @classmethod
        def prepare(cls, model, device):
            return cls(model)

        def run(self, inputs):
            model = onnx.ModelProto()
            model.CopyFrom(self.model)
            feed = {declared.name: value for declared, value in zip(model.graph.input, inputs, strict=True)}
            for rewrite in rewrites:
                rewrite(model.graph, feed)
            # Sizes that are made up for unrelated symbols would leave the converter's own check little to compare.
            tensors = {each.name: feed[each.name] for each in model.graph.input if each.type.HasField("tensor_type")}
            return linnet.backend.run_model(model, feed, check_inputs=tensors)

    return Rewriting


@functools.cache
def suite(variant, categories):
    backend = linnet.backend if variant == "plain" else rewriting_backend(REWRITES[variant])
    cases = onnx.backend.test.BackendTest(backend).test_cases
    return {
        name.removeprefix("test_").removesuffix("_cpu"): test
        for category in categories
        for name, test in vars(cases[f"OnnxBackend{category}ModelTest"]).items()
        if name.endswith("_cpu")
    }


def parameters(variants, categories):
    for variant in variants:
        marks = {
            name: pytest.mark.xfail(reason=failure["reason"], strict=not failure.get("may_pass"))
            for failure in KNOWN_FAILURES
            for name in failure["tests"]
            if variant in failure.get("variants", [variant])
        }
        for name in suite(variant, categories):
            yield pytest.param(variant, name, marks=marks.get(name, ()))


@pytest.mark.parametrize(("variant", "name"), list(parameters(["plain", *REWRITES], NODE)))
def test_node(variant, name):
    suite(variant, NODE)[name](None)


@pytest.mark.parametrize(("variant", "name"), list(parameters(["plain"], MODEL)))
def test_model(variant, name):
    suite(variant, MODEL)[name](None)


def test_the_whole_suite_is_there_and_known_failures_are_part_of_it():
    nodes, models = suite("plain", NODE), suite("plain", MODEL)
    assert (len(nodes), len(models)) == (1765, 140)
    assert {name for failure in KNOWN_FAILURES for name in failure["tests"]} <= {*nodes, *models}
