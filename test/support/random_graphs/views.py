"""Operators that the planner turns into strides and offsets, and those that must then read or write such views."""

import math

import numpy as np

from random_graphs.elementwise import activation, arithmetic


def any_axis(g, x):
    axis = g.randrange(1, x.rank)
    return axis - x.rank if g.chance(0.3) else axis


def transpose(g, x):
    return x.transpose(0, *g.shuffled(range(1, x.rank)))


def transposed_sandwich(g, x):
    perm = [0, *g.shuffled(range(1, x.rank))]
    inner = g.choice([activation, arithmetic, softmax, pad, concat, sliced])(g, x.transpose(*perm))
    return inner.transpose(*g.nearly(np.argsort(perm).tolist(), perm))


def sliced(g, x):
    axis = any_axis(g, x)
    start = g.randrange((x.shape[axis] + 1) // 2)
    if g.chance(0.2):
        return x.slice(axis, -1 - start, -(2**62), g.choice([-1, -2]))
    return x.slice(axis, start, g.choice([2**62, g.randint(start + 1, x.shape[axis])]), g.choice([1, 1, 2]))


def regrouped(g, x):
    """Through another rank, and back to this one."""
    axis = g.randrange(1, x.rank)
    if g.chance(0.4):
        return activation(g, x.reshape(math.prod(x.shape[1:]))).reshape(*g.shuffled(x.shape[1:]))
    factor = g.choice([factor for factor in (1, 2, 3, 4) if x.shape[axis] % factor == 0][-2:])
    parts = x.reshape(*x.shape[1:axis], factor, x.shape[axis] // factor, *x.shape[axis + 1 :])
    return parts.transpose(*range(axis), axis + 1, axis, *range(axis + 2, parts.rank)).reshape(*x.shape[1:])


def concat(g, x):
    pieces = [g.choice([activation, arithmetic, lambda g, x: x, lambda g, x: g.like(x)])(g, x) for _ in range(2)]
    return g.add("Concat", *g.shuffled([*pieces, x][: g.randint(2, 3)]), axis=any_axis(g, x))


def split(g, x):
    axis = any_axis(g, x)
    size = x.shape[axis]
    if size < 2:
        return x.op("Concat", axis=axis)
    cut = g.choice([size // 2, g.randrange(1, size)])
    first, second = x.split(axis, [cut, size - cut])
    if first.shape == second.shape and g.chance(0.5):
        return first * activation(g, second)
    return g.add("Concat", *g.shuffled([first, activation(g, second)]), axis=axis)


def expanded(g, x):
    axis = g.randrange(1, x.rank)
    line = x.reduce(g.choice(["ReduceMean", "ReduceMax", "ReduceMin"]), [axis])
    wide = line.op("Expand", [1, *x.shape[1:]])
    return wide if g.chance(0.4) else x - wide


def gathered(g, x):
    axis = any_axis(g, x)
    size = x.shape[axis]
    if g.chance(0.3):
        return x.op("Gather", np.array(g.randrange(-size, size)), axis=axis).op("Unsqueeze", [axis])
    regular = list(range(g.randrange(size), size, g.randint(1, 3)))
    return x.op("Gather", g.choice([regular, [g.randrange(-size, size) for _ in range(g.randint(1, 6))]]), axis=axis)


def updated(g, x):
    """Overwrites parts of an axis, as streaming models do to their caches."""
    axis = g.randrange(1, x.rank)
    perm = [axis, *range(axis), *range(axis + 1, x.rank)]
    size = x.shape[axis]
    with g.scratch():
        y = x.transpose(*perm)
    for _ in range(g.randint(1, 3)):
        count, step = g.randint(1, size), g.nearly(1, 2, -1)
        places = (np.arange(count) + g.randint(0, size - count))[::step]
        update = activation(g, x.slice(axis, 0, len(places)))
        with g.scratch():
            y = y.op("ScatterND", places[:, None], update.transpose(*perm))
    return g.publish(y.transpose(*np.argsort(perm).tolist()))


def pad(g, x, first_axis=1):
    mode = g.choice(["constant", "constant", "constant", "edge", "reflect"])
    widths = [g.randint(0, min(2, size - 1)) if axis >= first_axis else 0 for axis, size in [*enumerate(x.shape)] * 2]
    return x.op("Pad", widths, g.choice([None, 0, 0, -1.5]) if mode == "constant" else None, mode=mode)


def reduced(g, x):
    axes = g.sample(range(1, x.rank), g.randrange(1, x.rank))
    with g.scratch():
        y = x.reduce(g.choice(["ReduceMean", "ReduceMax", "ReduceMin"]), axes, keepdims=0)
    return g.publish(y.op("Unsqueeze", sorted(axes)))


def softmax(g, x):
    return x.op(g.choice(["Softmax", "Softmax", "LogSoftmax"]), axis=any_axis(g, x))


BLOCKS = [
    transpose,
    transposed_sandwich,
    sliced,
    regrouped,
    concat,
    split,
    expanded,
    gathered,
    updated,
    reduced,
    pad,
    softmax,
]
