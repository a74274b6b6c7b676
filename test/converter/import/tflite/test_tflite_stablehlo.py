"""The StableHLO operators that LiteRT runs, and their forerunners DILATE and REDUCE_WINDOW."""

import itertools

import numpy as np
from numpy import float16, float32, float64, int8, int16, int32, int64, uint8, uint16, uint32, uint64
from tflite_cases import Case, check_cases, fixed, sample, schema, uniform

from harness import noise

INTEGERS = (int8, uint8, int16, uint16, int32, uint32, int64, uint64)


def combining(name, dtype=float32):
    """The body of a reduction or a scatter. Without a name, it returns its second argument."""

    def fill(graph):
        old, new = graph.parameter(dtype), graph.parameter(dtype)
        graph.returning(graph.op(name, old, new, out=graph.tensor(dtype)) if name else new)

    return {"subgraph": fill, "label": [str(name)]}


@check_cases
def test_elementwise_operators_take_operands_of_one_shape(n):
    for name in ("ADD", "MULTIPLY", "MAXIMUM", "MINIMUM"):
        yield Case(f"STABLEHLO_{name}", noise(n, 3), noise(n, 3, seed=1))


@check_cases
def test_elementwise_operators_take_every_type():
    for name, types in [
        *((name, (float16, float64, bool, *INTEGERS)) for name in ("ADD", "MULTIPLY", "MAXIMUM", "MINIMUM")),
        ("AND", (bool, *INTEGERS)),
    ]:
        for dtype in types:
            yield Case(f"STABLEHLO_{name}", sample(dtype, 2, 6), fixed(sample(dtype, 2, 6, seed=1)))
    for dtype in (int8, int16, int32):
        yield Case("STABLEHLO_SHIFT_LEFT", dtype([1, -3, 100, 7]), dtype([0, 2, 3, 7]))


@check_cases
def test_padding_may_be_negative_or_between_elements(n):
    for low, high, interior in [
        ([1, 0], [0, 2], [0, 0]),
        ([0, 0], [0, 0], [1, 2]),
        ([-1, 2], [1, -2], [0, 0]),
        ([-1, -4], [2, -1], [2, 2]),
    ]:
        fields = {"edgePaddingLow": low, "edgePaddingHigh": high, "interiorPadding": interior}
        yield Case("STABLEHLO_PAD", noise(n, 4), -1.5, **fields)
    for dtype in (int8, int64, bool):
        fields = {"edgePaddingLow": [1], "edgePaddingHigh": [0], "interiorPadding": [1]}
        yield Case("STABLEHLO_PAD", sample(dtype, 4), fixed(dtype(1)), **fields)


@check_cases
def test_dilate_puts_a_value_between_elements(n):
    for dilations in ([1, 1, 1], [2, 1, 3], [n, 4, 1]):
        yield Case("DILATE", noise(n, 1, 3), dilations, -1.5)
    for dtype in (int8, uint16, int64, float64):
        yield Case("DILATE", sample(dtype, 2, 3), fixed([2, 2]), fixed(dtype(50)))


def reduce_window(x, start, body, size, strides=None, base=None, dilations=None, padding=None):
    ones = [1] * x.ndim
    return Case(
        "STABLEHLO_REDUCE_WINDOW",
        x,
        x.dtype.type(start),
        windowDimensions=size,
        windowStrides=strides or ones,
        baseDilations=base or ones,
        windowDilations=dilations or ones,
        padding=padding or [0, 0] * x.ndim,
        bodySubgraphIndex=1,
        **combining(body, x.dtype),
    )


@check_cases
def test_a_window_is_reduced_by_the_operator_of_its_body(n):
    x = noise(n + 1, 5)
    for body, start in [("ADD", 0), ("MULTIPLY", 1), ("MAXIMUM", -np.inf), ("MINIMUM", np.inf)]:
        yield reduce_window(x, start, f"STABLEHLO_{body}", [2, 3], padding=[1, 0, 1, 1])
    for body, start in [("ADD", 0), ("MUL", 1), ("MAXIMUM", 0.5), ("MINIMUM", 0.5)]:
        yield reduce_window(x, start, body, [2, 2])
    yield reduce_window(x > -1, True, "LOGICAL_AND", [2, 2])
    yield reduce_window(x > -1, True, "STABLEHLO_AND", [2, 2])
    yield reduce_window(x > 1, False, "LOGICAL_OR", [2, 2])
    for dtype in (int8, uint8, int16, int32, int64, float64):
        yield reduce_window(sample(dtype, 3, 4), 0, "STABLEHLO_ADD", [2, 2])


@check_cases
def test_windows_stride_dilate_pad_and_crop(n):
    for body, start in [("STABLEHLO_ADD", 0), ("STABLEHLO_MAXIMUM", -np.inf)]:
        x = noise(n + 3, 6)
        yield reduce_window(x, start, body, [2, 3], strides=[2, 3], dilations=[3, 1])
        yield reduce_window(x, start, body, [3, 2], base=[2, 3], strides=[1, 2], padding=[2, 1, 0, 3])
        yield reduce_window(x, start, body, [2, 2], padding=[-1, 1, 2, -2])
        yield reduce_window(noise(n, 4, 5, 2), start, body, [1, 3, 3, 1], [1, 2, 2, 1], padding=[0, 0, 1, 1] * 2)
        yield reduce_window(noise(2, 3, 2, n, 2), start, body, [2, 2, 1, 2, 2])


