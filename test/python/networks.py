"""Small float models to quantise, and inputs for them."""

import numpy as np

from harness import noise
from tracing import conv, linear, op, trace, weights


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
