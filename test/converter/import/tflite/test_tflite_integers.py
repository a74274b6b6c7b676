"""TFLite's quantised operators, within one step of LiteRT's reference kernels."""

import itertools
from functools import partial

import numpy as np
import pytest
from numpy import float16, float32, int8, int16, int32, int64, uint8
from tflite_cases import (
    CLAMPS,
    NONE,
    RELU,
    RELU6,
    SAME,
    VALID,
    Case,
    Type,
    check_cases,
    fixed,
    quantized_weights,
    schema,
    spanning,
    uniform,
    window,
)
from tflite_writer import REFERENCE, converted

import linnet
from harness import noise

BYTES = (int8, uint8)
SIGNED = (int8, int16)
ALL = (int8, uint8, int16)

Rounded = partial(Case, kernels=REFERENCE, steps=1)


def activations(dtype, *shape, low=-3, high=4, seed=0):
    return spanning(dtype, low, high)(uniform(low, high, *shape, seed=seed))


def sweep(dtype, low, high):
    """Every value of an 8-bit type."""
    return spanning(dtype, low, high)(np.linspace(low, high, 256).reshape(4, 64))


def probabilities(dtype):
    return Type(int16, 2**-15) if dtype == int16 else Type(dtype, 2**-8, np.iinfo(dtype).min)


def unit_range(dtype):
    return Type(int16, 2**-15) if dtype == int16 else Type(dtype, 2**-7, np.iinfo(dtype).min + 128)


def weights_and_bias(x, shape, axis, channels, bias_type=None):
    """uint8 weights have one scale and a zero point. Others are int8, with a scale for each position on `axis`."""
    real = 0.3 * noise(*shape)
    if x.type.dtype == uint8:
        weights = fixed(spanning(uint8, real.min(), real.max())(real))
    else:
        weights = quantized_weights(real, axis=axis)
    bias_type = bias_type or (int64 if x.type.dtype == int16 else int32)
    return weights, fixed(Type(bias_type, x.type.scale * weights.type.scale)(noise(channels)))


@check_cases
def test_quantize_rounds_and_saturates(n):
    for dtype in ALL:
        yield Rounded("QUANTIZE", 3 * noise(n, 20), out=spanning(dtype, -3, 4))
        yield Rounded("QUANTIZE", noise(n, 3, 4), out=Type(dtype, [0.01, 0.02, 0.05], axis=1))
        yield Rounded("DEQUANTIZE", activations(dtype, n, 20), out=float32)
    for dtype in BYTES:
        yield Rounded("DEQUANTIZE", Type(dtype, [0.02, 0.03, 0.05], 70, axis=1)(noise(n, 3, 4)), out=float32)
    yield Rounded("DEQUANTIZE", noise(n, 9, dtype=float16), out=float32)


@check_cases
def test_quantize_changes_a_scale_or_a_type():
    for source, target in [*itertools.product(BYTES, BYTES), *itertools.product(SIGNED, SIGNED), (uint8, int16)]:
        yield Rounded("QUANTIZE", sweep(source, -3, 4), out=spanning(target, -2, 6))
    yield Rounded("QUANTIZE", sweep(int16, -3, 4), out=Type(int32, 1e-5))
    for target in SIGNED:
        yield Rounded("QUANTIZE", Type(int32, 1e-5)(noise(4, 9)), out=spanning(target, -2, 6))
    for source, target in [(int8, uint8), (uint8, int8)]:
        yield Case("QUANTIZE", sweep(source, -3, 4), out=spanning(target, -3, 4))


@check_cases
def test_piecewise_linear_activations_are_requantised():
    for name, types in [
        ("RELU", ALL),
        ("RELU6", BYTES),
        ("RELU_N1_TO_1", BYTES),
        ("RELU_0_TO_1", BYTES),
        ("ABS", SIGNED),
    ]:
        for dtype, (low, high) in itertools.product(types, [(-5, 8), (-1, 7)]):
            yield Rounded(name, sweep(dtype, -5, 8), out=spanning(dtype, low, high))
    yield Rounded("RELU6", sweep(int16, -5, 8))
    for dtype in SIGNED:
        yield Rounded("NEG", quantized_weights(noise(4, 9), dtype))
    for dtype, alpha in itertools.product(ALL, (0.2, 1.5)):
        yield Rounded("LEAKY_RELU", sweep(dtype, -5, 8), out=spanning(dtype, -3, 7), alpha=alpha)
    for dtype, shape in itertools.product(BYTES, [(64,), (4, 1), (4, 64)]):
        slopes = activations(dtype, *shape, low=-0.5, high=1)
        yield Rounded("PRELU", sweep(dtype, -5, 8), slopes, out=spanning(dtype, -4, 7))


