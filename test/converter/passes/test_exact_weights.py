"""Float32 matrices whose numbers all fit in 16 bits are stored so, and give the same results."""

import ml_dtypes
import numpy as np
import pytest

import linnet
from harness import PROVIDERS, assert_close, calls, check, convert, make_model, node, noise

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
    kernels = [call.kernel for call in calls(layer(weights(np.float16), 500), {"x": noise(500, DEPTH)})]
    assert kernels in (["gemm"], ["paired_gemm"])


@pytest.mark.parametrize(
    ("shape", "nodes"),
    [((8192, 10), [node("MatMul", "x w")]), ((300, 300), [node("MatMul", "x w", "h"), node("MatMul", "h w")])],
    ids=["narrow", "shared"],
)
def test_weights_that_would_be_widened_whole_keep_float32(shape, nodes):
    feed, w = {"x": noise(1, shape[0])}, noise(*shape).astype(np.float16).astype(np.float32)
    assert {call.kernel for call in calls(make_model(nodes, feed, constants={"w": w}), feed)} == {"gemm"}


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("rows", [2, 40])
def test_a_layer_on_a_view_widens_its_weights_in_its_own_call(provider, rows):
    feed = {"x": noise(DEPTH, rows)}
    model = make_model([node("Transpose", "x", "t"), node("MatMul", "t w")], feed, constants={"w": weights(np.float16)})
    check(model, feed, providers=[provider])
    assert provider == "reference" or calls(model, feed, provider=provider)[-1].kernel == "dequantize+gemm"


@pytest.mark.parametrize("trainable", ["w", "gain"])
@pytest.mark.parametrize("start", [np.zeros((DEPTH, WIDTH), np.float32), *map(weights, NARROW)])
def test_what_training_makes_of_such_weights_is_exported(start, trainable, tmp_path):
    feed, constants = {"x": noise(3, DEPTH)}, {"w": start, "gain": np.ones(WIDTH, np.float32)}
    model = make_model([node("MatMul", "x w", "h"), node("Mul", "h gain")], feed, constants=constants)
    trainer = linnet.Trainer(convert(model, trainable=trainable, loss="mse"), learning_rate=0.5)
    trainer.step({**feed, "labels": noise(3, WIDTH)})
    trainer.export(tmp_path / "tuned.lnt")
    constants |= trainer.weights()
    assert_close(
        linnet.Session(tmp_path / "tuned.lnt").run(None, feed)[0], feed["x"] @ constants["w"] * constants["gain"]
    )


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
