"""TFLite's operators that make, reshape, cut, join and pad tensors."""

import numpy as np
from numpy import float16, float32, int8, int16, int32, int64, uint8, uint32
from tflite_cases import BFLOAT16, Case, check_cases, fixed, sample, schema

from harness import noise

INTEGERS = (int8, uint8, int16, int32, int64)
HALVES = (float16, BFLOAT16)


@check_cases
def test_reshape_takes_its_shape_from_an_operand_or_its_options(n):
    x = noise(n, 6)
    yield Case("RESHAPE", x, [3, -1, 2])
    yield Case("RESHAPE", x, [2, n, 3])
    yield Case("RESHAPE", x, newShape=[-1, 3])
    yield Case("RESHAPE", x, [-1, 2], newShape=[-1, 3])
    yield Case("RESHAPE", x, fixed([[-1, 2]]), newShape=[-1, 3])


@check_cases
def test_reshape_makes_scalars_and_empty_tensors():
    yield Case("RESHAPE", noise(1, 1), [])
    yield Case("RESHAPE", noise(), [1, 1])
    yield Case("RESHAPE", noise(1))
    # Old converters wrote a scalar's shape in the options as [0]. In an operand, 0 is a size and copies nothing.
    yield Case("RESHAPE", noise(1), newShape=[0])
    yield Case("RESHAPE", noise(3, 0), [0, 5])
    yield Case("RESHAPE", noise(3, 0), [-1, 2])


@check_cases
def test_axes_of_one_come_and_go(n):
    for axes in ([], [0], [-1, 2], [2, 2]):
        yield Case("SQUEEZE", noise(1, n, 1, 3, 1), squeezeDims=axes)
    yield Case("SQUEEZE", noise(1, 1))
    for axis in (0, 2, -1, -3, [1], int64(1)):
        yield Case("EXPAND_DIMS", noise(n, 3), axis)
    yield Case("EXPAND_DIMS", noise(), 0)


@check_cases
def test_shapes_and_ranks_are_tensors(n):
    for x in (noise(n, 3, 1), noise(), noise(0, n)):
        yield Case("SHAPE", x, out=int32, outType=schema.TensorType.INT32)
        yield Case("SHAPE", x, out=int64, outType=schema.TensorType.INT64)
        yield Case("RANK", x, out=int32)
    for dtype in (int32, int64):
        yield Case("BROADCAST_ARGS", dtype([n, 1, 3, 1]), dtype([4, 1, 0]))
    yield Case("BROADCAST_ARGS", [n, 1], [])


@check_cases
def test_fill_and_range_make_tensors_from_scalars(n):
    yield Case("FILL", [n, 3], 1.5, out=float32)
    yield Case("FILL", int64([n, 0]), 1.5, out=float32)
    yield Case("FILL", [], 1.5, out=float32, data=1)
    for dtype in (bool, int8, int16, int32, int64, float16):
        yield Case("FILL", [2, 3], sample(dtype, 5)[1:2].reshape(()), out=dtype, data=1)
    yield Case("FILL", [2, 3], fixed(np.array("né", object)), out=object)
    for dtype in (int32, int64, float32):
        for bounds in [(1, 3 * n, 2), (n, -4, -3), (n, n, 1)]:
            yield Case("RANGE", *map(dtype, bounds), data=1)
    yield Case("RANGE", 0.5, float(n), 0.4, data=1)


@check_cases
def test_transpose_permutes_any_rank(n):
    for order in ([0], [1, 0], [0, 3, 1, 2], [-1, 0, -2], [4, 2, 0, 1, 3], [5, 0, 3, 1, 4, 2]):
        yield Case("TRANSPOSE", noise(*(n, 3, 4, 2, 1, 2)[: len(order)]), order)
    yield Case("TRANSPOSE", noise(n, 0), [1, 0])


