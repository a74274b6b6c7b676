"""Float32 matrices whose numbers all fit in 16 bits are stored so, and give the same results."""

import ml_dtypes
import numpy as np
import pytest

from harness import calls, check, convert, make_model, node, noise

NARROW = [np.float16, ml_dtypes.bfloat16]
WIDTH, DEPTH = 300, 260
FLOAT_BYTES = 4 * WIDTH * DEPTH


def weights(dtype):
    return (noise(DEPTH, WIDTH) * 0.1).astype(dtype).astype(np.float32)


def layer(w, rows="rows"):
    return make_model([node("MatMul", "x w")], {"x": noise(1, DEPTH)}, constants={"w": w}, shapes={"x": [rows, DEPTH]})


@pytest.mark.parametrize("dtype", NARROW)
def test_every_number_is_kept_in_half_the_bytes(dtype):
    w, limits = weights(dtype), ml_dtypes.finfo(dtype)
    w[0, :4] = limits.max, -limits.max, limits.smallest_normal, limits.smallest_subnormal
    assert len(convert(layer(w))) < 0.55 * FLOAT_BYTES
    for rows in 1, DEPTH:
        check(layer(w), {"x": np.eye(rows, DEPTH, dtype=np.float32)}, [w[:rows]], rtol=0, atol=0)


@pytest.mark.parametrize("odd", [1 + 2**-11, 2**-20 + 2**-28, 2**17 + 2**9])
@pytest.mark.parametrize("dtype", NARROW)
def test_one_number_that_does_not_fit_keeps_a_matrix_in_float32(dtype, odd):
    w = weights(dtype)
    w[-1, -1] = odd
    assert len(convert(layer(w))) > FLOAT_BYTES
    check(layer(w), {"x": np.eye(DEPTH, dtype=np.float32)}, [w], rtol=0, atol=0)


def test_a_layer_that_always_has_many_rows_keeps_float32():
    assert [call.kernel for call in calls(layer(weights(np.float16), 500), {"x": noise(500, DEPTH)})] == ["gemm"]


@pytest.mark.parametrize("dtype", NARROW)
def test_tied_embeddings_are_stored_once(dtype):
    feed = {"ids": np.array([3, 0, DEPTH - 1])}
    nodes = [node("Gather", "w ids", "rows"), node("Gemm", "rows w", transB=1)]
    model = make_model(nodes, feed, constants={"w": weights(dtype)})
    assert len(convert(model)) < 0.55 * FLOAT_BYTES
    check(model, feed)


def test_a_bfloat16_model_multiplies_with_its_weights_as_they_are_stored():
    w, x = weights(ml_dtypes.bfloat16), noise(2, DEPTH).astype(ml_dtypes.bfloat16)
    model = make_model([node("MatMul", "x w")], {"x": x}, constants={"w": w.astype(ml_dtypes.bfloat16)})
    assert "dequantize+gemm" in [call.kernel for call in calls(model, {"x": x})]
    check(model, {"x": x}, [(x.astype(np.float32) @ w).astype(ml_dtypes.bfloat16)], rtol=2**-7, atol=1e-5)
