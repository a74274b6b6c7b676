"""TFLite's operators that read or write at indices, or find them."""

import numpy as np
from numpy import float16, float32, int8, int16, int32, int64, uint8, uint32
from tflite_cases import BFLOAT16, Case, Type, check_cases, fixed, quantized_weights, sample, schema, uniform

from harness import noise

INTEGERS = (int8, uint8, int16, int32, int64)


def indices(limit, *shape, dtype=int32):
    return uniform(0, limit, *shape, dtype=dtype)


@check_cases
def test_gather_takes_an_axis_and_batch_axes(n):
    x = noise(n, 3, 4, 5)
    for axis, shape, dtype in [(0, (3,), int32), (1, (n, 2), int64), (-1, (), int32), (2, (n,), int16)]:
        yield Case("GATHER", x, indices(x.shape[axis], *shape, dtype=dtype), axis=axis)
    for axis, batch, shape in [(1, 1, (n, 2)), (3, 1, (n, 2, 2)), (2, 2, (n, 3)), (-1, 2, (n, 3, 2)), (2, -1, (n, 6))]:
        yield Case("GATHER", x, indices(x.shape[axis], *shape), axis=axis, batchDims=batch)
    yield Case("GATHER", noise(6, 3), indices(6, n, 2), axis=0, data=1, out=float32)
    yield Case("GATHER", x, [], axis=1)


@check_cases
def test_gather_nd_takes_elements_or_slices(n):
    for shape, dtype in [((3,), int32), ((n, 1), int64), ((n, 2), int16), ((2, n, 3), int32), ((0, 2), int32)]:
        yield Case("GATHER_ND", noise(n + 1, 3, 4), indices(3, *shape, dtype=dtype))


@check_cases
def test_data_of_any_type_is_gathered():
    for dtype in (*INTEGERS, float16, BFLOAT16, bool, object):
        yield Case("GATHER", sample(dtype, 6), fixed([5, 0, 2, 2]), axis=0)
        yield Case("GATHER_ND", sample(dtype, 3, 2), fixed([[2, 1], [0, 0], [1, 0]]))


@check_cases
def test_scatter_nd_adds_updates_that_meet(n):
    yield Case("SCATTER_ND", [[1], [3], [1]], noise(3, n), [5, n], data=1)
    yield Case("SCATTER_ND", indices(2, n, 3, 2), noise(n, 3), [2, 3], data=1)
    yield Case("SCATTER_ND", indices(3, n, 2), noise(n, 2, 2), [3, 4, 2, 2], data=1)
    for dtype in (int8, uint8, int32, int64, bool):
        yield Case("SCATTER_ND", [[1], [3], [1]], sample(dtype, 3, 4), fixed([4, 4]), data=1)


@check_cases
def test_sparse_to_dense_fills_the_rest_with_a_default(n):
    yield Case("SPARSE_TO_DENSE", 1, [n], 2.5, -1.0, data=2, validateIndices=False)
    yield Case("SPARSE_TO_DENSE", int32(2 * np.arange(n)), [10], noise(n), 0.0, data=2, validateIndices=True)
    yield Case("SPARSE_TO_DENSE", [4, 0, 4], [6], noise(3), 0.0, data=2, validateIndices=False)
    yield Case("SPARSE_TO_DENSE", int64([[0, 1, 2], [1, 0, 0]]), int64([n, 2, 3]), 2.5, 1.0, data=2)
    for dtype in (int8, uint8, int32, int64):
        yield Case("SPARSE_TO_DENSE", [[0, 1], [2, 0]], fixed([3, 2]), dtype([4, 5]), dtype(9), data=2)


