"""TFLite's elementwise operators on tensors that are not quantised."""

import itertools

import numpy as np
from numpy import float16, float32, float64, int8, int16, int32, int64, uint8, uint16, uint32
from tflite_cases import BFLOAT16, CLAMPS, RELU6, TANH, Case, check_cases, sample, uniform

from harness import noise

HALVES = (float16, BFLOAT16)
# The types that each takes beside float32.
UNARY = {
    "ABS": (int16, int32),
    "CEIL": (),
    "COS": (float16,),
    "ELU": (),
    "EXP": (),
    "FLOOR": HALVES,
    "GELU": (float16,),
    "HARD_SWISH": (),
    "LOGISTIC": HALVES,
    "NEG": (*HALVES, int8, int16, int32, int64),
    "RELU": (),
    "RELU6": (),
    "RELU_0_TO_1": (),
    "RELU_N1_TO_1": (),
    "ROUND": HALVES,
    "SIGN": (float64, int32),
    "SIN": (float16,),
    "SQUARE": (),
    "TANH": HALVES,
    "ZEROS_LIKE": (int32, int64),
}
BINARY = {
    "ADD": (float16, int16, int32, int64),
    "SUB": (int32, int64),
    "MUL": (float16, int16, int32, int64, uint32),
    "DIV": (int32,),
    "FLOOR_DIV": (int8, int16, int32),
    "FLOOR_MOD": (int8, int16, int32, int64),
    "MAXIMUM": (*HALVES, int8, uint8, int16, int32, int64),
    "MINIMUM": (*HALVES, int8, uint8, int16, int32, int64),
    "SQUARED_DIFFERENCE": (int32,),
}
COMPARISONS = {
    "EQUAL": (float16, bool, object, int16, int32, int64),
    "NOT_EQUAL": (float16, bool, object, int32, int64),
    "GREATER": (*HALVES, int32, int64),
    "GREATER_EQUAL": (float16, int16, int32, int64),
    "LESS": (*HALVES, int16, int32, int64),
    "LESS_EQUAL": (float16, int32, int64),
}
CAST_TYPES = (bool, int8, uint8, int16, uint16, int32, uint32, int64, *HALVES, float32, float64, np.complex64)


def nonzero(dtype, *shape):
    values = sample(dtype, *shape, seed=1)
    return np.where(values == 0, 3, values).astype(dtype)


def broadcasts(n):
    return [((n, 3), (n, 3)), ((n, 1, 3), (4, 1)), ((3,), (n, 2, 3)), ((), (n,)), ((2, 1, n, 1, 2), (3, 1, 2, 1))]


@check_cases
def test_unary_operators_map_each_float(n):
    for name in UNARY:
        yield Case(name, 3 * noise(n, 9))
    for name in ("LOG", "SQRT", "RSQRT"):
        yield Case(name, uniform(0.01, 9, n, 9))
    yield Case("GELU", 2 * noise(n, 9), approximate=True, tolerance=1e-5)
    yield Case("GELU", 2 * noise(n, 9), approximate=False, tolerance=1e-5)
    for alpha in (0.2, 0.0, 1.5, -0.5):
        yield Case("LEAKY_RELU", noise(n, 9), alpha=alpha)
    yield Case("LOGICAL_NOT", sample(bool, n, 9))


@check_cases
def test_unary_operators_take_other_types():
    for name, types in UNARY.items():
        for dtype in types:
            yield Case(name, sample(dtype, 2, 9))


@check_cases
def test_rounding_and_signs_are_right_at_ties_and_zeros():
    for name in ("ROUND", "FLOOR", "CEIL", "SIGN"):
        yield Case(name, float32([-2.5, -1.5, -1, -0.5, -0.0, 0, 0.5, 1, 1.5, 2.5]))


@check_cases
def test_values_outside_a_domain_give_infinity_or_nan():
    for name in ("LOG", "SQRT", "RSQRT"):
        yield Case(name, float32([-1, 0, 2, np.inf]))
    for name in ("LOGISTIC", "TANH", "ELU"):
        yield Case(name, float32([-200, -20, 0.5, 20, 200]))
    yield Case("POW", float32([-2, -2, 0, 0, -8]), float32([3, 2, 0, -1, 0.5]))


