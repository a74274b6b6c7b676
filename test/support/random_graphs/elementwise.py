"""Activations, as one node and as exporters spell them out, and arithmetic with broadcasting."""

import math

import numpy as np


def clip(g, x):
    low, high = g.choice([(0, 6), (0, 6), (-1, 1), (0, None), (None, 0.5), (0.25, 0.25), (1, -1)])
    if g.chance(0.7):
        return x.op("Clip", low, high)
    for op_type, bound in g.shuffled([("Max", low), ("Min", high)]):
        x = x if bound is None else x.op(op_type, bound)
    return x


def leaky(g, x):
    # Both sides agree where the condition turns, so rounding cannot flip the result.
    scaled = x * g.choice([0.1, 1.5, -0.3])
    sides = g.nearly([x, scaled], [scaled, x])
    if g.chance(0.3):
        return g.add(g.nearly("Max", "Min"), *sides)
    if g.chance(0.5):
        return g.add("Where", x.op("GreaterOrEqual" if g.opset >= 20 else "Greater", 0), *sides)
    return g.add("Where", x.op("Less", 0), *sides[::-1])


def mish(g, x):
    # A large x would overflow the exponential.
    x = x.op("Clip", None, 20)
    return x * (x.op("Softplus") if g.chance(0.5) else (x.op("Exp") + g.nearly(1, 2)).op("Log")).op("Tanh")


def gelu(g, x):
    if g.opset >= 20 and g.chance(0.3):
        return x.op("Gelu", approximate=g.choice(["none", "tanh"]))
    if g.chance(0.6):
        curve = (x / g.nearly(math.sqrt(2), 1.4, 2) if g.chance(0.7) else x * math.sqrt(0.5)).op("Erf")
    elif g.chance(0.4):
        curve = (x * math.sqrt(2 / math.pi) * (x * 0.044715 * x + g.nearly(1, 2))).op("Tanh")
    else:
        cube = x.op("Pow", g.nearly(3, 2)) if g.chance(0.5) else x * x * x
        curve = ((x + cube * g.nearly(0.044715, 0.04)) * math.sqrt(2 / math.pi)).op("Tanh")
    first, second, third = g.shuffled([curve + g.nearly(1, 1.01), g.nearly(x, None) or g.like(x), g.nearly(0.5, 0.51)])
    return (first * second if not isinstance(first, float) else second * first) * third


def hard_swish(g, x):
    if g.opset >= 14 and g.chance(0.3):
        return x.op("HardSwish")
    if g.chance(0.5):
        return x * x.op("HardSigmoid", alpha=g.choice([1 / 6, 0.2]), beta=g.nearly(0.5, 0.4))
    if g.chance(0.3):
        return (x * g.choice([0.2, -0.5]) + 0.5).op("Clip", 0, g.nearly(1, 2))
    gate = (x + g.nearly(3, 2.5)).op("Clip", g.nearly(0, -1), g.nearly(6, 5))
    return x * gate / g.nearly(6, 5) if g.chance(0.5) else x * (gate * (1 / 6))


def swish(g, x):
    return x * (x if g.chance(0.7) else x * 1.702).op("Sigmoid")


def prelu(g, x):
    return x.op("PRelu", g.noise(*g.choice([(1,), (x.shape[1],) + (1,) * (x.rank - 2), x.shape[-1:]]), scale=0.3))


def activation(g, x):
    if g.chance(0.45):
        return g.choice([clip, clip, gelu, gelu, hard_swish, hard_swish, swish, prelu, leaky, mish])(g, x)
    if g.chance(0.5):
        return x.op("Relu")
    if g.chance(0.5):
        return x.op(g.choice(["LeakyRelu", "Elu", "HardSigmoid"]), alpha=g.choice([0.01, 0.2, 1.5, -0.5]))
    return x.op(g.choice(["Sigmoid", "Tanh", "Softplus", "Selu", "Softsign"]))


def broadcast_shape(g, x):
    """The shape of a constant that broadcasts to `x`: a scalar, one axis, or any of them."""
    chosen = g.choice([[], [1], [1], [x.rank - 1], g.sample(range(1, x.rank), g.randrange(x.rank))])
    shape = [size if axis in chosen else 1 for axis, size in enumerate(x.shape)]
    return shape[g.choice([0, min(chosen, default=x.rank)]) :]


def operand(g, x):
    if g.chance(0.5):
        return g.constant(g.noise(*broadcast_shape(g, x)))
    if g.chance(0.6):
        return g.like(x)
    if g.chance(0.5):
        return g.input(*(g.choice([1, size]) for size in x.shape[1:]))
    return x.reduce(g.choice(["ReduceMean", "ReduceMax"]), g.sample(range(1, x.rank), g.randrange(1, x.rank)))


def arithmetic(g, x):
    other = operand(g, x)
    if g.chance(0.12):
        return x / (other.op("Abs") + 0.5)
    return g.add(g.choice(["Add", "Add", "Mul", "Mul", "Sub", "Max", "Min"]), *g.shuffled([x, other]))


def affine(g, x):
    """What folds into the weights before it, if it lies along the channels."""
    shape = broadcast_shape(g, x)
    return g.choice(
        [
            lambda: x * g.positive(*shape) + g.noise(*shape),
            lambda: (x - g.noise(*shape)) / g.positive(*shape),
            lambda: g.add("Sub", g.noise(*shape), x),
            lambda: x * g.noise(*shape),
            lambda: x + g.noise(*shape),
            lambda: x * np.ones(shape, np.float32) + np.zeros(shape, np.float32),
        ]
    )()


def function(g, x):
    return g.choice(
        [
            lambda: x.op(g.choice(["Neg", "Abs", "Erf", "Sin", "Cos", "Identity"])),
            lambda: (x.op("Abs") + 0.5).op(g.choice(["Sqrt", "Log", "Reciprocal"])),
            lambda: x.op("Abs").op("Neg").op("Exp"),
            lambda: x.op("Tanh").op("Pow", g.choice([1, 2, 3])),
            lambda: (x.op("Abs") + 0.5).op("Pow", g.choice([0.5, -0.5, -1, 0.3])),
        ]
    )()


def chain(g, x):
    for _ in range(g.randint(2, 6)):
        x = g.choice([arithmetic, arithmetic, function, activation, affine])(g, x)
    return x


def epilogue(g, x):
    """What follows a layer with weights, in any order."""
    steps = [(0.35, affine), (0.3, lambda g, x: x + g.like(x)), (0.65, activation)]
    for probability, step in g.shuffled(steps) if g.chance(0.25) else steps:
        if g.chance(probability):
            x = step(g, x)
    return x


BLOCKS = [activation, arithmetic, affine, chain, chain]
