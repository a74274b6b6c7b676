"""Between two convolutions, data stays channels-last: no step is a copy, which would show as a Transpose."""

import numpy as np
import pytest

from harness import check, noise
from tracing import conv, linear, op, steps, trace


def squeeze_excite(x):
    squeezed = op.ReduceMean(x, [2, 3], keepdims=0)
    return x * op.Sigmoid(linear(squeezed, 8, 8)).reshape(-1, 8, 1, 1)


def tokens(x):
    sequence = op.LayerNormalization(x.reshape(0, 0, -1).transpose(0, 2, 1), noise(8))
    return linear(sequence, 8, 8).transpose(0, 2, 1).reshape(x.size(0), 8, x.size(2), x.size(3))


def shuffle(x):
    return x.reshape(0, 2, 4, x.size(2), x.size(3)).transpose(0, 2, 1, 3, 4).reshape(0, 8, x.size(2), x.size(3))


def swapped_halves(x):
    first, second = op.Split(x, [3, 5], axis=1, outputs=2)
    return op.Concat(second, first, axis=-3)


def upsampled(x):
    return op.Resize(x, None, None, op.Concat(x.size(0), [8], x.size(2) * 2, [7], axis=0), mode="linear")


CASES = {
    "elementwise": (lambda x: op.PRelu(x, noise(8, 1, 1)) * op.Exp(x) - noise(5), "PReLU Exp Mul Sub"),
    "split and concat": (swapped_halves, "Concat"),
    "slices": (lambda x: op.Concat(x.cut(2, 1, step=2), op.Slice(x, [0, 0, 1], [9, 9, 3]), axis=2), "Concat"),
    "pad": (lambda x: op.Pad(x, [0, 0, 1, 2, 0, 0, 0, 1], mode="edge"), "Pad"),
    "resize by scales": (lambda x: op.Resize(x, None, np.float32([1, 1, 2, 3])), "Resize"),
    "resize by sizes": (upsampled, "Resize"),
    "tile": (lambda x: op.Tile(x, [1, 1, 2, 1]), "Tile"),
    "gather": (lambda x: op.Gather(x, [3, 1, 2, 0, 7, 7, 5, 4], axis=1), "Gather"),
    "softmax over channels": (lambda x: op.Softmax(x, axis=1), "Softmax"),
    "reduction of one axis": (lambda x: op.Unsqueeze(op.ReduceMax(x, [2], keepdims=0), [3]), "Reduce"),
    "squeeze and excite": (squeeze_excite, "Reduce FullConnection Mul"),
    "tokens and back": (tokens, "LayerNorm FullConnection"),
    "channel shuffle": (shuffle, "Transpose"),
    "softmax over columns": (lambda x: op.Softmax(x, axis=3), "Transpose Softmax Transpose"),
}


@pytest.mark.parametrize("varying", [(), (0, 1)], ids=["fixed", "varying"])
@pytest.mark.parametrize(("between", "expected"), CASES.values(), ids=CASES.keys())
def test_between_two_convolutions(between, expected, varying):
    def model(x):
        return conv(between(conv(x.transpose(0, 3, 1, 2), 3, 8)), 8, 4).transpose(0, 2, 3, 1)

    assert steps(model, (2, 6, 5, 3), varying=varying) == f"Conv2D {expected} Conv2D"


def test_a_one_dimensional_net_stays_channels_last():
    def model(x, mask):
        x, mask = x.transpose(0, 2, 1), mask.transpose(0, 2, 1)
        for seed in range(2):
            first, second = op.Split(conv(x, 4, 8, axes=1, seed=seed), [4, 4], axis=1, outputs=2)
            x = (x + op.Concat(first.cut(1, 2), second.cut(1, 2), axis=1)) * mask
        return x.transpose(0, 2, 1)

    assert steps(model, (2, 9, 4), (2, 9, 1), varying=[0, 1]).split() == ["Conv2D", "Concat", "Add", "Mul"] * 2


