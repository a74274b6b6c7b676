"""Convolutions, pools and their inverses. The random graphs cover the arithmetic of their windows."""

import ml_dtypes
import numpy as np
import pytest
from forms import by_onnx, by_onnxruntime, check_forms, single_node

import linnet
from harness import check, make_model, node, noise, run

LAYERS = [
    ("Conv", [(2, 4, 7, 6), (6, 2, 3, 2), (6,)], {"group": 2, "pads": [1, 0, 2, 1], "strides": [2, 1]}),
    ("Conv", [(1, 3, 9), (5, 3, 3)], {"auto_pad": "SAME_LOWER", "strides": [2]}),
    ("Conv", [(1, 2, 3, 4, 3, 3), (3, 2, 2, 2, 1, 2)], {}),
    ("ConvTranspose", [(2, 4, 3, 4), (4, 3, 3, 2), (6,)], {"group": 2, "strides": [2, 3], "output_padding": [1, 2]}),
    ("ConvTranspose", [(1, 2, 5), (2, 3, 4)], {"auto_pad": "SAME_UPPER", "strides": [3]}),
    ("MaxPool", [(2, 3, 7, 8)], {"kernel_shape": [3, 2], "strides": [2, 3], "ceil_mode": 1}),
    ("AveragePool", [(2, 3, 7)], {"kernel_shape": [3], "pads": [2, 1], "count_include_pad": 1}),
    ("LpPool", [(1, 3, 6, 7)], {"kernel_shape": [3, 2], "strides": [2, 2], "pads": [1, 0, 0, 1], "p": 3}),
    ("GlobalAveragePool", [(2, 3, 4, 5, 2)], {}),
    ("GlobalMaxPool", [(2, 3, 4)], {}),
    ("DeformConv", [(2, 4, 5, 6), (6, 2, 2, 3), (2, 24, 3, 4), (6,), (2, 12, 3, 4)],
     {"group": 2, "offset_group": 2, "strides": [2, 1], "pads": [1, 1, 0, 1], "dilations": [1, 2]}),
    ("Gemm", [(3, 4), (5, 3), (4, 1)], {"transA": 1, "transB": 1, "alpha": 0.5, "beta": 2.0}),
    ("MatMul", [(2, 1, 3, 4), (5, 4, 2)], {}),
    ("MatMul", [(4,), (2, 4, 3)], {}),
    ("MatMul", [(2, 3, 4), (4,)], {}),
]  # fmt: skip
each_layer = pytest.mark.parametrize(("op", "shapes", "attributes"), LAYERS, ids=[layer[0] for layer in LAYERS])


@each_layer
def test_a_layer_works_in_every_form(op, shapes, attributes):
    check_forms(op, [noise(*shape) for shape in shapes], **attributes)


@each_layer
@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float64])
def test_a_layer_is_as_exact_as_its_type(op, shapes, attributes, dtype):
    operands = [noise(*shape).astype(dtype) for shape in shapes]
    (want,) = by_onnxruntime(*single_node(op, [operand.astype(np.float32) for operand in operands], **attributes))
    step = max(float(ml_dtypes.finfo(dtype).eps), 1e-6)
    for constant in ((), range(1, len(shapes))):
        model, feed = single_node(op, operands, constant=constant, **attributes)
        check(model, feed, [want.astype(dtype)], rtol=step, atol=step * np.abs(want).max())


@pytest.mark.parametrize(("op", "shapes", "attributes"), LAYERS[:10], ids=[layer[0] for layer in LAYERS[:10]])
def test_an_empty_batch_gives_an_empty_result(op, shapes, attributes):
    operands = [noise(*shape) for shape in shapes]
    model, feed = single_node(op, operands, constant=range(1, len(shapes)), symbolic=True, **attributes)
    check(model, {"x0": operands[0][:0]}, [by_onnxruntime(model, feed)[0][:0]])


