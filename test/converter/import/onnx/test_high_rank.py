"""Tensors of more than 8 axes on their way from one Reshape to another, against ONNX Runtime."""

import numpy as np
import pytest

import linnet
from harness import check, convert, make_model, node, noise, subgraph
from tracing import op, steps, trace


def check_sizes(function, *inputs):
    """With the shape of the first input fixed, and then with the axes open in which the inputs differ."""
    first = inputs[0]
    check(trace(function, {"x": first}), {"x": first})
    shape = [size if len({x.shape[axis] for x in inputs}) == 1 else f"n{axis}" for axis, size in enumerate(first.shape)]
    for x in inputs:
        check(trace(function, {"x": x}, {"x": shape}), {"x": x}, check_inputs={"x": x})


@pytest.mark.parametrize("seed", range(12))
def test_any_permutation_of_many_axes(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.choice([1, 2, 2, 2, 3], 9 + seed // 2).tolist()
    perm = rng.permutation(len(sizes) + 1).tolist()
    inputs = (noise(batch, int(np.prod(sizes))) for batch in (2, 1))
    check_sizes(lambda x: x.reshape(0, *sizes).transpose(*perm).reshape(-1), *inputs)


def test_a_transpose_without_perm_reverses_all_axes():
    check_sizes(lambda x: op.Transpose(x.reshape(-1, *[2] * 11)).reshape(0, 0, -1), noise(2048), noise(6144))


def qwen_patches(x):
    halved = [x.size(axis) / np.array([4]) for axis in (2, 3)]
    blocks = x.reshape(-1, 2, 3, halved[0], 2, 2, halved[1], 2, 2)
    return blocks.transpose(0, 3, 6, 4, 7, 2, 1, 5, 8).reshape(-1, 24)


def test_patches_of_a_video_of_any_size():
    check_sizes(qwen_patches, noise(2, 3, 8, 12), noise(4, 3, 4, 8))


def test_axes_that_move_together_take_one_copy():
    def shuffle(x):
        return x.reshape(2, 3, 2, 2, 3, 2, 2, 2, 2).transpose(0, 1, 5, 6, 2, 3, 4, 7, 8).reshape(6, -1)

    assert steps(shuffle, (6, 192)) == "Transpose"


def test_the_operators_that_exporters_put_between_the_reshapes():
    def function(x):
        wide = op.Unsqueeze(x.reshape(0, 2, 2, 2, 3, 2, 2), [1, 4, -1])
        wide = op.Relu(op.Identity(op.Expand(wide, [2, 1, 1, 3, 1, 1, 1, 1, 2])) * 0.5)
        wide = op.Cast(op.Transpose(op.Unsqueeze(wide, [0])), to=11)
        narrow = op.Squeeze(wide, [-1])
        return op.Flatten(narrow, axis=-3), op.Shape(narrow, start=2), op.Reshape(wide, op.Shape(narrow)).reshape(-1)

    check_sizes(function, noise(2, 96), noise(3, 96))


def test_a_shape_that_is_fed_may_hold_0_and_minus_1():
    feed = {"x": noise(3, 256), "shape": np.array([0, 2, 2, -1, 2, 2, 1, 2, 2])}
    model = trace(lambda x, shape: op.Transpose(op.Reshape(x, shape)).reshape(0, -1, 3), feed)
    check(model, feed, check_inputs=feed)
    with pytest.raises(linnet.Error, match="another number of elements"):
        linnet.Session(convert(model, check_inputs=feed)).run(None, {**feed, "shape": np.full(9, 2)})


@pytest.mark.parametrize(
    "readers",
    [
        [],
        [node("Softmax", "wide", "z"), node("Flatten", "z")],
        [node("Add", "wide pair", "z"), node("Flatten", "z")],
        [node("Add", "pair wide", "z"), node("Flatten", "z")],
        [node("If", "c", **{f"{name}_branch": subgraph([node("Neg", "wide", name)]) for name in ("then", "else")})],
    ],
)
def test_any_other_use_is_refused_by_name(readers):
    feed = {"x": noise(512), "c": np.array(True)}
    model = make_model(
        [node("Reshape", "x shape", "wide"), *readers], feed, constants={"shape": [2] * 9, "pair": noise(2)}
    )
    with pytest.raises(linnet.Error, match=r'"(wide|then)" has 9 axes'):
        convert(model)
