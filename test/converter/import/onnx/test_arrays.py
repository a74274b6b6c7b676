"""Operators that move, pick or update elements."""

import ml_dtypes
import numpy as np
import pytest
from forms import by_onnx, check_forms, single_node

import linnet
from harness import check, make_model, node, noise, run

X = noise(3, 4, 5)
TYPES = [bool, np.int8, np.uint16, np.uint64, np.float16, np.float64, ml_dtypes.bfloat16, ml_dtypes.int4, object]
MOVES = [
    ("Gather", [[[-1, 0]]], {"axis": 1}, lambda x: x[:, [[-1, 0]]]),
    ("GatherElements", [[[2, 0, -1, 1]]], {}, lambda x: x[[[2, 0, -1, 1]], range(4)]),
    ("GatherND", [[[2, 1], [0, -1]]], {}, lambda x: x[[2, 0], [1, -1]]),
    ("Tile", [[2, 1]], {}, lambda x: np.tile(x, (2, 1))),
    ("Pad", [[1, 5, 0, 2]], {"mode": "wrap"}, lambda x: np.pad(x, ((1, 0), (5, 2)), "wrap")),
    ("Slice", [[-1], [-9], [1], [-2]], {}, lambda x: x[:, ::-2]),
    ("Compress", [[False, True]], {"axis": 1}, lambda x: x[:, 1:2]),
    ("ReverseSequence", [[3, 3, 3, 3]], {}, lambda x: x[::-1]),
    ("Resize", [None, np.float32([2, 1])], {}, lambda x: x.repeat(2, 0)),
    ("CenterCropPad", [[1, 2]], {}, lambda x: x[1:2, 1:3]),
    ("Unique", [], {}, lambda x: np.array(sorted(set(x.flat)), x.dtype)),
    ("NonZero", [], {}, lambda x: np.array(np.nonzero([[bool(one) for one in row] for row in x]))),
]


def integers(low, high, *shape, dtype=np.int64):
    return np.random.default_rng(shape).integers(low, high, shape).astype(dtype)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(("op", "operands", "attributes", "formula"), MOVES, ids=[move[0] for move in MOVES])
def test_elements_of_every_type_move(op, operands, attributes, formula, dtype):
    numbers = integers(0, 7, 3, 4)
    x = np.array(["é" * count for count in range(7)], object)[numbers] if dtype is object else numbers.astype(dtype)
    check(*single_node(op, [x, *operands], **attributes), [formula(x)])


@pytest.mark.parametrize(
    ("op", "operands", "attributes"),
    [
        ("GatherElements", [X, integers(-4, 4, 2, 7, 3, dtype=np.int32)], {"axis": -2}),
        ("GatherND", [X, integers(-4, 4, 3, 2, 6, 1)], {"batch_dims": 1}),
        ("GatherND", [X, integers(-5, 5, 3, 4, 1)], {"batch_dims": 2}),
        ("ReverseSequence", [X, [0, 4, 2]], {"batch_axis": 0, "time_axis": 1}),
        ("Trilu", [X, np.int64(-1)], {}),
        ("Trilu", [np.full((3, 3), np.inf, np.float32), np.int64(1)], {"upper": 0}),
        ("EyeLike", [noise(3, 5)], {"k": -1, "dtype": 7}),
        ("OneHot", [integers(-6, 6, 2, 3), np.int64([4]), np.float32([-1, 2])], {"axis": 1}),
        ("OneHot", [np.float32([1.7, 0]), np.float32(3), np.float32([0, 1])], {"axis": -2}),
        ("DepthToSpace", [noise(2, 18, 2, 3)], {"blocksize": 3}),
        ("DepthToSpace", [noise(2, 12, 2, 3)], {"blocksize": 2, "mode": "CRD"}),
        ("SpaceToDepth", [noise(2, 3, 4, 6)], {"blocksize": 2}),
        ("CenterCropPad", [X, [8, 2]], {"axes": [-1, 0]}),
        ("Pad", [X, np.int64([2, -1, 0, 3]), np.float32(9), np.int32([-1, 0])], {}),
        ("Flatten", [X], {"axis": 3}),
        ("Compress", [X, integers(0, 2, 40, dtype=bool)], {}),
    ],
)
def test_an_operator_works_in_every_form(op, operands, attributes):
    check_forms(op, operands, **attributes)


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int8, np.uint64])
@pytest.mark.parametrize("reduction", ["none", "add", "mul", "max", "min"])
def test_scatters_apply_repeated_indices_in_order(reduction, dtype):
    data = integers(1, 4, 3, 4, dtype=dtype)
    elements = [data, integers(-4, 4, 2, 6), integers(1, 3, 2, 6, dtype=dtype)]
    check_forms("ScatterElements", elements, judge=by_onnx, axis=1, reduction=reduction)
    slices = [data, integers(-3, 3, 5, 1), integers(1, 3, 5, 4, dtype=dtype)]
    check_forms("ScatterND", slices, judge=by_onnx, reduction=reduction)


