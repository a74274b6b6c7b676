"""Seeded draws for the differential tests of attention."""

import numpy as np
from forms import by_onnxruntime, single_node
from onnx import TensorProto

from harness import check

GARBAGE = (np.nan, np.inf, -np.inf, 3e38)


class Draw:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def one_in(self, times):
        return self.random.integers(times) == 0

    def between(self, low, high, *shape):
        """Both ends are included."""
        return (
            self.random.integers(low, high + 1, shape).astype(np.int32) if shape else int(self.between(low, high, 1)[0])
        )

    def floats(self, *shape):
        return self.random.standard_normal(shape).astype(np.float32)

    def some(self, **attributes):
        """Each attribute, one time in three."""
        return {name: value for name, value in attributes.items() if self.one_in(3)}

    def spoil(self, array, where):
        """A copy with garbage where the flags, which broadcast, are set."""
        return np.where(where, self.random.choice(np.float32(GARBAGE), array.shape), array)


def typed_node(op, operands, outputs="y", **options):
    """ONNX Runtime cannot infer the type of the scores, so the outputs are declared."""
    model, feed = single_node(op, operands, outputs, **options)
    for output in model.graph.output:
        output.type.tensor_type.elem_type = TensorProto.FLOAT
    return model, feed


def peer_results(op, operands, outputs="y", **options):
    return by_onnxruntime(*typed_node(op, operands, outputs, **options))


def check_drawn(draw, op, operands, outputs="y", expected=None, *, atol=2e-5, **options):
    """With fixed or symbolic shapes, against ONNX Runtime unless results are given."""
    expected = peer_results(op, operands, outputs, **options) if expected is None else expected
    model, feed = typed_node(op, operands, outputs, symbolic=draw.one_in(2), **options)
    check(model, feed, expected, atol=atol, check_inputs=feed)
