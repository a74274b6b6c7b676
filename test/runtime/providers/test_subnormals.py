"""Layers take subnormal numbers as zero, where a product with one is slow and cannot matter. Nothing else does."""

import platform

import numpy as np
import onnx
import pytest
from forms import single_node

import linnet
from harness import assert_close, convert, make_model, node, noise, oracle

TINY = np.float32(1e-39)
only_x86 = pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="other CPUs are not slowed")

# The shapes of x and of the weights. The weights of some outnumber x by far.
LAYERS = [
    ("Conv", (1, 8, 90, 90), (16, 8, 1, 1), {}),
    ("Conv", (1, 32, 24, 24), (32, 32, 3, 3), {}),
    ("Conv", (1, 48, 400), (48, 48, 5), {}),
    ("Conv", (1, 64, 50, 50), (64, 1, 3, 3), {"group": 64}),
    ("Conv", (1, 64, 3, 3), (64, 64, 3, 3), {"pads": [2] * 4, "dilations": [2, 2]}),
    ("ConvTranspose", (1, 16, 30, 30), (16, 8, 2, 2), {"strides": [2, 2]}),
    ("MatMul", (2, 300), (300, 400), {}),
    ("MatMul", (3, 40, 30), (3, 30, 20), {}),
]
each_layer = pytest.mark.parametrize(("op", "shape", "weight", "attributes"), LAYERS)


def run_layer(op, operands, attributes, threads=1, provider="native"):
    model, feed = single_node(op, operands, constant=range(1, len(operands)), **attributes)
    return linnet.Session(convert(model, check=False), threads, provider).run(None, feed)[0]


@only_x86
@each_layer
@pytest.mark.parametrize("threads", [1, 3])
def test_no_thread_multiplies_by_a_subnormal_weight(op, shape, weight, attributes, threads):
    assert not run_layer(op, [noise(*shape) * 100, noise(*weight) * TINY], attributes, threads).any()


@only_x86
@pytest.mark.parametrize(("op", "gates", "attributes"), [("LSTM", 4, {}), ("GRU", 3, {"linear_before_reset": 1})])
def test_nor_does_a_recurrent_layer(op, gates, attributes):
    x, w, r = np.zeros((1, 1, 8), np.float32), noise(1, gates * 8, 8), noise(1, gates * 8, 8) * TINY
    # The first unit's state is zero, so only a product with the other units' could move it.
    state = np.float32([[[0, *[100] * 7]]])
    model, feed = single_node(op, [x, w, r, None, None, state], constant=[1, 2], hidden_size=8, **attributes)
    assert linnet.Session(convert(model, check=False), 1, "native").run(None, feed)[0].flat[0] == 0


@only_x86
def test_nor_does_a_normalization():
    assert not run_layer("LayerNormalization", [noise(4, 40), noise(40) * TINY], {}).any()


@each_layer
@pytest.mark.parametrize("provider", ["native", "xnnpack"])
@pytest.mark.parametrize("scales", [(1e37, TINY), (TINY, 1e34)], ids=["weights", "inputs"])
def test_a_subnormal_number_times_a_huge_one_counts(op, shape, weight, attributes, provider, scales):
    operands = [noise(*shape) * np.float32(scales[0]), noise(*weight) * np.float32(scales[1])]
    # Exactly, in the range of ordinary numbers.
    shifts = [-120, 120] if scales[0] > 1 else [120, -120]
    model, feed = single_node(op, list(map(np.ldexp, operands, shifts)), constant=[1], **attributes)
    want = oracle(model).run(None, feed)[0]
    assert_close(run_layer(op, operands, attributes, provider=provider), want, atol=1e-4 * np.abs(want).max())


def test_each_run_decides_for_itself():
    x, w = np.ones((1, 8), np.float32), np.full((8, 8), TINY)
    session = linnet.Session(convert(single_node("MatMul", [x, w], constant=[1])[0], check=False))
    for scale in (1, 1e38, 1, np.inf):
        feed = {"x0": x * np.float32(scale)}
        assert_close(session.run(None, feed)[0], feed["x0"] @ w, atol=1e-30)


@pytest.mark.parametrize("provider", ["native", "xnnpack"])
@pytest.mark.parametrize("threads", [1, 3])
def test_elementwise_steps_after_a_layer_keep_their_subnormal_numbers(provider, threads):
    feed = {"x": noise(1, 8, 200, 200), "small": np.abs(noise(1, 8, 200, 200)) * TINY}
    nodes = [node("Conv", "x w", "a"), node("Add", "small small", "sum"), node("Sqrt", "sum")]
    model = make_model(nodes, feed, ["a", "y"], constants={"w": noise(64, 8, 1, 1) * TINY})
    session = linnet.Session(convert(model, check=False), threads, provider)
    for _ in range(2):
        np.testing.assert_array_equal(session.run(None, feed)[1], np.sqrt(feed["small"] * 2))
    assert TINY + TINY > 0


@pytest.mark.parametrize("provider", ["native", "xnnpack"])
def test_a_subnormal_weight_counts_where_an_ordinary_input_has_grown_huge(provider):
    x = np.full((1, 4), 2.0**32, np.float32)
    nodes = [node("Mul", "x x", "a"), node("Mul", "a x", "b"), node("MatMul", "b w", "c"), node("Mul", "c x")]
    model = make_model(nodes, {"x": x}, constants={"w": np.eye(4, dtype=np.float32) * np.float32(2.0**-127)})
    assert linnet.Session(convert(model), 1, provider).run(None, {"x": x})[0].tolist() == [[2] * 4]


def test_a_subnormal_weight_counts_where_a_state_has_grown_huge():
    x, one = np.float32([2.0**127, 0]).reshape(2, 1, 1), np.ones((1, 1, 1), np.float32)
    cell = node("RNN", "x w r", hidden_size=1, activations=["Relu"])
    model = make_model([cell], {"x": x}, constants={"w": one, "r": one * np.float32(2.0**-127)})
    assert linnet.Session(convert(model)).run(None, {"x": x})[0].ravel()[-1] == 1


def test_subnormal_float16_weights_keep_their_values_without_an_instruction_for_them(monkeypatch, tmp_path):
    monkeypatch.setenv("LINNET_ISA", "baseline")
    w = np.tile(np.arange(-2048, 2048, dtype=np.float32), 16).reshape(64, 1024) * np.float32(2**-24)
    model, feed = single_node("MatMul", [np.eye(64, dtype=np.float32), w], constant=[1])
    onnx.save(model, tmp_path / "model.onnx")
    linnet.quantize(tmp_path / "model.onnx", tmp_path / "half.lnt", "fp16")
    session = linnet.Session(tmp_path / "half.lnt", profiling=True)
    np.testing.assert_array_equal(session.run(None, feed)[0], w)
    assert [call.kernel for call in session.profile] == ["dequantize+gemm"]
