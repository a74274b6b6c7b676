"""Small models that several tests use, and inputs for them."""

import numpy as np

from harness import make_model, node, noise, subgraph
from tracing import conv, linear, op, trace, weights

FOR_EVER = 2**62


def pictures(count, seed=0):
    return [{"x": noise(1, 3, 16, 16, seed=seed + i)} for i in range(count)]


def mobile_net():
    """A stem, a pool, a mobile block with a residual, and a classifier."""

    def function(x):
        x = op.MaxPool(op.Relu(conv(x, 3, 16)), kernel_shape=[2, 2], strides=[2, 2])
        wide = op.Clip(conv(x, 16, 48, 1), 0.0, 6.0)
        x = x + conv(op.Relu(conv(wide, 48, 48, group=48)), 48, 16, 1)
        x = op.Flatten(op.GlobalAveragePool(op.Relu(conv(x, 16, 64, strides=[2, 2]))))
        return op.Gemm(x, weights(20, 64), noise(20), transB=1)

    return trace(function, pictures(1)[0])


def sentences(count, seed=0):
    return [{"ids": np.random.default_rng(seed + i).integers(0, 300, (1, 5 + i))} for i in range(count)]


def language_model():
    """Its embeddings are its output head too."""
    table = weights(300, 128)

    def function(ids):
        x = op.Gather(table, ids) * 10.0
        x = x + linear(op.Tanh(linear(x, 128, 256)), 256, 128)
        return op.MatMul(x, op.Transpose(table))

    return trace(function, sentences(1)[0], {"ids": [1, "length"]})


def trips(count):
    return {"x": np.float32(0), "trips": np.array(count)}


def counting_loop(depth=1, *, stacks=False):
    """Loops within loops, each of "trips" trips, add 1 to x. The outermost may also give each of its sums."""
    step = node("Add", "x0 one", "y0")
    for level in range(depth):
        outermost = level == depth - 1
        more = [f"y{level}"] * (outermost and stacks)
        body = subgraph([step], f"i{level} go{level} x{level}", " ".join([f"go{level}", f"y{level}", *more]))
        outputs = [f"y{level + 1}", *(["sums"] if more else [])]
        step = node("Loop", f"trips _ {'x' if outermost else f'x{level + 1}'}", outputs, body=body)
    return make_model([step], trips(0), constants={"one": np.float32(1)})
