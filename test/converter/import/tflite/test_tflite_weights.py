"""Each way in which a .tflite file stores weights: the answer is LiteRT's, and the weights stay as small."""

from itertools import product

import numpy as np
import pytest
from tflite_storage import blockwise, packed, size_limit, sparse, with_data_appended
from tflite_writer import REFERENCE, LiteRt, Model, assert_agrees, check, converted, options, schema

import linnet
from harness import noise

FC, CONV, DEPTHWISE = "FULLY_CONNECTED", "CONV_2D", "DEPTHWISE_CONV_2D"
MATMUL, LOOKUP = "BATCH_MATMUL", "EMBEDDING_LOOKUP"
STRIDES = {"strideH": 1, "strideW": 1}
VALID = schema.Padding.VALID
# The input's shape, the weights' shape and channel axis, and the options. Weights twice as wide break the size limit.
LAYERS = {
    FC: ((3, 512), (256, 512), 0, options("FullyConnected")),
    CONV: ((1, 4, 5, 96), (128, 3, 3, 96), 0, options("Conv2D", **STRIDES)),
    DEPTHWISE: (
        (1, 16, 16, 512),
        (1, 15, 15, 512),
        3,
        options("DepthwiseConv2D", padding=VALID, depthMultiplier=1, **STRIDES),
    ),
    MATMUL: ((2, 3, 512), (512, 256), 1, options("BatchMatMul")),
    LOOKUP: (None, (512, 256), 0, None),
}
# Rounding evenly spread activations to 8 bits adds an error of 1/254 of their size, and either engine may round.
ROUNDED_ACTIVATIONS = 2.5 / 254
# For activations from -4 to 4.
QUANTIZATION = {
    "int8": {"scale": 1 / 32, "zero_point": -9},
    "uint8": {"scale": 1 / 32, "zero_point": 117},
    "int16": {"scale": 1 / 4096, "zero_point": 0},
}


def uniform(low, high, *shape):
    return np.random.default_rng(shape).uniform(low, high, shape).astype(np.float32)


def levels_of(shape, bits):
    """All of the type's, but for -128, which LiteRT's int8 weights never have."""
    half = 2 ** (bits - 1)
    return np.random.default_rng(shape).integers(max(-half, -127), half, shape, np.int8)


def scales_of(shape, axis, bits, *count):
    """With these, a layer's output is about as large as its input."""
    return uniform(0.5, 2, *count) / 2 ** (bits - 1) / np.sqrt(np.prod(shape) / shape[axis])


def quantized_weights(graph, shape, axis, per_channel, bits=8):
    scale = scales_of(shape, axis, bits, shape[axis] if per_channel else 1)
    data = packed(levels_of(shape, bits), bits)
    return graph.tensor(f"INT{bits}", shape, data=data, scale=scale, axis=axis if per_channel else 0)


def float_layer(model, op, weights):
    graph, (input_shape, shape, axis, settings) = model.main, LAYERS[op]
    x = graph.input(np.int32([511, 0, 7, 7, 300]) if op == LOOKUP else uniform(-1, 1, *input_shape))
    bias = [] if op in (MATMUL, LOOKUP) else [noise(shape[axis]) / 4]
    return model.returning(graph.op(op, x, weights, *bias, options=settings))


def integer_input(graph, dtype, shape):
    scale, zero_point = QUANTIZATION[dtype].values()
    return graph.input(np.rint(uniform(-2, 2, *shape) / scale + zero_point).astype(dtype), **QUANTIZATION[dtype])


def integer_layer(graph, op, x, weights, dtype):
    *_, axis, settings = LAYERS[op]
    scale = weights.declared.quantization.scale * np.float32(QUANTIZATION[dtype]["scale"])
    bias = np.rint(noise(weights.declared.shape[axis]) / 4 / scale).astype(np.int64 if dtype == "int16" else np.int32)
    operands = [x, weights] if op == MATMUL else [x, weights, graph.constant(bias, scale=scale)]
    return graph.op(op, *operands, out=graph.tensor(dtype, **QUANTIZATION[dtype]), options=settings)