@pytest.mark.parametrize("mode", ["linear", "circular"])
def test_tensor_scatter_writes_each_batch_at_its_own_place(mode):
    starts = [0, 3] if mode == "linear" else [4, 12]
    check_forms("TensorScatter", [noise(2, 3, 5, 2), noise(2, 3, 2, 2), starts], judge=by_onnx, opset=24, mode=mode)


@pytest.mark.parametrize("is_sorted", [0, 1])
@pytest.mark.parametrize("axis", [{}, {"axis": 0}, {"axis": -1}])
def test_unique_gives_firsts_groups_and_counts(axis, is_sorted):
    check_forms("Unique", [integers(0, 2, 3, 1, 20)], "y firsts groups counts", sorted=is_sorted, **axis)


def test_unique_puts_one_nan_last():
    x = np.float32([np.nan, 1, -0.0, np.nan, 0, -np.inf])
    check(*single_node("Unique", [x]), [np.unique(x)])


def test_col2im_adds_up_overlapping_blocks():
    operands = [noise(2, 12, 12), [5, 7], [2, 3]]
    check_forms("Col2Im", operands, strides=[1, 2], dilations=[2, 1], pads=[1, 0, 0, 1])


@pytest.mark.parametrize(
    ("sizes", "attributes", "opset"),
    [(None, {"num_outputs": 3}, 18), ([0, 4, 1], {}, 13), (None, {"split": [2, 2, 1]}, 11)],
)
def test_split_takes_its_sizes_as_the_opset_says(sizes, attributes, opset):
    check_forms("Split", [X] if sizes is None else [X, sizes], "a b c", opset=opset, axis=-1, **attributes)


def test_a_shape_that_depends_on_data_feeds_further_shapes():
    nodes = [
        node("Greater", "x zero", "positive"),
        node("NonZero", "positive", "columns"),
        node("Transpose", "columns", "rows"),
        node("GatherND", "x rows", "picked"),
        node("Shape", "picked", "count"),
        node("ConstantOfShape", "count", "zeros"),
        node("ScatterND", "x rows zeros", "y"),
    ]
    model = make_model(nodes, {"x": X}, ["picked", "y"], constants={"zero": np.float32(0)})
    for x in (X, -abs(X), abs(X)):
        check(model, {"x": x}, [x[x > 0], np.minimum(x, 0)])


@pytest.mark.parametrize(
    ("op", "operands", "attributes", "message"),
    [
        ("GatherElements", [X, np.full((1, 1, 1), 3)], {}, r"index 3 is out of range for axis 0 of \[3,4,5\]"),
        ("GatherElements", [X, np.zeros((1, 5, 1), np.int64)], {}, r"\[1,5,1\] do not fit data \[3,4,5\]"),
        ("GatherND", [X, [[0, -5]]], {}, "index -5 is out of range for axis 1"),
        ("GatherND", [X, [[0, 0, 0, 0]]], {}, "do not fit"),
        ("ScatterND", [X, [[0]], noise(1, 4)], {}, r"updates are \[1,4\], but the indices pick \[1,4,5\]"),
        ("Compress", [X, [False] * 3 + [True]], {"axis": 0}, "index 3 is out of range"),
        ("ReverseSequence", [X, [1, 1, 1, 4]], {}, "index 3 is out of range"),
        ("Reshape", [X, [7, -1]], {}, r"cannot reshape \[3,4,5\] to \[7,-1\]"),
        ("DepthToSpace", [noise(1, 6, 2, 2)], {"blocksize": 2}, "cannot reshape"),
        ("SpaceToDepth", [noise(1, 6, 2, 2)], {"blocksize": 0}, "blocksize is 0"),
        ("Split", [X], {"num_outputs": 2}, "num_outputs is 2"),
    ],
)
def test_a_wrong_operand_is_named(op, operands, attributes, message):
    with pytest.raises(linnet.Error, match=message):
        run(*single_node(op, operands, name="culprit", **attributes))
