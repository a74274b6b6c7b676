"""Operators on a tensor whose rank only the run knows, against ONNX Runtime."""

import numpy as np
import pytest
from forms import MICROSOFT

import linnet
from harness import assert_close, convert, noise, oracle
from tracing import op, trace

SCALE, BIAS = noise(4), noise(4, seed=1)
FUNCTIONS = {
    "BatchNormalization": lambda x: op.BatchNormalization(x, SCALE, BIAS, -BIAS, SCALE**2),
    "InstanceNormalization": lambda x: op.InstanceNormalization(x, SCALE, BIAS),
    "GroupNormalization": lambda x: op.GroupNormalization(x, SCALE, BIAS, num_groups=2),
    "LayerNormalization": lambda x: tuple(op.LayerNormalization(x, noise(3), outputs=3)),
    "SimplifiedLayerNormalization": lambda x: tuple(op.SimplifiedLayerNormalization(x, noise(3), outputs=2)),
    "Einsum": lambda x: op.Einsum(x, x, equation="...i,...j->...ij"),
    "FusedMatMul": lambda x: op.FusedMatMul(x, x, transB=1, domain=MICROSOFT),
    "ReverseSequence": lambda x: op.ReverseSequence(x, np.array([1, 2, 2, 1])),
    "LpNormalization": lambda x: op.LpNormalization(x, axis=1),
    "Softmax": lambda x: op.Softmax(x, axis=1),
    "GlobalAveragePool": op.GlobalAveragePool,
}


def squeezing(function):
    return trace(lambda x: function(op.Squeeze(x)), {"x": noise(2, 4, 5, 3)}, {"x": ["n", 4, "h", 3]})


@pytest.mark.parametrize("name", FUNCTIONS)
def test_one_file_takes_each_rank(name):
    model = squeezing(FUNCTIONS[name])
    session, peer = linnet.Session(convert(model)), oracle(model)
    for shape in ((2, 4, 5, 3), (2, 4, 1, 3), (2, 4, 2, 3)):
        feed = {"x": noise(*shape)}
        assert_close(session.run(None, feed), peer.run(None, feed))


def test_a_rank_that_the_operator_does_not_take_fails_the_run():
    model = squeezing(lambda x: op.Einsum(x, equation="...ijk->...kji"))
    session = linnet.Session(convert(model))
    assert session.run(None, {"x": noise(1, 4, 5, 3)})[0].shape == (3, 5, 4)
    with pytest.raises(linnet.Error, match="do not fit"):
        session.run(None, {"x": noise(1, 4, 1, 3)})


def test_an_unknown_attribute_is_still_refused():
    with pytest.raises(linnet.Error, match="colour"):
        convert(squeezing(lambda x: op.InstanceNormalization(x, SCALE, BIAS, colour=1)))
