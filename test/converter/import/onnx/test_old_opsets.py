"""Opsets 1 to 5 against their specification, and the experimental operators against ONNX Runtime."""

import numpy as np
import pytest
from forms import check_forms, single_node

import linnet
from harness import check, convert, noise

X = noise(2, 3, 4, 6)
ONES = np.ones(3, np.float32)


@pytest.mark.parametrize(
    ("op", "opset", "operands", "attributes", "expected"),
    [
        ("Reshape", 1, [X], {"shape": [0, -1, 2], "consumed_inputs": [0]}, X.reshape(2, -1, 2)),
        ("Reshape", 4, [X[:1, 0, 0, 0]], {"shape": [1, 1]}, X[:1, :1, 0, 0]),
        ("Reshape", 5, [X, [6, -1]], {}, X.reshape(6, -1)),
        ("Relu", 5, [X], {"consumed_inputs": [1]}, np.maximum(X, 0)),
        ("Add", 1, [X, ONES], {"broadcast": 1, "axis": 1, "consumed_inputs": [0, 0]}, X + 1),
        ("Clip", 1, [X], {"max": 0.5, "consumed_inputs": [0]}, np.minimum(X, 0.5)),
        ("Dropout", 1, [X], {"is_test": 1, "consumed_inputs": [0]}, X),
        (
            "BatchNormalization",
            1,
            [X, ONES, ONES, ONES, ONES * 3],
            {"is_test": 1, "epsilon": 1.0, "consumed_inputs": [0, 0, 0, 1, 1]},
            (X - 1) / 2 + 1,
        ),
        ("Cast", 1, [X * 9], {"to": "INT32"}, (X * 9).astype(np.int32)),
        ("Cast", 5, [X], {"to": "DOUBLE"}, X.astype(np.float64)),
        ("Concat", 3, [X, -X], {}, np.concatenate([X, -X], 1)),
        ("Concat", 1, [X, -X], {"axis": 3}, np.concatenate([X, -X], 3)),
        (
            "Pad",
            1,
            [X[0, 0]],
            {"paddings": [1, 0, 2, 3], "value": 7.0},
            np.pad(X[0, 0], [(1, 2), (0, 3)], constant_values=7),
        ),
        ("Tile", 1, [X, np.float32(3), np.float32(2)], {}, np.tile(X, (1, 1, 3, 1))),
        ("Upsample", 1, [X], {"height_scale": 2.0, "width_scale": 3.0}, X.repeat(2, 2).repeat(3, 3)),
        ("Upsample", 6, [X], {"scales": [1.0, 1.0, 2.0, 1.0]}, X.repeat(2, 2)),
        ("Selu", 1, [X * 1000], {}, np.float32(1.0507 * np.where(X > 0, X * 1000, 1.6732 * np.expm1(-abs(X) * 1000)))),
        ("GlobalLpPool", 1, [X], {"p": 1.5}, (abs(X) ** 1.5).sum((2, 3), keepdims=True) ** (1 / 1.5)),
        ("LpPool", 1, [X], {"p": 1.0, "kernel_shape": [4, 6]}, abs(X).sum((2, 3), keepdims=True)),
        ("ConstantFill", 1, [X[0, 0]], {"value": 2.0, "extra_shape": [3]}, np.full((4, 6, 3), 2, np.float32)),
        ("ConstantFill", 1, [[2, 5]], {"input_as_shape": 1, "dtype": 6}, np.zeros((2, 5), np.int32)),
        ("ConstantFill", 1, [], {"shape": [3], "value": 1.0}, ONES),
    ],
)
def test_an_operator_of_the_first_opsets(op, opset, operands, attributes, expected):
    check_forms(op, operands, opset=opset, judge=lambda *_: [expected], **attributes)


def test_the_first_split_takes_its_sizes_as_floats():
    check_forms("Split", [X, np.float32([1, 5])], "a b", opset=1, axis=3, judge=lambda *_: np.split(X, [1], 3))


def test_a_file_from_before_opsets_has_the_first():
    model, feed = single_node("Reshape", [X], shape=[-1])
    model.ir_version = 2
    del model.opset_import[:]
    check(model, feed, [X.ravel()])


@pytest.mark.parametrize(
    ("op", "operands", "attributes"),
    [
        ("Affine", [X], {"alpha": 2.0, "beta": -1.0}),
        ("Affine", [X], {}),
        ("Scale", [X], {"scale": 3.0}),
        ("ScaledTanh", [X], {"alpha": 2.0, "beta": 0.3}),
        ("ParametricSoftplus", [X * 100], {"alpha": 0.5, "beta": 2.0}),
        ("ImageScaler", [X], {"scale": 0.5, "bias": [1.0, 2.0, 3.0]}),
        ("Crop", [X], {"border": [1, 2, 3, 0]}),
        ("Crop", [X], {"border": [2, 1, 0, 0], "scale": [2, 3]}),
        ("DynamicSlice", [X, [1, -3], [2, 99]], {}),
        ("DynamicSlice", [X, np.int32([1]), np.int32([-1]), np.int32([3])], {}),
        ("MeanVarianceNormalization", [X], {}),
        ("MeanVarianceNormalization", [X], {"across_channels": 1}),
        ("MeanVarianceNormalization", [X], {"normalize_variance": 0}),
        ("ThresholdedRelu", [X], {"alpha": 0.5}),
    ],
)
def test_an_experimental_operator(op, operands, attributes):
    check_forms(op, operands, opset=7, **attributes)


@pytest.mark.parametrize(
    ("op", "attributes", "message"),
    [
        ("Reshape", {}, "before opset 5 its shape is an attribute"),
        ("Cast", {"to": "QUAD"}, "QUAD"),
        ("Crop", {"border": [4, 0, 3, 0]}, "does not fit"),
        ("Crop", {"border": [0, 1, 0, 0], "scale": [4, 1]}, "does not fit"),
        ("Crop", {"border": [1]}, "needs 4"),
        ("ImageScaler", {"bias": [1.0]}, "a bias for each channel"),
    ],
)
def test_a_wrong_node_is_refused_with_its_cause(op, attributes, message):
    with pytest.raises(linnet.Error, match=message):
        convert(single_node(op, [X], opset=1, **attributes)[0])
