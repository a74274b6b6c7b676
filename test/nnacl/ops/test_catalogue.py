"""Walks every declaration, and runs each combination of provider, type and format that `linnet ops` lists for it."""

import importlib
import json
import re
from pathlib import Path

import numpy as np
import pytest
from onnx import helper

import linnet
from catalogue import CASES, T, numpy_type, prim, table
from harness import command, convert
from tracing import trace

for family in sorted(Path(__file__).parent.glob("*_cases.py")):
    importlib.import_module(family.stem)

DECLARED = [name for name, row in table().items() if row["shape_rule"]]
# These have tests of their own: they need a plug-in, or state, or their results depend on the type.
APART = {"Custom", "Append", "BitCast", "QuantDTypeCast"}


def run(model, feed, provider, **options):
    session = linnet.Session(convert(model, **options), provider=provider, profiling=True)
    return session.run(None, feed), session.profile


def test_every_primitive_has_a_rule_and_a_kernel_or_a_lowering():
    assert [row["number"] for row in table().values()][:201] == list(range(201))
    for name, row in table().items():
        works = row["shape_rule"] and bool(row["kernels"]) != bool(row["lowered_to"])
        assert works == (name not in ("NONE", "GenOP")), name
    assert set(DECLARED) == set(CASES) | APART


def test_the_primitives_have_the_numbers_of_mindspore_lite(shared):
    rows = [line.split() for line in (shared / "prim_types.tsv").read_text().splitlines()]
    assert [[str(row["number"]), name] for name, row in table().items()][:201] == rows[:201]


def test_the_table_shows_what_the_json_does():
    lines = command("linnet", "ops").stdout.splitlines()
    assert [line.split()[1] for line in lines if line.split()[0].isdigit()] == list(table())
    assert re.search(r"Conv2DFusion +xnnpack +panels +float32\n +native +panels +float32\n", "\n".join(lines))


@pytest.mark.parametrize("name", sorted(set(DECLARED) - APART))
def test_each_listed_combination_runs(name):
    row = table()[name]
    combinations = [(kernel["provider"], kernel["dtype"], kernel["format"]) for kernel in row["kernels"]]
    combinations += [("reference", dtype, "plain") for dtype in row["widened" if row["kernels"] else "dtypes"]]
    for provider, dtype, format_name in combinations:
        panels, providers = format_name == "panels", set()
        cases = [each for each in CASES[name] if each.suits(dtype)]
        assert cases, dtype
        for each in cases:
            if (panels and not any(isinstance(x, T) and x.panels for x in each.operands)) or (
                each.exact and dtype in row["widened"]
            ):
                continue
            model, feed, expected = each.prepare(dtype, panels, symbolic=True)
            try:
                outputs, profile = run(model, feed, provider, optimize=False, check=False)
                each.compare(outputs, expected)
            except Exception as error:
                error.add_note(f"on {provider}, {dtype}, {format_name}, with {each.attributes}")
                raise
            providers |= {call.provider for call in profile if call.op == name}
        assert provider in providers or provider == "reference", (provider, dtype, format_name)


@pytest.mark.parametrize("name", sorted(CASES))
@pytest.mark.parametrize("symbolic", [False, True])
def test_the_passes_and_the_self_check_keep_the_results(name, symbolic):
    for each in CASES[name]:
        dtypes = [dtype for dtype in table()[name]["dtypes"] if each.suits(dtype)]
        model, feed, expected = each.prepare("float32" if "float32" in dtypes else dtypes[0], symbolic=symbolic)
        each.compare(run(model, feed, None, check_inputs=feed)[0], expected)


@pytest.mark.parametrize("name", [name for name in CASES if table()[name]["lowered_to"] and not CASES[name][0].build])
def test_a_lowering_uses_what_it_lists(name, tmp_path):
    for each in CASES[name]:
        (tmp_path / "model.lnt").write_bytes(convert(each.prepare("float32")[0], optimize=False))
        found = json.loads(command("linnet", "inspect", tmp_path / "model.lnt", "--json", "--no-run").stdout)[
            "operators"
        ]
        views = {"Reshape", "Squeeze", "Unsqueeze", "Transpose", "Split", "BroadcastTo"}
        assert set(found) - views <= set(table()[name]["lowered_to"])


@pytest.mark.parametrize("dtype", table()["BitCast"]["dtypes"])
def test_bit_cast_keeps_the_bits(dtype):
    x = np.ones(3, numpy_type(dtype))
    bits = {"2": 2, "4": 4}.get(re.sub(r"\D*(\d*).*", r"\1", dtype), 8 * x.itemsize)
    unsigned = numpy_type(f"uint{bits}")
    model = trace(lambda x: prim.BitCast(x, to=helper.np_dtype_to_tensor_dtype(unsigned)), {"x": x})
    assert run(model, {"x": x}, None)[0][0].tobytes() == x.tobytes()


@pytest.mark.parametrize("dtype", table()["QuantDTypeCast"]["dtypes"])
def test_a_quantised_cast_goes_either_way(dtype):
    x = np.array([0, 3, 7]).astype(numpy_type(dtype))
    is_real = "float" in dtype
    model = trace(lambda x: prim.QuantDTypeCast(x, 0.25, to=3 if is_real else 1), {"x": x})
    assert run(model, {"x": x}, None)[0][0].tolist() == ([0, 12, 28] if is_real else [0, 0.75, 1.75])
