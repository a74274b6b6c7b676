"""What comes just before a layer moves into its weights, and what only resembles it keeps its meaning."""

import itertools

import numpy as np
import onnx
import pytest

from tracing import conv, linear, op, steps

PHASES = list(itertools.product([0, 1], repeat=2))


def affine(x, scale=-0.7, shift=0.3):
    return op.HardSwish(x) * scale + shift


def test_a_scale_and_a_shift_after_an_activation_join_the_next_layer():
    assert steps(lambda x: linear(affine(x), 6, 5), (3, 6), varying=[0]) == "Activation FullConnection"
    found = steps(lambda x: conv(affine(conv(x, 4, 6)), 6, 5, 1), (2, 4, 5, 5), varying=[0, 2, 3])
    assert "Mul" not in found
    assert "Add" not in found


@pytest.mark.parametrize(
    "function",
    [
        lambda x: conv(affine(x), 4, 5, 3),
        lambda x: conv(affine(x), 4, 5, 1, pads=[1, 0, 0, 0]),
        lambda x: conv(op.Relu(x + 1000.0) * 2.0 + -2000.0, 4, 5, 1),
        lambda x: conv(op.Clip(x, 7.0, 7.001) * 1000.0 + -7000.0, 4, 5, 1),
    ],
    ids=["window", "padded", "cancelling", "magnified"],
)
def test_a_shift_stays_before_padding_and_where_it_cancels(function):
    assert "Mul Add" in steps(function, (2, 4, 5, 5)).replace(" Transpose", "")


def focus(x, phases):
    def every_other(x, first, axis):
        return op.Slice(x, [first], [2**62], [axis], [2])

    return op.Concat(*(every_other(every_other(x, row, 2), column, 3) for row, column in phases), axis=1)


@pytest.mark.parametrize("window", [{}, {"strides": [2, 1], "pads": [0, 1, 2, 0]}])
@pytest.mark.parametrize("phases", [PHASES, PHASES[::-1], [(0, 0), (1, 0), (0, 1), (1, 1)]])
def test_a_focus_layer_is_one_convolution(phases, window):
    found = steps(lambda x: conv(focus(x, phases), 12, 7, **window), (2, 3, 8, 12), varying=[0])
    assert found.replace("Transpose", "").split() == ["Conv2D"]


def test_a_stack_that_repeats_a_pixel_is_no_focus_layer():
    assert "Concat" in steps(lambda x: conv(focus(x, [*PHASES[:3], (0, 0)]), 12, 7), (1, 3, 8, 12))


def embed(ids, classes):
    return op.Tanh(linear(op.Cast(op.Equal(op.Unsqueeze(ids, [-1]), classes), to=onnx.TensorProto.FLOAT), 9, 5))


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_a_product_with_one_hot_rows_is_a_lookup(dtype):
    ids = np.array([[0, 8, 3, -1], [9, np.iinfo(dtype).min, np.iinfo(dtype).max, -9]], dtype)
    found = steps(lambda x: embed(x, np.arange(9, dtype=dtype)), ids, varying=[0, 1])
    assert found.endswith("Gather")
    assert "FullConnection" not in found
    assert steps(lambda x: embed(x, np.arange(1, 10, dtype=dtype)), ids).endswith("FullConnection")
