"""The relative attention of VITS, which piper's voices and MMS have."""

import pytest

from harness import noise
from tracing import op, steps


def padded(x, rank, axis, before, after):
    pads = [[0]] * 2 * rank
    pads[rank + axis], pads[2 * rank + axis] = before, after
    return op.Pad(x, op.Concat(*pads, axis=0))


def attend(q, rank, *, reach=2, shift=0, key_scale=1.0):
    """`shift` moves the window of the keys' table off the diagonal."""
    k, v, swapped = op.Sin(q), op.Cos(q), (*range(rank - 2), rank - 1, rank - 2)
    hidden = op.Less(q.cut(-1, 0, 1), -1.0).transpose(*swapped)
    length = q.size(-2)
    leading = [q.size(axis) for axis in range(rank - 2)]
    offsets = length * [2] - [1]

    def embeddings(seed, shift=0):
        margin = length - [reach + 1]
        rows = padded(noise(1, 2 * reach + 1, 8, seed=seed), 3, -2, op.Add(margin, [shift]), margin - [shift])
        return op.Slice(rows, [0], offsets, [1])

    def by_key(x):
        flat = padded(x, rank, -1, [0], [1]).reshape(*leading, length * length * [2])
        rows = padded(flat, rank - 1, -1, [0], length - [1]).reshape(*leading, op.Add(length, [1]), offsets)
        return op.Slice(op.Slice(rows, [0], length, [-2]), length - [1], [2**63 - 1], [-1])

    def by_offset(x):
        flat = padded(x, rank, -1, [0], length - [1]).reshape(*leading, length * offsets)
        return padded(flat, rank - 1, -1, length, [0]).reshape(*leading, length, length * [2]).cut(-1, 1, 2**63 - 1)

    q = q / 2.8
    logits = op.MatMul(q, (k * key_scale).transpose(*swapped))
    logits += by_key(op.MatMul(q, embeddings(7, shift).transpose(0, 2, 1)))
    weights = op.Softmax(op.Where(hidden, -1e4, logits))
    return op.MatMul(weights, v) + op.MatMul(by_offset(weights), embeddings(8))


def remaining(length, varying, rank=4, **form):
    return steps(lambda x: attend(x, rank, **form), (2, 3, length, 8)[-rank:], varying=(rank - 2,) if varying else ())


@pytest.mark.parametrize("varying", [False, True], ids=["fixed", "varying"])
@pytest.mark.parametrize("length", [2, 3, 11, 150])
@pytest.mark.parametrize("form", [{}, {"rank": 3}, {"key_scale": 0.5}], ids=str)
def test_relative_attention_is_one_step(form, length, varying):
    found = set(remaining(length, varying, **form).split())
    assert "ScaledAttention" in found
    assert not {"MatMul", "FullConnection", "Softmax", "Pad"} & found


@pytest.mark.parametrize(("varying", "form"), [(True, {"shift": 1}), (True, {"reach": 20}), (False, {"reach": 20})])
def test_a_window_that_is_off_centre_or_wide_stays_unfused(varying, form):
    assert "Softmax" in remaining(30, varying, **form)