@check_cases
def test_tensors_are_joined_along_an_old_or_a_new_axis(n):
    for axis in (1, -2):
        yield Case("CONCATENATION", noise(n, 2, 3), noise(n, 1, 3), noise(n, 4, 3), axis=axis)
    yield Case("CONCATENATION", noise(n, 3), noise(4, 3), axis=0)
    yield Case("CONCATENATION", noise(n, 3), noise(0, 3), noise(1, 3), axis=0)
    yield Case("CONCATENATION", noise(n, 3), axis=-1)
    for axis in (0, 1, 2, -1, -3):
        yield Case("PACK", *(noise(n, 4, seed=seed) for seed in range(3)), valuesCount=3, axis=axis)
    yield Case("PACK", n, 7, valuesCount=2)
    yield Case("PACK", noise(n), valuesCount=1)


@check_cases
def test_tensors_are_split_into_parts(n):
    x = noise(n, 6, 3)
    for axis, count in [(1, 2), (-1, 3), ([1], 6), (0, 1)]:
        yield Case("SPLIT", axis, x, out=[float32] * count, numSplits=count)
    yield Case("SPLIT", 0, noise(2 * n, 3), out=[float32] * 2, numSplits=2)
    for sizes, axis in [([1, 2, 3], 1), ([2, -1, 1], -2), (int64([0, 3]), 2), ([1, -1], 0), ([n - 1, 1], 0)]:
        yield Case("SPLIT_V", x, sizes, axis, out=[float32] * len(sizes), numSplits=len(sizes))
    for axis in (1, -1):
        yield Case("UNPACK", x, out=[float32] * x.shape[axis], num=x.shape[axis], axis=axis)
    yield Case("UNPACK", noise(2), out=[float32] * 2, num=2)


@check_cases
def test_a_slice_of_size_minus_one_runs_to_the_end(n):
    x = noise(n, 4, 5)
    yield Case("SLICE", x, [1, 0, 2], [1, 4, 2])
    yield Case("SLICE", x, [0, 1, 2], [-1, -1, 3])
    yield Case("SLICE", x, int64([n - 1, 1, 0]), int64([-1, 2, n]))
    yield Case("SLICE", x, [0, 4, 1], [-1, -1, 0])
    yield Case("SLICE", noise(n, 2, 3, 2, 3), [1, 0, 1, 1, 0], [-1, 2, 2, 1, 2])


@check_cases
def test_strided_slices_follow_their_masks(n):
    for begin, end, strides, masks in [
        ([0, 1, 0], [2, 4, 5], [1, 2, 3], {}),
        ([-1, -2, 4], [0, -5, 0], [-1, -1, -2], {}),
        ([-99, 99, -99], [99, -99, 3], [1, -1, 1], {}),
        ([0, 3, 1], [n, 1, 1], [1, 1, 1], {}),
        ([1], [n], [1], {}),
        ([1, 1, 1], [1, 3, 2], [1, 1, 1], {"beginMask": 0b011, "endMask": 0b101}),
        ([1, 1, 3], [1, 0, 2], [-1, -2, -1], {"beginMask": 0b011, "endMask": 0b101}),
        ([0, 2, 1], [0, 3, 4], [1, 1, 1], {"endMask": 1, "shrinkAxisMask": 0b010}),
        ([-1, -2, 1], [0, 0, 4], [1, 1, 1], {"shrinkAxisMask": 0b011}),
        ([n - 1, 2, 1], [n, 3, 2], [1, 1, 1], {"shrinkAxisMask": 0b111}),
        ([1, 2], [2, 3], [1, 1], {"beginMask": 0b10, "shrinkAxisMask": 0b10}),
        ([0, 1], [0, 4], [1, 2], {"ellipsisMask": 0b01}),
        ([1, 0, -1], [2, 0, 0], [1, 1, 1], {"ellipsisMask": 0b010, "shrinkAxisMask": 0b100}),
        ([0, 1, 0, 1], [0, 2, 0, 3], [1, 1, 1, 1], {"newAxisMask": 0b0101}),
        ([0, 0], [0, 0], [1, 1], {"ellipsisMask": 0b01, "newAxisMask": 0b10}),
        ([0, 0, 2], [0, 0, 3], [1, 1, 1], {"newAxisMask": 0b001, "ellipsisMask": 0b010, "shrinkAxisMask": 0b100}),
        ([1, 1, 2], [1, 2, 3], [1, 1, 2], {"offset": True}),
        ([0, -3, 4], [2, 2, -3], [1, 1, -1], {"offset": True}),
    ]:
        yield Case("STRIDED_SLICE", noise(n, 4, 5), begin, end, strides, **{"offset": False, **masks})
    yield Case("STRIDED_SLICE", noise(n, 2, 3, 2, 3), [1, 0, 2, 0, 0], [9, 2, 0, 1, 3], [1, 1, -1, 1, 2], offset=False)


