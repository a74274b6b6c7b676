"""The quantised layers that ONNX Runtime's quantisers write, against ONNX Runtime."""

import numpy as np
import pytest
from forms import MICROSOFT, by_onnxruntime, check_forms, single_node

import linnet
from harness import check, convert, noise, relative_error, run


def codes(*shape, dtype=np.uint8, seed=0):
    limits = np.iinfo(dtype)
    return np.random.default_rng([seed, *shape]).integers(limits.min, limits.max + 1, shape).astype(dtype)


def scales(*shape, seed=0):
    return np.asarray((1 + abs(noise(*shape, seed=seed))) / 1000, np.float32)


def lstm_operands(directions, dtype, per_channel, *, width=12, hidden=8):
    parameters = (directions, 4 * hidden) if per_channel else (directions,)
    # Within 7 bits, which ONNX Runtime multiplies without saturating on any CPU.
    w, r = (codes(directions, depth, 4 * hidden, dtype=dtype) // 2 for depth in (width, hidden))
    zero_point = np.full(parameters, 60 if dtype == np.uint8 else 0, dtype)
    state = [noise(directions, 3, hidden, seed=seed) / 2 for seed in range(2)]
    optional = [noise(directions, 8 * hidden), np.int32([5, 2, 4]), *state, noise(directions, 3 * hidden)]
    return [
        noise(5, 3, width),
        w,
        r,
        *optional,
        scales(*parameters) * 2,
        zero_point,
        scales(*parameters, seed=1),
        zero_point,
    ]


@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize(("dtype", "per_channel"), [(np.int8, False), (np.int8, True), (np.uint8, False)])
def test_dynamic_quantize_lstm(direction, dtype, per_channel):
    operands = lstm_operands(1 + (direction == "bidirectional"), dtype, per_channel)
    options = {"domain": MICROSOFT, "hidden_size": 8, "direction": direction}
    # ONNX Runtime rounds the state to 8 bits, with an error of up to 0.005 before each product with R.
    check_forms("DynamicQuantizeLSTM", operands, "y h c", weights=(1, 2, 8, 9, 10, 11), atol=3e-3, **options)


@pytest.mark.parametrize("constant", [(), range(1, 12)])
def test_dynamic_quantize_lstm_is_lstm_on_the_dequantised_operands(constant):
    operands = lstm_operands(2, np.uint8, True)
    # An input that 8 bits hold exactly.
    operands[0] = codes(5, 3, 12) / np.float32(64) - 2
    operands[0][0, 0, :2] = -2, 255 / 64 - 2
    w, r = (((operands[i] - np.float32(60)) * operands[j][:, None]).transpose(0, 2, 1) for i, j in ((1, 8), (2, 10)))
    options = {"hidden_size": 8, "direction": "bidirectional", "clip": 1.5, "input_forget": 1}
    want = run(*single_node("LSTM", [operands[0], w, r, *operands[3:8]], "y h c", **options))
    check(*single_node("DynamicQuantizeLSTM", operands, "y h c", constant=constant, domain=MICROSOFT, **options), want)


def test_a_quantised_lstm_stays_small():
    operands = lstm_operands(2, np.int8, False, width=256, hidden=256)
    options = {"domain": MICROSOFT, "hidden_size": 256, "direction": "bidirectional"}
    model, _ = single_node("DynamicQuantizeLSTM", operands, constant=range(1, 12), **options)
    assert len(convert(model)) < 1.1 * model.ByteSize()


def embedding_operands(dtype, *, segments=True, words=11):
    kept = np.int32([[1, 1, 1, 1, 1], [1, 1, 1, 0, 0]])
    shapes = [(words, 16), (8, 16), (2, 16) if segments else None, (16,), (16,)]
    tables = [shape and codes(*shape, dtype=dtype, seed=i) for i, shape in enumerate(shapes)]
    steps = [shape and scales(seed=i) * 5 for i, shape in enumerate(shapes)]
    zero_points = [shape and dtype(20 * i) for i, shape in enumerate(shapes)]
    ids = np.arange(10, dtype=np.int32).reshape(2, 5)
    return [ids, kept if segments else None, *tables, kept, *steps, *zero_points]


@pytest.mark.parametrize("dtype", [np.uint8, np.int8])
@pytest.mark.parametrize("segments", [False, True])
def test_quantised_embeddings(dtype, segments):
    operands = embedding_operands(dtype, segments=segments)
    weights = [*range(2, 7), *range(8, 18)]
    check_forms("QEmbedLayerNormalization", operands, "y lengths", domain=MICROSOFT, weights=weights, epsilon=0.01)


def test_quantised_embeddings_stay_small():
    operands = embedding_operands(np.uint8, words=8000)
    model, _ = single_node("QEmbedLayerNormalization", operands, "y lengths", constant=range(2, 18), domain=MICROSOFT)
    assert len(convert(model)) < 1.1 * model.ByteSize()


def bnb4(rows, depth, block_size, *, dtype=np.float32):
    x = noise(2, 3, depth, dtype=dtype)
    absmax = scales(-(-rows * depth // block_size)).astype(dtype) * 20
    attributes = {"N": rows, "K": depth, "block_size": block_size, "domain": MICROSOFT}
    return [x, codes((rows * depth + 1) // 2), absmax], attributes


@pytest.mark.parametrize("quant_type", [0, 1])
@pytest.mark.parametrize(("rows", "depth", "block_size"), [(16, 64, 64), (7, 13, 16), (701, 200, 32)])
def test_bitsandbytes_weights(rows, depth, block_size, quant_type):
    operands, attributes = bnb4(rows, depth, block_size)
    check_forms("MatMulBnb4", operands, quant_type=quant_type, **attributes)
    # ONNX Runtime on a CPU transposes the weight whatever transB says, so it only serves to decode it.
    identity = [np.eye(depth, dtype=np.float32), *operands[1:]]
    (weight,) = by_onnxruntime(*single_node("MatMulBnb4", identity, quant_type=quant_type, **attributes))
    x = noise(2, 3, rows)
    options = {"transB": 0, "quant_type": quant_type, **attributes}
    check_forms("MatMulBnb4", [x, *operands[1:]], judge=lambda *_: [x @ weight.T], **options)


def test_bitsandbytes_weights_in_float16_stay_small():
    operands, attributes = bnb4(512, 512, 64, dtype=np.float16)
    model, feed = single_node("MatMulBnb4", operands, constant=(1, 2), quant_type=1, **attributes)
    assert len(convert(model)) < 1.1 * model.ByteSize()
    floats = [operands[0].astype(np.float32), operands[1], operands[2].astype(np.float32)]
    (want,) = by_onnxruntime(*single_node("MatMulBnb4", floats, quant_type=1, **attributes))
    check(model, feed, [want.astype(np.float16)], rtol=1e-3)


@pytest.mark.parametrize("cut", [1, 2])
def test_bitsandbytes_weights_that_are_cut_short_are_refused(cut):
    operands, attributes = bnb4(16, 64, 64)
    operands[cut] = operands[cut][:-1]
    with pytest.raises(linnet.Error, match=r"MatMulBnb4.*reshape"):
        convert(single_node("MatMulBnb4", operands, quant_type=1, **attributes)[0])


def nbits(bits, rows=5, depth=40, block_size=16):
    blocks = -(-depth // block_size)
    operands = [noise(2, 3, depth), codes(rows, blocks, block_size * bits // 8), scales(rows, blocks) * 5]
    return operands, {"N": rows, "K": depth, "bits": bits, "block_size": block_size, "domain": MICROSOFT}


@pytest.mark.parametrize(
    ("bits", "zero_points"),
    [(2, None), (2, codes(5, 1)), (4, None), (4, codes(5, 2)), (4, noise(5, 3) + 8), (8, codes(5, 3))],
)
def test_nbits_weights_may_be_inputs(bits, zero_points):
    operands, attributes = nbits(bits)
    check_forms("MatMulNBits", [*operands, zero_points, None, noise(5)], **attributes)


@pytest.mark.parametrize("blocks", [np.arange(64) // 16, np.arange(64) * 7 % 4, np.arange(64) % 3])
def test_nbits_columns_may_name_their_blocks(blocks):
    operands, attributes = nbits(4, depth=64)
    check_forms("MatMulNBits", [*operands, None, blocks.astype(np.int32)], **attributes)
    # With zero points too, ONNX Runtime contradicts its own result without g_idx.
    x, packed, steps = operands
    weight, zero_points = (np.stack([each & 15, each >> 4], -1).reshape(5, -1) for each in (packed, codes(5, 2)))
    want = [x @ ((np.float32(weight) - zero_points[:, blocks]) * steps[:, blocks]).T]
    check_forms("MatMulNBits", [*operands, codes(5, 2), blocks.astype(np.int32)], judge=lambda *_: want, **attributes)


def test_nbits_weights_in_gptqs_order_stay_small():
    operands, attributes = nbits(4, 512, 512, 64)
    operands += [None, np.random.default_rng(0).permutation(512).astype(np.int32) // 64]
    model, feed = single_node("MatMulNBits", operands, constant=range(1, 5), **attributes)
    assert len(convert(model)) < 1.1 * model.ByteSize()
    assert relative_error(run(model, feed)[0], by_onnxruntime(model, feed)[0]) < 1e-5


@pytest.mark.parametrize("channels_last", [0, 1])
def test_qlinear_conv_in_either_layout(channels_last):
    step = np.float32(0.01)
    operands = [codes(1, 4, 4, 4), step, np.uint8(9), codes(3, 4, 3, 3, dtype=np.int8) // 2, step, np.int8(0)]
    operands += [np.float32(0.0713), np.uint8(128), np.int32([5, -70, 300])]
    options = {"domain": MICROSOFT, "channels_last": channels_last, "pads": [1, 0, 1, 0]}
    check_forms("QLinearConv", operands, weights=range(1, 9), **options)


def test_max_pool_with_the_channels_last():
    check_forms("NhwcMaxPool", [codes(2, 5, 6, 3)], domain=MICROSOFT, kernel_shape=[2, 3], strides=[2, 2], ceil_mode=1)


def test_qlinear_reduce_mean():
    x = codes(2, 7, 3)
    want = np.rint((x.mean(1) - 100) / 2 + 128).astype(np.uint8)
    operands = [x, np.float32(0.5), np.uint8(100), np.float32(1), np.uint8(128)]
    check_forms("QLinearReduceMean", operands, domain=MICROSOFT, axes=[1], keepdims=0, judge=lambda *_: [want])
