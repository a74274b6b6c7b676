"""Activations, norms and the steps around a layer become one node, and what only resembles them keeps its meaning."""

import math

import numpy as np
import pytest
from onnx import helper

import linnet
from harness import calls, check, convert, declare, make_model, node, noise, oracle
from tracing import conv, linear, op, steps, trace, weights

ROOT_2, SLOPE, CUBIC = math.sqrt(2), math.sqrt(2 / math.pi), 0.044715


def relu6(x):
    return op.Clip(x, 0.0, 6.0)


def named(cases):
    return pytest.mark.parametrize("function", cases.values(), ids=cases.keys())


@named(
    {
        "relu6 by min": lambda x: op.Min(op.Relu(x), 6.0),
        "clamp by max and min": lambda x: op.Max(-1.0, op.Min(x, 2.0)),
        "disjoint clamps": lambda x: op.Clip(op.Clip(x, -2.0, -1.0), 1.0, 2.0),
        "shared prelu slope": lambda x: op.PRelu(x, np.float32([0.3])),
        "leaky by max": lambda x: op.Max(x * 0.1, x),
        "leaky by where": lambda x: op.Where(op.Greater(x, 0.0), x, 0.1 * x),
        "hard sigmoid": lambda x: relu6(x + 3.0) / 6.0,
        "keras hard sigmoid": lambda x: op.Clip(0.2 * x + 0.5, 0.0, 1.0),
        "paddle hard swish": lambda x: x * relu6(x + 3.0) / 6.0,
        "tensorflow hard swish": lambda x: relu6(x + 3.0) * (1 / 6) * x,
        "torch hard swish": lambda x: x * op.HardSigmoid(x, alpha=1 / 6),
        "swish": lambda x: op.Sigmoid(x) * x,
        "quick gelu": lambda x: x * op.Sigmoid(1.702 * x),
        "mish": lambda x: x * op.Tanh(op.Softplus(x)),
        "mish by log": lambda x: x * op.Tanh(op.Log(op.Exp(x) + 1.0)),
        "torch gelu": lambda x: x * (op.Erf(x / ROOT_2) + 1.0) * 0.5,
        "gelu halved first": lambda x: (x * 0.5) * (1.0 + op.Erf(x * (1 / ROOT_2))),
        "gelu by cdf": lambda x: x * (0.5 * (1.0 + op.Erf(x / ROOT_2))),
        "gelu by erfc": lambda x: 0.5 * x * (1.0 - op.Erf(-x * (1 / ROOT_2))),
        "gelu tanh by power": lambda x: 0.5 * x * (1.0 + op.Tanh(SLOPE * (x + CUBIC * x**3))),
        "gelu tanh by products": lambda x: 0.5 * (x * (1.0 + op.Tanh(SLOPE * (x + CUBIC * (x * (x * x)))))),
        "fast gelu": lambda x: 0.5 * x * (1.0 + op.Tanh(x * SLOPE * (1.0 + CUBIC * x * x))),
    }
)
def test_an_activation_is_one_step_and_joins_a_layer(function):
    assert steps(function, 4 * noise(5, 7), varying=[0]) == "Activation"
    assert steps(lambda x: function(linear(x, 7, 9)), 4 * noise(5, 7)) == "FullConnection"


@named(
    {
        "gelu with another slope": lambda x, y: x * (op.Erf(x / 1.42) + 1.0) * 0.5,
        "gelu of another value": lambda x, y: y * (op.Erf(x / ROOT_2) + 1.0) * 0.5,
        "gate of another value": lambda x, y: x * op.Sigmoid(y),
        "hard swish with another top": lambda x, y: x * op.Clip(x + 3.0, 0.0, 5.0) / 6.0,
        "maximum with a steep slope": lambda x, y: op.Max(x, x * 2.0),
        "number that adds an axis": lambda x, y: x * op.Sigmoid(x * np.float32([[[2]]])),
        "reversed quotient": lambda x, y: x * (op.Erf(ROOT_2 / x) + 1.0) * 0.5,
    }
)
def test_a_near_miss_of_an_activation_keeps_its_steps(function):
    assert " " in steps(function, 4 * noise(5, 7), (5, 7))


