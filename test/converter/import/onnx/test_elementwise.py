"""Elementwise operators and casts: every type, the edges of each range, and the meanings of old opsets."""

import itertools

import ml_dtypes
import numpy as np
import pytest
from onnx import helper

import linnet
from harness import check, convert, make_model, node, noise, run

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "bfloat16", "float32", "float64"]
MINIFLOATS = ["float16", "bfloat16", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz"]


def edges(dtype):
    if dtype == "bool":
        return np.array([False, True])
    if dtype in FLOATS:
        return np.array([-np.inf, -300.5, -1, -0.0, 0.25, 1, 2.5, 7, 1000, np.inf, np.nan]).astype(dtype)
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return np.array([low, low + 1, low // 3, 0, 1, 2, 7, high // 2 + 2, high - 1, high], dtype)


def check_node(op, operands, expected=None, *, opset=21, rtol=1e-5, **attributes):
    feed = dict(zip("abc", operands, strict=False))
    model = make_model([node(op, list(feed), **attributes)], feed, opset=opset)
    check(model, feed, None if expected is None else [expected], rtol=rtol, atol=0)


def cast(x, dtype, expected, **attributes):
    check_node("Cast", [x], expected, rtol=0, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), **attributes)


def truncating_divide(a, b):
    return a / b if a.dtype.name in FLOATS else (a - np.fmod(a, b)) // b


BINARY = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": truncating_divide,
    "Max": np.maximum,
    "Min": np.minimum,
    "Equal": np.equal,
    "Less": np.less,
    "GreaterOrEqual": np.greater_equal,
}
BITWISE = {"Mod": np.mod, "BitwiseAnd": np.bitwise_and, "BitwiseOr": np.bitwise_or, "BitwiseXor": np.bitwise_xor}


@pytest.mark.parametrize(
    ("op", "dtype"), [*itertools.product(BINARY, INTEGERS + FLOATS), *itertools.product(BITWISE, INTEGERS)]
)
def test_every_pair_of_edge_values_gives_what_numpy_does(op, dtype):
    a, b = edges(dtype)[:, None], edges(dtype)
    with np.errstate(all="ignore"):
        check_node(op, [a, b], (BINARY | BITWISE)[op](a, b), rtol=1e-7)


@pytest.mark.parametrize("dtype", INTEGERS + FLOATS)
@pytest.mark.parametrize(("op", "function"), [("Abs", np.abs), ("Sign", np.sign), ("Neg", np.negative)])
def test_exact_functions_keep_every_bit(op, function, dtype):
    with np.errstate(all="ignore"):
        check_node(op, [edges(dtype)], function(edges(dtype)), rtol=0)


@pytest.mark.parametrize("dtype", INTEGERS[4:])
@pytest.mark.parametrize(("direction", "shift"), [("LEFT", np.left_shift), ("RIGHT", np.right_shift)])
def test_shifts_stay_within_their_type(direction, shift, dtype):
    a, b = edges(dtype)[:, None], np.array([0, 1, 7, 8, 31, 32, 63, 64], dtype)
    check_node("BitShift", [a, b], shift(a, b), direction=direction)


def test_the_one_quotient_that_overflows_wraps():
    lowest = np.array([np.iinfo(np.int64).min])
    check_node("Div", [lowest, np.array([-1])], lowest)
    check_node("Mod", [lowest, np.array([-1])], np.array([0]))


def test_an_integer_power_is_exact_beyond_a_double():
    check_node("Pow", [np.array([3, -7]), np.array([39, 21], np.int32)], np.array([3**39, (-7) ** 21]))


@pytest.mark.parametrize(
    ("source", "target"), list(itertools.product(["bool", *INTEGERS], ["bool", *INTEGERS, *FLOATS[2:]]))
)
def test_casts_from_integers_wrap_or_round_once(source, target):
    cast(edges(source), target, edges(source).astype(target))


@pytest.mark.parametrize(("source", "target"), list(itertools.product(FLOATS, ["bool", *INTEGERS[:4]])))
def test_casts_from_floats_truncate(source, target):
    x = np.array([-100.5, -1.5, -0.75, 0, 0.75, 2.5, 127], source)
    cast(x, target, x.astype(target))


@pytest.mark.parametrize("source", FLOATS)
def test_floats_beyond_an_integer_saturate(source):
    cast(np.array([-np.inf, np.nan, np.inf], source), "int64", np.array([-(2**63), 0, 2**63 - 1]))


@pytest.mark.parametrize("dtype", MINIFLOATS)
def test_every_narrow_float_widens_exactly_and_every_tie_rounds_to_even(dtype):
    bits = ml_dtypes.finfo(dtype).bits
    every = np.arange(2**bits).astype(f"uint{bits}").view(dtype)
    with np.errstate(all="ignore"):
        wide = every.astype(np.float32)
        cast(every, "float32", wide)
        finite = np.unique(wide[np.isfinite(wide)])
        ties = finite[:-1] / 2 + finite[1:] / 2
        x = np.concatenate([wide, ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf), finite * 2])
        cast(x, dtype, x.astype(dtype), saturate=0)


