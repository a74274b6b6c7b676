"""Custom operators. A process cannot unload a plug-in, so what needs one to be absent uses the programs."""

import numpy as np
import pytest
from onnx import numpy_helper
from scipy import ndimage

import linnet
from harness import PROGRAMS, command, convert, declare, make_model, node, noise, refusal, run

MEDIAN, DESCRIBE = (PROGRAMS.parent / f"lib/lib{name}.so" for name in ("median_filter", "test_plugin"))
X = noise(2, 9)


@pytest.fixture
def median(tmp_path, monkeypatch):
    """Saves a model with a custom operator between two others, and returns its result."""
    monkeypatch.chdir(tmp_path)
    nodes = [
        node("Neg", "x", "a"),
        node("MedianFilter", "a", "b", domain="com.example", size=5, name="smooth"),
        node("Relu", "b"),
    ]
    (tmp_path / "model.onnx").write_bytes(make_model(nodes, {"x": X}, shapes={"x": ["rows", "n"]}).SerializeToString())
    np.save("x.npy", X)
    return np.maximum(ndimage.median_filter(-X, (1, 5), mode="nearest"), 0)


def test_an_unknown_node_is_kept_only_when_asked(median):
    assert "--custom-ops" in refusal("linnet", "convert", "model.onnx")
    said = command("linnet", "convert", "model.onnx", "--custom-ops").stdout
    assert 'Not checked: the custom operator "com.example.MedianFilter" is not registered' in said
    for program, *arguments in (
        ["linnet", "run", "model.lnt", "-i", "x.npy"],
        ["benchmark_model", "--graph=model.lnt"],
    ):
        assert 'not registered: "com.example.MedianFilter"' in refusal(program, *arguments)
    command("linnet", "run", "--plugin", MEDIAN, "model.lnt", "-i", "x.npy", "-o", "out")
    np.testing.assert_array_equal(np.load("out/y.npy"), median)


def test_the_programs_load_a_plugin(median):
    assert "Checked" in command("linnet", "convert", "model.onnx", "--plugin", MEDIAN).stdout
    assert "Custom" in command("linnet", "inspect", "model.lnt", "--plugin", MEDIAN).stdout
    for graph in ("model.lnt", "model.onnx"):
        flags = [f"--graph={graph}", f"--plugin={DESCRIBE},{MEDIAN}", "--min_secs=0", "--warmup_min_secs=0"]
        assert "smooth" in command("benchmark_model", *flags, "--enable_op_profiling=true").stdout


def test_a_file_that_is_no_plugin_is_named(median):
    assert "absent.so" in refusal("linnet", "convert", "model.onnx", "--plugin", "absent.so")
    assert "x.npy" in refusal("linnet", "convert", "model.onnx", "--plugin", "x.npy")
    assert "NnaclPluginOperators" in refusal(
        "linnet", "convert", "model.onnx", "--plugin", PROGRAMS.parent / "lib/liblinnet.so"
    )


def test_shapes_may_change_and_the_rules_message_names_the_node():
    linnet.load_plugin(MEDIAN)
    model = make_model([node("MedianFilter", "x", domain="com.example", name="smooth")], {"x": declare("x", X, None)})
    model.graph.input[0].type.tensor_type.ClearField("shape")
    session = linnet.Session(convert(model))
    assert session.run(None, {"x": noise(0, 3)})[0].shape == (0, 3)
    for x in (X, noise(40)):
        np.testing.assert_array_equal(
            session.run(None, {"x": x})[0], ndimage.median_filter(x, (1, 3)[-x.ndim :], mode="nearest")
        )
    with pytest.raises(linnet.Error, match=r'"smooth".*at least one axis'):
        session.run(None, {"x": np.float32(1)})


def describing(inputs="x", **attributes):
    linnet.load_plugin(DESCRIBE)
    return make_model([node("Describe", inputs, domain="test", **attributes)], {"x": X})


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (7, np.int64(7).tobytes()),
        ([0.5, 2.0], np.float32([0.5, 2]).tobytes()),
        (b"a\0b", b"a\0b"),
        (["a", "bc"], b"a\0bc\0"),
        (numpy_helper.from_array(np.int32([[1], [2]])), np.int64([1, 2]).tobytes()),
    ],
)
def test_a_kernel_gets_its_attributes_and_may_size_its_output(value, expected):
    assert run(describing("x _ x", value=value), {"x": X})[0].tobytes() == expected + bytes([1, 0, 1])


@pytest.mark.parametrize(
    ("attributes", "message"), [({}, "failed with status 77"), ({"forget": 1}, "did not call allocate_output_")]
)
def test_a_careless_kernel_gives_an_error(attributes, message):
    with pytest.raises(linnet.Error, match=message):
        run(describing(**attributes), {"x": X})
