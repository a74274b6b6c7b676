"""Trainers that the application joins by a collective."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from samples import assert_same, batch, part, trainer_for

import linnet


def joined_pair(optimizer):
    barrier, offered = threading.Barrier(2, timeout=60), [None, None]

    def collective_of(device):
        def collective(numbers):
            offered[device] = numbers
            barrier.wait()
            total = offered[0] + offered[1]
            barrier.wait()
            return total

        return collective

    return [trainer_for(optimizer, collective=collective_of(device)) for device in range(2)]


def step_together(trainers, feeds):
    with ThreadPoolExecutor(2) as pool:
        return [pool.submit(trainer.step, feed) for trainer, feed in zip(trainers, feeds, strict=True)]


@pytest.mark.parametrize(("optimizer", "cut"), [("sgd", 4), ("adam", 4), ("momentum", 1)])
def test_two_trainers_match_one_with_both_batches(optimizer, cut):
    pair, single = joined_pair(optimizer), trainer_for(optimizer)
    for step in range(10):
        feed = batch(8, seed=step)
        single.step(feed)
        for future in step_together(pair, [part(feed, 0, cut), part(feed, cut, 8)]):
            future.result()
    assert_same(pair[0].weights(), pair[1].weights())
    assert_same(pair[0].weights(), single.weights(), 1e-4)


def test_a_failure_on_one_device_stops_the_update_on_both():
    pair = joined_pair("sgd")
    before = pair[0].weights()
    healthy, failing = step_together(pair, [batch(), batch() | {"labels": np.full(4, 9)}])
    assert "failed on one of the devices" in str(healthy.exception())
    assert "out of range" in str(failing.exception())
    for trainer in pair:
        assert_same(trainer.weights(), before)
    assert not any(future.exception() for future in step_together(pair, [batch(), batch(seed=1)]))
    assert_same(pair[0].weights(), pair[1].weights())


def test_what_the_collective_raises_reaches_the_caller():
    def offline(_numbers):
        raise ConnectionError

    trainer = trainer_for(collective=offline)
    with pytest.raises(ConnectionError):
        trainer.step(batch())
    assert_same(trainer.weights(), trainer_for().weights())
    with pytest.raises(linnet.Error, match="must sum its array"):
        trainer_for(collective=lambda numbers: numbers[:1]).step(batch())
