"""linnet.Session"""

import gc
import sys
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest
from onnx import TensorProto, helper

import linnet
from harness import assert_close, convert, make_model, node, noise

X = noise(2, 3)
EXPECTED = [np.sin(X), np.cos(np.sin(X))]


@pytest.fixture(scope="module")
def model():
    nodes = [node("Sin", "x", "s", name="sine"), node("Cos", "s", "c")]
    proto = make_model(nodes, {"x": X}, ["s", "c"], shapes={"x": ["batch", 3]})
    helper.set_model_props(proto, {"author": "Zoë"})
    return convert(proto)


@pytest.fixture
def session(model):
    return linnet.Session(model)


def test_no_later_run_writes_to_a_result_that_is_still_held(session):
    held = []
    for step, rows in enumerate([40_000, 40_000, 3, 40_000, 90_000, 40_000, 40_000]):
        x = np.full((rows, 3), step / 10, np.float32)
        sines, _ = session.run(None, {"x": x})
        held.append((sines[1:] if step % 2 else sines, np.sin(step / 10)))
    session.close()
    for result, expected in held:
        np.testing.assert_allclose(result, expected, rtol=1e-6)


def echo(declared):
    return linnet.Session(convert(make_model([node("Identity", "x")], {"x": declared})))


def test_loads_from_a_path_or_from_bytes(model, tmp_path):
    path = tmp_path / "modèle 1.lnt"
    path.write_bytes(model)
    for source in (path, str(path), model, bytearray(model), memoryview(b"." + model)[1:]):
        assert_close(linnet.Session(source).run(None, {"x": X}), EXPECTED)


def test_does_not_depend_on_the_buffer_that_it_was_given(model):
    buffer = bytearray(model)
    session = linnet.Session(buffer)
    buffer[:] = bytes(len(buffer))
    assert_close(session.run(None, {"x": X}), EXPECTED)


def test_describes_the_model(session):
    assert session.inputs == [linnet.ValueInfo("x", "float32", ["batch", 3], ())]
    assert [output.name for output in session.outputs] == ["s", "c"]
    assert session.metadata["author"] == "Zoë"


def test_returns_the_named_outputs_in_their_order(session):
    assert_close(session.run(["c", "s"], {"x": X}), EXPECTED[::-1])


def test_results_outlive_later_runs_and_the_session(model):
    session = linnet.Session(model)
    results = session.run(None, {"x": X})
    session.run(None, {"x": noise(500, 3)})
    del session
    gc.collect()
    assert_close(results, EXPECTED)


def test_takes_arrays_in_any_form(session, tmp_path):
    unaligned = np.frombuffer(b"." + X.tobytes(), np.float32, offset=1).reshape(2, 3)
    strided = np.repeat(X, 2, axis=1)[:, ::2]
    for x in (np.asfortranarray(X), X.astype(">f4"), X.astype(np.float64), unaligned, strided, X.tolist()):
        assert_close(session.run(None, {"x": x}), EXPECTED)
    np.savez(tmp_path / "feed.npz", x=X)
    assert_close(session.run(None, np.load(tmp_path / "feed.npz")), EXPECTED)


def test_shapes_may_change_from_run_to_run(session):
    for batch in (1, 70, 0, 3, 70):
        x = noise(batch, 3)
        assert_close(session.run(["s"], {"x": x}), [np.sin(x)])


def test_keeps_no_reference_to_its_inputs(session):
    x = X.copy()
    before = sys.getrefcount(x), sys.getrefcount(x.dtype)
    for _ in range(100):
        session.run(None, {"x": x})
    assert (sys.getrefcount(x), sys.getrefcount(x.dtype)) == before


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float16, ml_dtypes.bfloat16, ml_dtypes.int4])
def test_carries_each_kind_of_number(dtype):
    x = np.array([0, 1, 1]).astype(dtype)
    assert_close(echo(x).run(None, {"x": x}), [x])


def test_python_numbers_take_the_models_type_if_they_fit():
    session = echo(np.int8(0))
    assert_close(session.run(None, {"x": 7}), [np.array(7, np.int8)])
    for value in (0.5, 1000):
        with pytest.raises(linnet.Error, match='input "x"'):
            session.run(None, {"x": value})


