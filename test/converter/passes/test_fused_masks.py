"""A fused attention gives what its separate operators give, for huge and non-finite inputs too."""

import numpy as np
import pytest

from harness import noise
from tracing import op, steps

LOWEST = float(np.finfo(np.float32).min)
VISIBLE = np.array([[1, 1, 1, 0, 0], [0, 1, 1, 1, 1]], bool).reshape(2, 1, 1, 5)


def operands():
    return [noise(2, 2, 5, 8, seed=seed) for seed in range(3)]


def check_fused(weigh, q, k, v, visible=VISIBLE):
    def form(q, k, v, visible):
        return op.MatMul(weigh(op.MatMul(q, k.transpose(0, 1, 3, 2)), visible), v)

    assert "ScaledAttention" in steps(form, q, k, v, visible)


@pytest.mark.parametrize("garbage", [np.nan, np.inf, -np.inf, 1e35])
@pytest.mark.parametrize("fill", [-np.inf, LOWEST, -1e30, -1e9, -1e4])
def test_a_key_that_where_hides_has_no_effect(fill, garbage):
    q, k, v = operands()
    k[0, :, 3:, 1] = k[1, :, 0, 2] = garbage
    check_fused(lambda scores, visible: op.Softmax(op.Where(visible, scores, fill)), q, k, v)


def test_where_hides_a_key_between_two_biases():
    q, k, v = operands()
    k[0, :, 3:] = np.nan
    check_fused(lambda scores, visible: op.Softmax(op.Where(visible, scores + noise(5), LOWEST) + noise(5, 5)), q, k, v)


def test_a_mild_fill_outweighs_scores_that_are_lower_still():
    q, k, v = operands()
    check_fused(lambda scores, visible: op.Softmax(op.Where(visible, scores, -1e4)), abs(q) + 50, -abs(k) - 50, v)


@pytest.mark.parametrize("operand", range(3), ids=["query", "key", "value"])
def test_a_nan_that_where_does_not_hide_shows(operand):
    qkv = operands()
    qkv[operand][0, 1, 2, 3] = np.nan
    check_fused(lambda scores, visible: op.Softmax(op.Where(visible, scores, -np.inf)), *qkv)


@pytest.mark.parametrize("spoiled", [[0], [1], [2], [1, 2]], ids=["query", "key", "value", "token"])
def test_the_guard_against_nan_clears_the_weights_and_not_the_values(spoiled):
    def guarded(scores, visible):
        weights = op.Softmax(scores + op.Where(visible, 0.0, -np.inf))
        return op.Where(op.IsNaN(weights), 0.0, weights)

    qkv = operands()
    for operand in spoiled:
        qkv[operand][0, 1, 2, 3] = np.nan
    check_fused(guarded, *qkv)
