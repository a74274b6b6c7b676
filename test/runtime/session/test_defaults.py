"""Inputs that have an initializer, which holds unless they are fed."""

import numpy as np
import pytest

import linnet
from harness import assert_close, calls, convert, make_model, node, noise, oracle

X = noise(2, 3)


def scaled(**options):
    defaults = {"gain": np.float32(2), "w": noise(3, 2)}
    nodes = [node("Mul", "x gain", "a"), node("MatMul", "a w")]
    return make_model(nodes, defaults | {"x": X}, constants=defaults, **options)


def test_each_run_takes_what_it_is_fed_and_otherwise_the_default():
    model = scaled(shapes={"w": [3, "columns"]})
    session = linnet.Session(convert(model))
    assert [info.name for info in session.inputs] == ["x"]
    assert [info.name for info in session.inputs_with_defaults] == ["gain", "w"]
    for given in {}, {"gain": np.array(5, np.float32)}, {"w": noise(3, 7)}, {}:
        assert_close(session.run(None, {"x": X} | given), oracle(model).run(None, {"x": X} | given))


def test_a_wrong_feed_is_refused():
    session = linnet.Session(convert(scaled()))
    with pytest.raises(linnet.Error, match='input "w" has shape'):
        session.run(None, {"x": X, "w": noise(2, 2)})
    with pytest.raises(linnet.Error, match='no input "gian"'):
        session.run(None, {"x": X, "gian": 1.0})
    with pytest.raises(linnet.Error, match='input "x" is missing'):
        session.run(None, {"gain": 1.0})


def test_a_default_may_be_text_or_a_shape():
    defaults = {"suffix": np.array(["!"], object), "shape": np.int64([3, 2])}
    feed = {"x": X, "text": np.array(["a"], object)}
    nodes = [node("StringConcat", "text suffix", "said"), node("Reshape", "x shape")]
    model = make_model(nodes, feed | defaults, ["said", "y"], constants=defaults)
    session = linnet.Session(convert(model))
    for given in {}, {"suffix": np.array(["?"], object), "shape": np.int64([1, 6])}:
        assert_close(session.run(None, feed | given), oracle(model).run(None, feed | given))


def test_a_default_can_be_frozen_or_be_the_first_value_of_state():
    frozen = linnet.Session(convert(scaled(), input_values={"gain": 3}))
    assert [info.name for info in frozen.inputs_with_defaults] == ["w"]
    model = make_model([node("Add", "x total")], {"x": X, "total": X}, constants={"total": X + 5})
    session = linnet.Session(convert(model, state={"total": "y"}))
    session.run(None, {"x": X})
    assert_close(session.get_state("total"), 2 * X + 5)


def test_a_model_that_lists_its_weights_runs_as_if_it_did_not():
    feed, weights = {"x": noise(1, 16, 9, 9)}, {"w": noise(16, 16, 3, 3), "b": noise(16), "top": np.float32(6)}
    nodes = [node("Conv", "x w b", "a"), node("Clip", "a _ top")]
    listed, plain = (make_model(nodes, inputs, constants=weights) for inputs in (feed | weights, feed))
    assert [call.kernel for call in calls(listed, feed)] == [call.kernel for call in calls(plain, feed)]
    assert convert(listed) == convert(plain)


def test_before_ir_4_an_initializer_is_a_constant():
    model = scaled(opset=8)
    model.ir_version = 3
    assert linnet.Session(convert(model)).inputs_with_defaults == []