def test_carries_text():
    texts = ["", "naïve", "a\0b"]
    session = echo(np.array(texts, object))
    for x in (texts, np.array(texts), np.array([text.encode() for text in texts], object)):
        assert session.run(None, {"x": x})[0].tolist() == texts


def test_carries_lists_and_optionals():
    items = helper.make_sequence_type_proto(helper.make_tensor_type_proto(TensorProto.FLOAT, None))
    session = echo(helper.make_value_info("x", helper.make_optional_type_proto(items)))
    assert session.inputs[0].containers == ("optional", "list")
    for value in (None, [], [X, noise(4)]):
        assert_close(session.run(None, {"x": value}), [value])
    assert session.run(None, {}) == [None]


def test_profiles_and_observes(model):
    seen = {}
    session = linnet.Session(model, profiling=True, observer=seen.__setitem__)
    session.run(None, {"x": X})
    assert_close([seen["s"], seen["c"]], EXPECTED)
    assert (session.profile[0].node, session.profile[0].op) == ("sine", "Sin")
    assert session.memory >= 2 * X.nbytes


def test_an_observers_exception_reaches_the_caller(model):
    session = linnet.Session(model, observer=lambda *_: session.run(None, {"x": X}))
    with pytest.raises(linnet.Error, match="already running"):
        session.run(None, {"x": X})


def test_sessions_run_side_by_side(model):
    def work(seed):
        session, x = linnet.Session(model, threads=2), noise(5000, 3, seed=seed)
        for _ in range(20):
            assert_close(session.run(["s"], {"x": x}), [np.sin(x)])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))


@pytest.mark.parametrize(
    ("names", "feed", "cause"),
    [
        (None, {}, 'input "x" is missing'),
        (None, {"z": X}, 'no input "z"; it has "x"'),
        (None, {"x": X, "z": X}, 'no input "z"'),
        (["q"], {"x": X}, 'no output "q"; it has "s", "c"'),
        (None, {"x": X.T}, "has shape [3,2], but the model takes [batch,3]"),
        (None, {"x": X[0]}, "has shape [3]"),
        (None, {"x": np.zeros((1,) * 9, np.float32)}, "rank 9"),
        (None, {"x": X.astype(np.int32)}, "has type int32, but the model takes float32"),
        (None, {"x": X.astype(complex)}, "complex128"),
        (None, {"x": None}, "is None"),
        (None, {"x": [[1, 2], [3]]}, "is no array"),
    ],
)
def test_refuses_a_bad_feed_and_stays_usable(session, names, feed, cause):
    with pytest.raises(linnet.Error) as raised:
        session.run(names, feed)
    assert cause in str(raised.value)
    assert_close(session.run(None, {"x": X}), EXPECTED)


def test_refuses_bad_options(model, monkeypatch):
    with pytest.raises(linnet.Error, match="-1 threads"):
        linnet.Session(model, threads=-1)
    with pytest.raises(linnet.Error, match="gpu"):
        linnet.Session(model, provider="gpu")
    monkeypatch.setenv("LINNET_ISA", "mmx")
    assert linnet.isa() is None
    with pytest.raises(linnet.Error, match="LINNET_ISA"):
        linnet.Session(model)


def test_a_closed_session_refuses_every_use():
    feed = {"x": noise(300, 300)}
    with linnet.Session(convert(make_model([node("Neg", "x")], feed))) as session:
        (y,) = session.run(None, feed)
        session.trim()
        assert session.memory == 0
    session.close()
    for use in (lambda: session.run(None, feed), lambda: session.inputs, lambda: session.profile, session.reset_state):
        with pytest.raises(linnet.Error, match="closed"):
            use()
    assert (y == -feed["x"]).all()


@pytest.mark.parametrize("is_file", [False, True])
def test_a_session_shares_the_model_of_another_and_outlives_it(model, is_file, tmp_path):
    path = tmp_path / "model.lnt"
    path.write_bytes(model)
    with linnet.Session(path if is_file else bytearray(model)) as first:
        path.unlink()
        second = linnet.Session(first, threads=2)
    assert_close(second.run(None, {"x": X}), EXPECTED)
    with pytest.raises(linnet.Error, match="closed"):
        linnet.Session(first)