def test_a_sum_works_in_the_order_that_its_readers_need():
    assert steps(lambda x, y: op.Softmax(x + y.transpose(0, 2, 1)), (2, 3, 4), (2, 4, 3)) == "Transpose Add Softmax"


def test_a_flatten_after_a_convolution_keeps_the_channels_first():
    assert steps(lambda x: linear(op.Flatten(conv(x, 1, 4)), 36, 5), (2, 1, 3, 3)) == "Conv2D Transpose FullConnection"


def test_cutting_an_image_into_patches_copies_once():
    def model(x):
        cells = conv(x.transpose(0, 3, 1, 2), 3, 8).reshape(-1, 2, 3, 2).transpose(0, 2, 1, 3)
        return linear(cells.reshape(-1, 8, 6, 4).transpose(0, 3, 2, 1).reshape(-1, 6, 8), 8, 5)

    assert steps(model, (2, 4, 6, 3), varying=[0]) == "Conv2D Transpose FullConnection"


def test_an_empty_vector_joins_tensors_of_any_rank():
    def model(x):
        return op.Concat(np.zeros(0, np.float32), x.transpose(0, 2, 1), x, axis=2)

    feed = {"x": noise(2, 3, 3)}
    check(trace(model, feed), feed, [np.concatenate([feed["x"].transpose(0, 2, 1), feed["x"]], 2)])


def test_updates_of_a_cache_become_one_join():
    def places(first, end):
        return np.moveaxis(np.mgrid[0:2, first:end], 0, -1)

    def model(cache, x):
        cache = op.ScatterND(cache, places(0, 2), op.Gather(cache, [1, 2], axis=1) + x)
        return op.ScatterND(cache, places(3, 5), cache.cut(1, 0, 2))

    assert steps(model, (2, 6, 3), (2, 2, 3)) == "StridedSlice Add Concat"


def test_scattered_places_that_form_no_box_stay_a_scatter():
    assert steps(lambda x, y: op.ScatterND(x, [[0], [2], [1], [3]], y), (5, 3), (4, 3)) == "ScatterNd"


@pytest.mark.parametrize("seed", range(40))
def test_random_chains_of_views_keep_their_meaning(seed):
    rng = np.random.default_rng(seed)
    start = tuple(int(size) for size in rng.choice([1, 2, 3, 4, 6], 4))

    def model(x):
        like = np.zeros(start)
        for _ in range(10):
            axis, choice = int(rng.integers(like.ndim)), rng.integers(7)
            if choice < 2:
                perm = rng.permutation(like.ndim).tolist()
                x, like = x.transpose(*perm), like.transpose(perm)
            elif choice == 2 and axis > 0:
                like = like.reshape(*like.shape[: axis - 1], -1, *like.shape[axis + 1 :])
                x = x.reshape(
                    *[x.size(i) for i in range(axis - 1)], -1, *[x.size(i + 1) for i in range(axis, like.ndim)]
                )
            elif choice == 3 and like.ndim < 6:
                like = like.reshape(*like.shape[:axis], 2 - like.shape[axis] % 2, -1, *like.shape[axis + 1 :])
                x = x.reshape(*[0] * axis, like.shape[axis], -1, *[x.size(i - 1) for i in range(axis + 2, like.ndim)])
            elif choice == 4:
                x, like = op.Concat(x.cut(axis, -1), -x, axis=axis), np.insert(like, 0, 0, axis)
            elif choice == 5:
                x = x + op.ReduceMean(x, [axis])
            else:
                x = x * noise(*like.shape[axis:])
        return op.Abs(x)

    assert "Abs" in steps(model, start, varying=rng.choice(4, seed % 3))


@pytest.mark.parametrize(("scale", "expected"), [(4.0, "Conv2D Transpose Resize"), (0.5, "Conv2D Resize Transpose")])
def test_the_last_resize_copies_the_smaller_of_its_two_images(scale, expected):
    def function(x):
        return op.Resize(conv(x.transpose(0, 3, 1, 2), 4, 5), None, np.float32([1, 1, scale, scale]), mode="linear")

    assert steps(function, (2, 6, 8, 4), varying=[0]) == expected
