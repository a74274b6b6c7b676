"""A file with quantised weights stays as small, whatever its scales are and whatever reads them."""

import numpy as np
import pytest

from harness import check, convert, noise
from tracing import op, trace

SIZE = 512


def dequantised(shape=(SIZE, SIZE), axis=0, block_size=0, dtype=np.int8, zero_points=False):
    rng = np.random.default_rng(0)
    codes = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype)
    scales = (
        [-(-size // block_size) if i == axis else size for i, size in enumerate(shape)] if block_size else shape[axis]
    )
    zeros = rng.integers(0, 9, scales, dtype) if zero_points else None
    steps = rng.uniform(1e-4, 1e-3, scales).astype(np.float32)
    return op.DequantizeLinear(codes, steps, zeros, axis=axis, **({"block_size": block_size} if block_size else {}))


USES = {
    "scales along the depth": lambda x: op.MatMul(x, dequantised(axis=0)),
    "and zero points": lambda x: op.MatMul(x, dequantised(axis=0, dtype=np.uint8, zero_points=True)),
    "scales along the columns": lambda x: op.MatMul(x, dequantised(axis=1)),
    "blocks along the depth": lambda x: op.MatMul(x, dequantised(axis=0, block_size=64)),
    "blocks along the columns": lambda x: op.MatMul(x, dequantised(axis=1, block_size=64)),
    "a folded scale": lambda x: op.MatMul(x, dequantised(axis=1)) * noise(SIZE),
    "a folded scale across": lambda x: op.MatMul(x, dequantised(axis=0)) * noise(SIZE),
    "transposed": lambda x: op.MatMul(x, dequantised(axis=0).transpose(1, 0)),
    "reshaped": lambda x: op.MatMul(x, dequantised((8, 64, SIZE), axis=0).reshape(SIZE, SIZE)),
    "on the left": lambda x: op.MatMul(dequantised(), x.transpose(1, 0)),
    "read both ways": lambda x: op.MatMul(op.MatMul(x, w := dequantised()), w.transpose(1, 0)),
    "added": lambda x: x.cut(0, 0, 1) + dequantised(),
    "through a function": lambda x: op.MatMul(x, op.Tanh(dequantised())),
    "a convolution's input channels": lambda x: op.Conv(x.reshape(2, SIZE, 1, 1), dequantised((SIZE, SIZE, 1, 1), 1)),
    "a transposed convolution": lambda x: op.ConvTranspose(
        x.reshape(2, SIZE, 1, 1), dequantised((SIZE, 128, 2, 2), 0), strides=[2, 2]
    ),
}


@pytest.mark.parametrize("name", USES)
def test_a_quantised_file_does_not_grow(name):
    feed = {"x": noise(2, SIZE)}
    model = trace(USES[name], feed)
    assert len(convert(model)) < 1.1 * model.ByteSize()
    check(model, feed, atol=1e-4)
