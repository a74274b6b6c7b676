"""TFLite's reductions, scans and rankings."""

import itertools

import numpy as np
from numpy import float32, int8, int16, int32, int64, uint8
from tflite_cases import Case, check_cases, fixed, sample, schema, uniform

from harness import noise

NUMERIC = ("SUM", "MEAN", "REDUCE_PROD", "REDUCE_MAX", "REDUCE_MIN")
UNSORTED = tuple(f"UNSORTED_SEGMENT_{kind}" for kind in ("SUM", "PROD", "MAX", "MIN"))
INDEX_TYPES = {int32: schema.TensorType.INT32, int64: schema.TensorType.INT64}


@check_cases
def test_reductions_take_negative_and_repeated_axes(n):
    for axes, keep in [(1, False), ([1, 2], True), ([-1, 0], False), ([2, -2, 2], False), ([0, 1, 2, 3], False)]:
        for name in NUMERIC:
            yield Case(name, uniform(0.5, 1.5, 2, n, 3, 4), axes, keepDims=keep)
        yield Case("REDUCE_ANY", noise(2, n, 3, 4) > 1, axes, keepDims=keep)
        yield Case("REDUCE_ALL", noise(2, n, 3, 4) < 1, axes, keepDims=keep)


@check_cases
def test_a_reduction_over_no_axes_changes_nothing():
    for name in NUMERIC:
        yield Case(name, noise(2, 3), [], keepDims=False)
        yield Case(name, noise(), [], keepDims=True)
    yield Case("SUM", noise(), 0, keepDims=False)


@check_cases
def test_a_reduction_of_nothing_gives_its_identity():
    for name in ("SUM", "REDUCE_PROD", "REDUCE_MAX", "REDUCE_MIN"):
        # The extremes of no floats are infinite, as in TensorFlow, and finite in LiteRT.
        for dtype in (int32,) if name in ("REDUCE_MAX", "REDUCE_MIN") else (float32, int32):
            yield Case(name, sample(dtype, 2, 0), fixed(1), keepDims=False)
    for name in ("REDUCE_ANY", "REDUCE_ALL"):
        yield Case(name, sample(bool, 2, 0), fixed(1), keepDims=True)
    yield Case("MEAN", noise(0, 3), fixed(1), keepDims=False)


@check_cases
def test_integers_are_reduced_exactly_and_their_mean_is_truncated():
    for name, dtype in itertools.product(NUMERIC, (int32, int64)):
        yield Case(name, sample(dtype, 6, 4), fixed(1), keepDims=False)
    for name, dtype in itertools.product(("REDUCE_MAX", "REDUCE_MIN"), (int8, uint8, int16)):
        yield Case(name, sample(dtype, 6, 4), fixed(1), keepDims=False)


@check_cases
def test_arg_max_and_min_find_the_first_extreme(n):
    for name in ("ARG_MAX", "ARG_MIN"):
        for axis, out in [(0, int32), ([-1], int64), (int64(1), int32)]:
            yield Case(name, np.round(noise(n, 4, 20)), axis, out=out, outputType=INDEX_TYPES[out])
        for dtype in (bool, int8, uint8, int32):
            yield Case(name, sample(dtype, 3, 20), fixed(1), out=int32, outputType=INDEX_TYPES[int32])
        yield Case(name, noise(3 * n), 0, out=int64, outputType=INDEX_TYPES[int64])


@check_cases
def test_top_k_sorts_and_puts_the_earlier_of_equals_first(n):
    for x, k in [(noise(n, 3, 6), 2), (np.round(noise(2, 9)), n), (noise(n), n), (noise(n, 3), 0)]:
        yield Case("TOPK_V2", x, k, out=[float32, int32])
    for dtype in (int8, uint8, int16, int32, int64):
        yield Case("TOPK_V2", sample(dtype, 2, 20), fixed(7), out=[dtype, int32])
    yield Case("TOPK_V2", noise(n, 6), int16(3), out=[float32, int16])


@check_cases
def test_cumulative_sums_may_be_exclusive_or_reversed(n):
    for axis, exclusive, reverse in itertools.product((0, -1), (False, True), (False, True)):
        yield Case("CUMSUM", noise(n, 3, 4), axis, exclusive=exclusive, reverse=reverse)
    for dtype in (int32, int64):
        yield Case("CUMSUM", sample(dtype, 3, n), 1, exclusive=False)


@check_cases
def test_sorted_segments_are_summed(n):
    for dtype in (float32, int32):
        yield Case("SEGMENT_SUM", sample(dtype, n + 1, 3), [0, 0, 1, 2, 2, 2][: n + 1])
    yield Case("SEGMENT_SUM", noise(4), [0, 1, 1, 1])


@check_cases
def test_unsorted_segments_drop_negative_ids_and_may_be_empty(n):
    for name in UNSORTED:
        for dtype in (float32, int32):
            yield Case(name, sample(dtype, n + 2, 3), [2, 0, 2, 1, -1, 1, 0][: n + 2], 3)
        yield Case(name, noise(2, 3, n), [[0, 1, -1], [1, 1, 0]], [2])
        # An empty segment holds the largest or the lowest finite number, beside which a tolerance means nothing.
        yield Case(name, np.round(4 * noise(3, 2)), [3, 0, 3], n + 3, tolerance=0)
        yield Case(name, sample(int32, 3, 2), [3, 0, 3], 5)
