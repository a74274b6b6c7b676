"""Quantisation, and products of quantised tensors."""

import numpy as np
import pytest

from harness import assert_close, calls, check, make_model, node, noise, oracle, run


def integers(dtype, *shape, seed=0):
    limits = np.iinfo(dtype)
    return np.random.default_rng([seed, *shape]).integers(limits.min, limits.max, shape, dtype, endpoint=True)


def scales(*shape):
    return np.asarray(np.abs(noise(*shape)) / 100 + 0.01, np.float32)


def check_within_a_step(model, feed):
    """Only a result near a tie may round the other way."""
    (got,), (want,) = run(model, feed), oracle(model).run(None, feed)
    assert len(np.unique(want)) > 10
    assert got.dtype == want.dtype
    assert_close(got.astype(float), want.astype(float), rtol=0, atol=1)
    assert np.mean(got != want) < 0.01


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint16"])
@pytest.mark.parametrize(
    ("shape", "attributes"), [((), {}), ((7,), {}), ((5,), {"axis": -1}), ((2, 3, 5), {"block_size": 3})]
)
def test_scales_go_by_tensor_axis_or_block(shape, attributes, dtype):
    feed = {"x": noise(2, 7, 5)}
    nodes = [node("QuantizeLinear", "x s z", "q", **attributes), node("DequantizeLinear", "q s z", **attributes)]
    check(make_model(nodes, feed, ["q", "y"], constants={"s": scales(*shape), "z": integers(dtype, *shape)}), feed)


@pytest.mark.parametrize("dtype", ["int8", "int16"])
def test_ties_round_to_even_before_the_zero_point_is_added(dtype):
    feed = {"x": np.array([-np.inf, -1e20, -2.5, -0.5, 0.5, 1.5, 2.5, 1e20, np.inf], np.float32)}
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    model = make_model([node("QuantizeLinear", "x s z")], feed, constants={"s": np.float32(1), "z": np.array(1, dtype)})
    check(model, feed, [np.array([low, low, -1, 1, 1, 3, 3, high, high], dtype)])


@pytest.mark.parametrize("x", [noise(50), np.abs(noise(50)), -np.abs(noise(50)), np.zeros(3, np.float32)])
def test_dynamic_quantisation_spans_zero_and_the_data(x):
    check(make_model([node("DynamicQuantizeLinear", "x", "y scale zero")], {"x": x}), {"x": x})


@pytest.mark.parametrize("depth", [3, 300, 5000])
@pytest.mark.parametrize("dtype", ["int8", "uint8"])
def test_integer_products_are_exact_at_any_depth(depth, dtype):
    a, b = integers("uint8", 2, 5, depth), integers(dtype, depth, 19)
    a[0, 0], b[:, 0] = 255, np.iinfo(dtype).max
    zeros = {"za": integers("uint8", 5), "zb": integers(dtype, 19)}
    zeros["za"][0], zeros["zb"][0] = 0, np.iinfo(dtype).min
    expected = (a.astype(np.int32) - zeros["za"][:, None]) @ (b.astype(np.int32) - zeros["zb"])
    nodes = [node("MatMulInteger", "a b za zb")]
    check(make_model(nodes, {"a": a}, constants={"b": b, **zeros}), {"a": a}, [expected])
    check(make_model(nodes, {"a": a, "b": b}, constants=zeros), {"a": a, "b": b}, [expected])


def test_ordinary_quantised_weights_multiply_on_the_tuned_path():
    feed = {"a": integers("uint8", 4, 768)}
    model = make_model([node("MatMulInteger", "a b")], feed, constants={"b": (noise(768, 32) * 25).astype(np.int8)})
    assert ("QuantizedFullConnection", "native") in [(call.op, call.provider) for call in calls(model, feed)]


WINDOWS = [{"pads": [1, 1, 1, 1]}, {"strides": [2, 1], "dilations": [1, 2], "pads": [0, 2, 1, 0], "group": 2}]


