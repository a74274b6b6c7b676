"""The blocks of transformers, on [batch, length, width], as the exporters write them."""

import numpy as np

from random_graphs.elementwise import activation, epilogue

WIDTHS = [4, 8, 12, 16, 24, 33, 48, 64]


def linear(g, x, width):
    weight = g.noise(x.shape[-1], width, scale=x.shape[-1] ** -0.5)
    y = x @ (g.add("Transpose", weight.T) if g.chance(0.15) else weight)
    return y + g.noise(width, scale=0.5) if g.chance(0.7) else y


def dense(g, x):
    return epilogue(g, linear(g, x, g.choice([x.shape[-1], *WIDTHS])))


def norm(g, x):
    # Rows of nearly equal numbers would make rounding errors of any size with a smaller epsilon.
    width, epsilon = x.shape[-1], g.choice([0.01, 0.1])
    if g.opset >= 17 and g.chance(0.3):
        shape = x.shape[g.choice([-1, -1, 1]) :]
        bias = g.noise(*shape) if g.chance(0.7) else None
        return x.op("LayerNormalization", g.positive(*shape), bias, axis=-len(shape), epsilon=epsilon)
    axes = g.nearly([g.choice([-1, x.rank - 1])], [1], range(1, x.rank))
    if g.chance(0.15):
        mean = x.reduce("ReduceMean", axes)
        variance = (x - mean).op("Pow", 2).reduce("ReduceMean", axes)
        gain = (variance + epsilon).op("Sqrt").op("Reciprocal") * g.positive(width)
        return x * gain + g.add("Sub", g.noise(width), mean * gain)
    centred = x - x.reduce("ReduceMean", axes) if g.chance(0.6) else x
    squares = centred.op("Pow", g.nearly(2, 4)) if g.chance(0.6) else centred * centred
    deviation = (squares.reduce("ReduceMean", g.nearly(axes, [1])) + epsilon).op("Sqrt")
    inverse = g.choice([None, None, lambda: deviation.op("Reciprocal"), lambda: g.add("Div", 1, deviation)])
    y = centred * inverse() if inverse else centred / deviation
    if g.chance(0.8):
        y = y * g.positive(*g.nearly([width], [], x.shape[1:]))
    return y + g.noise(width) if g.chance(0.6) else y


def mixed_tokens(g, x):
    return epilogue(g, g.add("MatMul", g.noise(g.choice(WIDTHS), x.shape[1], scale=x.shape[1] ** -0.5), x))


def feed_forward(g, x):
    width = g.choice(WIDTHS) * 2
    hidden = activation(g, linear(g, x, width))
    return x + linear(g, hidden * linear(g, x, width) if g.chance(0.4) else hidden, x.shape[-1])


