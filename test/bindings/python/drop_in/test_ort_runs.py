"""Feeds, results and errors of runs, on one thread and on several."""

import collections
import os
import queue
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper
from side_by_side import W, X, agree, both_raise, describe, layer, load, session_options

import linnet.onnxruntime as ort
from harness import assert_close, declare, make_model, node, noise
from linnet.onnxruntime.capi import onnxruntime_pybind11_state as errors

ML = {"domains": {"ai.onnx.ml": 1}}
FLOATS = helper.make_tensor_type_proto(TensorProto.FLOAT, None)


def identity(dtype):
    number = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return make_model([node("Identity", "x")], {"x": helper.make_tensor_value_info("x", number, None)})


def counter():
    """Takes as long as `trips` says."""
    ports = [declare(name, value) for name, value in {"i": 0, "go": True, "sum": X}.items()]
    results = [declare("more", True), declare("next", X)]
    body = helper.make_graph([node("Identity", "go", "more"), node("Sin", "sum", "next")], "body", ports, results)
    return make_model([node("Loop", "trips _ x", body=body)], {"trips": np.array(1), "x": X})


@pytest.mark.parametrize("names", [None, [], ["z"], ("z", "y", "z"), {"y": 0}.keys()], ids=str)
def test_outputs_come_in_the_order_of_their_names(names):
    agree(lambda ort: load(ort, layer()).run(output_names=names, input_feed={"x": X}, run_options=None))


@pytest.mark.parametrize(
    "feed",
    [
        {"x": np.asfortranarray(X)},
        {"x": X[:0]},
        {"x": X.view(type("Subclass", (np.ndarray,), {}))},
        {"x": X.tolist()},
        {"x": [[1, 2, 3]]},
        {"x": list(X.astype(np.float64))},
        {"x": X, "unused": None},
        collections.UserDict(x=X),
    ],
)
def test_what_onnx_runtime_takes_is_taken(feed):
    agree(lambda ort: load(ort, layer()).run(None, feed))


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        ("int64", [1.5, -2.5, True]),
        ("int64", np.ones(2, np.longlong)),
        ("uint64", [1, 2**63 + 1]),
        ("bool", [0, 2]),
        ("float16", [0.1, float("inf")]),
        ("object", ["a", "é"]),
        ("object", np.array([["a", "bc"]])),
        ("object", np.array(["a", 1, float("nan")], object)),
    ],
    ids=str,
)
def test_values_take_the_models_type(dtype, value):
    agree(lambda ort: load(ort, identity(dtype)).run(None, {"x": value}))


@pytest.mark.parametrize(
    ("dtype", "value"), [("int32", [np.array([2**40 + 5])]), ("float32", [1e300]), ("int64", [float("nan")])], ids=str
)
def test_a_list_never_wraps_or_overflows(dtype, value):
    with pytest.raises(RuntimeError, match='input "x"'):
        load(ort, identity(dtype)).run(None, {"x": value})


@pytest.mark.parametrize(
    ("kind", "names", "feed", "message"),
    [
        (ValueError, None, {}, r"\['x'\] are missing"),
        (ValueError, None, {"image": X}, r"\['x'\] are missing"),
        ("InvalidArgument", None, {"x": X, "q": X}, 'no input "q"'),
        ("InvalidArgument", ["q"], {"x": X}, 'no output "q"'),
        ("InvalidArgument", None, {"x": X.astype(np.float64)}, r"2 : INVALID_ARGUMENT.*tensor\(double\)"),
        ("InvalidArgument", None, {"x": X.T}, r"shape \[3, 2\]"),
        ("InvalidArgument", None, {"x": X[0]}, r"shape \[3\]"),
        ("InvalidArgument", None, {"x": {1: 2.0}}, "dict"),
        ("Fail", None, {"x": None}, "NoneType"),
        (RuntimeError, None, {"x": 1.0}, "float"),
        (RuntimeError, None, {"x": [[1.0], [1.0, 2.0]]}, "no tensor"),
        (RuntimeError, None, {"x": X.astype(np.complex64)}, "complex64"),
        (TypeError, "y", {"x": X}, "list of names"),
    ],
)
def test_a_bad_feed_raises_the_usual_exception_and_the_session_goes_on(kind, names, feed, message):
    sessions = {module: load(module, layer()) for module in (ort, onnxruntime)}
    both_raise(kind, lambda ort: sessions[ort].run(names, feed), message)
    agree(lambda ort: sessions[ort].run(None, {"x": X}))


@pytest.mark.parametrize(
    ("kind", "op", "other"), [("Fail", "Add", X.T), ("InvalidArgument", "Gather", np.array([[9]]))]
)
def test_a_failing_node_raises_the_usual_exception(kind, op, other):
    feed = {"x": X, "other": other}
    model = make_model([node(op, "x other")], feed, shapes={"x": ["a", "b"], "other": ["c", "d"]})
    both_raise(kind, lambda ort: load(ort, model).run(None, feed), op)


@pytest.mark.parametrize("constants", [{}, {"gain": np.float32(5)}], ids=["required", "with a default"])
def test_a_scalar_takes_any_shape(constants):
    model = make_model([node("Mul", "x gain")], {"x": X, "gain": np.float32(1)}, constants=constants)

    def program(ort):
        session = load(ort, model)
        return [session.run(None, {"x": X, "gain": noise(*shape)}) for shape in [(), (1,), (3,), (2, 1), ()]]

    agree(program)


def test_results_are_the_callers():
    session, x = load(ort, layer()), noise(4000, 3)
    results = [session.run(["y"], {"x": x * gain})[0] for gain in range(5)]
    results[0] += 1
    assert_close(results, [np.ones((4000, 4), np.float32), *((x * gain) @ W for gain in range(1, 5))])