@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.uint32, np.uint64])
def test_integer_products_are_exact(dtype):
    a = (np.iinfo(dtype).max // 16 - np.arange(6, dtype=dtype)).reshape(2, 3)
    b, c = np.array([[1, 2], [0, 1], [2, 1]], dtype), np.array([5, 7], dtype)
    check_forms("MatMul", [a, b], judge=lambda *_: [a @ b])
    check_forms("Gemm", [a, b, c], alpha=2.0, judge=lambda *_: [2 * (a @ b) + c])


def test_a_product_over_nothing_is_zero():
    check_forms("Gemm", [noise(2, 0), noise(0, 3), noise(3)], judge=by_onnx)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_max_pool_takes_bytes(dtype):
    x = np.random.default_rng(0).integers(-128, 128, (1, 2, 5, 5)).astype(dtype)
    check_forms("MaxPool", [x], kernel_shape=[2, 3], pads=[1, 1, 1, 1])


@pytest.mark.parametrize("storage_order", [0, 1])
@pytest.mark.parametrize("shape", [(2, 3, 7), (2, 3, 5, 6), (1, 2, 3, 4, 5)])
def test_max_pool_tells_where_each_maximum_lies(shape, storage_order):
    rank = len(shape) - 2
    window = {"kernel_shape": [2] * rank, "strides": [2] * rank, "pads": [1] * rank + [0] * rank}
    check_forms("MaxPool", [noise(*shape)], "y indices", storage_order=storage_order, **window)


def test_lp_pool_in_ceil_mode_sums_what_is_there():
    check_forms("LpPool", [noise(1, 2, 6, 7)], kernel_shape=[3, 2], strides=[2, 2], ceil_mode=1)


def test_global_lp_pool():
    check_forms("GlobalLpPool", [noise(2, 3, 4, 5)], p=3, opset=21)


@pytest.mark.parametrize(("size", "unpool_inputs"), [(6, "pooled indices"), (7, "pooled indices shape")])
def test_max_unpool_puts_each_maximum_back(size, unpool_inputs):
    feed = {"x": noise(2, 3, size, size)}
    window = {"kernel_shape": [2, 2], "strides": [2, 2]}
    nodes = [
        node("MaxPool", "x", "pooled indices", **window),
        node("Shape", "x", "shape"),
        node("MaxUnpool", unpool_inputs, **window),
    ]
    for shapes in (None, {"x": ["n", 3, "h", "w"]}):
        model = make_model(nodes, feed, shapes=shapes)
        check(model, feed)
        (y,) = run(model, feed)
        assert np.count_nonzero(y) == 2 * 3 * 3 * 3
        assert np.array_equal(y[y != 0], feed["x"][y != 0])


@pytest.mark.parametrize("sizes", [(6,), (4, 3, 5)])
def test_whole_offsets_shift_a_convolution_of_any_rank(sizes):
    rank = len(sizes)
    x, weight = noise(2, 3, *sizes), noise(4, 3, *[2] * rank)
    offsets = np.ones((2, rank * 2**rank, *[size - 1 for size in sizes]), np.float32)
    shifted = x[(..., *[slice(1, None)] * rank)]
    want = by_onnxruntime(*single_node("Conv", [shifted, weight], pads=[0] * rank + [1] * rank))
    check_forms("DeformConv", [x, weight, offsets], judge=lambda *_: want)


@pytest.mark.parametrize("state", [None, noise(2, 4, 2)])
def test_causal_conv_with_state(state):
    operands = [noise(2, 4, 5), noise(4, 1, 3), noise(4), state]
    check_forms("CausalConvWithState", operands, "y state", activation="silu", opset=27, judge=by_onnx)


@pytest.mark.parametrize(
    ("op", "operands", "attributes", "message"),
    [
        ("Conv", [noise(1, 3, 5, 5), noise(2, 4, 3, 3)], {}, "do not agree on the channels"),
        ("Conv", [noise(1, 3, 5, 5), noise(2, 3, 3, 3)], {"strides": [0, 1]}, "strides holds 0"),
        ("Conv", [noise(1, 3, 5, 5), noise(2, 3, 3, 3)], {"pads": [1, 1]}, "pads has 2 values, but needs 4"),
        ("Conv", [noise(1, 3, 5, 5), noise(2, 3, 3, 3)], {"kernel_shape": [2, 2]}, "kernel_shape does not match"),
        ("Conv", [noise(1, 3, 2, 2), noise(2, 3, 3, 3)], {}, "does not fit"),
        ("Conv", [noise(1, 3, 5, 5), noise(2, 3, 3, 3), noise(3)], {}, "the bias has shape"),
        ("ConvTranspose", [noise(1, 3, 5), noise(3, 2, 3)], {"group": 0}, "group is 0"),
        ("MaxPool", [noise(1, 3, 5)], {}, "kernel_shape is missing"),
        ("AveragePool", [noise(1, 3, 5)], {"kernel_shape": [2], "auto_pad": "SAME"}, "SAME_UPPER"),
        ("MaxUnpool", [noise(1, 1, 2), np.array([[[0, 4]]])], {"kernel_shape": [2], "strides": [2]}, "index 4"),
        ("MatMul", [noise(2, 3), noise(4, 2)], {}, "cannot multiply"),
    ],
)
def test_a_wrong_node_is_named_with_its_fault(op, operands, attributes, message):
    with pytest.raises(linnet.Error, match=f"(?s)layer7.*{message}"):
        run(*single_node(op, operands, name="layer7", **attributes))