def weights_for(graph, dtype, shape, axis, per_channel, bits=8):
    """The old uint8 models have one scale, and a zero point of any value."""
    if dtype != "uint8":
        return quantized_weights(graph, shape, axis, per_channel, bits)
    levels = np.clip(np.int32(levels_of(shape, 8)) + 131, 7, 255)
    return graph.constant(np.uint8(levels), scale=scales_of(shape, axis, 8, 1), zero_point=131)


def check_with_size(model, growth=1, **more):
    assert len(converted(model, check=False)) <= growth * size_limit(bytes(model))
    return check(model, **more)


def check_narrow_float_layer(model, op, weights, bits):
    """The float kernels read codes of 4 bits or more, so int2 takes twice its size."""
    tolerance = 1e-6 if op == LOOKUP else ROUNDED_ACTIVATIONS
    check_with_size(float_layer(model, op, weights), growth=2 if bits == 2 else 1, tolerance=tolerance)


def layers_run(session):
    layers = ("Conv", "FullConnection", "MatMul")
    return [call.op for call in session.profile if any(layer in call.op for layer in layers)]


@pytest.mark.parametrize("op", LAYERS)
def test_float16_weights_stay_float16(op):
    model = Model()
    weights = model.main.op(
        "DEQUANTIZE", noise(*LAYERS[op][1], dtype=np.float16), out=model.main.tensor(shape=LAYERS[op][1])
    )
    check_with_size(float_layer(model, op, weights))


@pytest.mark.parametrize(
    ("op", "bits", "per_channel"),
    [
        *product([FC, CONV, MATMUL, LOOKUP], [8], [False, True]),
        *product([FC, CONV, LOOKUP], [4], [False, True]),
        *product([FC, LOOKUP], [2], [False, True]),
        (DEPTHWISE, 8, True),
    ],
)
def test_dynamic_range_weights_keep_their_width(op, bits, per_channel):
    model = Model()
    weights = quantized_weights(model.main, *LAYERS[op][1:3], per_channel, bits)
    check_narrow_float_layer(model, op, weights, bits)


def test_one_scale_serves_all_channels_of_a_dynamic_range_depthwise_layer():
    model = Model()
    weights = quantized_weights(model.main, *LAYERS[DEPTHWISE][1:3], per_channel=False)
    file = converted(float_layer(model, DEPTHWISE, weights))
    assert len(file) <= size_limit(bytes(model))
    # LiteRT's kernel reads a scale for each channel, however many there are, so it gets copies.
    scales = np.repeat(weights.declared.quantization.scale, weights.declared.shape[3])
    weights.declared.quantization = schema.QuantizationParametersT(
        scale=scales, zeroPoint=np.zeros(len(scales), np.int64), quantizedDimension=3
    )
    feed = model.main.feed
    assert_agrees(linnet.Session(file).run(None, feed), LiteRt(model).run(feed), tolerance=ROUNDED_ACTIVATIONS)


@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize("op", [FC, CONV])
def test_int8_weights_behind_a_dequantize_stay_int8(op, per_channel):
    model = Model()
    weights = model.main.op("DEQUANTIZE", quantized_weights(model.main, *LAYERS[op][1:3], per_channel))
    check_with_size(float_layer(model, op, weights))