def test_sequences_are_lists():
    listed = helper.make_value_info("items", helper.make_sequence_type_proto(FLOATS))
    model = make_model([node("SequenceInsert", "items x")], {"items": listed, "x": X})
    agree(lambda ort: (describe(load(ort, model)), load(ort, model).run(None, {"items": [W, X[0]], "x": X})))
    both_raise("InvalidArgument", lambda ort: load(ort, model).run(None, {"items": X, "x": X}), "takes a list")


@pytest.mark.parametrize("feed", [{}, {"x": None}, {"x": X}])
def test_an_optional_is_its_value_or_none(feed):
    optional = helper.make_optional_type_proto(helper.make_tensor_type_proto(TensorProto.FLOAT, ["n", 3]))
    x, y = (helper.make_value_info(name, optional) for name in "xy")
    model = make_model([node("Identity", "x")], {"x": x}, [y])
    agree(lambda ort: (describe(load(ort, model)), load(ort, model).run(None, feed)))


@pytest.mark.parametrize("is_declared", [False, True])
@pytest.mark.parametrize(
    ("key", "labels"),
    [
        (TensorProto.STRING, {"classlabels_strings": list("abc")}),
        (TensorProto.INT64, {"classlabels_int64s": [7, 1, 3]}),
    ],
)
def test_zip_map_gives_a_list_of_dicts(key, labels, is_declared):
    rows = helper.make_sequence_type_proto(helper.make_map_type_proto(key, FLOATS))
    outputs = [helper.make_value_info("y", rows)] if is_declared else None
    model = make_model([node("ZipMap", "x", domain="ai.onnx.ml", **labels)], {"x": X}, outputs, **ML)

    def program(ort):
        session = load(ort, model)
        return describe(session), session.run(None, {"x": X}), session.get_modelmeta().custom_metadata_map

    agree(program)


@pytest.mark.parametrize(
    ("key", "vocabulary", "given", "wrong"),
    [
        (TensorProto.STRING, {"string_vocabulary": ["b", "a", "c"]}, {"a": 1.5, "c": 2.0, "other": 9.0}, {1: 1.0}),
        (TensorProto.INT64, {"int64_vocabulary": [300, -1, 5]}, {-1: 1.5, 300: 2.0}, {"a": 1.0}),
    ],
)
def test_a_dict_feeds_a_dict_vectorizer(key, vocabulary, given, wrong):
    features = helper.make_value_info("x", helper.make_map_type_proto(key, FLOATS))
    nodes = [node("DictVectorizer", "x", "row", domain="ai.onnx.ml", **vocabulary), node("MatMul", "row w")]
    model = make_model(nodes, {"x": features}, constants={"w": W}, **ML)
    agree(lambda ort: (describe(load(ort, model))[0], load(ort, model).run(None, {"x": given})))
    both_raise("InvalidArgument", lambda ort: load(ort, model).run(None, {"x": wrong}), "must be a dict")


def test_threads_share_a_session_whose_files_are_gone(cache):
    session, feeds = load(ort, counter()), [{"trips": np.array(3000 + i), "x": X + i} for i in range(16)]
    for path in cache.iterdir():
        path.unlink()
    want = [load(onnxruntime, counter()).run(None, feed) for feed in feeds]
    with ThreadPoolExecutor(4) as threads:
        assert_close(list(threads.map(lambda feed: session.run(None, feed), feeds)), want)


def test_a_run_does_not_wait_for_another_and_terminate_ends_only_its_own():
    session, options = load(ort, counter()), ort.RunOptions()
    with ThreadPoolExecutor(2) as threads:
        endless = [threads.submit(session.run, None, {"trips": np.array(2**40), "x": X}, options) for _ in range(2)]
        while len(options._running) < 2 and not any(run.done() for run in endless):
            time.sleep(0.001)
        assert_close(session.run(None, {"trips": np.array(1), "x": X}, ort.RunOptions()), [np.sin(X)])
        assert not any(run.done() for run in endless)
        options.terminate = True
        for run in endless:
            with pytest.raises(errors.Fail, match="terminate"):
                run.result()
    options.terminate = False
    assert session.run(None, {"trips": np.array(100_000), "x": X}, options)[0].shape == X.shape


def test_terminate_holds_for_later_runs():
    def program(ort):
        options = ort.RunOptions()
        options.terminate = True
        load(ort, layer()).run(None, {"x": X}, options)

    both_raise("Fail", program, "terminate")


def test_run_async_calls_back_on_another_thread():
    def program(ort):
        session, answers = load(ort, layer(), session_options(ort, intra_op_num_threads=2)), queue.Queue()

        def callback(results, data, error):
            answers.put((results, data, bool(error), threading.current_thread() is threading.main_thread()))

        def answer(x):
            session.run_async(["z"], {"x": x}, callback, "data")
            return answers.get(timeout=60)

        with pytest.raises(ValueError, match="missing"):
            session.run_async(None, {}, callback, None)
        return answer(X), answer(X.T)

    assert agree(program)[1] == ([], "data", True, False)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_session_works_in_a_forked_child():
    session, answers = load(ort, layer(), ort.SessionOptions()), queue.SimpleQueue()

    def is_right():
        session.run_async(["y"], {"x": X}, lambda results, *_: answers.put(results), None)
        return np.allclose(answers.get(timeout=60)[0], X @ W, atol=1e-5)

    assert is_right()
    if (child := os.fork()) == 0:
        try:
            os._exit(0 if is_right() else 1)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
