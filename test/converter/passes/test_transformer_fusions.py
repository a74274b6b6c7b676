"""Attention, rotary embeddings and projections, in the forms that exporters write."""

import numpy as np
import pytest

from harness import noise
from tracing import linear, op, steps, weights

LOWEST = float(np.finfo(np.float32).min)
HEADS = (2, 4, 5, 8)
# The second item hides every key.
VISIBLE = np.array([[1, 1, 1, 0, 0], [0, 0, 0, 0, 0]], bool).reshape(2, 1, 1, 5)
FUTURE = np.triu(np.full((5, 5), -np.inf, np.float32), 1)


def scores(q, k):
    return op.MatMul(q, k.transpose(0, 1, 3, 2))


def attend(logits, v):
    return op.MatMul(op.Softmax(logits), v)


def torch_attention(q, k, v, visible):
    merged = k.reshape(-1, k.size(2), 8).transpose(0, 2, 1)
    logits = op.MatMul(q * 0.6, merged.reshape(k.size(0), 4, 8, k.size(2)) * 0.6)
    weights = op.Softmax(logits + op.Where(visible, 0.0, -np.inf))
    return op.MatMul(op.Where(op.IsNaN(weights), 0.0, weights), v)


def merged_heads(q, k, v, visible):
    batch, length = q.size(0), q.size(2)
    q, k, v = (x.reshape(batch * 4, length, 8) for x in (q, k, v))
    logits = op.MatMul(q, k.transpose(0, 2, 1)).reshape(batch, 4, length, length) + op.Where(visible, 0.0, LOWEST)
    return attend(logits.reshape(batch * 4, length, length), v).reshape(batch, 4, length, 8)


def repeated(x):
    x = x.cut(1, 0, 2)
    copies = op.Expand(op.Unsqueeze(x, [2]), op.Concat(x.size(0), [2, 2], x.size(2), [8], axis=0))
    return copies.reshape(x.size(0), 4, x.size(2), 8)


FORMS = {
    "scaled scores": lambda q, k, v, m: attend(scores(q, k) / 2.8, v),
    "scaled queries and keys": lambda q, k, v, m: attend(scores(0.5 * q, k * 0.7), v),
    "added mask": lambda q, k, v, m: attend(scores(q, k) * 0.3 + (1.0 - op.Cast(m, to=1)) * LOWEST, v),
    "scale for each head": lambda q, k, v, m: attend(scores(q, k) * noise(4, 1, 1), v),
    "mask by where": lambda q, k, v, m: attend(op.Where(m, scores(q, k), LOWEST), v),
    "mild fill": lambda q, k, v, m: attend(op.Where(op.Not(m), -1e4, scores(q, k)), v),
    "bias and mask": lambda q, k, v, m: attend(op.Where(m, noise(4, 1, 5) + scores(q, k), LOWEST), v),
    "causal": lambda q, k, v, m: attend(scores(q, k) + FUTURE, v),
    "almost causal": lambda q, k, v, m: attend(scores(q, k) + FUTURE.T, v),
    "guarded": torch_attention,
    "heads merged with the batch": merged_heads,
    "grouped queries": lambda q, k, v, m: attend(scores(q, repeated(k)), repeated(v)),
    "one head of keys": lambda q, k, v, m: attend(scores(q, k.cut(1, 0, 1)), v.cut(1, 0, 1)),
}


@pytest.mark.parametrize("varying", [(), (0, 2)], ids=["fixed", "varying"])
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS.keys())
def test_attention_is_one_step_after_those_of_its_mask(form, varying):
    found = steps(lambda *xs: form(*xs).transpose(0, 2, 1, 3), HEADS, HEADS, HEADS, VISIBLE, varying=varying).split()
    assert found[-1] == "ScaledAttention"
    assert not {"MatMul", "Softmax", "Transpose"} & set(found)


def with_weights(q, k, v, m):
    weights = op.Softmax(scores(q, k))
    return op.MatMul(weights, v), weights


NEAR_MISSES = {
    "softmax over queries": lambda q, k, v, m: op.MatMul(op.Softmax(scores(q, k), axis=2), v),
    "fill that hides nothing": lambda q, k, v, m: attend(op.Where(m, scores(q, k), -1.0), v),
    "bias after a mild fill": lambda q, k, v, m: attend(op.Where(m, scores(q, k), -1e4) + np.arange(5, dtype="f"), v),
    "scale after the mask": lambda q, k, v, m: attend((scores(q, k) + noise(5)) * 0.5, v),
    "scale for each key": lambda q, k, v, m: attend(scores(q, k) * noise(5), v),
    "weights that are an output": with_weights,
    "queries with one head": lambda q, k, v, m: attend(scores(q.cut(1, 0, 1), k), v),
}