@check_cases
def test_scalars_and_empty_tensors_keep_their_shapes():
    for shape in [(), (0, 3)]:
        for name in ("ABS", "RELU", "LOGISTIC", "ZEROS_LIKE"):
            yield Case(name, noise(*shape))
        for name in ("ADD", "MUL", "MAXIMUM"):
            yield Case(name, noise(*shape), 2.0)
        yield Case("LESS", noise(*shape), 2.0, out=bool)
        yield Case("CAST", noise(*shape), out=int32)


@check_cases
def test_binary_operators_broadcast(n):
    for left, right in broadcasts(n):
        for name in BINARY:
            yield Case(name, sample(float32, *left), nonzero(float32, *right))
        yield Case("POW", uniform(0.1, 3, *left), noise(*right))
    for name in ("ADD", "SUB", "MUL", "DIV"):
        yield Case(name, noise(2, 1, 2, 1, n, 1), nonzero(float32, 1, 2, 1, 2, 1, 3))


@check_cases
def test_an_open_size_broadcasts_when_it_is_one(n):
    yield Case("ADD", noise(1 if n == 2 else 4, 3), noise(4, 3, seed=1))
    yield Case("MUL", noise(1 if n == 2 else 4, 3), noise(4 if n == 2 else 1, 3, seed=1))


@check_cases
def test_a_constant_may_be_the_left_operand():
    for name in ("SUB", "DIV", "FLOOR_DIV", "FLOOR_MOD", "POW"):
        yield Case(name, 2.5, nonzero(float32, 2, 3), data=1)


@check_cases
def test_binary_operators_take_other_types():
    for name, types in BINARY.items():
        for dtype in types:
            yield Case(name, sample(dtype, 4, 6), nonzero(dtype, 6))
    yield Case("POW", sample(int32, 2, 5), [0, 1, 2, 3, 7])
    yield Case("ADD", int64([2**53 + 1, -(2**62)]), int64([2, 5]))
    yield Case("FLOOR_DIV", [2**31 - 1, -(2**31) + 1, 2**24 + 1], [3, 7, 1])
    yield Case("FLOOR_MOD", int64([2**53 + 1, -(2**62) - 1]), int64([10, 10]))


@check_cases
def test_arithmetic_applies_its_fused_activation():
    for name in ("ADD", "SUB", "MUL", "DIV"):
        for activation in CLAMPS:
            yield Case(name, sample(float32, 4, 6), noise(6), activation=activation)
        yield Case(name, 3 * sample(int32, 4, 6), nonzero(int32, 6), activation=RELU6)
    yield Case("ADD", sample(int64, 4, 6), nonzero(int64, 6), activation=RELU6)


@check_cases
def test_arithmetic_ignores_a_fused_activation_that_is_no_clamp():
    yield Case("ADD", noise(2, 3), noise(3), activation=TANH)


@check_cases
def test_add_n_sums_any_number_of_tensors(n):
    for dtype, count in [(float32, 2), (float32, 5), (int32, 3)]:
        yield Case("ADD_N", *(sample(dtype, n, 3, seed=seed) for seed in range(count)))


@check_cases
def test_atan2_finds_the_quadrant():
    y, x = np.array(list(itertools.product([-2, 0, 0.7], repeat=2))).T
    for dtype in (float32, float64, *HALVES):
        yield Case("ATAN2", y.astype(dtype), x.astype(dtype))


@check_cases
def test_prelu_broadcasts_its_slopes(n):
    for shape in [(4,), (1, 1, 4), (3, 2, 4), (3, 1, 1), (1,), ()]:
        yield Case("PRELU", noise(n, 3, 2, 4), noise(*shape, seed=1))
    yield Case("PRELU", noise(n, 4), noise(4))


@check_cases
def test_comparisons_and_logic_broadcast(n):
    for left, right in broadcasts(n)[:4]:
        for name in COMPARISONS:
            yield Case(name, np.round(noise(*left)), np.round(noise(*right, seed=1)), out=bool)
        for name in ("LOGICAL_AND", "LOGICAL_OR"):
            yield Case(name, *(np.resize([True, False, False, True, True], shape) for shape in (left, right)))


@check_cases
def test_comparisons_take_other_types():
    for name, types in COMPARISONS.items():
        for dtype in types:
            yield Case(name, sample(dtype, 6, 1), sample(dtype, 6, 1).ravel(), out=bool)


