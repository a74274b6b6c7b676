"""Functions of single elements, and of the elements at one place."""

import numpy as np
from scipy import special

from catalogue import T, case, move, positive
from litert_oracle import litert

ANY, UNIT, ABOVE_ONE = T(3, 19), T(3, 19, low=-0.95, high=0.95), positive(3, 19)
for name, function in {
    "Abs": np.abs, "Neg": np.negative, "Sign": np.sign, "Square": np.square, "Floor": np.floor, "Ceil": np.ceil,
    "Trunc": np.trunc, "Round": np.rint, "ExpFusion": np.exp, "Expm1": np.expm1, "Sin": np.sin, "Cos": np.cos,
    "Tan": np.tan, "Atan": np.arctan, "Sinh": np.sinh, "Cosh": np.cosh, "Asinh": np.arcsinh, "Erf": special.erf,
    "Erfc": special.erfc, "BesselI0e": special.i0e, "BesselI1e": special.i1e, "LogicalNot": np.logical_not,
}.items():  # fmt: skip
    case(name, [ANY], function)
for name, function in {"Asin": np.arcsin, "Acos": np.arccos, "Atanh": np.arctanh, "Log1p": np.log1p}.items():
    case(name, [UNIT], function)
for name, function in {"Log": np.log, "Sqrt": np.sqrt, "Reciprocal": np.reciprocal, "Acosh": np.arccosh}.items():
    case(name, [ABOVE_ONE], function)
case("Rsqrt", [ABOVE_ONE], lambda x: x**-0.5)
case("BesselI0e", [T(200, low=-60, high=60)], special.i0e)
case("BesselI1e", [T(200, low=-60, high=60)], special.i1e)
case("IsFinite", [T(of=[1, np.inf, -np.inf, np.nan, 0])], np.isfinite)

for name, function in {
    "AddFusion": np.add, "SubFusion": np.subtract, "MulFusion": np.multiply, "Maximum": np.maximum,
    "Minimum": np.minimum, "Equal": np.equal, "NotEqual": np.not_equal, "Less": np.less, "LessEqual": np.less_equal,
    "Greater": np.greater, "GreaterEqual": np.greater_equal, "LogicalAnd": np.logical_and, "LogicalOr": np.logical_or,
    "BitwiseAnd": np.bitwise_and, "BitwiseOr": np.bitwise_or, "BitwiseXor": np.bitwise_xor,
    "SquaredDifference": lambda a, b: (a - b) ** 2, "PReLUFusion": lambda a, b: np.where(a < 0, a * b, a),
}.items():  # fmt: skip
    case(name, [T(2, 1, 9), T(3, 9)], function)
for name, function in {
    "DivFusion": np.divide, "RealDiv": np.divide, "FloorDiv": np.floor_divide, "Mod": np.fmod, "FloorMod": np.mod,
}.items():  # fmt: skip
    case(name, [T(4, 9, low=-20, high=20), positive(9)], function)
case("PowFusion", [positive(2, 5), T(5, low=0, high=3)], np.power)
case("ShiftLeft", [positive(2, 5), positive(5)], np.left_shift)
case("ShiftRight", [T(2, 5, low=0, high=99), positive(5)], np.right_shift)
case("Clip", [ANY, T(of=1), T(of=3)], np.clip)
case("AddN", [T(2, 3), T(2, 3), T(3)], lambda *terms: sum(terms))
case("BiasAdd", [T(2, 3, 4), T(4)], np.add)
for mode, function in enumerate([np.prod, np.sum, np.max]):
    case("Eltwise", [T(2, 3)] * 3, lambda *terms, function=function: function(terms, 0), mode=mode)

case("Activation", [ANY], special.expit, activation="sigmoid")
case("Activation", [ANY], lambda x: x * special.ndtr(x), activation="gelu")
case("Elu", [ANY], lambda x: np.where(x < 0, 0.5 * np.expm1(x), x), alpha=0.5)
case("LeakyRelu", [ANY], lambda x: np.where(x < 0, 0.25 * x, x), negative_slope=0.25)
case("GLU", [T(2, 6, 3)], lambda x: x[:, :3] * special.expit(x[:, 3:]), axis=1)
case(
    "ScaleFusion",
    [T(2, 3, 4), T(3), T(3)],
    lambda x, a, b: np.tanh(x * a[:, None] + b[:, None]),
    axis=1,
    activation="tanh",
)

CONDITION = np.array([[True, False, True], [False, False, True]])
move("Select", [CONDITION, T(2, 3), T(3)], lambda a, b: np.where(CONDITION, a, b))
move("Where", [CONDITION, T(2, 3), T(3)], lambda a, b: np.where(CONDITION, a, b))
move("Dropout", [T(2, 3)], lambda x: x, keep_prob=0.5)
move("Depend", [T(2, 3), T(4)], lambda x, _: x)
move("Print", [T(2, 3)], lambda x: x, message="x")
case("Assert", [T(of=[1, 1])], lambda x: x)
move("Assign", [T(2, 3), T(3)], lambda _, value: np.broadcast_to(value, (2, 3)))
case("AssignAdd", [T(2, 3), T(2, 3)], np.add)
case("AssignSub", [T(2, 3), T(3)], np.subtract)

case("Cast", [T(of=[1, 1])], lambda x: x.astype(np.float32), to=1, types={0: np.float32})
case("Cast", [T(of=[1, 1])], lambda x: x.astype(np.int32), to=6, types={0: np.int32})
move("ZerosLike", [T(2, 3)], np.zeros_like)
case("OnesLike", [T(of=[[1], [1]])], np.ones_like)

SCALES, ZEROS = np.float32([0.5, 0.25, 2]), np.int8([1, -3, 0])
case(
    "Quantize",
    [T(4, 3), T(of=SCALES), ZEROS],
    lambda x, scales: np.rint(x / scales) + ZEROS,
    to=3,
    axis=1,
    types={0: np.int8},
)
case("Dequantize", [np.int8([[4, 5, -6]]), T(of=SCALES), ZEROS], lambda scales: ([[4, 5, -6]] - ZEROS) * scales, axis=1)


def fake_quantized(x, low, high, **options):
    return litert("FAKE_QUANT", [x], [np.float32], "FakeQuantOptions", min=float(low), max=float(high), **options)


case(
    "FakeQuantWithMinMaxVars",
    [T(50), T(of=-1.25), T(of=3)],
    lambda *given: fake_quantized(*given, numBits=5),
    num_bits=5,
)
# Three levels, of which the middle one is 0.
case(
    "FakeQuantWithMinMaxVars",
    [T(of=[-3, -0.25, 0.75]), T(of=-0.875), T(of=1.125)],
    lambda *_: [-1, 0, 1],
    num_bits=2,
    narrow_range=1,
)
case(
    "FakeQuantWithMinMaxVarsPerChannel",
    [T(20, 2), T(of=[-1, 0.5]), T(of=[2, 3])],
    lambda x, lows, highs: np.stack([fake_quantized(x[:, c], lows[c], highs[c], numBits=8) for c in range(2)], 1),
)
