"""TFLite's convolutions, matrix products, pools, norms and resizes, in floats and with int8 weights (hybrid)."""

import itertools

import numpy as np
import pytest
from numpy import float32
from tflite_cases import (
    CLAMPS,
    HYBRID_TOLERANCE,
    RELU,
    RELU6,
    SAME,
    VALID,
    Case,
    Type,
    check_cases,
    fixed,
    quantized_weights,
    sample,
    window,
)
from tflite_writer import REFERENCE, Model, check, options

from harness import noise

# The filter's size, the strides and the dilations. With SAME, an odd amount of padding has its larger half at the end.
WINDOWS = [
    ((3, 3), (1, 1), (1, 1)),
    ((1, 1), (2, 2), (1, 1)),
    ((3, 3), (2, 2), (1, 1)),
    ((2, 4), (1, 3), (1, 1)),
    ((3, 2), (1, 1), (2, 3)),
    ((2, 3), (2, 1), (3, 1)),
]
PLAIN_WINDOW = window(SAME)


@check_cases
def test_convolutions_pad_stride_and_dilate(n):
    x = noise(n, n + 4, 7, 3)
    for padding, (size, strides, dilations) in itertools.product((SAME, VALID), WINDOWS):
        fields = window(padding, strides, dilations)
        yield Case("CONV_2D", x, noise(4, *size, 3), noise(4), **fields)
        yield Case("DEPTHWISE_CONV_2D", x, noise(1, *size, 3), noise(3), depthMultiplier=1, **fields)
    yield Case("CONV_2D", noise(1, 2, n, 3), noise(4, 5, 5, 3), noise(4), **PLAIN_WINDOW)


@check_cases
def test_groups_and_depth_multipliers_follow_from_the_shapes(n):
    x = noise(1, n, 4, 6)
    for outputs, per_group in [(4, 3), (9, 2), (6, 1)]:
        yield Case("CONV_2D", x, noise(outputs, 2, 2, per_group), noise(outputs), **PLAIN_WINDOW)
    for multiplier in (2, 0):
        yield Case("DEPTHWISE_CONV_2D", x, noise(1, 2, 2, 12), noise(12), depthMultiplier=multiplier, **PLAIN_WINDOW)
    yield Case("DEPTHWISE_CONV_2D", noise(1, n, 4, 1), noise(1, 3, 3, 5), noise(5), depthMultiplier=5, **PLAIN_WINDOW)


@check_cases
def test_layers_apply_their_fused_activation():
    x, volume = 3 * noise(1, 3, 4, 3), 3 * noise(1, 2, 3, 4, 3)
    for activation in CLAMPS:
        flat, deep = {"activation": activation, **PLAIN_WINDOW}, {"activation": activation, **window(SAME, (1, 1, 1))}
        yield Case("CONV_2D", x, noise(4, 2, 2, 3), noise(4), **flat)
        yield Case("DEPTHWISE_CONV_2D", x, noise(1, 2, 2, 3), noise(3), **flat)
        yield Case("TRANSPOSE_CONV", [1, 3, 4, 2], noise(2, 2, 2, 3), x, noise(2), **flat)
        yield Case("CONV_3D", volume, noise(2, 2, 2, 3, 4), noise(4), **deep)
        yield Case("CONV_3D_TRANSPOSE", [1, 2, 3, 4, 2], noise(2, 2, 2, 2, 3), volume, noise(2), **deep)
        yield Case("FULLY_CONNECTED", x, noise(5, 3), noise(5), activation=activation)
        for pool in ("AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D"):
            yield Case(pool, 3 * x, activation=activation, **window(SAME, size=(2, 2)))


@check_cases
def test_a_bias_may_be_left_out():
    for absent in ([], [None]):
        yield Case("FULLY_CONNECTED", noise(2, 3), noise(5, 3), *absent, keepNumDims=False)
        yield Case("TRANSPOSE_CONV", [1, 3, 4, 2], noise(2, 2, 2, 3), noise(1, 3, 4, 3), *absent, **PLAIN_WINDOW)
        yield Case("CONV_3D", noise(1, 2, 3, 4, 3), noise(2, 2, 2, 3, 4), *absent, **window(SAME, (1, 1, 1)))
    # Only the reference kernel runs this.
    yield Case("DEPTHWISE_CONV_2D", noise(1, 3, 4, 3), noise(1, 2, 2, 3), kernels=REFERENCE, **PLAIN_WINDOW)