def layer_norm(x, axis=-1, variance_axis=None):
    centered = x - op.ReduceMean(x, [axis])
    return centered / op.Sqrt(op.ReduceMean(centered**2, [variance_axis or axis]) + 1e-5)


def tensorflow_layer_norm(x):
    mean = op.ReduceMean(x, [2])
    gain = op.Reciprocal(op.Sqrt(op.ReduceMean((x - mean) * (x - mean), [2]) + 1e-3)) * noise(8)
    return x * gain + (noise(8, seed=1) - mean * gain)


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x: layer_norm(x) * noise(8) + noise(8, seed=1), "LayerNorm"),
        (tensorflow_layer_norm, "LayerNorm"),
        (lambda x: noise(8) * (x * (1.0 / op.Sqrt(op.ReduceMean(x**2, [-1]) + 1e-6))), "RmsNorm"),
        (lambda x: x * (op.ReduceMean(x * x, [-1]) + 1e-6) ** -0.5 + noise(8), "RmsNorm Add"),
        (lambda x: layer_norm(x) * noise(8, 1), "LayerNorm Mul"),
        (lambda x: layer_norm(x, -1, 1), "Reduce Sub Transpose RmsNorm Transpose"),
    ],
)
def test_norms(function, expected):
    assert steps(function, (2, 8, 8), varying=[0, 1]) == expected


def channels_last(function):
    return lambda *xs: function(*[x.transpose(0, 3, 1, 2) for x in xs]).transpose(0, 2, 3, 1)


def batch_norm(x, channels=6):
    return op.BatchNormalization(x, *[noise(channels, seed=i) for i in range(3)], noise(channels) ** 2 + 1)


def group_norm(x, scale=1, groups=2):
    ones = np.ones(groups, np.float32)
    normal = op.InstanceNormalization(op.Reshape(x, [0, groups, -1]), ones * scale, ones * 0)
    return op.Reshape(normal, op.Shape(x)) * noise(6, 1, 1) + noise(6, 1, 1, seed=1)


def padded(x, pads=(0, 0, 1, 0, 0, 0, 2, 1), value=None, **attributes):
    return op.Pad(x, list(pads), value, **attributes)


def shared(x):
    y = conv(x, 6, 6)
    return op.Relu(y) * y


def dense_block(x):
    features = [x]
    for channels in (6, 22, 38):
        features.append(conv(op.Concat(*features, axis=1), channels, 16))
    return op.Concat(*features, axis=1)


def unfolded(x, first=0):
    """As PyTorch exports Unfold, for a window of 2 x 3 taps."""
    rows, columns = np.add.outer([0, 2], np.arange(5)), np.add.outer([0, 1, 2], [first, 2])
    taps = op.Gather(op.Gather(x, rows, axis=2), columns, axis=4).transpose(0, 1, 2, 4, 3, 5)
    return taps.reshape(0, 36, -1).reshape(0, 36, 5, 2)


