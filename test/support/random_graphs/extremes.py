"""Graphs whose inputs tell a fast path from the operator's meaning: zeros, masks, huge and non-finite values.

They use only operators in which ONNX Runtime keeps NaN and infinities.
"""

import numpy as np

from random_graphs.windows import conv, conv_transpose, plain_conv

HUGE = 1e12


def with_holes(g, *shape):
    """Ones, with a few boxes of zeros that go through all the channels."""
    mask = np.ones(shape, np.float32)
    for _ in range(g.randint(1, 4)):
        mask[(..., *(slice(*sorted(g.sample(range(size + 1), 2))) for size in shape[2:]))] = 0
    return mask


def with_outliers(g, outlier, *shape):
    x = g.noise(*shape) * (with_holes(g, *shape) if g.chance(0.3) else 1)
    x.flat[g.numbers.integers(0, x.size, g.randint(1, 3))] = outlier
    return x


def wide_sizes(g):
    """Enough channels and pixels for Winograd's algorithm."""
    return g.choice([24, 32, 40, 64]), *([g.randint(200, 600)] if g.chance(0.4) else g.choices(range(12, 33), k=2))


def wide_conv(g, x):
    return plain_conv(g, x, g.choice([32, 48, 64]), 3 if x.rank == 4 else g.choice([3, 5, 7]))


def outliers(g):
    outlier = g.choice([HUGE, -HUGE, np.inf, -np.inf, np.nan, np.nan])
    x = g.input(*wide_sizes(g), draw=lambda *shape: with_outliers(g, outlier, *shape))
    # A second layer would sum huge terms of both signs, and so leave ordinary numbers with huge errors.
    for _ in range(1 if np.isfinite(outlier) else g.randint(1, 2)):
        x = g.choice([wide_conv, wide_conv, wide_conv, conv, conv_transpose])(g, x)
    return [x.op("LeakyRelu") if g.chance(0.3) else x]


def partial_convolutions(g):
    """As in inpainting: each layer averages the known pixels of its window, and the holes shrink."""
    sizes = wide_sizes(g)
    x, mask = g.input(*sizes), g.input(*sizes, draw=lambda *shape: with_holes(g, *shape))
    channels, rank = sizes[0], len(sizes) - 1
    for _ in range(g.randint(1, 3)):
        count = mask.op("Conv", np.ones((channels, channels, *[3] * rank), np.float32), pads=[1] * 2 * rank)
        mean = plain_conv(g, x * mask, channels, 3) * g.add("Div", channels * 3**rank, count + 1e-8)
        is_empty = count.op("Equal", 0)
        mask = count.op("Clip", 0, 1) if g.chance(0.5) else g.add("Where", is_empty, 0, 1)
        x = mean * mask if g.chance(0.5) else g.add("Where", is_empty, 0, mean)
    return [x, mask, g.add("Where", count.op("Equal", channels * 3**rank), 1, 0)]


GRAPHS = [outliers, outliers, partial_convolutions]
