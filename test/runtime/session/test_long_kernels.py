"""A deadline stops a run within one long call, and does not wait for its end."""

import time

import numpy as np
import pytest
from forms import single_node

import linnet
from harness import convert, noise


def shuffled(count):
    return (np.arange(count, dtype=np.uint32) * np.uint32(2654435761) >> 8).astype(np.float32)


def recurrent(op, gates, **attributes):
    size = 512
    operands = [np.ones((12_000, 1, 1), np.float32), noise(1, gates * size, 1), noise(1, gates * size, size) / 64]
    return single_node(op, operands, constant=[1, 2], hidden_size=size, **attributes)


def suppression():
    boxes = np.broadcast_to(np.float32([0, 0, 1, 1]), (1, 100_000, 4)).copy()
    return single_node("NonMaxSuppression", [boxes, shuffled(10**7).reshape(1, 100, -1), [2]], constant=[2])


# Each takes a second or more of the thread's own time, which other processes do not change.
CALLS = {
    "LSTM": lambda: recurrent("LSTM", 4),
    "GRU": lambda: recurrent("GRU", 3, linear_before_reset=1),
    "TopK": lambda: single_node("TopK", [shuffled(10**7), [10**7]], "y i", constant=[1]),
    "TopK of rows": lambda: single_node("TopK", [shuffled(10**7).reshape(-1, 10_000), [10_000]], "y i", constant=[1]),
    "Unique": lambda: single_node("Unique", [shuffled(10**7)]),
    "NonMaxSuppression": suppression,
}


@pytest.mark.parametrize("name", CALLS)
def test_a_deadline_stops_a_long_call(name, monkeypatch):
    monkeypatch.setenv("LINNET_ISA", "baseline")
    model, feed = CALLS[name]()
    session = linnet.Session(
        convert(model, check=False), 1, "native", timeout=0.15 if name in ("LSTM", "GRU") else 0.02
    )
    start = time.thread_time()
    with pytest.raises(linnet.CancelledError, match="time limit"):
        session.run(None, feed)
    assert time.thread_time() - start < 0.6