IMAGE_CASES = {
    "batch norm": (lambda x: op.Relu(batch_norm(conv(x, 6, 6, group=2))), "Conv2D"),
    "scale and shift": (lambda x: (conv(x, 6, 4) - noise(4, 1, 1)) / (noise(1, 4, 1, 1) + 4) * 2.0, "Conv2D"),
    "deconv": (
        lambda x: op.Relu(batch_norm(op.ConvTranspose(x, weights(6, 3, 2, 2), strides=[2, 2], group=2))),
        "Conv2dTranspose",
    ),
    "residual": (lambda x: op.Relu(x + batch_norm(conv(x, 6, 6))), "Conv2D"),
    "strided shortcut": (lambda x: conv(x, 6, 4, strides=[2, 2]) + conv(x, 6, 4, 1, strides=[2, 2]), "Conv2D Conv2D"),
    "scale after residual": (lambda x: (conv(x, 6, 6) + x) * 2.0, "Conv2D Mul"),
    "scale after activation": (lambda x: op.Relu(conv(x, 6, 6)) * -2.0 + 1.0, "Conv2D Mul Add"),
    "scale by column": (lambda x: conv(x, 6, 6) * noise(6), "Conv2D Mul"),
    "scale that adds channels": (lambda x: conv(x, 6, 1, 1) * noise(3, 1, 1), "Conv2D Mul"),
    "one filter": (lambda x: conv(x, 6, 1), "Conv2D Conv2D"),
    "depth multiplier": (lambda x: conv(x, 6, 18, group=6, strides=[2, 1]), "BroadcastTo Conv2D"),
    "dense block": (dense_block, "Conv2D Concat Conv2D Concat Conv2D Concat"),
    "layer that is broadcast": (lambda x: conv(op.GlobalAveragePool(x), 6, 6, 1) + x, "Reduce Conv2D Add"),
    "layer with two readers": (shared, "Conv2D Activation Mul"),
    "group norm": (lambda x: group_norm(conv(x, 6, 6)), "Conv2D GroupNorm"),
    "norm of one group": (lambda x: group_norm(conv(x, 6, 6), groups=1), "Conv2D GroupNorm"),
    "norm over channels": (lambda x: layer_norm(x, 1) * noise(6, 1, 1), "LayerNorm"),
    "pad": (lambda x: conv(padded(x), 6, 4, strides=[2, 2]), "Conv2D"),
    "pad with ones": (lambda x: conv(padded(x, value=1.0), 6, 4), "Pad Conv2D"),
    "reflect pad": (lambda x: conv(padded(x, mode="reflect"), 6, 4), "Pad Conv2D"),
    "pad of channels": (lambda x: conv(padded(x, [0, 1, 1, 1, 0, 0, 0, 0]), 7, 4), "Pad Conv2D"),
    "pad before average": (lambda x: op.AveragePool(padded(x), kernel_shape=[3, 3]), "AvgPool"),
    "pad before padded average": (
        lambda x: op.AveragePool(padded(x), kernel_shape=[4, 4], pads=[1] * 4),
        "Pad AvgPool",
    ),
    "zero pad before max": (lambda x: op.MaxPool(padded(x), kernel_shape=[3, 3]), "Pad MaxPool"),
    "zero pad between relu and max": (
        lambda x: op.MaxPool(padded(op.Relu(x)), kernel_shape=[3, 3]),
        "Activation MaxPool",
    ),
    "deconv of stride 1": (
        lambda x: op.ConvTranspose(x, weights(6, 2, 3, 2), pads=[1, 0, 2, 1], dilations=[2, 1], group=3),
        "Conv2D",
    ),
    "deconv of patches": (
        lambda x: op.LeakyRelu(op.ConvTranspose(x, weights(6, 5, 2, 3), weights(5), strides=[2, 3]), alpha=0.3),
        "Conv2D Transpose",
    ),
    "deconv of few filters": (
        lambda x: op.Tanh(op.ConvTranspose(x, weights(6, 1, 4, 3), weights(1), strides=[2, 2], pads=[1, 0, 1, 2])),
        "FullConnection Col2Im Add",
    ),
    "large max pool": (lambda x: op.MaxPool(x, kernel_shape=[5, 6], pads=[2, 1, 0, 4]), "MaxPool MaxPool"),
    "large max pool of the same size": (
        lambda x: op.MaxPool(x, kernel_shape=[6, 5], auto_pad="SAME_LOWER"),
        "MaxPool MaxPool",
    ),
    "deconv that crops": (lambda x: op.ConvTranspose(x, weights(6, 2, 2, 3), pads=[2, 1, 3, 1]), "StridedSlice Conv2D"),
}


@pytest.mark.parametrize("varying", [(), (0, 1)], ids=["fixed", "varying"])
@pytest.mark.parametrize(("function", "expected"), IMAGE_CASES.values(), ids=IMAGE_CASES.keys())
def test_steps_around_a_window(function, expected, varying):
    assert steps(channels_last(function), (2, 7, 6, 6), varying=varying) == expected


def test_one_filter_along_a_sequence_fills_the_lanes_too():
    assert steps(lambda x: conv(x.transpose(0, 2, 1), 6, 1, 7, axes=1), (2, 9, 6), varying=[1]) == "Conv2D Conv2D"


def test_an_inverse_stft_is_one_product_and_an_overlap_add():
    def synthesis(x):
        return op.ConvTranspose(x.transpose(0, 2, 1), weights(66, 1, 64), strides=[16], pads=[24, 20])

    assert steps(synthesis, (2, 9, 66), varying=[1]) == "FullConnection Col2Im"