def strided_size(size, padding, extent, stride):
    return -(-(size if padding == SAME else size - extent + 1) // stride)


@check_cases
def test_a_transposed_convolution_fills_the_shape_that_it_is_given(n):
    for padding, (size, strides) in itertools.product(
        (SAME, VALID), [((3, 3), (2, 2)), ((2, 2), (2, 2)), ((4, 3), (2, 1)), ((1, 2), (2, 3)), ((5, 4), (3, 3))]
    ):
        shape = [n, n + 6, 7, 2]
        x = noise(n, *map(strided_size, shape[1:3], [padding] * 2, size, strides), 3)
        yield Case("TRANSPOSE_CONV", shape, noise(2, *size, 3), x, noise(2), **window(padding, strides))


@check_cases
def test_convolutions_in_three_dimensions_pad_stride_and_dilate(n):
    size, shape = (2, 3, 2), [2, n + 3, 6, 5, 2]
    for padding, (strides, dilations) in itertools.product(
        (SAME, VALID), [((1, 1, 1), (1, 1, 1)), ((2, 1, 3), (1, 1, 1)), ((1, 2, 1), (2, 1, 3))]
    ):
        fields = window(padding, strides, dilations)
        yield Case("CONV_3D", noise(*shape), noise(*size, 2, 3), noise(3), **fields)
        extents = [(k - 1) * dilation + 1 for k, dilation in zip(size, dilations, strict=True)]
        x = noise(2, *map(strided_size, shape[1:4], [padding] * 3, extents, strides), 3)
        yield Case("CONV_3D_TRANSPOSE", shape, noise(*size, 2, 3), x, noise(2), **fields)


@check_cases
def test_fully_connected_flattens_to_the_width_of_its_weights(n):
    for shape in [(n, 6), (n, 2, 6), (n, 2, 3), (n, 3, 4), (6 * n,)]:
        yield Case("FULLY_CONNECTED", noise(*shape), noise(5, 6), noise(5), keepNumDims=False)
    for shape in [(n, 2, 6), (2, 1, n, 6), (6,)]:
        yield Case("FULLY_CONNECTED", noise(*shape), noise(5, 6), noise(5), keepNumDims=True)
    yield Case("FULLY_CONNECTED", noise(0, 6), noise(5, 6), noise(5), keepNumDims=False)
    yield Case("FULLY_CONNECTED", noise(n, 6), noise(5, 6), noise(1, 5), keepNumDims=False)


@check_cases
def test_batch_matmul_transposes_and_broadcasts(n):
    for (left, right), adjoint_x, adjoint_y in itertools.product(
        [((), ()), ((2,), ()), ((2, 1), (3,)), ((1,), (2, 1, 2))], (False, True), (False, True)
    ):
        x, y = noise(*left, *((4, n) if adjoint_x else (n, 4))), noise(*right, *((3, 4) if adjoint_y else (4, 3)))
        yield Case("BATCH_MATMUL", x, y, adjX=adjoint_x, adjY=adjoint_y)
    yield Case("BATCH_MATMUL", noise(2, 3, n), noise(2, n, 4), adjX=False)
    yield Case("BATCH_MATMUL", noise(3, 4), noise(2, 4, n), adjX=False, data=1)


@check_cases
def test_batch_matmul_of_int8_may_give_int32():

    x, y = (Type(np.int8, 1.0)(10 * sample(np.int8, *shape)) for shape in [(2, 3, 8), (8, 4)])
    yield Case("BATCH_MATMUL", x, y, out=np.int32, adjX=False)


@check_cases
def test_hybrid_layers_dequantise_their_weights(n):
    x, loose = noise(n, 3, 4, 8) + 0.5, {"tolerance": HYBRID_TOLERANCE}
    for axis in (None, 0):
        filters = quantized_weights(noise(4, 2, 2, 8), axis=axis)
        yield Case("CONV_2D", x, filters, noise(4), activation=RELU, **window(SAME, (2, 1)), **loose)
        for asymmetric in (False, True):
            weights = quantized_weights(noise(5, 8), axis=axis)
            yield Case("FULLY_CONNECTED", x, weights, noise(5), asymmetricQuantizeInputs=asymmetric, **loose)
    filters = quantized_weights(noise(1, 2, 2, 16), axis=3)
    yield Case("DEPTHWISE_CONV_2D", x, filters, noise(16), activation=RELU6, **PLAIN_WINDOW, **loose)
    filters = quantized_weights(noise(2, 3, 3, 8), axis=0)
    yield Case("TRANSPOSE_CONV", [n, 6, 8, 2], filters, x, noise(2), **window(SAME, (2, 2)), **loose)
    for asymmetric, adjoint in itertools.product((False, True), repeat=2):
        weights = quantized_weights(noise(8, 8))
        yield Case("BATCH_MATMUL", x[:, 0], weights, adjY=adjoint, asymmetricQuantizeInputs=asymmetric, **loose)
    # LiteRT's hybrid kernel is wrong with two batch axes.
    yield Case("BATCH_MATMUL", x, quantized_weights(noise(3, 8, 8)), adjY=False, exact=True, **loose)


@check_cases
def test_pools_leave_padding_out_of_their_windows(n):
    for name in ("AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D"):
        for padding, (size, strides, _) in itertools.product((SAME, VALID), WINDOWS[:4]):
            yield Case(name, noise(2, n + 4, 7, 3) - 2, **window(padding, strides, size=size))
        yield Case(name, noise(n, 3, 4, 2), **window(VALID, size=(3, 4)))
        yield Case(name, noise(1, n, 3, 2), **window(SAME, (2, 2), size=(7, 9)))


@check_cases
def test_softmax_and_norms_run_along_the_last_axis(n):
    for shape in [(n,), (n, 7), (2, 3, 2, n)]:
        for beta in (1.0, 0.3):
            yield Case("SOFTMAX", 3 * noise(*shape), beta=beta)
        yield Case("LOG_SOFTMAX", 3 * noise(*shape))
        yield Case("L2_NORMALIZATION", noise(*shape), activation=0)
    yield Case("SOFTMAX", noise(n, 7) + 500, beta=2.0)
    yield Case("SOFTMAX", sample(np.float16, n, 7), beta=1.0)
    for radius, bias, alpha, beta in [(2, 1.0, 0.3, 0.75), (0, 2.0, 1.0, 0.5), (9, 0.5, 0.1, 1.0)]:
        yield Case("LOCAL_RESPONSE_NORMALIZATION", noise(1, n, 2, 6), radius=radius, bias=bias, alpha=alpha, beta=beta)


@check_cases
def test_an_l2_norm_is_at_least_a_millionth():
    yield Case("L2_NORMALIZATION", float32([[0, 0], [3e-7, 4e-7], [3e-5, 4e-5]]), activation=0)


@check_cases
def test_resizes_place_their_samples_by_their_options(n):
    for name, (corners, centers), size in itertools.product(
        ("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"),
        [(False, False), (True, False), (False, True)],
        ([2 * n + 2, 8], [7, 9], [2, 3], [1, 1]),
    ):
        yield Case(name, noise(2, n + 1, 4, 3), size, alignCorners=corners, halfPixelCenters=centers)
    yield Case("RESIZE_NEAREST_NEIGHBOR", noise(1, n, 4, 3), [7, 3], alignCorners=True, halfPixelCenters=True)
    yield Case("RESIZE_BILINEAR", noise(n, 1, 1, 3), fixed([3, 2]), alignCorners=True)


@pytest.mark.parametrize("flags", [{}, {"halfPixelCenters": True}, {"alignCorners": True}], ids=str)
def test_the_nearest_pixel_at_a_tie_is_litert_s(flags):
    main = Model().main
    x = main.input(np.arange(14 * 224, dtype=np.float32).reshape(1, 14, 224, 1))
    sizes = [(8, 64), (16, 128), (27, 256), (92, 83), (46, 447)]
    resized = [
        main.op("RESIZE_NEAREST_NEIGHBOR", x, np.int32(size), options=options("ResizeNearestNeighbor", **flags))
        for size in sizes
    ]
    check(main.returning(*resized).model, tolerance=0)
