"""No command or call writes over its inputs, over another of its outputs, or over a model."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import linnet
from harness import PROGRAMS, assert_close, command, convert, make_model, node, noise, refusal, subgraph
from tracing import linear, trace


@pytest.fixture(autouse=True)
def _files(save):
    """The model has its weights in weights.lnt, a name that does not give them away."""
    model = trace(lambda x: linear(x, 32, 32), {"x": noise(2, 32)})
    save(model)
    Path("training.lnt").write_bytes(convert(model, trainable=".*", loss="mse"))
    onnx.save(model, "model.onnx", save_as_external_data=True, location="weights.lnt")
    Path("samples").mkdir()
    np.save("samples/x.npy", noise(2, 32))
    np.savez("data.npz", x=noise(4, 32), labels=noise(4, 32))


@contextmanager
def nothing_changes():
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

    before = contents()
    yield
    assert contents() == before


def assert_refused(*words):
    with nothing_changes():
        assert "would replace" in refusal(*words, status=2)


def alias(path, kind):
    if kind == "spelling":
        return f"samples/../{path}"
    if kind == "linked folder":
        Path("here").symlink_to(".")
        return f"here/{path}"
    (os.symlink if kind == "symbolic link" else os.link)(path, "alias.lnt")
    return "alias.lnt"


QUANTIZE = ["linnet", "quantize", "model.onnx", "--calibration", "samples"]
TRAIN = ["linnet", "train", "training.lnt", "data.npz"]


@pytest.mark.parametrize("kind", ["spelling", "linked folder", "symbolic link", "hard link"])
@pytest.mark.parametrize(
    ("words", "victim"),
    [
        (["linnet", "convert", "model.onnx", "-o"], "weights.lnt"),
        (["linnet", "convert", "model.onnx", "--check-input", "x=samples/x.npy", "-o"], "samples/x.npy"),
        ([*QUANTIZE, "--report"], "weights.lnt"),
        ([*QUANTIZE, "--report"], "samples/x.npy"),
        ([*TRAIN, "-o"], "training.lnt"),
        ([*TRAIN, "--resume", "--checkpoint"], "data.npz"),
        (["linnet", "crop", "model.lnt", "-o"], "model.lnt"),
        (["benchmark_model", "--graph=model.lnt", "--trace_file"], "model.lnt"),
        (["benchmark_model", "--graph=model.onnx", "--profiling_output_csv_file"], "weights.lnt"),
    ],
)
def test_an_input_is_safe_under_any_name(words, victim, kind):
    assert_refused(*words, alias(victim, kind))


@pytest.mark.parametrize("flag", ["--inDataFile=", "--input_layer_value_files=x:", "--benchmarkDataFile="])
def test_the_benchmarks_data_is_safe(flag):
    noise(2, 32).tofile("x.bin")
    assert_refused("benchmark_model", "--graph=model.lnt", f"{flag}x.bin", "--trace_file=x.bin")


@pytest.mark.parametrize(
    "words",
    [
        [*QUANTIZE, "-o", "new", "--report", "./new"],
        [*TRAIN, "-o", "new", "--checkpoint", "./new"],
        ["benchmark_model", "--graph=model.lnt", "--trace_file=new", "--profiling_output_csv_file=./new"],
    ],
)
def test_two_outputs_do_not_share_a_file(words):
    assert_refused(*words)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("new.onnx", None),
        ("NEW.TFLITE", None),
        ("new.ms", None),
        ("other.onnx.data", b"\1\2\3\4"),
        ("others_weights", b"\1\2\3\4"),
        ("onnx.lnt", b"\x08\x0a\x3a\0"),
        ("litert.lnt", b"\x1c\0\0\0TFL3"),
        ("mindspore.lnt", b"\x1c\0\0\0MSL2"),
        ("checkpoint.lnt", b"LNTC\1\0\0\0"),
    ],
)
def test_a_lnt_file_never_takes_the_place_of_another_kind(name, content):
    if content:
        Path(name).write_bytes(content)
    for words in (["linnet", "convert", "model.onnx"], QUANTIZE, TRAIN):
        assert_refused(*words, "-o", name)
    with nothing_changes(), pytest.raises(linnet.Error, match="would replace"):
        linnet.convert("model.onnx", name)


def test_a_text_never_takes_the_place_of_a_model():
    shutil.copy("model.onnx", "other")
    assert_refused(*QUANTIZE, "--report", "other")
    assert_refused("linnet", "crop", "model.lnt", "-o", "training.lnt")


@pytest.mark.parametrize("name", ["model.lnt", "old.bin", "empty.tmp"])
def test_an_earlier_result_or_an_empty_file_is_replaced(name):
    shutil.copy("training.lnt", "old.bin")
    Path("empty.tmp").touch()
    command("linnet", "convert", "model.onnx", "-o", name)
    assert [value.name for value in linnet.Session(name).inputs] == ["x"]


@pytest.mark.parametrize("place", ["unused initializer", "constant in a branch"])
def test_python_finds_all_external_data_before_any_work(place):
    weight = numpy_helper.from_array(noise(4), "w")
    branch = subgraph([node("Constant", "", "z", value=weight)])
    model = make_model([node("Relu", "x")], {"x": noise(4)}, constants={"w": noise(4)})
    if place == "constant in a branch":
        model = make_model([node("If", "x", then_branch=branch, else_branch=branch)], {"x": True})
    onnx.save(model, "m.onnx", save_as_external_data=True, location="w.lnt", size_threshold=0, convert_attribute=True)
    stages = []
    with nothing_changes(), pytest.raises(linnet.Error, match="external data"):
        linnet.quantize("m.onnx", "w.lnt", "fp16", progress=lambda *stage: stages.append(stage))
    assert not stages


def test_a_missing_folder_shows_before_any_work():
    stages = []
    with pytest.raises(linnet.Error, match="cannot write"):
        linnet.convert("model.onnx", "absent/model.lnt", progress=lambda *stage: stages.append(stage))
    assert not stages


def test_quantize_leaves_the_float_model():
    before = Path("model.lnt").read_bytes()
    assert "model.fp16.lnt" in command("linnet", "quantize", "model.onnx", "--mode", "fp16").stdout
    assert Path("model.lnt").read_bytes() == before
    assert Path("model.fp16.lnt").stat().st_size < len(before)


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("y.npy", ["-o", "."]),
        ("y.npy", ["-o", ".", "--dump-dir", "new"]),
        ("h.npy", ["--dump-dir", "."]),
        ("h.npy", ["-o", "new", "--dump-dir", ".", "--dump", "h"]),
    ],
)
def test_run_keeps_an_input_that_is_named_like_a_tensor(dense, name, flags):
    os.link("x.npy", name)
    assert_refused("linnet", "run", "model.lnt", "-i", "x.npy", *flags)


def test_run_keeps_its_labels(dense):
    Path("y.npy").write_text("\n".join("abcdef"))
    assert_refused("linnet", "run", "model.lnt", "-i", "x.npy", "--labels", "y.npy", "-o", ".")


def test_run_keeps_an_input_that_is_named_like_an_item_of_a_list(save):
    save(make_model([node("SplitToSequence", "x")], {"x": noise(2, 3)}))
    Path("y").mkdir()
    np.save("y/1.npy", noise(2, 3))
    assert_refused("linnet", "run", "model.lnt", "-i", "y/1.npy", "-o", ".")


def test_outputs_and_dumps_share_a_folder_with_the_input(save):
    x = noise(3)
    save(make_model([node("Sin", "x", "a/b"), node("Softmax", "a/b", "a_b")], {"x": x}))
    np.save("x.npy", x)
    command("linnet", "run", "model.lnt", "-i", "x.npy", "-o", ".", "--dump-dir", "./")
    assert_close(np.load("a_b~2.npy"), np.sin(x))
    assert_close(np.load("a_b.npy"), np.exp(np.sin(x)) / np.exp(np.sin(x)).sum())


def test_a_plugin_is_safe():
    shutil.copy(PROGRAMS.parent / "lib/libmedian_filter.so", "plugin.lnt")
    assert_refused("linnet", "convert", "model.onnx", "--plugin", "plugin.lnt", "-o", "plugin.lnt")
    assert_refused("benchmark_model", "--graph=model.lnt", "--plugin=plugin.lnt", "--trace_file=plugin.lnt")