def test_a_pointwise_convolution_of_unfolded_windows_is_a_convolution():
    assert steps(channels_last(lambda x: conv(unfolded(x), 36, 4, 1)), (2, 7, 6, 6)) == "Conv2D"
    assert "Gather" in steps(channels_last(lambda x: conv(unfolded(x, first=1), 36, 4, 1)), (2, 7, 6, 6))


def doubled(x, **attributes):
    return op.Resize(x, None, np.float32([1, 1, 2, 2]), **attributes)


def averaged(x, **attributes):
    return op.AveragePool(x, kernel_shape=[2, 2], strides=[2, 2], pads=[1, 0, 0, 1], **attributes)


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x: conv(doubled(x, mode="linear"), 6, 4, 1), "Conv2D Resize"),
        (lambda x: conv(doubled(x), 6, 4, 3), "Resize Conv2D"),
        (lambda x: conv(op.Resize(x, None, np.float32([1, 2, 2, 2])), 12, 4, 1), "Resize Conv2D"),
        (lambda x: averaged(conv(x, 6, 4, 1)), "AvgPool Conv2D"),
        (lambda x: averaged(conv(x, 6, 4, 1), count_include_pad=1), "Conv2D AvgPool"),
        (lambda x: averaged(op.Relu(conv(x, 6, 4, 1))), "Conv2D AvgPool"),
    ],
)
def test_a_pointwise_convolution_works_on_the_smaller_image(function, expected):
    assert steps(channels_last(function), (2, 7, 6, 6), varying=[0, 1]) == expected


def test_an_instance_norm_with_its_own_scale_is_not_a_plain_group_norm():
    assert "Mul" in steps(channels_last(lambda x: group_norm(x, scale=2)), (2, 7, 6, 6))


def test_a_residual_may_turn_out_larger_than_the_layer():
    assert steps(lambda x, y: linear(x, 4, 5) + y, (1, 1, 4), (2, 3, 5), varying=[0, 1]).endswith("FullConnection")
    assert (
        steps(channels_last(lambda x, y: conv(x, 4, 5) + y), (1, 1, 1, 4), (2, 3, 3, 5), varying=[0, 1, 2])
        == "Conv2D Add"
    )


@pytest.mark.parametrize(("last_size", "convolutions"), [(3, 2), (5, 4)])
def test_narrow_heads_share_their_convolutions_if_their_windows_agree(last_size, convolutions):
    def heads(x):
        x = x.transpose(0, 3, 1, 2)
        return tuple(
            conv(conv(x, 6, width, 1, seed=width), width, width, size, group=width).transpose(0, 2, 3, 1)
            for width, size in [(1, 3), (4, 3), (10, last_size)]
        )

    assert steps(heads, (2, 5, 4, 6), varying=[0, 1]).count("Conv2D") == convolutions


def test_a_float16_net_is_cast_only_at_its_ends():
    def net(x, dtype):
        first, second = (weights(4, 4, 1, 1, seed=seed).astype(np.float16).astype(dtype) for seed in range(2))
        return op.Conv(
            op.Concat(*op.Split(op.Relu(op.Conv(x, first)), [1, 3], axis=1, outputs=2)[::-1], axis=1), second
        )

    feed = {"x": noise(1, 1, 3, 4, dtype=np.float16)}
    wide_feed = {"x": feed["x"].astype(np.float32)}
    model = trace(channels_last(lambda x: net(x, np.float16)), feed)
    (exact,) = oracle(trace(channels_last(lambda x: net(x, np.float32)), wide_feed)).run(None, wide_feed)
    # One rounding to float16 may differ.
    check(model, feed, [exact.astype(np.float16)], rtol=2**-10)
    assert [call.op for call in calls(model, feed)].count("Cast") == 2


def test_a_layer_fuses_across_a_reshape():
    def block(x):
        rows = op.Gemm(x.reshape(-1, 4), weights(4, 4), noise(4), alpha=0.5)
        return op.Relu(rows.reshape(x.size(0), x.size(1), 4) * noise(4, seed=2) + x)

    assert steps(block, (2, 3, 4), varying=[0, 1]) == "FullConnection"