@check_cases
def test_curves_are_within_a_step_for_every_input():
    for name, types, domain, image in [
        ("LOGISTIC", ALL, (-7, 8), probabilities),
        ("TANH", ALL, (-3, 4), unit_range),
        ("HARD_SWISH", BYTES, (-5, 6), (-0.4, 6)),
        ("GELU", ALL, (-4, 5), (-0.2, 5)),
        ("EXP", SIGNED, (-4, 2), (0, 7)),
        ("LOG", SIGNED, (0.1, 9), (-2.5, 2.5)),
        ("SQRT", SIGNED, (0, 9), (0, 3)),
        ("RSQRT", SIGNED, (0.1, 9), (0, 3.2)),
        ("SIN", (int16,), (-4, 5), (-1, 1)),
        ("COS", (int16,), (-4, 5), (-1, 1)),
    ]:
        for dtype in types:
            x = spanning(dtype, min(domain[0], 0), domain[1])(np.linspace(*domain, 256))
            out = image(dtype) if callable(image) else spanning(dtype, *image)
            # For int16, LiteRT interpolates in a table, and is several steps from the exact result.
            yield Rounded(name, x, out=out, exact=dtype == int16)
    for dtype in BYTES:
        yield Rounded("GELU", sweep(dtype, -4, 5), out=spanning(dtype, -0.2, 5), approximate=True)
    # The reference kernels have no ELU.
    yield Case("ELU", sweep(int8, -4, 5), out=spanning(int8, -1, 5), steps=1)


@check_cases
def test_arithmetic_brings_its_operands_to_one_scale(n):
    for name, types, span in [
        ("ADD", ALL, 6),
        ("SUB", ALL, 6),
        ("MUL", ALL, 9),
        ("DIV", ALL, 6),
        ("SQUARED_DIFFERENCE", (int8,), 30),
    ]:
        for dtype, shape in itertools.product(types, [(n, 3, 8), (3, 1), ()]):
            right = spanning(dtype, -1, 3)(uniform(0.5, 3, *shape, seed=1))
            # LiteRT's division overflows a shift when the dividend is one step below zero.
            x, out = activations(dtype, n, 3, 8), spanning(dtype, -span, span + 1)
            yield Rounded(name, x, right, out=out, exact=name == "DIV")


@check_cases
def test_arithmetic_clamps_to_its_fused_activation():
    for name, dtype, activation in itertools.product(("ADD", "SUB", "MUL"), ALL, CLAMPS):
        x, y = activations(dtype, 4, 16), fixed(activations(dtype, 16, low=-4, high=5))
        yield Rounded(name, x, y, out=spanning(dtype, -7, 9), activation=activation)


@check_cases
def test_int16_scales_may_be_powers_of_two():
    x, y = Type(int16, 2**-12)(2 * noise(4, 9)), Type(int16, 2**-14)(0.5 * noise(4, 9, seed=1))
    for name, is_power in itertools.product(("ADD", "SUB"), (False, True)):
        yield Rounded(name, x, y, potScaleInt16=is_power)
    unit = unit_range(int16)
    yield Rounded("MUL", unit(uniform(-1, 1, 4, 9)), unit(uniform(-1, 1, 4, 9, seed=1)), out=Type(int8, 2**-7))


@check_cases
def test_comparisons_are_of_real_values():
    for name, dtype in itertools.product(
        ("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"), BYTES
    ):
        x, y = Type(dtype, 0.25, 20)(np.arange(-4, 5)[:, None] / 4), Type(dtype, 0.5, 7)(np.arange(-2, 3) / 2)
        yield Case(name, x, y, out=bool, kernels=REFERENCE)


