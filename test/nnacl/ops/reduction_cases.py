"""Reductions, searches and normalisations."""

import numpy as np
from scipy import special

from catalogue import T, case, channels_last, move, positive

X, AXES = T(2, 3, 4, 5), (0, 2)
for mode, function in {
    "sum": np.sum, "mean": np.mean, "max": np.max, "min": np.min,
    "sum_squares": lambda x, axes: np.sum(x * x, axes), "abs_sum": lambda x, axes: np.sum(np.abs(x), axes),
}.items():  # fmt: skip
    case("ReduceFusion", [X, list(AXES)], lambda x, function=function: function(x, AXES), mode=mode)
case("ReduceFusion", [T(2, 3)], lambda x: np.prod(x, 1, keepdims=True), mode="prod", axes=[-1], keep_dims=1)
case("ReduceFusion", [X, [1, 2]], lambda x: np.mean(x, (1, 2)), mode="mean")
case("All", [T(9, 2, 70), [1]], lambda x: x.all(1))
case("All", [T(of=np.arange(210).reshape(3, 70) != 100), [1]], lambda x: x.all(1))
case(
    "Any", [T(of=np.arange(420).reshape(2, 3, 70) == 100), [0, 2]], lambda x: x.any((0, 2), keepdims=True), keep_dims=1
)
case("Any", [T(2, 70), [0]], lambda x: x.any(0))
case("EuclideanNorm", [X, list(AXES)], lambda x: np.linalg.norm(x, axis=AXES))
case("ReduceMeanVariance", [X, list(AXES)], lambda x: (x.mean(AXES), x.var(AXES)))
case("ReduceStd", [X], lambda x: (x.std(ddof=1), x.mean()))
case("ReduceStd", [X, [-1]], lambda x: x.std(-1, keepdims=True), unbiased=0, keep_dims=1)
case("ReduceStdWithMean", [X, T(3, 5), list(AXES)], lambda x, mean: np.sqrt(((x - mean[:, None]) ** 2).sum(AXES) / 7))
case(
    "ReduceStdWithMean",
    [T(3, 8), T(3, 1), [1]],
    lambda x, mean: (((x - mean) ** 2).mean(1) + 0.5) ** -0.5,
    invert=1,
    epsilon=0.5,
    unbiased=0,
)
for operation, function in enumerate([np.sum, lambda x, a: np.abs(x).sum(a), lambda x, a: (x * x).sum(a), np.mean], 1):
    case(
        "Reduction", [X], lambda x, function=function: 0.5 * function(x, (2, 3)), operation=operation, axis=2, coeff=0.5
    )
case("ReduceJoin", [T(of=[["a", "b"], ["", "d"]]), [0]], lambda _: ["a, ", "b, d"], separator=", ")

case("CumSum", [X, 1], lambda x: np.cumsum(x, 1))
case("CumProd", [T(2, 4), -1], lambda x: np.cumprod(x, -1))
case("ArgMaxFusion", [X], lambda x: x.argmax(1), axis=1, types={0: np.int64})
case("ArgMinFusion", [X], lambda x: x.argmin(-1, keepdims=True), axis=-1, keep_dims=1, types={0: np.int64})
case("ArgMaxWithValue", [X], lambda x: (x.argmax(2), x.max(2)), axis=2, types={0: np.int64})
case("TopKFusion", [T(of=[[1, 4, 2, 4]]), [3]], lambda _: ([[4, 4, 2]], [[1, 3, 2]]), axis=1, types={1: np.int64})
case("NonZero", [T(3, 4)], lambda x: np.array(np.nonzero(x)), types={0: np.int64})
case("Unique", [T(30)], lambda x: np.unique(x, True, True, True)[1:], types=dict.fromkeys(range(3), np.int64))
case("InvertPermutation", [T(of=[3, 4, 0, 2, 1])], np.argsort)

IDS = np.array([2, 0, -1, 2])
case("UnsortedSegmentSum", [T(4, 3), IDS, 4], lambda x: np.array([x[i == IDS].sum(0) for i in range(4)]))
case(
    "UnsortedSegmentMin", [T(4, 3), np.abs(IDS), 3], lambda x: np.array([x[i == np.abs(IDS)].min(0) for i in range(3)])
)
case("InplaceAdd", [T(3, 2), [2, 0, 2], T(3, 2)], lambda x, v: x + np.array([v[1], 0 * v[1], v[0] + v[2]]))
case("InplaceSub", [T(3, 2), [1], T(1, 2)], lambda x, v: x - np.array([0 * v[0], v[0], 0 * v[0]]))


def standardized(x, axes):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 0.125)


case("Softmax", [X], lambda x: special.softmax(x, -1), axis=-1)
case("LogSoftmax", [X], lambda x: special.log_softmax(x, 1), axis=1)
case("LayerNormFusion", [X, T(4, 5), T(4, 5)], lambda x, a, b: standardized(x, (2, 3)) * a + b, axis=2, epsilon=0.125)
case(
    "RmsNorm", [X, T(5)], lambda x, a: x / np.sqrt((x * x).mean(-1, keepdims=True) + 0.125) * a, axis=-1, epsilon=0.125
)
case(
    "GroupNormFusion",
    [T(2, 5, 6), T(6), T(6)],
    lambda x, a, b: standardized(x.reshape(2, 5, 3, 2), (1, 3)).reshape(x.shape) * a + b,
    groups=3,
    epsilon=0.125,
)
case("InstanceNorm", [X, T(5, constant=True), T(5)], lambda x, a, b: standardized(x, (1, 2)) * a + b, epsilon=0.125)
case(
    "BatchNorm", [X, T(5), positive(5)], lambda x, mean, variance: (x - mean) / np.sqrt(variance + 0.125), epsilon=0.125
)
case(
    "FusedBatchNorm",
    [T(2, 2, 3, 2, 5), T(5), T(5), T(5), positive(5)],
    lambda x, a, b, mean, variance: (x - mean) / np.sqrt(variance + 0.125) * a + b,
    epsilon=0.125,
)
case("LpNormalization", [X], lambda x: x / np.abs(x).sum(1, keepdims=True), axis=1, p=1)
case("L2NormalizeFusion", [X], lambda x: x / np.linalg.norm(x, axis=(1, 3), keepdims=True), axis=[1, 3])
case(
    "LRN",
    [X],
    lambda x: channels_last("LRN", x, size=3, bias=2.0, alpha=0.5, beta=0.75),
    size=3,
    bias=2,
    gain=0.5,
    power=0.75,
    tolerance=1e-5,
)

move("Shape", [T(2, 3)], lambda _: [2, 3], types={0: np.int64})
move("Size", [T(2, 3)], lambda _: 6, types={0: np.int64})
move("Rank", [T(2, 3)], lambda _: [2], types={0: np.int32})