def test_a_computed_size_that_does_not_fit_is_still_refused():
    nodes = [node("Shape", "other", "size"), node("Reshape", "x size")]
    feed = {"x": noise(2, 3), "other": noise(6)}
    model = make_model(
        nodes, {"x": declare("x", feed["x"], [None, 3]), "other": declare("other", feed["other"], [None])}
    )
    session = linnet.Session(convert(model))
    assert session.run(None, feed)[0].shape == (6,)
    with pytest.raises(linnet.Error, match="Reshape"):
        session.run(None, feed | {"other": noise(5)})


def test_a_constant_on_the_left_makes_a_layer():
    assert (
        steps(lambda x: op.MatMul(weights(5, 4), x.transpose(0, 2, 1)).transpose(0, 2, 1), (2, 3, 4))
        == "FullConnection"
    )


@pytest.mark.parametrize(
    ("exponent", "expected"),
    [
        (2, "Square"),
        (3, "Square Mul"),
        (4, "Square Square"),
        (0.5, "Sqrt"),
        (-0.5, "Rsqrt"),
        (-1, "Reciprocal"),
        (2.5, "Pow"),
    ],
)
def test_small_powers(exponent, expected):
    assert steps(lambda x: x**exponent, np.abs(noise(3, 4)) + 1) == expected


def test_neutral_operands_are_dropped_unless_they_broadcast():
    assert steps(lambda x: op.Exp(x * 1.0 + np.zeros(4, np.float32)), (3, 4)) == "Exp"
    assert steps(lambda x: op.Exp(x + np.zeros((3, 4), np.float32)), (1, 4), varying=[0]) == "Add Exp"


def test_a_loop_body_is_fused_but_takes_over_no_layer_from_outside():
    def declared(**values):
        return [declare(name, value) for name, value in values.items()]

    x, going = noise(2, 4), np.array(True)
    inside = [
        node("Relu", "outer", "a"),
        node("MatMul", "h w", "b"),
        node("Add", "b a", "c"),
        node("Relu", "c", "next"),
    ]
    body = helper.make_graph(
        [*inside, node("Identity", "going", "still")],
        "body",
        declared(i=0, going=going, h=x),
        declared(still=going, next=x),
    )
    nodes = [node("MatMul", "x w", "outer"), node("Loop", "trips _ x", body=body)]
    model = make_model(nodes, {"x": x}, constants={"w": weights(4, 4), "trips": 2})
    check(model, {"x": x})
    found = [call.op for call in calls(model, {"x": x}, provider="reference")]
    assert found == ["FullConnection", *["Activation", "FullConnection"] * 2]


def test_a_narrow_head_is_stored_without_padding_and_packed_by_the_plan():
    feed = {"x": noise(1, 256, 5, 5)}
    model = trace(lambda x: conv(x, 256, 6), feed)
    check(model, feed)
    assert len(convert(model)) < 1.1 * 4 * 6 * 256 * 9
    assert "PackPanels" not in [call.op for call in calls(model, feed)]


@pytest.mark.parametrize(("pads", "others"), [([0, 0, 0, 0, 0, 5, 0, 0], ""), ([0, 2, 0, 0, 0, 3, 0, 0], "Pad")])
def test_a_pointwise_convolution_takes_in_its_prelu_and_the_zeros_after_its_residual(pads, others):
    def block(x):
        x = conv(x, 4, 19, 1)
        return conv(op.PRelu(conv(x, 19, 24, 1) + op.Pad(x, pads), noise(24, 1, 1)), 24, 3, 1)

    assert (
        " ".join(step for step in steps(block, (2, 4, 5, 6)).split() if step not in ("Conv2D", "Transpose")) == others
    )


@pytest.mark.parametrize("other", ["layer", "input"])
def test_a_batch_norm_after_a_join_goes_into_the_parts_if_all_are_layers(other):
    def function(x):
        parts = conv(x, 4, 16), conv(x, 4, 20, 5, seed=1) if other == "layer" else op.Tile(x, [1, 5, 1, 1])
        statistics = *(noise(36, seed=seed) for seed in range(3)), noise(36) ** 2 + 1
        return op.LeakyRelu(op.BatchNormalization(op.Concat(*parts, axis=1), *statistics))

    found = steps(channels_last(function), (2, 5, 6, 4), varying=[0, 1])
    assert (found == "Conv2D Conv2D Concat") == (other == "layer")