@check_cases
def test_convolutions_accumulate_in_integers(n):
    for dtype, (fields, activation) in itertools.product(
        ALL, [(window(SAME), NONE), (window(SAME, (2, 2)), RELU6), (window(VALID, (1, 2), (2, 1)), RELU)]
    ):
        x, common = activations(dtype, 2, n + 3, 6, 4), {"out": spanning(dtype, -6, 8), "activation": activation}
        yield Rounded("CONV_2D", x, *weights_and_bias(x, (5, 3, 3, 4), 0, 5), **fields, **common)
        yield Rounded("CONV_2D", x, *weights_and_bias(x, (5, 1, 1, 4), None, 5), **fields, **common)
        for channels in (4, 8):
            operands = weights_and_bias(x, (1, 3, 3, channels), 3, channels)
            yield Rounded("DEPTHWISE_CONV_2D", x, *operands, depthMultiplier=channels // 4, **fields, **common)
    for dtype in SIGNED:
        x = activations(dtype, 1, n, 4, 4)
        yield Rounded("CONV_2D", x, *weights_and_bias(x, (6, 2, 2, 2), 0, 6), **window(SAME))


@check_cases
def test_transposed_convolutions_accumulate_in_integers(n):
    for dtype, (padding, extra, activation) in itertools.product(ALL, [(SAME, 0, NONE), (VALID, 1, RELU)]):
        x = activations(dtype, 1, n, 3, 4)
        weights, bias = weights_and_bias(x, (3, 3, 3, 4), 0, 3)
        shape, fields = [1, 2 * n + extra, 6 + extra, 3], {"activation": activation, **window(padding, (2, 2))}
        yield Rounded("TRANSPOSE_CONV", shape, weights, x, bias, out=spanning(dtype, -5, 6), **fields)
        yield Rounded("TRANSPOSE_CONV", shape, weights, x, out=spanning(dtype, -5, 6), **fields)


@check_cases
def test_fully_connected_accumulates_in_integers(n):
    for dtype, axis in [(uint8, None), *itertools.product(SIGNED, (None, 0))]:
        x, out = activations(dtype, n, 2, 12), spanning(dtype, -5, 6)
        weights, bias = weights_and_bias(x, (7, 12), axis, 7)
        yield Rounded("FULLY_CONNECTED", x, weights, bias, out=out, activation=RELU)
        yield Rounded("FULLY_CONNECTED", x, weights, None, out=out, keepNumDims=True)
    x = activations(uint8, n, 12)
    yield Rounded("FULLY_CONNECTED", x, *weights_and_bias(x, (7, 12), None, 7), out=Type(int16, 2**-12), activation=0)


@check_cases
def test_weights_may_be_computed_and_have_a_zero_point():
    for dtype in BYTES:
        x, out = activations(dtype, 1, 3, 4, 6), spanning(dtype, -5, 6)
        weights = spanning(dtype, -0.4, 0.6)
        bias = Type(int32, x.type.scale * weights.scale)(noise(5))
        yield Rounded("FULLY_CONNECTED", x, weights(uniform(-0.4, 0.6, 5, 6)), bias, out=out, activation=NONE)
        weights = weights if dtype == uint8 else Type(int8, weights.scale)
        yield Rounded("CONV_2D", x, weights(uniform(-0.4, 0.4, 5, 2, 2, 6)), bias, out=out, **window(SAME))


@check_cases
def test_int16_layers_may_have_groups_and_int32_biases():
    x, narrow = activations(int16, 1, 3, 4, 4), {"quantizedBiasType": schema.TensorType.INT32}
    yield Rounded("FULLY_CONNECTED", x, *weights_and_bias(x, (5, 4), None, 5, int32), **narrow)
    weights, bias = weights_and_bias(x, (5, 2, 2, 4), 0, 5, int32)
    yield Rounded("CONV_2D", x, weights, bias, **window(SAME), **narrow)
    yield Rounded("TRANSPOSE_CONV", fixed([1, 3, 4, 5]), weights, x, bias, **window(SAME), **narrow)
    wide = activations(int16, 1, 3, 4, 32)
    yield Rounded("CONV_2D", wide, *weights_and_bias(wide, (6, 2, 2, 16), 0, 6, int32), **window(SAME), **narrow)


@check_cases
def test_transposed_convolutions_take_any_window(n):
    windows = [((4, 4), (2, 2)), ((3, 5), (3, 2)), ((7, 2), (3, 1)), ((1, 3), (2, 2))]
    for (dtype, filters), (padding, activation), (kernel, strides) in itertools.product(
        [(int8, 3), (int8, 16), (int16, 15)], [(SAME, RELU), (VALID, NONE)], windows
    ):
        x, fields = activations(dtype, 1, n, 3, 4), {"activation": activation, **window(padding, strides)}
        weights, bias = weights_and_bias(x, (filters, *kernel, 4), 0, filters)
        overhang = np.subtract(kernel, strides) if padding == VALID else 0
        shape = [1, *(np.multiply((n, 3), strides) + overhang).tolist(), filters]
        yield Rounded("TRANSPOSE_CONV", shape, weights, x, bias, out=spanning(dtype, -5, 6), **fields)


def calls_of(case):
    session = linnet.Session(converted(case.model({case.data})), profiling=True)
    session.run(None, case.feeds({case.data})[0])
    assert {call.provider for call in session.profile} == {"native"}
    return session.profile


def test_int16_layers_run_on_integer_kernels():
    x = activations(int16, 1, 5, 6, 32)
    for case in [
        Rounded("CONV_2D", x, *weights_and_bias(x, (5, 3, 3, 32), 0, 5), **window(SAME)),
        Rounded("CONV_2D", x, *weights_and_bias(x, (6, 3, 3, 16), 0, 6), **window(SAME)),
        Rounded("FULLY_CONNECTED", x, *weights_and_bias(x, (7, 32), None, 7)),
    ]:
        assert [call.kernel[:5] for call in calls_of(case) if call.op.startswith("Quantized")] == ["int8_"] * 2


def operators_between_layers(dtype):
    x, gate = activations(dtype, 1, 30, 30, 8), activations(dtype, 1, 30, 30, 8, seed=1)
    for name in ("ADD", "SUB", "MUL", "DIV", "SQUARED_DIFFERENCE", "PRELU"):
        yield Rounded(name, x, fixed(activations(dtype, 8)))
    yield Rounded("MUL", x, gate)
    yield Rounded("LOGISTIC", x, out=probabilities(dtype))
    for beta in (1.0, 0.4):
        yield Rounded("SOFTMAX", x, out=probabilities(dtype), beta=beta)
    for name, axes in itertools.product(("MEAN", "SUM", "REDUCE_MAX"), ([1, 2], [3])):
        yield Rounded(name, x, fixed(axes), keepDims=True)
    yield Rounded("MEAN", activations(dtype, 1, 20, 56, 64), fixed([1]), keepDims=True)
    for name in ("AVERAGE_POOL_2D", "MAX_POOL_2D"):
        yield Rounded(name, x, activation=RELU, **window(SAME, (2, 2), size=(3, 3)))
        yield Rounded(name, x, activation=RELU6, **window(SAME, size=(5, 5)))
    for name in ("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"):
        yield Rounded(name, x, fixed([60, 45]))
    yield Rounded("ARG_MAX", x, fixed(3), out=int64, outputType=schema.TensorType.INT64)
    yield Rounded("DEPTH_TO_SPACE", x, blockSize=2)
    yield Rounded("BATCH_TO_SPACE_ND", activations(dtype, 4, 5, 5, 8), fixed([2, 2]), fixed([[0, 1], [1, 0]]))
    x = activations(dtype, 1, 6, 6, 256)
    yield Rounded(
        "DEPTHWISE_CONV_2D", x, *weights_and_bias(x, (1, 5, 5, 256), 3, 256), depthMultiplier=1, **window(SAME)
    )


@pytest.mark.parametrize("case", [case for dtype in ALL for case in operators_between_layers(dtype)], ids=str)
def test_no_tensor_of_floats_lies_between_integer_operators(case):
    inputs = case.free if case.name == "MUL" else {case.data}
    session = linnet.Session(converted(case.model(inputs)), profiling=True)
    session.run(None, case.feeds(inputs)[0])
    assert {call.provider for call in session.profile} == {"native"}
    assert not {call.op for call in session.profile} & {"Quantize", "Dequantize"}
    assert "elementwise" not in [call.kernel for call in session.profile]


def test_a_tensor_with_two_readers_is_not_stored_as_floats():
    x = activations(int8, 50, 64)
    case = Rounded("L2_NORMALIZATION", x, out=unit_range(int8), activation=NONE)
    assert max(call.bytes for call in calls_of(case)) < 3 * x.values.size


def test_a_transposed_convolution_stays_in_bytes():
    x = activations(uint8, 1, 5, 6, 8)
    weights, bias = weights_and_bias(x, (16, 3, 3, 8), 0, 16)
    case = Rounded("TRANSPOSE_CONV", fixed([1, 10, 12, 16]), weights, x, bias, activation=RELU, **window(SAME, (2, 2)))
    assert [call.op for call in calls_of(case)] == ["QuantizedConv"] * 4 + ["Concat", "Transpose"]


def test_one_with_a_single_filter_multiplies_integers_and_stays_small():
    x = activations(int8, 1, 5, 6, 56)
    weights, bias = weights_and_bias(x, (1, 9, 9, 56), 0, 1)
    case = Rounded("TRANSPOSE_CONV", fixed([1, 20, 24, 1]), weights, x, bias, activation=RELU, **window(SAME, (4, 4)))
    assert "QuantizedFullConnection" in [call.op for call in calls_of(case)]
    assert len(converted(case.model({case.data}))) < 1.1 * weights.values.nbytes + 16_000


@check_cases
def test_shuffled_weights_lie_in_blocks_of_4_by_16_with_their_sign_bit_flipped():
    for batch in (1, 4):
        x = Type(uint8, 2**-7, 128)(uniform(-1, 1, batch, 32))
        weights = fixed(Type(uint8, 2**-8, 128)(uniform(-0.45, 0.45, 8, 32)))
        bias = fixed(Type(int32, 2**-15)(noise(8)))
        # The second output is the kernel's workspace.
        settings = {"out": [Type(int16, 2**-12), x.type], "out_shape": (batch, 32), "returned": slice(1)}
        yield Rounded("FULLY_CONNECTED", x, weights, bias, weightsFormat=1, **settings)


@check_cases
def test_batch_matmul_multiplies_two_quantised_tensors(n):
    for dtype, adjoint_x, adjoint_y in itertools.product(SIGNED, (False, True), (False, True)):
        x = activations(dtype, 2, *((6, n) if adjoint_x else (n, 6)))
        y = activations(dtype, 3, 1, *((4, 6) if adjoint_y else (6, 4)), low=-1, high=0.5)
        yield Rounded("BATCH_MATMUL", x, y, out=spanning(dtype, -8, 6), adjX=adjoint_x, adjY=adjoint_y)


@check_cases
def test_pools_keep_their_scale(n):
    for name, dtype in itertools.product(("AVERAGE_POOL_2D", "MAX_POOL_2D"), ALL):
        x = activations(dtype, 2, n + 3, 5, 3)
        yield Rounded(name, x, **window(SAME, (2, 2), size=(3, 3)))
        yield Rounded(name, x, activation=CLAMPS[1], **window(VALID, (1, 2), size=(2, 1)))


@check_cases
def test_reductions_are_requantised(n):
    for dtype, (axes, keep) in itertools.product(ALL, [([1, 2], True), ([-1], False)]):
        x = activations(dtype, 2, n, 3, 4)
        yield Rounded("MEAN", x, axes, keepDims=keep)
        yield Rounded("MEAN", x, axes, out=spanning(dtype, -2, 2.5), keepDims=keep)
        yield Rounded("SUM", x, axes, out=spanning(dtype, -15, 25), keepDims=keep)
        for name in ("REDUCE_MAX", "REDUCE_MIN"):
            yield Case(name, x, axes, keepDims=keep)
    for dtype in SIGNED:
        # LiteRT rounds after each factor.
        x = activations(dtype, n, 4, 3, low=-1.5, high=2)
        yield Rounded("REDUCE_PROD", x, -1, out=spanning(dtype, -6, 8), keepDims=False, exact=True)


@check_cases
def test_softmax_and_norms_have_fixed_output_scales(n):
    for beta in (1.0, 0.4):
        for dtype in BYTES:
            yield Rounded("SOFTMAX", activations(dtype, n, 2, 9), out=probabilities(dtype), beta=beta)
        # LiteRT's int16 exponentials and reciprocals come from tables.
        yield Rounded("SOFTMAX", activations(int16, n, 9), out=probabilities(int16), beta=beta, exact=True)
        yield Rounded("SOFTMAX", activations(int8, n, 9), out=Type(int16, 2**-16, -32768), beta=beta, exact=True)
    for dtype in BYTES:
        logarithms = Type(dtype, 1 / 16, np.iinfo(dtype).max)
        yield Rounded("LOG_SOFTMAX", activations(dtype, n, 9), out=logarithms)
        yield Rounded("L2_NORMALIZATION", activations(dtype, n, 2, 9), out=unit_range(dtype), activation=NONE)


@check_cases
def test_resizes_keep_their_scale(n):
    for dtype, (corners, centers) in itertools.product(ALL, [(False, False), (True, False), (False, True)]):
        x, fields = activations(dtype, 1, n, 4, 2), {"alignCorners": corners, "halfPixelCenters": centers}
        # LiteRT's signed kernels keep 10 bits of a sample's position, which is too few for int16.
        yield Rounded("RESIZE_BILINEAR", x, fixed([7, 6]), exact=dtype == int16, **fields)
        yield Case("RESIZE_NEAREST_NEIGHBOR", x, fixed([7, 6]), kernels=REFERENCE, **fields)


@check_cases
def test_padding_is_the_zero_point():
    for dtype in ALL:
        x, amounts = activations(dtype, 1, 3, 4, 2), [[0, 0], [1, 2], [0, 2], [1, 0]]
        yield Case("PAD", x, amounts)
        yield Case("PADV2", x, amounts, x.type(1.5))
        yield Case("MIRROR_PAD", x, amounts, mode=schema.MirrorPadMode.REFLECT)
        yield Case("SPACE_TO_BATCH_ND", x, [2, 2], [[1, 0], [2, 0]])


@check_cases
def test_concatenation_of_uint8_requantises():
    parts = [activations(uint8, 3, 4, low=low, high=high) for low, high in [(-3, 4), (0, 1), (-9, 9)]]
    yield Rounded("CONCATENATION", *parts, axis=1)


@check_cases
def test_moved_and_chosen_values_stay_the_same():
    for dtype in ALL:
        x, other = activations(dtype, 2, 2, 2, 4), fixed(activations(dtype, 2, 2, 2, 4, seed=1))
        for name, operands, fields in [
            ("RESHAPE", [[4, -1]], {}),
            ("TRANSPOSE", [[3, 0, 2, 1]], {}),
            ("EXPAND_DIMS", [1], {}),
            ("SLICE", [[0, 1, 0, 1], [2, 1, 2, 2]], {}),
            ("STRIDED_SLICE", [[1], [2], [1]], {"shrinkAxisMask": 1}),
            ("GATHER", [[3, 0]], {"axis": 3}),
            ("GATHER_ND", [[[1, 0]]], {}),
            ("TILE", [[1, 2, 1, 1]], {}),
            ("REVERSE_V2", [[3]], {}),
            ("BROADCAST_TO", [[2, 2, 2, 2, 4]], {"version": 2}),
            ("BATCH_TO_SPACE_ND", [[2, 1], [[0, 1], [0, 0]]], {}),
            ("CONCATENATION", [other], {"axis": 2}),
            ("PACK", [other], {"valuesCount": 2}),
            ("MAXIMUM", [other], {}),
            ("MINIMUM", [other], {}),
            ("UNPACK", [], {"num": 2, "out": [x.type] * 2}),
            ("SPLIT_V", [[1, 3], 3], {"numSplits": 2, "out": [x.type] * 2}),
            ("TOPK_V2", [2], {"out": [x.type, int32]}),
        ]:
            yield Case(name, x, *map(fixed, operands), **fields)
        yield Case("SPLIT", fixed(3), x, out=[x.type] * 2, numSplits=2)
        yield Case("SELECT_V2", fixed(np.array([True, False, False, True])), x, other, data=1)
    for dtype in BYTES:
        x = activations(dtype, 1, 2, 2, 4)
        yield Case("SPACE_TO_DEPTH", x, blockSize=2)
        yield Case("DEPTH_TO_SPACE", x, blockSize=2)
        for name in ("ARG_MAX", "ARG_MIN"):
            yield Case(name, x, fixed(3), out=int32, outputType=schema.TensorType.INT32)
        yield Case("EMBEDDING_LOOKUP", [2, 0], fixed(activations(dtype, 3, 4)), out=x.type)


@check_cases
def test_cast_ignores_the_scale():
    for dtype, target in itertools.product(BYTES, (float32, int32)):
        yield Case("CAST", activations(dtype, 9), out=target)