@pytest.mark.parametrize("form", NEAR_MISSES.values(), ids=NEAR_MISSES.keys())
def test_a_near_miss_of_attention_keeps_its_softmax(form):
    assert "Softmax" in steps(form, HEADS, HEADS, HEADS, VISIBLE)


def test_attention_still_broadcasts_sizes_that_turn_out_to_be_one():
    one, mask = (1, 4, 1, 8), (3, 1, 2, 5)
    found = steps(lambda q, k, v, m: attend(scores(q, k) + m, v), one, (1, 4, 5, 8), (3, 4, 5, 8), mask, varying=[0, 2])
    assert "ScaledAttention" in found


@pytest.mark.parametrize("images", [1, 2])
@pytest.mark.parametrize("bias", [0.0, noise(1, 4, 5, 5)], ids=["plain", "biased"])
def test_attention_with_a_mask_for_each_window(images, bias):
    def form(q, k, v):
        windows = (scores(q, k) + bias).reshape(images, 3, 4, 5, 5) + 9 * noise(1, 3, 1, 5, 5)
        return attend(windows.reshape(-1, 4, 5, 5), v).transpose(0, 2, 1, 3)

    assert steps(form, *[(3 * images, 4, 5, 8)] * 3) == "ScaledAttention"


def test_attention_without_heads():
    def form(q, k, v, mask):
        return attend(op.MatMul(q, k.transpose(0, 2, 1)) + mask, v)

    assert steps(form, (2, 3, 8), (2, 5, 8), (2, 5, 6), (2, 3, 5), varying=[0, 1]) == "ScaledAttention"


@pytest.mark.parametrize("varying", [(), (0, 1)], ids=["fixed", "varying"])
def test_attention_as_keras_writes_it(varying):
    def block(x):
        q, k, v = (op.Einsum(x, weights(16, 2, 8, seed=i), equation="abc,cde->abde") + noise(2, 8) for i in range(3))
        logits = op.Einsum(k, q * 0.35, equation="aecd,abcd->acbe")
        heads = op.Einsum(op.Softmax(logits), v, equation="acbe,aecd->abcd")
        return x + (op.Einsum(heads, weights(2, 8, 16), equation="abcd,cde->abe") + noise(16))

    assert steps(block, (2, 5, 16), varying=varying) == "FullConnection ScaledAttention FullConnection"


def halves(x, cos, sin, half=4):
    return x * cos + op.Concat(-x.cut(3, half), x.cut(3, 0, half), axis=-1) * sin


def neighbours(x, cos, sin):
    pairs = op.Concat(op.Unsqueeze(-x.cut(3, 1, step=2), [-1]), op.Unsqueeze(x.cut(3, 0, step=2), [-1]), axis=-1)
    return x * cos + pairs.reshape(0, 0, 0, 8) * sin


def partial(x, cos, sin):
    return op.Concat(halves(x.cut(3, 0, 8), cos, sin), x.cut(3, 8), axis=3)


@pytest.mark.parametrize(("form", "width"), [(halves, 8), (neighbours, 8), (partial, 12)])
def test_a_rotary_embedding_is_one_step(form, width):
    assert steps(form, (2, 4, 5, width), (2, 1, 5, 8), (2, 1, 5, 8)) == "RotaryEmbedding"


def test_uneven_halves_are_no_rotation():
    assert "Rotary" not in steps(lambda *xs: halves(*xs, half=3), HEADS, HEADS, HEADS)


def test_a_block_with_a_cache_has_one_projection():
    def block(x, past):
        q, k, v = (linear(x, 16, 16, seed).reshape(0, 0, 2, 8).transpose(0, 2, 1, 3) for seed in range(3))
        k, v = op.Concat(past, k, axis=2), op.Concat(past, v, axis=2)
        return x + linear(attend(scores(q, k), v).transpose(0, 2, 1, 3).reshape(0, 0, 16), 16, 16), k, v

    found = steps(block, (2, 3, 16), (2, 2, 4, 8), varying=[0])
    assert found == "FullConnection Concat Concat ScaledAttention FullConnection"


def test_a_gated_unit_has_one_projection():
    found = steps(lambda x: op.Sigmoid(linear(x, 8, 20)) * op.MatMul(x, noise(8, 20)), (1, 8))
    assert found == "FullConnection Activation Mul"