@check_cases
def test_nan_is_unequal_and_unordered():
    for name in COMPARISONS:
        yield Case(name, float32([np.nan, 1, np.nan, np.inf]), float32([1, np.nan, np.nan, np.inf]), out=bool)


@check_cases
def test_bits_are_xored_and_shifted():
    for dtype in (int8, uint8, int16, uint16, int32, uint32):
        limits = np.iinfo(dtype)
        x = uniform(limits.min, limits.max, 3, 4, dtype=dtype)
        yield Case("BITWISE_XOR", x, x[0, ::-1].copy())
        yield Case("RIGHT_SHIFT", x, dtype([0, 1, 5, limits.bits - 1]))


@check_cases
def test_a_right_shift_clamps_its_distance():
    yield Case("RIGHT_SHIFT", [-100, 100, -100, 100], [-3, -1, 32, 40])
    yield Case("RIGHT_SHIFT", uint8([200, 200]), uint8([8, 100]))


@check_cases
def test_select_chooses_elements_or_rows(n):
    x, y = noise(n, 3), noise(n, 3, seed=1)
    yield Case("SELECT", sample(bool, n, 3), x, y, out=float32)
    # Unlike in broadcasting, a vector of conditions runs along the first axis.
    yield Case("SELECT", np.arange(n) % 2 == 0, noise(n, n), noise(n, n, seed=1), out=float32)
    yield Case("SELECT", np.arange(n) % 2 == 0, noise(n, 2, 3), noise(n, 2, 3, seed=1), out=float32)
    yield Case("SELECT", np.array(n == 2), x, y, out=float32)
    yield Case("SELECT_V2", np.arange(n) % 2 == 0, noise(n, n), noise(n, n, seed=1), out=float32)
    yield Case("SELECT_V2", sample(bool, 4, 1, 1), x, -1.0, out=float32)
    yield Case("SELECT_V2", sample(bool, 2, 1, 2, n, 1), 1.0, noise(3), out=float32)


@check_cases
def test_select_takes_other_types():
    for name in ("SELECT", "SELECT_V2"):
        for dtype in (bool, int8, uint8, int16, int32, uint32, int64, *HALVES):
            yield Case(name, sample(bool, 9), sample(dtype, 9, seed=1), sample(dtype, 9, seed=2), out=dtype)


@check_cases
def test_cast_converts_between_all_types():
    for source, target in itertools.product(CAST_TYPES, repeat=2):
        yield Case("CAST", float32([0, 1, 2.75, 0.25, 100]).astype(source), out=target)


@check_cases
def test_cast_truncates_floats_and_wraps_integers():
    yield Case("CAST", float32([-2.75, -0.5, 0.5, 2.75]), out=int32, inDataType=0, outDataType=2)
    yield Case("CAST", float32([-0.5, -0.0, np.nan]), out=bool)
    for target in (int8, uint8, int16, uint32):
        yield Case("CAST", [-1, 200, 300, -70_000], out=target)
    yield Case("CAST", int64([2**40 + 5, -1]), out=int32)
    yield Case("CAST", sample(np.complex64, 2, 3), out=float32)


@check_cases
def test_bitcast_adds_or_removes_a_last_axis(n):
    yield Case("BITCAST", noise(n, 3), out=int32)
    yield Case("BITCAST", noise(n, 3).view(uint32), out=float32)
    yield Case("BITCAST", noise(n, 3), out=uint8)
    yield Case("BITCAST", sample(int64, n), out=int16)
    yield Case("BITCAST", sample(int8, n, 4), out=int32)
    yield Case("BITCAST", sample(uint16, n, 3, 2), out=uint32)


@check_cases
def test_a_value_on_a_boundary_goes_into_the_higher_bucket():
    for dtype in (float32, float64, int32, int64):
        yield Case("BUCKETIZE", dtype([[-5, -2, 0], [1, 3, 9]]), out=int32, boundaries=[-2, 0.5, 3, 3, 8])


@check_cases
def test_fake_quant_rounds_to_a_nudged_range():
    for low, high, bits in [(-1, 1.3, 8), (-0.7, 2, 4), (0.5, 2, 3), (-2, -0.5, 3), (-1.1, 1, 16)]:
        yield Case("FAKE_QUANT", 2 * noise(4, 9), min=low, max=high, numBits=bits, tolerance=1e-6)
