"""Weights in blocks of 4 or 8 bits, or in float16, stay that small in the file."""

import ml_dtypes
import numpy as np
import pytest

import linnet
from harness import calls, check, convert, noise, oracle, relative_error
from tracing import op, trace, weights

MICROSOFT = {"domain": "com.microsoft"}


def octets(*shape):
    return np.random.default_rng(shape).integers(0, 256, shape, np.uint8)


def scales(*shape):
    return np.abs(noise(*shape)) / 100 + np.float32(0.001)


def n_bits(feed, bits, block, *, zero_points=True, columns=390, **attributes):
    depth = feed["x"].shape[-1]
    blocks = -(-depth // block)
    zeros = octets(columns, -(-blocks * bits // 8)) if zero_points else None
    operands = octets(columns, blocks, block * bits // 8), scales(columns, blocks), zeros, None, noise(columns)
    attributes |= {"K": depth, "N": columns, "bits": bits, "block_size": block}
    return trace(lambda x: op.MatMulNBits(x, *operands, **attributes, **MICROSOFT), feed)


@pytest.mark.parametrize("zero_points", [False, True])
@pytest.mark.parametrize(("depth", "block"), [(96, 32), (100, 16), (300, 128)])
@pytest.mark.parametrize("bits", [4, 8])
def test_blocks_multiply_in_float_unless_the_model_allows_less(bits, depth, block, zero_points):
    feed = {"x": noise(2, 5, depth)}
    model = n_bits(feed, bits, block, zero_points=zero_points)
    check(model, feed, atol=1e-4)
    assert [call.kernel for call in calls(model, feed)] == ["dequantize+gemm"]


@pytest.mark.parametrize("rows", [1, 21])
@pytest.mark.parametrize("bits", [4, 8])
def test_blocks_multiply_in_integers_at_accuracy_level_4(bits, rows):
    feed = {"x": noise(rows, 256)}
    (want,) = oracle(n_bits(feed, bits, 32)).run(None, feed)
    session = linnet.Session(convert(n_bits(feed, bits, 32, accuracy_level=4)), profiling=True)
    # Steps of 1/127 of a block's peak, which is about 2.5 deviations, leave an error near 0.006.
    assert relative_error(session.run(None, feed)[0], want) < 0.008
    assert session.profile[0].kernel == f"int{bits}_blocks"


def test_a_nibble_takes_half_a_byte():
    assert len(convert(n_bits({"x": noise(1, 512)}, 4, 128, columns=512))) < 512 * 512 * 0.6


@pytest.mark.parametrize("dtype", [ml_dtypes.int4, ml_dtypes.uint4])
@pytest.mark.parametrize("has_zero_points", [False, True])
def test_dequantised_blocks_stay_blocks(dtype, has_zero_points):
    feed, codes = {"x": noise(3, 512)}, (octets(512, 256) % 16).astype(dtype)
    zeros = (octets(8, 256) % 16).astype(dtype) if has_zero_points else None
    weight = op.DequantizeLinear(codes, scales(8, 256), zeros, axis=0, block_size=64)
    model = trace(lambda x: op.MatMul(x, weight), feed)
    check(model, feed, atol=1e-4)
    assert len(convert(model)) < codes.size * 0.65


@pytest.mark.parametrize("has_zero_points", [False, True])
@pytest.mark.parametrize("kind", ["int4", "uint4", "packed", "bytes"])
def test_rows_are_gathered_from_blocks(kind, has_zero_points):
    feed, bits = {"ids": np.array([[3, 39, 0], [-1, 17, 3]])}, 8 if kind == "bytes" else 4
    if kind in ("packed", "bytes"):
        table, zeros = octets(40, 8 * bits), octets(40, bits // 4)
    else:
        table, zeros = ((octets(40, size) % 16).astype(getattr(ml_dtypes, kind)) for size in (64, 2))
    operands = scales(40, 2), zeros if has_zero_points else None
    model = trace(
        lambda ids: op.GatherBlockQuantized(table, ids, *operands, block_size=32, bits=bits, **MICROSOFT), feed
    )
    check(model, feed)
    assert [call.op for call in calls(model, feed)] == ["GatherWidened"]


def test_a_float16_model_keeps_its_size_and_runs_on_the_tuned_kernels():
    def network(dtype):
        w, v = (each.astype(np.float16).astype(dtype) for each in (weights(64, 32, 3, 3), weights(200, 256)))
        feed = {"x": noise(1, 32, 4, 4).astype(np.float16).astype(dtype)}
        return trace(lambda x: op.Gemm(op.Flatten(op.Relu(op.Conv(x, w))), v, transB=1), feed), feed

    (half, feed), (single, wide_feed) = network(np.float16), network(np.float32)
    check(half, feed, [oracle(single).run(None, wide_feed)[0].astype(np.float16)], rtol=1e-3, atol=1e-4)
    assert len(convert(half)) < 0.55 * len(convert(single))
    assert {call.provider for call in calls(half, feed) if call.op != "Cast"} == {"native"}
