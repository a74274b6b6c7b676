"""Which layers are told that they may skip the zeros of their input."""

import numpy as np
import pytest

from harness import check, convert, noise
from tracing import conv, op, trace, weights

FEED = {"x": noise(1, 48, 20, 20)}


def is_marked(before, weight=None):
    weight = weights(64, 48, 1, 1) if weight is None else weight
    model = trace(lambda x: op.Conv(before(conv(x, 48, 48, 1)), weight), FEED)
    check(model, FEED)
    # The file spells out the keys of its attributes, and no other layer here follows a ReLU.
    return b"sparse_input" in convert(model)


def excited(x):
    return x * op.Sigmoid(conv(op.GlobalAveragePool(x), 48, 48, 1))


@pytest.mark.parametrize(
    "before",
    [
        op.Relu,
        lambda x: op.Clip(x, 0.0, 6.0),
        lambda x: excited(op.Relu(x)),
        lambda x: op.Concat(op.Relu(x).cut(1, 0, 16), op.Relu(-x).cut(1, 16), axis=1),
    ],
    ids=["ReLU", "ReLU6", "squeeze and excitation", "join"],
)
def test_a_layer_skips_the_zeros_of_a_relu(before):
    assert is_marked(before)


@pytest.mark.parametrize(
    "before",
    [op.Tanh, op.LeakyRelu, lambda x: op.Clip(x, -1.0, 1.0), lambda x: op.MaxPool(op.Relu(x), kernel_shape=[2, 2])],
    ids=["tanh", "leaky ReLU", "clip", "max pool"],
)
def test_a_layer_does_not_look_for_zeros_where_there_are_few(before):
    assert not is_marked(before)


@pytest.mark.parametrize("extreme", [np.inf, np.nan])
def test_zero_times_a_weight_that_is_not_finite_stays_nan(extreme):
    weight = weights(64, 48, 1, 1)
    weight[3, 5] = extreme
    assert not is_marked(op.Relu, weight)