def test_numbers_survive_a_trip_through_strings():
    for x in (edges("int64"), edges("uint64"), edges("float32"), noise(50), noise(50, dtype=np.float64)):
        back = helper.np_dtype_to_tensor_dtype(x.dtype)
        model = make_model([node("Cast", "x", "text", to=8), node("Cast", "text", to=back)], {"x": x})
        check(model, {"x": x}, [x], rtol=0, atol=0)


def test_a_string_that_is_no_number_is_named():
    feed = {"x": np.array(["1.5", "two"], object)}
    with pytest.raises(linnet.Error, match=r'element 1 .* "two"'):
        run(make_model([node("Cast", "x", to=1)], feed), feed)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("op", "formula"),
    [
        ("Sigmoid", lambda x: np.exp(-np.logaddexp(0, -x))),
        ("Softplus", lambda x: np.logaddexp(0, x)),
        ("Mish", lambda x: x * np.tanh(np.logaddexp(0, x))),
        ("Tanh", np.tanh),
        ("Elu", lambda x: np.where(x < 0, np.expm1(np.minimum(x, 0)), x)),
        ("Relu", lambda x: np.maximum(x, 0)),
    ],
)
def test_activations_do_not_overflow_and_keep_nan(op, formula, dtype):
    feed = {"x": np.array([-1e30, -200, -20, -1e-3, 0, 1e-3, 20, 200, 1e30, np.nan], dtype)}
    with np.errstate(invalid="ignore"):
        check(make_model([node(op, "x")], feed), feed, [formula(feed["x"])], atol=1e-7)


@pytest.mark.parametrize("dtype", INTEGERS + FLOATS)
def test_clip_lets_the_upper_bound_win(dtype):
    x, low, high = edges(dtype), np.array(7, dtype), np.array(2, dtype)
    with np.errstate(invalid="ignore"):
        expected = np.minimum(np.maximum(x, low), high)
    check_node("Clip", [x, low, high], expected)
    check(make_model([node("Clip", "x l h")], {"x": x}, constants={"l": low, "h": high}), {"x": x}, [expected])


def test_before_opset_7_an_axis_aligns_the_second_operand():
    a, b = noise(3, 3, 3), noise(3)
    check_node("Sub", [a, b], a - b[:, None], opset=6, broadcast=1, axis=1)
    check_node("PRelu", [a, b], np.where(a < 0, a * b[:, None], a), opset=6)
    check_node("PRelu", [a, b], np.where(a < 0, a * b, a), opset=7)


@pytest.mark.parametrize(
    ("left", "right"), [((), ()), ((0, 3), (3,)), ((2, 1, 0), (4, 1)), ((1,), ()), ((2, 1) * 4, (1, 2) * 4)]
)
def test_scalars_empty_tensors_and_rank_8_broadcast(left, right):
    a, b = noise(*left), noise(*right, seed=1)
    check_node("Mul", [a, b], np.asarray(a * b))


def test_shapes_that_cannot_broadcast_name_the_node():
    model = make_model([node("Add", "a b", name="residual")], {"a": noise(2, 3), "b": noise(4)})
    with pytest.raises(linnet.Error, match=r"residual.*Add.*3.*4"):
        convert(model)
