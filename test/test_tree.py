"""The tree keeps the shape that docs/internals/architecture.md describes."""

import re
from collections import Counter
from pathlib import Path

import pytest

from harness import ROOT

# A file includes only what is in its own layer or an earlier one. It is in the longest entry that its path starts with.
LAYERS = """
base/text base/rounding base/status base/port base/
schema/
nnacl/ nnacl/core nnacl/simd nnacl/kernels nnacl/drivers nnacl/ops/common nnacl/ops/math nnacl/ops/tensor nnacl/ops/nn
nnacl/ops/quantized nnacl/ops/control nnacl/ops/signal nnacl/ops/vision nnacl/ops/text
nnacl/ops/compat nnacl/ops/training nnacl/standalone
runtime/ runtime/model runtime/schedule runtime/dispatch
runtime/providers/reference runtime/providers/native runtime/providers/xnnpack runtime/providers/
runtime/session runtime/api runtime/training runtime/extras
converter/options converter/report converter/ir converter/rules converter/lowerings
converter/import/common converter/import/onnx converter/import/mindspore converter/import/tflite
converter/import/folder converter/import/
converter/passes converter/emit converter/check converter/quantize converter/training converter/
""".split()  # noqa: SIM905
PRODUCT = ["base", "schema", "nnacl", "runtime", "converter", "tools", "bindings"]


def sources(*folders):
    found = (path for folder in folders for path in (ROOT / folder).rglob("*"))
    return [path.relative_to(ROOT).as_posix() for path in found if path.suffix in (".cc", ".h", ".inc", ".py")]


def layer_of(path):
    matches = [layer for layer in LAYERS if path.startswith(layer)]
    return LAYERS.index(max(matches, key=len)) if matches else -1


def test_includes_point_one_way():
    wrong = [
        f"{path} includes {included}"
        for path in sources("base", "schema", "nnacl", "runtime", "converter")
        for included in re.findall(r'#include "(.*)"', (ROOT / path).read_text())
        if layer_of(included) > layer_of(path)
    ]
    assert not wrong


def test_no_folder_has_more_than_forty_files():
    counts = Counter(Path(path).parent for path in sources(*PRODUCT, "test", "examples", "benchmarks"))
    assert {folder: count for folder, count in counts.items() if count > 40} == {}


@pytest.mark.parametrize("operator", ["RmsNorm", "ScaledAttention"])
def test_an_operator_is_named_in_few_files(operator):
    naming = [path for path in sources(*PRODUCT) if re.search(rf"{operator}\b", (ROOT / path).read_text())]
    assert len([path for path in naming if not path.startswith("nnacl/kernels/table.")]) <= 7, naming


def test_only_the_port_calls_the_system():
    # The text library stands on the C API alone, and seeds itself.
    calls = r'getenv|fopen|random_device|"/sys/|"/proc/|<unistd.h>|<sys/|<windows.h>'
    naming = [
        path for path in sources("base", "schema", "nnacl", "runtime") if re.search(calls, (ROOT / path).read_text())
    ]
    assert {Path(path).parent.as_posix() for path in naming} == {"base/port", "runtime/extras/text"}
