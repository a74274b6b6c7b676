"""The primitives on bytes and on compact weights."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from catalogue import T, case, fixed, prim

FLOAT32, UINT8, INT32 = 1, 2, 6
AS_BYTES, AS_FLOATS = {0: np.uint8}, {0: np.float32}
CODES, FLOATS = ("uint8", "uint4"), ("float32", "float16", "bfloat16")


def octets(*shape):
    return T(*shape, low=0, high=255, dtype="uint8")


def signed(*shape):
    return T(*shape, low=-127, high=127, panels=True, dtype="int8")


def codes(*shape, dtype=None):
    return T(*shape, low=0, high=15, panels=True, dtype=dtype)


def block_scales(*shape):
    return T(*shape, low=0.1, high=1, panels=True, dtype="float32")


def convolved(x, w):
    return np.einsum("nyxcij,oijc->nyxo", sliding_window_view(x, w.shape[1:3], (1, 2)), w)


# Powers of two keep the arithmetic exact, so that no result lies near a tie by chance.
SCALES, WHOLE_BIAS = T(of=[2.0**-9] * 18, constant=True), T(of=np.arange(18), constant=True)
for name, x, w, product in (
    ("QuantizedConv", octets(2, 5, 6, 4), signed(18, 3, 2, 4), convolved),
    ("QuantizedFullConnection", octets(5, 22), signed(18, 22), lambda x, w: x @ w.T),
):
    case(
        name,
        [x, w, WHOLE_BIAS, None, SCALES, None, np.uint8(120)],
        lambda x, w, b, s, product=product: np.clip(np.rint(product(x - 120, w) * s + b) + 100, 0, 255),
        types=AS_BYTES,
        to=UINT8,
        zero_point=100,
        only=FLOATS,
    )
    case(
        name,
        [x, w, fixed(18), None, SCALES, None, np.uint8(3), np.arange(18, dtype=np.int8)],
        lambda x, w, b, s, product=product: product(x - 3, (w.T - np.arange(18)).T) * s + b,
        types=AS_FLOATS,
        to=FLOAT32,
        only=FLOATS,
    )
    case(name, [x, w], lambda x, w, product=product: product(x * 1.0, w), types={0: np.int32}, to=INT32)


def packed_row(row, bits):
    """The input of UnpackPanels for one row of four codes: a panel of 64 bytes, the rows' sums, and a flag."""
    codes = np.zeros(64 * bits // 8, np.uint8)
    codes[:4] = np.int8(row).view(np.uint8) & (1 << bits) - 1
    return np.concatenate([codes, np.int32([sum(row), *[0] * 15]).view(np.uint8), np.zeros(1, np.uint8)])


for bits, row in ((4, [-8, 7, -1, 3]), (2, [-2, 1, 0, -1])):
    case(
        "UnpackPanels",
        [T(of=packed_row(row, bits), dtype="uint8"), octets(3, 4)],
        lambda _, x, row=row: (x - 9.0) @ np.c_[row],
        build=lambda packed, x, bits=bits: prim.QuantizedFullConnection(
            x, prim.UnpackPanels(packed, shape=[1, 4], bits=bits), None, None, None, None, np.uint8(9), to=INT32
        ),
        types={0: np.int32},
    )

case(
    "Quantize",
    [T(3, 70)],
    lambda x: np.rint(x * 16) + 99,
    build=lambda x: prim.Quantize(x, 0.0625, np.uint8(99), to=UINT8, axis=0),
    types=AS_BYTES,
    only=("float32",),
)
case("Dequantize", [octets(3, 70), T(of=0.5), np.uint8(99)], lambda x, scale: (x - 99.0) * scale, axis=0)
case(
    "QuantizedAdd",
    [octets(3, 70), octets(3, 70)],
    lambda a, b: np.clip(np.rint((a - 100.0) * 0.75 + (b - 7.0) * 0.5) + 20, 0, 255),
    x_scale=0.75,
    x_zero_point=100,
    residual_scale=0.5,
    residual_zero_point=7,
    zero_point=20,
)
case(
    "TableLookup",
    [T(3, 70, low=-100, high=100), T(256, low=-100, high=100, constant=True)],
    lambda x, table: table[x.view(np.uint8)],
)


def widened(w, scales):
    return (w.astype(float) - 8) * np.repeat(scales, 32, axis=1)[:, : w.shape[1]]


BLOCKS = {"block_size": 32, "zero_point": 8}
ROWS = np.array([[17, 0], [-2, 3]])
case(
    "GatherWidened",
    [codes(18, 40), block_scales(18, 2), None, T(of=ROWS, dtype="int64")],
    lambda w, scales, rows: widened(w, scales)[rows],
    types=AS_FLOATS,
    only=CODES,
    **BLOCKS,
)
case(
    "GatherWidened",
    [T(18, 40, panels=True), None, None, T(of=ROWS, dtype="int64")],
    lambda w, _: w[ROWS],
    types=AS_FLOATS,
    only=("float16", "bfloat16"),
)
# A plan would widen smaller weights once, on the reference kernel.
MANY, INPUT = 900, T(3, 40, dtype="float32")
case(
    "WidenPanels",
    [T(MANY, 40, panels=True), INPUT],
    lambda w, x: x @ w.T,
    build=lambda w, x: prim.FullConnection(x, prim.WidenPanels(w)),
    types=AS_FLOATS,
    only=("float16", "bfloat16"),
)
case(
    "WidenPanels",
    [codes(MANY, 40), block_scales(MANY, 2), INPUT],
    lambda w, scales, x: x @ widened(w, scales).T,
    build=lambda w, scales, x: prim.FullConnection(x, prim.WidenPanels(w, scales, **BLOCKS)),
    types=AS_FLOATS,
    only=CODES,
    tolerance=1e-4,
)
case(
    "PackPanels",
    [T(18, 40, low=0, high=15)],
    lambda w: w.astype(float)[ROWS],
    build=lambda w: prim.GatherWidened(prim.PackPanels(w), np.ones((18, 1), np.float32), None, ROWS),
    types=AS_FLOATS,
    only=CODES,
)
case(
    "PackPanels",
    [T(18, 40)],
    lambda w: w[ROWS],
    build=lambda w: prim.GatherWidened(prim.PackPanels(w), None, None, ROWS),
    types=AS_FLOATS,
    only=("float16", "bfloat16"),
)
case(
    "PackPanels",
    [octets(5, 22), T(18, 22, low=-127, high=127)],
    lambda x, w: x.astype(int) @ w.T,
    build=lambda x, w: prim.QuantizedFullConnection(x, prim.PackPanels(w), to=INT32),
    types={0: np.int32},
    only=("int8",),
)

# Each block of this input reaches 127, so rounding it to 8 bits loses nothing.
WHOLE = np.random.default_rng(0).integers(-127, 127, (3, 40))
WHOLE[:, [0, 32]] = 127
for dtype in CODES:
    case(
        "BlockedFullConnection",
        [T(of=WHOLE), codes(18, 40, dtype=dtype), fixed(18), None, block_scales(18, 2)],
        lambda x, w, b, scales: x @ widened(w, scales).T + b,
        tolerance=1e-4,
        **BLOCKS,
    )
