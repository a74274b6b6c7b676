"""Limits, cancelling and Ctrl-C. Work that is to be stopped would take hours, so a test that ends has seen it stop."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager

import numpy as np
import onnx
import pytest

import linnet
from harness import convert, make_model, node, noise
from networks import FOR_EVER, counting_loop, trips
from tracing import linear, op, trace


@pytest.fixture(scope="module")
def loop():
    return convert(counting_loop())


@pytest.fixture(scope="module")
def slow_training():
    """Its work is the square of its batch."""

    def function(x):
        x = linear(x, 2, 1)
        line = x.reshape(1, 1, -1)
        return x + op.ReduceMean(op.MaxPool(line, kernel_shape=[2**21 + 1], pads=[2**20] * 2), keepdims=0)

    return convert(trace(function, {"x": noise(1, 2)}, {"x": ["batch", 2]}), trainable=".*", loss="mse", check=False)


def batch(size):
    return {"x": np.ones((size, 2), np.float32), "labels": np.ones((size, 1), np.float32)}


@contextmanager
def ctrl_c_soon():
    """The signal comes after 50 ms of the process's own work, and so during the call."""
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def cancelled_from_another_thread(host, work):
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(work)
        while wait([future], 0.005).not_done:
            host.cancel()
    with pytest.raises(linnet.CancelledError, match="was cancelled"):
        future.result()


@pytest.mark.parametrize(
    ("limits", "kind", "message"),
    [
        ({"loop_limit": 1000}, linnet.LimitError, "1000 trips, which is the loop limit"),
        ({"memory_limit": 100_000}, linnet.LimitError, "the memory limit is 100000"),
        ({"timeout": 0.01, "loop_limit": FOR_EVER}, linnet.CancelledError, "time limit of 10 ms"),
    ],
)
def test_a_run_past_a_limit_names_it_and_the_next_one_works(loop, limits, kind, message):
    session = linnet.Session(convert(counting_loop(stacks=True)) if "memory_limit" in limits else loop, **limits)
    with pytest.raises(kind, match=message):
        session.run(None, trips(FOR_EVER))
    assert session.run(None, trips(3))[0] == 3


@pytest.mark.parametrize(("limit", "name"), [("node_limit", "node"), ("nesting_limit", "nesting")])
def test_a_model_past_a_limit_gets_no_session(limit, name):
    with pytest.raises(linnet.LimitError, match=f"the {name} limit is 1"):
        linnet.Session(convert(counting_loop(depth=2)), **{limit: 1})


@pytest.mark.parametrize("value", [0, -1, float("nan")])
def test_a_limit_is_above_zero(loop, value):
    with pytest.raises(linnet.Error, match="timeout must be above 0"):
        linnet.Session(loop, timeout=value)
    with pytest.raises(TypeError, match="time_limit"):
        linnet.Session(loop, time_limit=1)


def test_a_decimal_timeout_is_not_rounded_up(loop):
    with pytest.raises(linnet.CancelledError, match="time limit of 7 ms"):
        linnet.Session(loop, timeout=0.007, loop_limit=float("inf")).run(None, trips(FOR_EVER))


@pytest.mark.parametrize("threads", [1, 2])
def test_another_thread_or_ctrl_c_ends_a_run(loop, threads):
    session = linnet.Session(loop, threads, loop_limit=FOR_EVER)
    cancelled_from_another_thread(session, lambda: session.run(None, trips(FOR_EVER)))
    assert session.run(None, trips(1000))[0] == 1000
    with ctrl_c_soon():
        session.run(None, trips(FOR_EVER))
    assert session.run(None, trips(1000))[0] == 1000


def test_a_step_that_is_stopped_leaves_the_trainer_as_it_was(slow_training):
    expected = linnet.Trainer(slow_training)
    expected.step(batch(2))
    trainer, large = linnet.Trainer(slow_training, provider="reference"), batch(2**21)
    cancelled_from_another_thread(trainer, lambda: trainer.step(large))
    with ctrl_c_soon():
        trainer.step(large)
    with pytest.raises(linnet.CancelledError, match="time limit"):
        linnet.Trainer(slow_training, timeout=0.01).step(large)
    trainer.step(batch(2))
    assert trainer.updates == 1
    for name, weight in expected.weights().items():
        np.testing.assert_allclose(trainer.weights()[name], weight, rtol=1e-5)


def test_a_trainer_has_a_memory_limit(slow_training):
    trainer = linnet.Trainer(slow_training, memory_limit=2**26)
    with pytest.raises(linnet.LimitError, match=f"the memory limit is {2**26}"):
        trainer.step(batch(2**24))
    assert trainer.updates == 0


def test_a_second_thread_cannot_run_or_close_a_running_session():
    def meanwhile():
        for use in (lambda: session.run(None, feed), session.close, session.trim):
            with pytest.raises(linnet.Error, match="already running"):
                use()
        done.set()

    def observe(*_):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(meanwhile).result()

    feed, done = {"x": np.float32([4])}, threading.Event()
    session = linnet.Session(convert(make_model([node("Sqrt", "x")], feed)), observer=observe)
    assert session.run(None, feed)[0] == 2
    assert done.is_set()


def test_the_converter_has_a_memory_limit_and_ctrl_c_ends_it(tmp_path):
    def function(x):
        for layer in range(40):
            x = op.Tanh(linear(x, 256, 256, seed=layer))
        return x

    source, target = tmp_path / "model.onnx", tmp_path / "model.lnt"
    onnx.save(trace(function, {"x": noise(2048, 256)}), source)
    with pytest.raises(linnet.LimitError, match="the memory limit is 100000"):
        linnet.convert(source, target, memory_limit=100_000)
    with ctrl_c_soon():
        linnet.convert(source, target, check_budget=100)
    assert not target.exists()
    assert linnet.convert(source, target, memory_limit=10**8, check=False).nodes > 0


def test_the_converter_names_its_memory_limit_when_a_kernel_meets_it():
    model = trace(lambda x: x + op.ReduceSum(op.NonZero(np.ones((10, 10, 10), bool))), {"x": np.array(0)})
    with pytest.raises(linnet.LimitError, match="the memory limit is 10000"):
        convert(model, memory_limit=10_000)


def test_only_the_checksum_notices_a_changed_weight():
    feed = {"x": np.float32([1])}
    content = convert(make_model([node("Mul", "x w")], feed, constants={"w": np.float32([1234.5, 1])}))
    damaged = content.replace(np.float32(1234.5).tobytes(), np.float32(1234.75).tobytes())
    assert linnet.Session(content, verify_checksum=True).run(None, feed)[0][0] == 1234.5
    assert linnet.Session(damaged, verify_checksum=False).run(None, feed)[0][0] == 1234.75
    with pytest.raises(linnet.Error, match="checksum is wrong"):
        linnet.Session(damaged)