@check_cases
def test_padding_adds_zeros_a_value_or_a_mirror_image(n):
    image = noise(1, n + 1, 4, 2)
    yield Case("PAD", image, [[0, 0], [1, 2], [0, 1], [0, 0]])
    yield Case("PAD", image, int64([[1, 0], [0, 0], [0, n], [2, 3]]))
    yield Case("PAD", noise(n, 1, 2, 1, 2), [[0, 1], [1, 0], [0, 0], [1, 1], [2, 0]])
    yield Case("PAD", noise(0, n), [[1, 1], [0, 1]])
    yield Case("PADV2", image, [[0, 0], [1, 2], [0, 1], [1, 0]], -1.5)
    yield Case("PADV2", noise(n), int64([[2, 1]]), [-np.inf])
    yield Case("PADV2", noise(n), [[2, 1]], None)
    for mode in (schema.MirrorPadMode.REFLECT, schema.MirrorPadMode.SYMMETRIC):
        yield Case("MIRROR_PAD", image, [[0, 0], [2, 1], [0, 3], [1, 0]], mode=mode)
        yield Case("MIRROR_PAD", noise(n), int64([[n - 1 + mode] * 2]), mode=mode)


@check_cases
def test_tensors_are_repeated(n):
    yield Case("TILE", noise(n, 3), [2, 3])
    yield Case("TILE", noise(2, 1, 3), int64([1, n, 2]))
    yield Case("TILE", noise(n, 3), [0, 2])
    yield Case("BROADCAST_TO", noise(n, 1), [3, n, 4], version=2)
    yield Case("BROADCAST_TO", noise(), int64([n, 2]), version=2)
    yield Case("BROADCAST_TO", noise(1, 2, 1, 1, 2, 1, 1, 2), [n, 2, 1, 2, 2, 1, 2, 2], version=2)


@check_cases
def test_axes_and_sequences_are_reversed(n):
    for axes in ([0], [-1], [1, 2], [2, 0, 1]):
        yield Case("REVERSE_V2", noise(n, 3, 4), axes)
    yield Case("REVERSE_SEQUENCE", noise(3, n + 1, 2), [3, 0, 2], seqDim=1, batchDim=0)
    yield Case("REVERSE_SEQUENCE", noise(4, n, 3), int64([1, 4, 3]), seqDim=0, batchDim=2)
    yield Case("REVERSE_SEQUENCE", noise(2, n, 2, 5), int32(np.arange(n) + 1), seqDim=3, batchDim=1)


@check_cases
def test_blocks_move_between_space_depth_and_batch(n):
    for block in (2, 3):
        yield Case("SPACE_TO_DEPTH", noise(n, 6, 6 * n, 2), blockSize=block)
        yield Case("DEPTH_TO_SPACE", noise(2, n, 3, 2 * block**2), blockSize=block)
    yield Case("SPACE_TO_BATCH_ND", noise(n, 4, 6, 2), [2, 3], [[0, 0], [0, 0]])
    yield Case("SPACE_TO_BATCH_ND", noise(2, 2 * n + 1, 4, 2), [2, 3], [[1, 0], [2, 3]])
    yield Case("SPACE_TO_BATCH_ND", noise(2, n, 3), [3], [[1, 5 - n]])
    yield Case("BATCH_TO_SPACE_ND", noise(6 * n, 2, 2, 2), [2, 3], [[0, 0], [0, 0]])
    yield Case("BATCH_TO_SPACE_ND", noise(12, n, 3, 2), [2, 3], [[1, 0], [2, 3]])
    yield Case("BATCH_TO_SPACE_ND", noise(6, n, 2), [3], [[1, n]])


