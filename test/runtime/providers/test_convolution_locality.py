"""A convolution's output depends only on the inputs in its window, whichever algorithm computes it."""

import numpy as np
import pytest

import linnet
from harness import assert_close, check, convert, make_model, node, noise, oracle

# The kernel that is meant, the shapes of x and of the weight, and the attributes.
LAYERS = [
    ("winograd", (2, 32, 30, 41), (40, 32, 3, 3), {"pads": [1, 1, 1, 1]}),
    ("winograd", (2, 96, 8, 8), (96, 96, 3, 3), {"pads": [1, 1, 1, 1]}),
    ("winograd", (1, 64, 20, 20), (96, 32, 3, 3), {"pads": [4, 0, 0, 4], "group": 2}),
    ("winograd_1d", (2, 48, 700), (64, 48, 3), {"pads": [2, 0]}),
    ("winograd_1d", (1, 48, 900), (80, 48, 7), {"pads": [30, 0], "dilations": [5]}),
    ("winograd_1d", (1, 48, 1500), (64, 48, 3), {"pads": [128, 0], "dilations": [64]}),
    ("winograd_1d", (1, 48, 1500), (64, 48, 11), {"pads": [5, 5], "strides": [2]}),
]
each_layer = pytest.mark.parametrize(("kernel", "shape", "weight", "attributes"), LAYERS)


def run_on(kernel, model, feed):
    """The first output, which is the same on any number of threads."""
    converted = convert(model, check=False)
    one, three = (linnet.Session(converted, threads, "native", profiling=True) for threads in (1, 3))
    y = one.run(None, feed)[0]
    assert kernel in [call.kernel for call in one.profile]
    np.testing.assert_array_equal(three.run(None, feed)[0], y)
    return y


def convolution(x, weight, attributes, bias=None):
    constants = {"w": weight} if bias is None else {"w": weight, "b": bias}
    return make_model([node("Conv", ["x", *constants], **attributes)], {"x": x}, constants=constants)


def weights(shape):
    return noise(*shape) / np.float32(np.sqrt(np.prod(shape[1:])))


def mask_with_holes(shape):
    """One channel of 0 and 1, with holes of many sizes."""
    mask, random = np.ones((shape[0], 1, *shape[2:]), np.float32), np.random.default_rng(0)
    for share in (0.05, 0.2, 0.3, 0.5):
        starts = [random.integers(0, size * (1 - share)) for size in shape[2:]]
        hole = [slice(start, start + int(size * share) + 1) for start, size in zip(starts, shape[2:], strict=True)]
        mask[(..., *hole)] = 0
    return mask


@each_layer
@pytest.mark.parametrize("outlier", [1e4, 1e9, -3.4e38, np.inf, np.nan])
def test_an_outlier_reaches_only_the_outputs_that_read_it(kernel, shape, weight, attributes, outlier):
    x = noise(*shape)
    x.flat[np.random.default_rng(0).integers(0, x.size, 1 + x[:, 0].size // 150)] = x.flat[-1] = outlier
    model = convolution(x, weights(weight), attributes)
    want, got = oracle(model).run(None, {"x": x})[0], run_on(kernel, model, {"x": x})
    marks = {"x": (~(np.abs(x) < 100)).astype(np.float32)}
    reads_it = oracle(convolution(x, np.ones(weight, np.float32), attributes)).run(None, marks)[0] > 0
    assert_close(got[~reads_it], want[~reads_it], atol=1e-4)
    assert_close(got[reads_it], want[reads_it], atol=1e-5 * abs(outlier) if np.isfinite(outlier) else 0)


@each_layer
def test_a_window_of_zeros_gives_exactly_the_bias(kernel, shape, weight, attributes):
    x, bias = noise(*shape) * mask_with_holes(shape), noise(weight[0]) / 1000
    y = run_on(kernel, convolution(x, weights(weight), attributes, bias), {"x": x})
    is_empty = oracle(convolution(x, np.ones(weight, np.float32), attributes)).run(None, {"x": np.abs(x)})[0] == 0
    assert is_empty.any()
    np.testing.assert_array_equal(y[is_empty], bias[is_empty.nonzero()[1]])


@each_layer
def test_a_count_of_a_masks_pixels_is_exact(kernel, shape, weight, attributes):
    x = np.broadcast_to(mask_with_holes(shape), shape).copy()
    model = convolution(x, np.ones(weight, np.float32), attributes)
    np.testing.assert_array_equal(run_on(kernel, model, {"x": x}), oracle(model).run(None, {"x": x})[0])


def test_large_inputs_do_not_overflow_where_their_sums_fit():
    x = noise(1, 32, 24, 24) * np.float32(1e37)
    model = convolution(x, weights((32, 32, 3, 3)), {})
    assert_close(run_on("winograd", model, {"x": x}), oracle(model).run(None, {"x": x})[0], atol=1e33)


def test_six_partial_convolutions_inpaint_as_in_onnx_runtime():
    channels, nodes = 32, []
    constants = {"ones": np.ones((channels, channels, 3, 3), np.float32), "bias": noise(channels, 1, 1) / 10}
    constants |= {"full": np.float32(9 * channels), "tiny": np.float32(1e-8), "0": np.float32(0), "1": np.float32(1)}
    for i in range(6):
        constants[f"w{i}"] = noise(channels, channels, 3, 3, seed=i) / 12
        nodes += [
            node("Conv", f"mask{i} ones", f"count{i}", pads=[1] * 4),
            node("Clip", f"count{i} 0 1", f"mask{i + 1}"),
            node("Add", f"count{i} tiny", f"divisor{i}"),
            node("Div", f"full divisor{i}", f"ratio{i}"),
            node("Mul", f"x{i} mask{i}", f"known{i}"),
            node("Conv", f"known{i} w{i}", f"sums{i}", pads=[1] * 4),
            node("Mul", f"sums{i} ratio{i}", f"scaled{i}"),
            node("Add", f"scaled{i} bias", f"biased{i}"),
            node("Mul", f"biased{i} mask{i + 1}", f"masked{i}"),
            node("Relu", f"masked{i}", f"x{i + 1}"),
        ]
    shape = (1, channels, 40, 40)
    feed = {"x0": noise(*shape), "mask0": np.broadcast_to(mask_with_holes(shape), shape).copy()}
    check(make_model(nodes, feed, ["x6", "mask6"], constants=constants), feed, providers=["native"], atol=1e-3)