@pytest.mark.parametrize("block_size", [32, 128])
@pytest.mark.parametrize(("op", "bits"), [(FC, 4), (LOOKUP, 4), (LOOKUP, 2)])
def test_blockwise_weights_keep_their_width(op, bits, block_size):
    model, shape = Model(), LAYERS[op][1]
    scales = scales_of(shape, 0, bits, shape[0], shape[1] // block_size)
    weights = blockwise(model.main, levels_of(shape, bits), bits, scales)
    check_narrow_float_layer(model, op, weights, bits)


@pytest.mark.parametrize(
    ("op", "dtype", "bits", "per_channel"),
    [
        *product([FC, CONV, DEPTHWISE], ["int8", "int16"], [8], [False, True]),
        *product([FC, CONV, DEPTHWISE], ["uint8"], [8], [False]),
        *product([FC, CONV, DEPTHWISE], ["int8"], [4], [True]),
        (FC, "int8", 4, False),
        (FC, "int8", 2, True),
        (FC, "int16", 4, True),
        (MATMUL, "int8", 8, False),
    ],
)
def test_an_integer_layer_is_within_a_step_and_keeps_its_width(op, dtype, bits, per_channel):
    model, (input_shape, shape, axis, _) = Model(), LAYERS[op]
    weights = weights_for(model.main, dtype, shape, axis, per_channel, bits)
    y = integer_layer(model.main, op, integer_input(model.main, dtype, input_shape), weights, dtype)
    session = check_with_size(model.returning(y), kernels=REFERENCE, steps=1)
    if dtype != "int16":
        assert layers_run(session) == ["QuantizedFullConnection" if op in (FC, MATMUL) else "QuantizedConv"]


def test_rows_of_int4_weights_need_not_start_at_a_byte():
    model = Model()
    weights = quantized_weights(model.main, (5, 7), 0, True, 4)
    y = integer_layer(model.main, FC, integer_input(model.main, "int8", (3, 7)), weights, "int8")
    check(model.returning(y), kernels=REFERENCE, steps=1)


POOL = options("Pool2D", padding=VALID, strideH=2, strideW=2, filterHeight=2, filterWidth=2)
# What follows x [1,6,6,8] among the operands, the options, and the shape of the result.
BETWEEN_LAYERS = {
    "PAD": (lambda x: [np.int32([[0, 0], [0, 1], [2, 1], [0, 0]])], None, (1, 7, 9, 8)),
    "RESHAPE": (lambda x: [np.int32([1, 3, 6, 16])], None, (1, 3, 6, 16)),
    "CONCATENATION": (lambda x: [x], options("Concatenation", axis=3), (1, 6, 6, 16)),
    "MAX_POOL_2D": (lambda x: [], POOL, (1, 3, 3, 8)),
    "AVERAGE_POOL_2D": (lambda x: [], POOL, (1, 3, 3, 8)),
}


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
@pytest.mark.parametrize("between", BETWEEN_LAYERS)
def test_integer_layers_stay_on_integer_kernels_around_other_operators(between, dtype):
    model, (operands, settings, shape) = Model(), BETWEEN_LAYERS[between]
    graph = model.main

    def layer(op, x, *weight_shape):
        return integer_layer(graph, op, x, weights_for(graph, dtype, weight_shape, 0, True), dtype)

    x = layer(CONV, integer_input(graph, dtype, (1, 6, 6, 3)), 8, 3, 3, 3)
    x = graph.op(between, x, *operands(x), out=graph.tensor(dtype, shape, **QUANTIZATION[dtype]), options=settings)
    y = layer(FC, layer(CONV, x, 4, 3, 3, shape[3]), 10, shape[1] * shape[2] * 4)
    # Each of the three layers may round the other way.
    session = check(model.returning(y), kernels=REFERENCE, steps=3)
    # An average is a depthwise convolution with ones.
    convolutions = 3 if between == "AVERAGE_POOL_2D" else 2
    assert layers_run(session) == ["QuantizedConv"] * convolutions + ["QuantizedFullConnection"]
    assert not {"Quantize", "Dequantize"} & {call.op for call in session.profile}


def pruned(op, dtype, blocks):
    """Two thirds of the blocks are zero, and so is all of the second row of them."""
    shape = LAYERS[op][1]
    block = [blocks.get(axis, 1) for axis in range(len(shape))]
    kept = uniform(0, 3, *np.floor_divide(shape, block)) < 1
    kept[1] = False
    return np.kron(kept, np.ones(block, bool)) * (
        levels_of(shape, 8) if dtype == "int8" else noise(*shape, dtype=dtype)
    )


@pytest.mark.parametrize(
    ("op", "dtype", "formats", "blocks", "order"),
    [
        (FC, "float32", "ds", {}, None),
        (FC, "float32", "ss", {}, None),
        (FC, "float32", "sd", {}, None),
        (FC, "float32", "ds", {}, [1, 0]),
        (FC, "float32", "dsd", {1: 4}, None),
        (FC, "float16", "dsd", {0: 4}, None),
        (FC, "float16", "dsdd", {0: 2, 1: 8}, None),
        (FC, "int8", "dsd", {1: 16}, None),
        (CONV, "float16", "ddds", {}, None),
        (CONV, "int8", "dddsd", {3: 4}, None),
    ],
)
def test_sparse_weights_are_densified_in_their_own_type(op, dtype, formats, blocks, order):
    model, dense = Model(), pruned(op, dtype, blocks)
    graph, scale = model.main, {"scale": 0.01} if dtype == "int8" else {}
    weights = sparse(graph, dense, formats, blocks, order, **scale)
    weights = graph.op("DENSIFY", weights, out=graph.tensor(dtype, dense.shape, **scale))
    check_with_size(float_layer(model, op, weights if dtype == "float32" else graph.op("DEQUANTIZE", weights)))


@pytest.mark.parametrize(
    ("dtype", "formats", "blocks"), [("float32", "ds", {}), ("float32", "dsd", {1: 4}), ("int8", "dsd", {1: 16})]
)
def test_a_float_layer_takes_sparse_weights_directly(dtype, formats, blocks):
    model, is_int8 = Model(), dtype == "int8"
    weights = sparse(model.main, pruned(FC, dtype, blocks), formats, blocks, scale=0.01 if is_int8 else None)
    check_with_size(float_layer(model, FC, weights), tolerance=ROUNDED_ACTIVATIONS if is_int8 else 1e-4)


def test_an_integer_layer_takes_sparse_weights_directly():
    model = Model()
    weights = sparse(model.main, pruned(FC, "int8", {1: 16}), "dsd", {1: 16}, scale=0.0005)
    y = integer_layer(model.main, FC, integer_input(model.main, "int8", LAYERS[FC][0]), weights, "int8")
    assert layers_run(check_with_size(model.returning(y), steps=1)) == ["QuantizedFullConnection"]


@pytest.mark.parametrize("op", [FC, CONV])
def test_buffers_may_follow_the_flatbuffer(op):
    model = Model()
    content = with_data_appended(float_layer(model, op, noise(*LAYERS[op][1])))
    assert len(converted(content)) <= size_limit(content)
    check(content, model.main.feed)


def test_custom_options_may_follow_the_flatbuffer():
    model = Model()
    graph = model.main
    settings = {"max_detections": 3, "max_classes_per_detection": 1, "num_classes": 2}
    settings |= {"nms_score_threshold": 0.0, "nms_iou_threshold": 0.5}
    settings |= {"y_scale": 10.0, "x_scale": 9.0, "h_scale": 5.0, "w_scale": 4.0}
    operands = graph.input(noise(1, 12, 4)), graph.input(uniform(0, 1, 1, 12, 3)), uniform(0.1, 0.9, 12, 4)
    outputs = graph.op(
        "TFLite_Detection_PostProcess", *operands, out=[graph.tensor() for _ in range(4)], custom=settings
    )
    check(with_data_appended(model.returning(*outputs)), graph.feed)


def test_tensors_that_share_a_buffer_store_it_once():
    model = Model()
    graph, buffer = model.main, model.buffer(noise(128, 128).tobytes())
    x = graph.input(noise(2, 128))
    for _ in range(3):
        x = graph.op(FC, x, graph.tensor(shape=(128, 128), buffer=buffer), None, options=LAYERS[FC][3])
    check_with_size(model.returning(x))


def test_layers_that_share_a_buffer_store_it_once():
    model = Model()
    graph, shape = model.main, (512, 512)
    buffer = graph.constant(noise(*shape) / 22).declared.buffer
    y = graph.input(noise(1, 512))
    for _ in range(40):
        y = graph.op(FC, y, graph.tensor(shape=shape, buffer=buffer), None, options=options("FullyConnected"))
    check_with_size(model.returning(y))


def test_a_transposed_convolution_and_a_product_of_two_int8_tensors_run_in_integers():
    model = Model()
    graph = model.main

    def result(*shape):
        return graph.tensor("int8", shape, **QUANTIZATION["int8"])

    x, weights = integer_input(graph, "int8", (1, 4, 4, 8)), weights_for(graph, "int8", (6, 3, 3, 8), 0, True)
    settings = options("TransposeConv", strideH=2, strideW=2)
    y = graph.op("TRANSPOSE_CONV", np.int32([1, 8, 8, 6]), weights, x, out=result(1, 8, 8, 6), options=settings)
    z = graph.op(MATMUL, x, x, out=result(1, 4, 4, 4), options=options("BatchMatMul", adjY=True))
    session = check(model.returning(y, z), kernels=REFERENCE, steps=1)
    assert sorted(layers_run(session)) == ["IntegerMatMul", "QuantizedFullConnection"]
