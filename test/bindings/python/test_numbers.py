"""Python's numbers arrive as they are, or the error names the input."""

import numpy as np
import pytest

import linnet
from harness import assert_close, convert, make_model, node, noise, oracle
from tracing import linear, op, trace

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


READERS_OF_MASKS = {
    "not": lambda a, b: op.Not(a),
    "and": lambda a, b: op.And(a, b),
    "or, of a view": lambda a, b: op.Or(op.Transpose(a), op.Transpose(b)),
    "xor": lambda a, b: op.Xor(a, b),
    "where": lambda a, b: op.Where(a, noise(3, 100), 0.0),
    "a view": lambda a, b: op.Transpose(a),
    "two readers": lambda a, b: op.Equal(op.And(a, b), a),
    "concat": lambda a, b: op.Concat(a, op.Not(b), axis=0),
    **{f"cast to {to}": lambda a, b, to=to: op.Cast(a, to=to) for to in (*range(1, 8), *range(9, 14))},
}


@pytest.mark.parametrize("provider", ["native", "reference"])
@pytest.mark.parametrize("function", READERS_OF_MASKS.values(), ids=READERS_OF_MASKS)
def test_any_byte_but_zero_is_true(function, provider):
    # The second starts at an address that no vector is aligned to.
    a, b = np.random.default_rng(0).choice(np.uint8([0, 1, 2, 128, 255]), (2, 3, 100))
    plain = {"a": a != 0, "b": b != 0}
    model = trace(function, plain)
    (got,) = linnet.Session(convert(model), provider=provider).run(None, {"a": a.view(bool), "b": b.view(bool)})
    assert got.tobytes() == oracle(model).run(None, plain)[0].tobytes()
