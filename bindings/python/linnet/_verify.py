"""Compares Linnet's reading of an ONNX model with onnxruntime's, tensor by tensor.

Linnet runs the whole model once. onnxruntime then runs each node alone, on Linnet's values of that node's inputs, so
that rounding errors do not add up, and a TopK or a comparison cannot turn them into a false alarm.
"""

import os
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
import onnxruntime
from onnx import helper

from linnet._core import Session, convert
from linnet._difference import Difference, measure
from linnet._records import Error, ValueInfo

_RANDOM_OPERATORS = ("Random", "Bernoulli", "Multinomial")
# Image models shrink their input by 32 or 64.
_MADE_UP_SIZE = 64


class Verification(NamedTuple):
    """What `verify` covered."""

    compared: int
    skipped: dict[str, str]
    """The tensors that could not be compared, each with the reason."""
    worst_error: float
    """The largest relative L2 error among the compared tensors."""


def verify(
    model: str | os.PathLike[str],
    inputs: Mapping[str, Any] | None = None,
    *,
    tolerance: float = 1e-4,
    provider: str | None = None,
) -> Verification:
    """Raises Error, with the name of the first tensor that differs. Inputs that are left out are made up."""
    if onnxruntime.__name__ != "onnxruntime":
        raise Error("verify compares with ONNX Runtime, and linnet.onnxruntime.install() has put Linnet in its place")
    values, declared = _run_linnet(model, inputs or {}, provider)
    source = onnx.load(model, format="protobuf")
    oracle = _Oracle(source, values, declared)
    errors: list[float] = []
    skipped: dict[str, str] = {}
    for node in source.graph.node:
        names = [name for name in node.output if name in values]
        expected = oracle.run(node, names) if names else []
        if isinstance(expected, str):
            skipped.update(dict.fromkeys(names, expected))
            continue
        for name, want in zip(names, expected, strict=True):
            difference = measure(values[name], want, _noise_floor(node, values))
            if not _is_tolerable(difference, node, tolerance):
                raise Error(
                    f'{os.fspath(model)}: tensor "{name}", from node "{node.name or name}" ({node.op_type}), '
                    f"is the first that differs: {difference.description}"
                )
            errors.append(difference.error)
    if skipped and not errors:
        raise Error(f"{os.fspath(model)}: no tensor could be compared: {next(iter(skipped.values()))}")
    return Verification(len(errors), skipped, max(errors, default=0.0))


def _run_linnet(
    model: str | os.PathLike[str], given: Mapping[str, Any], provider: str | None
) -> tuple[dict[str, Any], dict[str, ValueInfo]]:
    """The value and the declaration of each input, and of each tensor that the outputs depend on."""
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder, "model.lnt")
        convert(model, target, expose_all=True, check=False)
        session = Session(target.read_bytes(), provider=provider)
    made_up = _make_up([info for info in session.inputs if info.name not in given])
    feed = {**made_up, **given}
    try:
        results = session.run(None, feed)
    except Error as error:
        if not made_up:
            raise
        raise Error(f"{error}; these inputs were made up, so give real ones: {', '.join(made_up)}") from None
    # The session casts what it is given, and onnxruntime does not.
    values = {
        info.name: feed[info.name] if info.containers else np.asarray(feed[info.name], _numpy_type(info))
        for info in session.inputs
    }
    values.update(zip((info.name for info in session.outputs), results, strict=True))
    return values, {info.name: info for info in session.inputs + session.outputs}


def _numpy_type(info: ValueInfo) -> np.dtype[Any]:
    return np.dtype(object if info.dtype == "string" else info.dtype)


def _make_up(inputs: list[ValueInfo]) -> dict[str, Any]:
    """Floats from 0 to 1, and integers that are 0 or 1, which suits indices and masks alike."""
    random = np.random.default_rng(0)
    feed = {}
    for info in inputs:
        if info.shape is None or info.containers or info.dtype == "string":
            raise Error(f'input "{info.name}" is no numeric tensor of a known rank, so it cannot be made up: give it')
        shape = [
            size if isinstance(size, int) else _MADE_UP_SIZE if axis else 1 for axis, size in enumerate(info.shape)
        ]
        values = random.random(shape) if "float" in info.dtype else random.integers(2, size=shape)
        feed[info.name] = np.asarray(values).astype(info.dtype)
    return feed


