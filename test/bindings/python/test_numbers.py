"""Python's numbers arrive as they are, or the error names the input."""

import numpy as np
import pytest

import linnet
from harness import assert_close, convert, make_model, node, noise
from tracing import linear, trace

TOO_LARGE = [
    (np.int32, [np.array([2**40 + 5])]),
    (np.int32, ((2**31,),)),
    (np.uint8, [np.array([-1], np.int8)]),
    (np.uint32, [[np.int64(-1)]]),
    (np.int64, [np.array([2**63], np.uint64)]),
    (np.float16, [[70000]]),
    (np.float16, [np.float32([1e5])]),
    (np.float32, [[1e300]]),
    (np.float32, np.array([[-1e39]])),
    (np.float32, np.array([[1e39]], ">f8")),
]


def identity(dtype):
    return make_model([node("Identity", "x")], {"x": np.zeros((1, 1), dtype)}, shapes={"x": ["rows", "columns"]})


@pytest.mark.parametrize(("dtype", "value"), TOO_LARGE)
def test_a_number_that_does_not_fit_is_refused(dtype, value):
    with pytest.raises(linnet.Error, match=f'input "x" has type {np.dtype(dtype)}, which cannot hold'):
        linnet.Session(convert(identity(dtype))).run(None, {"x": value})
    with pytest.raises(linnet.Error, match=r'"x".*cannot hold'):
        convert(identity(dtype), input_values={"x": value})


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        (np.int32, [np.array([-(2**31), 2**31 - 1])]),
        (np.uint64, [[2**63 - 1, 0]]),
        (np.uint64, [[2**64 - 1, 1]]),
        (np.uint8, [[]]),
        (np.float16, [[65504, 0.1, -np.inf]]),
        (np.float32, np.array([[3.4028235e38, 0], [np.inf, 1], [np.nan, 1e-300]]).T),
    ],
)
def test_a_number_that_fits_arrives(dtype, value):
    got = linnet.Session(convert(identity(dtype))).run(None, {"x": value})
    assert_close(got, [np.array(value, dtype)], rtol=0, atol=0)


def test_text_keeps_its_last_zeros_and_takes_no_numbers():
    session = linnet.Session(convert(identity(object)))
    assert session.run(None, {"x": [["a\0", "b"]]})[0].tolist() == [["a\0", "b"]]
    with pytest.raises(linnet.Error, match='input "x"'):
        session.run(None, {"x": [["a", 1]]})


def test_state_that_does_not_fit_leaves_the_old_one():
    nodes = [node("Add", "x total"), node("Identity", "y", "next")]
    model = make_model(nodes, {"x": noise(1), "total": noise(1)}, ["y", "next"])
    session = linnet.Session(convert(model, state={"total": "next"}))
    session.set_state("total", [3])
    with pytest.raises(linnet.Error, match=r'"total".*cannot hold 1e\+300'):
        session.set_state("total", [1e300])
    assert session.get_state("total").tolist() == [3]


def test_a_trainer_names_the_input():
    trainer = linnet.Trainer(convert(trace(lambda x: linear(x, 2, 2), {"x": noise(1, 2)}), trainable=".*", loss="mse"))
    with pytest.raises(linnet.Error, match=r'input "x".*cannot hold'):
        trainer.evaluate({"x": [[1e300, 0]], "labels": noise(1, 2)})


def test_any_byte_but_zero_is_true():
    mask = np.uint8([0, 1, 2, 255]).view(bool)
    (got,) = linnet.Session(convert(make_model([node("Not", "x")], {"x": mask}))).run(None, {"x": mask})
    assert got.tobytes() == bytes([1, 0, 0, 0])
