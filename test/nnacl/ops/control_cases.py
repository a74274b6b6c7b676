"""Control flow, lists, arrays and random numbers. Most are seen through a few nodes around them."""

import numpy as np

from catalogue import T, case, move, prim
from harness import node, subgraph
from tracing import op

SAME, NEGATED = (subgraph([node(op_type, "a", "b")], "a") for op_type in ("Identity", "Neg"))
FLOATS = np.float32([1, 2])


def function(body, *arguments):
    return prim.PartialFusion(*arguments, body=body)


for truth in (True, False):
    case(
        "If",
        [T(of=truth)],
        lambda c: FLOATS if c else -FLOATS,
        build=lambda c: prim.If(c, FLOATS, **{"then": SAME, "else": NEGATED}),
        types={0: np.float32},
    )
    case(
        "Switch",
        [T(2), T(of=truth)],
        lambda x, c: x if c else -x,
        build=lambda x, c: prim.Call(prim.Switch(op.Cast(c, to=9), function(SAME, x), function(NEGATED, x))),
    )
for index in range(3):
    case(
        "SwitchLayer",
        [T(2), T(of=index)],
        lambda x, i: [-x, x, -x][int(i)],
        build=lambda x, i: prim.Call(
            prim.SwitchLayer(op.Cast(i, to=6), function(NEGATED), function(SAME), function(NEGATED)), x
        ),
    )
case(
    "Call",
    [T(2), T(2)],
    np.subtract,
    build=lambda a, b: prim.Call(function(subgraph([node("Sub", "a b", "c")], "a b"), a), b),
)
move("PartialFusion", [T(2)], lambda x: x, build=lambda x: prim.Call(function(SAME, x)))
STEP = subgraph([node("Identity", "go", "on"), node("Add", "total step", "next")], "i go total step", "on next")
case(
    "Loop",
    [T(of=3)],
    lambda trips: FLOATS * (1 + trips),
    build=lambda trips: prim.Loop(trips, None, FLOATS, FLOATS, body=STEP, carried=1),
    types={0: np.float32},
)
move("Merge", [T(2), T(2)], lambda first, _: first)

case("Unbox", [T(2, 3)], lambda x: x, build=lambda x: prim.Unbox(prim.Box(x)))
move("Box", [T(2, 3)], lambda x: x, build=lambda x: prim.Unbox(prim.Box(x)))
for name in ("TensorListFromTensor", "TensorListStack"):
    move(
        name, [T(3, 2)], lambda x: x.T, build=lambda x: prim.TensorListStack(prim.TensorListFromTensor(x, [2]), axis=1)
    )
case(
    "TensorListGetItem",
    [T(3, 2)],
    lambda x: x[2],
    build=lambda x: prim.TensorListGetItem(prim.TensorListFromTensor(x), 2, [-1]),
)
for name in ("TensorListReserve", "TensorListSetItem"):
    case(
        name,
        [T(2)],
        lambda x: [0 * x, x, 0 * x],
        build=lambda x: prim.TensorListStack(
            prim.TensorListSetItem(prim.TensorListReserve([2], 3, dtype=1), 1, x), [2]
        ),
    )


def through_array(size, first, second, index):
    handle, flow = prim.TensorArray(size, dtype=1, outputs=2)
    flow = prim.TensorArrayWrite(handle, 2, second, prim.TensorArrayWrite(handle, 0, first, flow))
    return prim.TensorArrayRead(handle, index, flow)


case(
    "TensorArray",
    [T(of=1)],
    lambda _: -FLOATS,
    build=lambda size: through_array(size, FLOATS, -FLOATS, 2),
    types={0: np.float32},
)
case("TensorArrayRead", [T(2), T(3)], lambda first, _: first, build=lambda a, b: through_array(3, a, b, 0))
move(
    "TensorArrayWrite",
    [T(2)],
    lambda x: x,
    build=lambda x: prim.TensorArrayRead(flow := prim.TensorArrayWrite(prim.Box(x), 1, x), 1, flow),
)


def moments(x):
    return prim.ReduceMeanVariance(op.Cast(x, to=1), outputs=2)


FLOAT32S = dict.fromkeys(range(2), np.float32)
case(
    "UniformReal",
    [T(of=[100, 200])],
    lambda _: (1 / 2, 1 / 12),
    build=lambda shape: tuple(moments(prim.UniformReal(shape, to=1))),
    types=FLOAT32S,
    tolerance=0.01,
)
case(
    "RandomStandardNormal",
    [T(of=[100, 200])],
    lambda _: (0, 1),
    build=lambda shape: tuple(moments(prim.RandomStandardNormal(shape, to=1))),
    types=FLOAT32S,
    tolerance=0.03,
)
case(
    "Multinomial",
    [T(of=[[3, 1]])],
    lambda _: (1 / 4, 3 / 16),
    build=lambda weights: tuple(moments(prim.Multinomial(weights, samples=20000))),
    types=FLOAT32S,
    tolerance=0.01,
)