@check_cases
def test_the_initial_value_counts_once_and_again_wherever_it_pads():
    yield reduce_window(noise(3, 4), 10, "STABLEHLO_ADD", [2, 2], base=[2, 1], padding=[0, 0, 1, 2])


@check_cases
def test_the_older_reduce_window_names_its_function(n):
    x, functions = noise(n + 2, 6), schema.ReduceWindowFunction
    geometry = [fixed(int64(values)) for values in ([2, 3], [1, 2], [2, 1])]
    for function, data, start in [
        (functions.ADD, x, 0.5),
        (functions.ADD, sample(int32, n + 2, 6), 0),
        (functions.MUL, x, 1.0),
        (functions.MINIMUM, x, np.inf),
        (functions.MAXIMUM, x, -np.inf),
        (functions.ALL, x > -1.2, np.True_),
        (functions.ANY, x > 1.4, np.False_),
    ]:
        yield Case("REDUCE_WINDOW", data, start, *geometry, reduceFunction=function)


def gather(x, starts, offsets, collapsed, index_map, vector_axis, sizes):
    fields = {"offsetDims": offsets, "collapsedSliceDims": collapsed, "startIndexMap": index_map}
    batch_rank = starts.ndim - (vector_axis < starts.ndim)
    # LiteRT takes the result's rank from the file.
    shape = [1] * (batch_rank + len(offsets))
    return Case("STABLEHLO_GATHER", x, starts, out_shape=shape, indexVectorDim=vector_axis, sliceSizes=sizes, **fields)


@check_cases
def test_gather_takes_slices_and_moves_them_to_fit(n):
    x = noise(4, 5, 3)

    def starts(*shape, dtype=int32):
        return uniform(0, 4, *shape, dtype=dtype)

    yield gather(x, starts(n, 1), [1, 2], [0], [0], 1, [1, 5, 3])
    yield gather(x, starts(n, 1, dtype=int64), [0, 2], [1], [1], 1, [4, 1, 3])
    yield gather(x, starts(n, 2, 2), [2, 3], [0], [1, 0], 2, [1, 2, 2])
    yield gather(x, starts(2, n), [0, 1, 3], [], [0, 1], 0, [2, 3, 3])
    yield gather(x, starts(n, 3) % 3, [], [0, 1, 2], [0, 1, 2], 1, [1, 1, 1])
    yield gather(x, int32([[9, 9], [-2, 1]]), [1, 2, 3], [], [0, 1], 1, [2, 2, 3])
    for dtype in (float16, float64, bool, int8, uint16, int64):
        yield gather(sample(dtype, 4, 3), int32([[3], [0]]), [1], [0], [0], 1, [1, 3])


def scatter(x, starts, updates, body, window_axes, inserted, index_map, vector_axis):
    fields = {"updateWindowDims": window_axes, "insertedWindowDims": inserted, "scatterDimsToOperandDims": index_map}
    fields |= {"indexVectorDim": vector_axis, "updateComputationSubgraphIndex": 1}
    return Case("STABLEHLO_SCATTER", x, starts, updates, **fields, **combining(body, x.dtype))


@check_cases
def test_scatter_combines_updates_by_the_operator_of_its_body(n):
    for name in ("ADD", "MULTIPLY", "MAXIMUM", "MINIMUM"):
        yield scatter(noise(4, n), [[2], [0], [2]], noise(3, n), f"STABLEHLO_{name}", [1], [0], [0], 1)
    yield scatter(noise(4, n), int64([[2], [0], [3]]), noise(3, n), None, [1], [0], [0], 1)
    for dtype, body in itertools.product((float16, float64, int8, int32, uint64), ("STABLEHLO_ADD", None)):
        yield scatter(sample(dtype, 4), fixed([[2], [0]]), fixed(sample(dtype, 2)), body, [], [0], [0], 1)


@check_cases
def test_scatter_places_windows_by_its_dimension_numbers(n):
    x, add = noise(4, 5, 3), "STABLEHLO_ADD"

    def starts(*shape):
        return uniform(0, 3, *shape, dtype=int32)

    yield scatter(x, starts(n, 2, 2), noise(n, 2, 2, 2), add, [2, 3], [0], [1, 0], 2)
    yield scatter(x, starts(n, 1), noise(4, n, 3), add, [0, 2], [1], [1], 1)
    yield scatter(x, starts(2, n), noise(n, 2, 3, 3), add, [1, 2, 3], [], [0, 1], 0)
    yield scatter(x, starts(n, 3), noise(n), add, [], [0, 1, 2], [0, 1, 2], 1)


def test_an_index_vector_of_one_may_lack_its_axis():
    # The specification allows this. LiteRT reads past the shape of the indices.
    x, starts, updates = noise(4, 3), int32([2, 0]), noise(2, 3)
    gather(x, starts, [1], [0], [0], 1, [1, 3]).assert_gives([[x[starts]]])
    scattered = x.copy()
    scattered[starts] = updates
    scatter(x, starts, updates, None, [1], [0], [0], 1).assert_gives([[scattered]])


@check_cases
def test_scatter_drops_updates_that_lie_outside():
    yield scatter(noise(4, 3), [[4], [1], [-1], [90]], noise(4, 3, seed=1), "STABLEHLO_ADD", [1], [0], [0], 1)
    yield scatter(noise(5), [[4], [0]], noise(2, 2), "STABLEHLO_ADD", [1], [], [0], 1)