@check_cases
def test_diagonals_are_made_and_replaced(n):
    yield Case("MATRIX_DIAG", noise(n))
    yield Case("MATRIX_DIAG", noise(n, 2, 3))
    yield Case("MATRIX_DIAG", float32([np.inf, 1]))
    yield Case("MATRIX_SET_DIAG", noise(n, n), noise(n))
    yield Case("MATRIX_SET_DIAG", noise(n, 4, 3), noise(n, 3))
    yield Case("MATRIX_SET_DIAG", noise(n, 2, 4), noise(n, 2))


@check_cases
def test_data_of_any_type_is_moved():
    for name, shape, operands, fields, types in [
        ("RESHAPE", (2, 3), [[3, 2]], {}, (*INTEGERS, bool, object, float16)),
        ("SQUEEZE", (1, 3), [], {}, (int64, bool, object)),
        ("EXPAND_DIMS", (3,), [0], {}, (int64, bool, object)),
        ("TRANSPOSE", (2, 3), [[1, 0]], {}, (*INTEGERS, *HALVES, bool)),
        ("SLICE", (2, 3), [[0, 1], [2, 2]], {}, (*INTEGERS, *HALVES, uint32, bool, object)),
        ("STRIDED_SLICE", (5,), [[4], [0], [-2]], {"offset": False}, (*INTEGERS, *HALVES, uint32, bool, object)),
        ("PAD", (2, 3), [[[1, 0], [0, 2]]], {}, (*INTEGERS, *HALVES, bool)),
        ("MIRROR_PAD", (2, 3), [[[1, 0], [0, 2]]], {"mode": 0}, INTEGERS),
        ("TILE", (2, 3), [[2, 2]], {}, (*INTEGERS, bool, object)),
        ("BROADCAST_TO", (3,), [[2, 3]], {"version": 2}, (*INTEGERS, uint32, bool)),
        ("REVERSE_V2", (2, 3), [[1]], {}, (*INTEGERS, *HALVES, bool)),
        ("REVERSE_SEQUENCE", (2, 3), [[3, 2]], {"seqDim": 1}, (uint8, int16, int32, int64)),
        ("SPACE_TO_DEPTH", (1, 2, 4, 2), [], {"blockSize": 2}, (int8, uint8, int32, int64)),
        ("DEPTH_TO_SPACE", (1, 2, 2, 4), [], {"blockSize": 2}, (int8, uint8, int32, int64)),
        ("SPACE_TO_BATCH_ND", (1, 3, 2), [[2], [[1, 0]]], {}, INTEGERS),
        ("BATCH_TO_SPACE_ND", (2, 3, 2), [[2], [[1, 0]]], {}, INTEGERS),
        ("MATRIX_DIAG", (3,), [], {}, INTEGERS),
    ]:
        for dtype in types:
            yield Case(name, sample(dtype, *shape), *map(fixed, operands), **fields)


@check_cases
def test_data_of_any_type_is_joined_and_split():
    for dtype in (*INTEGERS, uint32, *HALVES, bool):
        yield Case("CONCATENATION", sample(dtype, 2, 3), fixed(sample(dtype, 2, 1)), axis=1)
    for dtype in (*INTEGERS, uint32):
        yield Case("PACK", sample(dtype, 3), fixed(sample(dtype, 3, seed=1)), valuesCount=2, axis=1)
    for dtype in (int8, uint8, int16, int32, *HALVES, bool):
        yield Case("UNPACK", sample(dtype, 3, 2), out=[dtype] * 2, num=2, axis=1)
    for dtype in INTEGERS:
        x = sample(dtype, 2, 4)
        yield Case("SPLIT", fixed(1), x, out=[dtype] * 2, numSplits=2)
        yield Case("SPLIT_V", x, fixed([1, 3]), fixed(1), out=[dtype] * 2, numSplits=2)
        yield Case("MATRIX_SET_DIAG", x, fixed(dtype([20, 30])))
        yield Case("PADV2", x, fixed([[1, 0], [0, 2]]), fixed(dtype(77)))