def _noise_floor(node: onnx.NodeProto, values: Mapping[str, Any]) -> float:
    """A sum may cancel to nearly nothing, so its error is measured against the size of its terms too."""
    if node.op_type not in ("ReduceMean", "ReduceSum", "GlobalAveragePool") or node.input[0] not in values:
        return 0.0
    terms = values[node.input[0]].astype(np.float64)
    return float(np.abs(terms[np.isfinite(terms)]).sum() / max(terms.size, 1))


def _is_tolerable(difference: Difference, node: onnx.NodeProto, tolerance: float) -> bool:
    # The last bit of a product decides which way a value near a tie is quantised.
    if "QLinear" in node.op_type or "Quantize" in node.op_type:
        return difference.is_within(tolerance) or difference.is_rare_and_by_one
    return difference.is_within(tolerance)


def _nested(node: onnx.NodeProto) -> Iterator[onnx.NodeProto]:
    """The node, and every node of its bodies."""
    yield node
    for attribute in node.attribute:
        for inner in attribute.g.node:
            yield from _nested(inner)


def _is_arbitrary(node: onnx.NodeProto) -> bool:
    unsorted = any(attribute.name == "sorted" and attribute.i == 0 for attribute in node.attribute)
    return node.op_type.startswith(_RANDOM_OPERATORS) or (node.op_type == "TopK" and unsorted)


class _Oracle:
    """Runs single nodes of a model in onnxruntime."""

    def __init__(self, model: onnx.ModelProto, values: Mapping[str, Any], declared: Mapping[str, ValueInfo]) -> None:
        self._model = model
        self._values = values
        self._declared = declared
        self._weights = {tensor.name: tensor for tensor in model.graph.initializer}
        self._options = onnxruntime.SessionOptions()
        self._options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._options.intra_op_num_threads = 1
        self._options.log_severity_level = 4

    def run(self, node: onnx.NodeProto, outputs: list[str]) -> list[Any] | str:
        """The outputs, or the reason why there are none to compare with."""
        trains = node.op_type == "Dropout" and any(self._values.get(name, False) for name in node.input[2:])
        if trains or any(map(_is_arbitrary, _nested(node))):
            return "ONNX leaves its values, or their order, open"
        read = dict.fromkeys(name for inner in _nested(node) for name in _names_read(inner) if name not in node.output)
        feed = {name: self._values[name] for name in read if name in self._values}
        graph = helper.make_graph(
            [node],
            "node",
            [helper.make_value_info(name, self._type_of(name)) for name in feed],
            [onnx.ValueInfoProto(name=name) for name in outputs],
            [self._weights[name] for name in read if name in self._weights and name not in feed],
            sparse_initializer=[one for one in self._model.graph.sparse_initializer if one.values.name in read],
        )
        # From version 4 on, an initializer need not be an input too. onnxruntime refuses a stamp that is too new.
        single = helper.make_model(
            graph, ir_version=10, opset_imports=self._model.opset_import, functions=self._model.functions
        )
        try:
            session = onnxruntime.InferenceSession(single.SerializeToString(), self._options, ["CPUExecutionProvider"])
            return list(session.run(outputs, feed))
        except Exception as error:  # onnxruntime's errors share no narrower base.
            return f"onnxruntime cannot run it: {error}"

    def _type_of(self, name: str) -> onnx.TypeProto:
        info = self._declared[name]
        shape = np.shape(self._values[name]) if not info.containers else None
        declared = helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(_numpy_type(info)), shape)
        for container in reversed(info.containers):
            wrap = helper.make_sequence_type_proto if container == "list" else helper.make_optional_type_proto
            declared = wrap(declared)
        return declared


def _names_read(node: onnx.NodeProto) -> list[str]:
    """A body may return a value from outside as it is."""
    return [*node.input, *(output.name for attribute in node.attribute for output in attribute.g.output)]