@pytest.mark.parametrize("window", WINDOWS)
def test_an_integer_convolution_is_exact_and_pads_with_the_zero_point(window):
    feed = {"x": integers("uint8", 1, 64, 12, 12)}
    constants = {"w": integers("uint8", 32, 64 // window.get("group", 1), 3, 3), "zx": np.uint8(9), "zw": np.uint8(3)}
    check(make_model([node("ConvInteger", "x w zx zw", **window)], feed, constants=constants), feed)


@pytest.mark.parametrize("window", WINDOWS)
def test_a_quantised_convolution_has_a_scale_for_each_filter(window):
    feed = {"x": integers("uint8", 2, 8, 9, 9)}
    constants = {
        "sx": scales(),
        "zx": np.uint8(120),
        "w": integers("uint8", 6, 8 // window.get("group", 1), 3, 3),
        "sw": scales(6),
        "zw": np.uint8(128),
        "sy": np.float32(0.3),
        "zy": np.uint8(100),
        "bias": integers("int16", 6).astype(np.int32),
    }
    model = make_model([node("QLinearConv", ["x", *constants], **window)], feed, constants=constants)
    check_within_a_step(model, feed)


def test_a_quantised_network_stays_channels_last():
    feed = {"x": noise(1, 4, 8, 8)}
    nodes = [
        node("Conv", "x w", "a"),
        node("QuantizeLinear", "a s z", "q"),
        node("DequantizeLinear", "q s z", "b"),
        node("Conv", "b w", "c"),
        node("GlobalAveragePool", "c"),
    ]
    model = make_model(nodes, feed, constants={"w": noise(4, 4, 3, 3), "s": scales(4) * 5, "z": integers("int8", 4)})
    check(model, feed, rtol=1e-3)
    ops = [call.op for call in calls(model, feed)]
    assert ops[ops.index("Conv2DFusion") :][:4] == ["Conv2DFusion", "Quantize", "Dequantize", "Conv2DFusion"]


OPERANDS = {
    "a": integers("uint8", 4, 8, 6, 6),
    "b": integers("uint8", 4, 8, 6, 6, seed=1),
    "rows": integers("uint8", 30, 40),
    "real": noise(3, 10, 40),
    "mask": noise(4, 8, 6, 6) > 0,
}
PARAMETERS = {
    "s": np.float32(0.0231),
    "z": np.uint8(120),
    "t": np.float32(0.0417),
    "fine": np.float32(1 / 256),
    "coarse": np.float32(0.3),
    "zero": np.uint8(0),
    "w": integers("uint8", 40, 40),
    "sw": scales(40),
    "zw": integers("uint8", 40) // 8 + 112,
    "offset": integers("int16", 40).astype(np.int32),
    "bias": noise(40),
}


def microsoft_model(op, inputs, attributes):
    feed = {name: OPERANDS[name] for name in inputs.split() if name in OPERANDS}
    constants = {name: PARAMETERS[name] for name in inputs.split() if name in PARAMETERS}
    nodes = [node(op, inputs, domain="com.microsoft", **attributes)]
    return make_model(nodes, feed, constants=constants, domains={"com.microsoft": 1}), feed


@pytest.mark.parametrize(
    ("op", "inputs", "attributes"),
    [
        ("QLinearAdd", "a s z b t zero coarse z", {}),
        ("QLinearMul", "a s z b t z t z", {}),
        ("QLinearWhere", "mask a s z b t z t z", {}),
        ("QLinearSigmoid", "a s z fine zero", {}),
        ("QLinearLeakyRelu", "a s z t z", {"alpha": 0.2}),
        ("QLinearSoftmax", "a t z fine zero", {"opset": 13, "axis": 1}),
        ("QLinearSoftmax", "a t z fine zero", {"opset": 11, "axis": 2}),
        ("QLinearConcat", "t z a s z b t zero", {"axis": 1}),
        ("QLinearGlobalAveragePool", "a t z s z", {"channels_last": 0}),
        ("QLinearGlobalAveragePool", "a t z s z", {"channels_last": 1}),
        ("QLinearAveragePool", "a t z s z", {"kernel_shape": [3, 3], "pads": [1, 0, 1, 0]}),
        ("QLinearAveragePool", "a t z s z", {"kernel_shape": [2, 2], "strides": [2, 2], "channels_last": 1}),
        ("QGemm", "rows s z w sw zw offset coarse z", {"transB": 1, "alpha": 0.5}),
    ],
)
def test_onnx_runtimes_quantised_operators(op, inputs, attributes):
    check_within_a_step(*microsoft_model(op, inputs, attributes))


@pytest.mark.parametrize(
    ("op", "inputs"),
    [
        ("QGemm", "rows s z w sw zw"),
        ("MatMulIntegerToFloat", "rows w s sw z zw bias"),
        ("DynamicQuantizeMatMul", "real w sw zw bias"),
    ],
)
def test_onnx_runtimes_products_with_float_results(op, inputs):
    check(*microsoft_model(op, inputs, {}))