def rotated(g, x):
    length, width = x.shape[-2:]
    if width >= 8 and g.chance(0.25):
        return g.add("Concat", rotated(g, x.slice(-1, 0, 4)), x.slice(-1, 4, width), axis=-1)
    angles = np.tile(g.noise(length, width // 2), 2) if g.chance(0.8) else g.noise(length, width)
    interleaved = g.chance(0.3)
    cuts = [(0, width, 2), (1, width, 2)] if interleaved else [(0, width // 2), (width // 2, 2**62)]
    first, second = (x.slice(-1, *cut) for cut in g.nearly(cuts, cuts[::-1]))
    parts = [second.op("Neg"), first]
    turned = g.add("Concat", *(part.op("Unsqueeze", [-1]) if interleaved else part for part in parts), axis=-1)
    return x * np.cos(angles) + (turned.reshape(*x.shape[1:]) if interleaved else turned) * np.sin(angles)


def masked_softmax(g, scores):
    _, heads, queries, keys = scores.shape
    hidden = g.choice([-10000.0, float(np.finfo(np.float32).min), -np.inf])
    future = np.triu(np.ones((queries, keys), bool), g.choice([1, 1 + max(keys - queries, 0)]))
    # PyTorch turns the NaN of a query that sees no key into 0.
    guarded = g.chance(0.2)

    def padding(*shape):
        flags = g.numbers.random(shape) < 0.3
        flags[..., 0] &= guarded and hidden == -np.inf
        return np.where(flags, hidden, 0).astype(np.float32)

    with g.scratch():
        masked = g.choice(
            [
                lambda: scores,
                lambda: scores + g.input(1, g.choice([1, queries]), keys, draw=padding),
                lambda: scores + np.where(future, hidden, 0).astype(np.float32),
                lambda: g.add("Where", future, hidden, scores),
                lambda: g.add("Where", ~future, scores, hidden),
                lambda: scores + g.noise(heads, queries, keys),
            ]
        )()
        weights = masked.op("Softmax", axis=g.choice([-1, 3]))
        return g.add("Where", weights.op("IsNaN"), 0, weights) if guarded else weights


def merged_product(g, a, b):
    """With the heads merged into the batch, as torch.bmm needs them."""
    with g.scratch():
        product = a.op("Reshape", [-1, *a.shape[2:]]) @ b.op("Reshape", [-1, *b.shape[2:]])
    return g.publish(product.op("Reshape", [-1, *a.shape[1:3], b.shape[3]]))


def attention(g, x):
    groups, repeats, width = g.randint(1, 3), g.choice([1, 1, 1, 2]), g.choice([2, 4, 8, 10, 16, 32])
    heads, length = groups * repeats, x.shape[1]
    memory = x if g.chance(0.8) else g.input(g.choice([1, 7, 40, 130]), g.choice(WIDTHS))
    if memory is x and repeats == 1 and g.chance(0.3):
        parts = linear(g, x, 3 * heads * width).split(-1, [heads * width] * 3)
    else:
        parts = linear(g, x, heads * width), linear(g, memory, groups * width), linear(g, memory, groups * width)
    q, k, v = (part.reshape(part.shape[1], part.shape[2] // width, width) for part in parts)
    turned_at_once = repeats == 1 and g.chance(0.4)
    q, v = q.transpose(0, 2, 1, 3), v.transpose(0, 2, 1, 3)
    k = k.transpose(0, 2, 3, 1) if turned_at_once else k.transpose(0, 2, 1, 3)
    if not turned_at_once:
        if g.chance(0.4):
            q, k = rotated(g, q), rotated(g, k)
        if g.chance(0.3):
            past = g.randint(1, 20)
            k, v = (g.add("Concat", g.input(groups, past, width), part, axis=2) for part in (k, v))
        if repeats > 1:
            k, v = (
                part.op("Unsqueeze", [2]).op("Expand", [1, 1, repeats, 1, 1]).reshape(heads, *part.shape[2:])
                for part in (k, v)
            )
        k = k.transpose(0, 1, 3, 2)
    merged = g.chance(0.2)
    scores = g.choice(
        [
            lambda: (merged_product(g, q, k) if merged else q @ k) / width**0.5,
            lambda: q @ k * g.nearly(width**-0.5, -0.3),
            lambda: q * width**-0.5 @ k,
            lambda: (q * width**-0.25) @ (k * width**-0.25),
        ]
    )()
    weights = scores.op("Softmax", axis=2) if g.chance(0.04) else g.publish(masked_softmax(g, scores))
    mixed = merged_product(g, weights, v) if merged else weights @ v
    joined = mixed.transpose(0, 2, 1, 3).reshape(length, heads * width)
    return x + linear(g, joined, x.shape[-1]) if g.chance(0.7) else joined


def recurrent(g, x):
    op_type, gates = g.choice([("LSTM", 4), ("LSTM", 4), ("GRU", 3), ("GRU", 3), ("RNN", 1)])
    size, direction = g.choice(WIDTHS), g.choice(["forward", "reverse", "bidirectional"])
    ways = 2 if direction == "bidirectional" else 1
    # Small recurrent weights forget rounding errors. Large ones would be chaotic.
    weights = [g.noise(ways, gates * size, depth, scale=0.6 * depth**-0.5) for depth in (x.shape[2], size)]
    bias = g.noise(ways, 2 * gates * size, scale=0.3) if g.chance(0.7) else None
    state = g.input(ways, size) if g.chance(0.4) else None
    options = {"linear_before_reset": int(g.chance(0.7))} if op_type == "GRU" else {}
    with g.scratch():
        operands = x.transpose(1, 0, 2), *weights, bias, None, state and state.transpose(1, 0, 2)
        y = g.add(op_type, *operands, hidden_size=size, direction=direction, **options)
    return g.publish(y.transpose(2, 0, 1, 3)).reshape(x.shape[1], ways * size)


def product(g, x):
    other = g.like(x).transpose(0, 2, 1) if g.chance(0.5) else g.input(x.shape[-1], g.choice(WIDTHS))
    return x @ other * x.shape[-1] ** -0.5


BLOCKS = [dense, dense, norm, norm, feed_forward, attention, attention, attention, product, mixed_tokens, recurrent]
