"""ONNX Runtime's own float layers. Those that it runs only on a GPU are compared with the operators that they fuse."""

import numpy as np
import pytest
from forms import MICROSOFT, by_onnxruntime, check_forms, single_node
from scipy.special import expit

from harness import check, noise, run

X, IMAGE = noise(2, 5, 8), noise(2, 8, 4, 5)
SCALE, SHIFT, BIAS = (noise(8, seed=seed) for seed in range(3))


def check_op(op, operands, outputs="y", **options):
    check_forms(op, operands, outputs, domain=MICROSOFT, **options)


def nhwc(x):
    return np.ascontiguousarray(x.transpose(0, 2, 3, 1))


@pytest.mark.parametrize(
    ("op", "operands", "attributes"),
    [
        ("GridSample", [IMAGE, noise(2, 3, 3, 2)], {}),
        ("GridSample", [IMAGE, noise(2, 3, 3, 2)], {"mode": "nearest", "padding_mode": "border"}),
        (
            "GridSample",
            [IMAGE, noise(2, 3, 3, 2)],
            {"mode": "bicubic", "padding_mode": "reflection", "align_corners": 1},
        ),
        ("Trilu", [X, np.int64(1)], {"upper": 0}),
        ("GatherND", [X, np.int32([[1, 2], [0, 4]])], {}),
        ("Range", [np.int32(2), np.int32(7)], {}),
        ("Range", [np.float32([2]), np.float32([-1]), np.float32([-0.5])], {}),
        ("ExpandDims", [X, np.int32(-2)], {}),
        ("CDist", [X[0], X[1, :3]], {"metric": "euclidean"}),
        ("CDist", [X[0], X[1, :3]], {"metric": "sqeuclidean"}),
        ("MatMulInteger16", [np.int16(X[0] * 3000), np.int16(X[1].T * 3000)], {}),
        ("UnfoldTensor", [X], {"dim": 1, "size": 2, "step": 2}),
        ("UnfoldTensor", [X], {"size": 8}),
        (
            "CropAndResize",
            [IMAGE, np.float32([[0.1, 0.2, 0.9, 0.7], [0.5, 0, 1.3, 1]]), np.int32([1, 0]), np.int32([3, 4])],
            {"extrapolation_value": 9.0},
        ),
        ("GatedAdd", [X, X * X, noise(2, 5, 1)], {}),
        ("GatedRMSNorm", [X, SCALE[:4], X * X], {"epsilon": 0.1}),
        ("GatedRMSNorm", [X, SCALE, X * X], {"activation": "sigmoid"}),
        ("ScaledSiLU", [X], {"alpha": 0.3}),
        ("ScaledSiLU", [X, np.float32(2)], {"alpha": 0.3}),
    ],
)
def test_an_operator_of_onnxruntime(op, operands, attributes):
    check_op(op, operands, **attributes)