@check_cases
def test_an_update_is_moved_to_fit_inside(n):
    for starts in ([0, 1, 2], [1, 9, -3], int64([n, 0, 1])):
        yield Case("DYNAMIC_UPDATE_SLICE", noise(n, 4, 5), noise(1, 2, 3), starts)
    yield Case("DYNAMIC_UPDATE_SLICE", noise(6, 2), noise(n, 2), [3, 0])
    yield Case("DYNAMIC_UPDATE_SLICE", noise(3, 2), noise(3, 2, seed=1), [1, 1])
    for dtype in (bool, int8, int16, int32, int64, float16):
        yield Case("DYNAMIC_UPDATE_SLICE", sample(dtype, 3, 4), sample(dtype, 2, 2), fixed([1, 1]))


@check_cases
def test_one_hot_leaves_indices_out_of_range_off(n):
    for axis in (-1, 0, 1, 2):
        yield Case("ONE_HOT", indices(6, n, 4) - 1, 3, 2.5, -1.0, out=float32, axis=axis)
    yield Case("ONE_HOT", int64([-1, 0, 1, -2, 7]), n, 1.0, 0.0, out=float32, axis=-1)
    yield Case("ONE_HOT", 1, 3, 1.0, 0.0, out=float32, axis=-1)
    for dtype in (bool, int8, uint8, int32, int64):
        yield Case("ONE_HOT", [2, 0], fixed(3), dtype(5), dtype(0), out=dtype, axis=-1)


@check_cases
def test_where_lists_the_positions_that_are_not_zero(n):
    for x in (sample(bool, n, 3, 2), sample(bool, 3 * n), np.zeros((n, 2), bool)):
        yield Case("WHERE", x, out=int64)
    for dtype in (float32, int8, uint8, int32, uint32, int64):
        yield Case("WHERE", sample(dtype, 3, 4) * sample(bool, 3, 4), out=int64)


@check_cases
def test_unique_keeps_the_order_of_first_occurrence(n):
    for dtype in (float32, *INTEGERS):
        yield Case("UNIQUE", dtype(indices(5, 4 * n)), out=[dtype, int32], idxOutType=schema.TensorType.INT32)
    yield Case("UNIQUE", indices(5, 4 * n), out=[int32, int64], idxOutType=schema.TensorType.INT64)


@check_cases
def test_embedding_lookup_takes_rows(n):
    ids = indices(6, n)
    for table in (noise(6, 4), noise(6, 2, 3), sample(int32, 6, 4)):
        yield Case("EMBEDDING_LOOKUP", ids, table, out=table.dtype)
    for axis in (None, 0):
        yield Case("EMBEDDING_LOOKUP", ids, quantized_weights(noise(6, 4), axis=axis), out=float32)
    # Old converters stored signed weights in uint8 tensors.
    old = Type(uint8, 0.1)
    yield Case("EMBEDDING_LOOKUP", ids, fixed(old(0.1 * sample(int8, 6, 4).view(uint8))), out=float32)


@check_cases
def test_sparse_embeddings_are_weighted_and_combined():
    ids, weights = [4, 1, 1, 0], uniform(0.5, 2, 4)
    for combiner in (schema.CombinerType.SUM, schema.CombinerType.MEAN, schema.CombinerType.SQRTN):
        for positions, shape, table in [
            ([[0, 0], [0, 1], [2, 0], [2, 2]], [4, 3], noise(5, 3)),
            ([[0, 1, 0], [1, 0, 0], [1, 0, 1], [1, 1, 0]], [2, 2, 2], noise(5, 2, 3)),
        ]:
            yield Case("EMBEDDING_LOOKUP_SPARSE", ids, positions, shape, weights, table, out=float32, combiner=combiner)


@check_cases
def test_hashtable_lookup_reports_its_hits(n):
    lookups, keys = [7, -3, 8, 100, -50][:n], [-3, 0, 7, 100]
    for values in (noise(4), noise(4, 3), sample(int32, 4, 2), np.array(["a", "b", "né", "d"], object)):
        yield Case("HASHTABLE_LOOKUP", [*lookups, 5], keys, values, out=[values.dtype, uint8])