@pytest.mark.parametrize("shape", [(1, 1), (5, 5), (2, 3, 4, 4), (0, 3, 3)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_inverse(shape, dtype):
    x = noise(*shape, dtype=dtype)
    check_op("Inverse", [x], judge=lambda *_: [np.linalg.inv(x.astype(np.float64)).astype(dtype)])


def test_inverse_exchanges_rows_for_a_pivot():
    check_op("Inverse", [np.float32([[[0, 2, 0], [0, 0, 4], [1, 0, 0]], [[1e-20, 1, 0], [1, 1, 0], [0, 0, 1]]])])


def test_a_singular_matrix_has_no_finite_inverse():
    (y,) = run(*single_node("Inverse", [np.float32([[[1, 2], [2, 4]], [[2, 0], [0, 4]]])], domain=MICROSOFT))
    assert not np.isfinite(y[0]).any()
    assert y[1].tolist() == [[0.5, 0], [0, 0.25]]


def group_norm(image, activation):
    (y,) = by_onnxruntime(*single_node("GroupNormalization", [image, SCALE, SHIFT], num_groups=2, epsilon=0.1))
    return y * expit(y) if activation else y


@pytest.mark.parametrize("activation", [0, 1])
@pytest.mark.parametrize("channels_last", [0, 1])
def test_group_norm(activation, channels_last):
    layout = nhwc if channels_last else np.asarray
    options = {"groups": 2, "epsilon": 0.1, "activation": activation, "channels_last": channels_last}
    check_op(
        "GroupNorm", [layout(IMAGE), SCALE, SHIFT], judge=lambda *_: [layout(group_norm(IMAGE, activation))], **options
    )


def test_group_norm_of_float16_with_float32_weights():
    image = IMAGE.astype(np.float16)
    options = {"groups": 2, "epsilon": 0.1, "activation": 1, "domain": MICROSOFT}
    want = nhwc(group_norm(image.astype(np.float32), 1)).astype(np.float16)
    check(*single_node("GroupNorm", [nhwc(image), SCALE, SHIFT], **options), [want], rtol=1e-3)


@pytest.mark.parametrize("skip", [noise(2, 4, 5, 8), noise(2, 1, 1, 8), noise(2, 8)])
@pytest.mark.parametrize("bias", [None, BIAS])
def test_skip_group_norm(skip, bias):
    total = nhwc(IMAGE) + (skip[:, None, None] if skip.ndim == 2 else skip) + (0 if bias is None else bias)
    want = [nhwc(group_norm(total.transpose(0, 3, 1, 2), 1)), total]
    operands = [nhwc(IMAGE), SCALE, SHIFT, skip, bias]
    check_op("SkipGroupNorm", operands, "y sum", groups=2, epsilon=0.1, activation=1, judge=lambda *_: want)


def test_bias_add():
    check_op("BiasAdd", [X, BIAS, X * X], judge=lambda *_: [X + BIAS + X * X])


def test_convolutions_with_the_channels_last():
    weight, window = noise(6, 4, 3, 2) / 4, {"group": 2, "pads": [1, 0, 1, 1], "strides": [1, 2]}
    y = nhwc(by_onnxruntime(*single_node("Conv", [IMAGE, weight, BIAS[:6]], **window))[0])
    check_op("NhwcConv", [nhwc(IMAGE), nhwc(weight), BIAS[:6]], weights=[1], judge=lambda *_: [y], **window)
    residual = noise(*y.shape)
    operands, want = [nhwc(IMAGE), weight, BIAS[:6], residual], [np.maximum(y + residual, 0)]
    check_op("NhwcFusedConv", operands, weights=[1], activation="Relu", judge=lambda *_: want, **window)


@pytest.mark.parametrize("bidirectional", [0, 1])
def test_relative_position_bias_has_the_buckets_of_t5(bidirectional):
    by_head, offsets = noise(3, 32), np.arange(150) - np.arange(150)[:, None]
    count, distances = (16, abs(offsets)) if bidirectional else (32, np.maximum(-offsets, 0))
    # The first distance of each bucket: one each at first, then a geometric series up to 128.
    starts = np.append(np.arange(count // 2), np.geomspace(count // 2, 128, count // 2, endpoint=False).round(6))
    buckets = np.searchsorted(starts, distances, "right") - 1 + bidirectional * count * (offsets > 0)
    operands = [by_head.reshape(32, 3), np.int64(150), np.int64(150)]
    options = {"max_distance": 128, "is_bidirectional": bidirectional}
    model, feed = single_node("RelativePositionBias", operands, constant=[0], domain=MICROSOFT, **options)
    check(model, feed, [by_head[None, :, buckets]], check_inputs=feed)


@pytest.mark.parametrize(("scale", "axis"), [((8,), -1), ((2, 1, 8), -1), ((5, 8), 1), ((8,), 1), ((1,), -1)])
def test_simplified_layer_normalization_broadcasts_its_scale_and_gives_its_statistic(scale, axis):
    check_forms("SimplifiedLayerNormalization", [X, noise(*scale)], "y inverse_deviation", axis=axis, epsilon=0.1)


def test_skip_normalisations_give_their_statistics():
    check_op("SkipLayerNormalization", [X, X * X, SCALE, SHIFT, BIAS], "y mean inverse_deviation sum")
    check_op("SkipSimplifiedLayerNormalization", [X, X * X, SCALE, BIAS], "y mean inverse_deviation sum")
