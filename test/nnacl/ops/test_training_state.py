"""Training primitives over several runs: the state that they keep, their random numbers, and their callbacks."""

from functools import partial

import numpy as np
import pytest
from training_cases import adam, adam_weight_decay, apply_momentum, centered_rms_prop, sgd

import linnet
from catalogue import prim
from harness import assert_close, convert, make_model, node, noise
from tracing import trace

W = noise(3, 19)
ZEROS = np.zeros_like(W)
primitive = partial(node, domain="ai.linnet")


def running_statistics(axes, groups):
    def update(x, _scale, _offset, mean, variance):
        grouped = x.reshape(2, 3, groups, -1)
        fresh = [each.reshape(-1, groups).mean(0) for each in (grouped.mean(axes), grouped.var(axes, ddof=1))]
        return 0.9 * mean + 0.1 * fresh[0], 0.9 * variance + 0.1 * fresh[1]

    return update


def norm_operands(groups):
    return {"x": noise(2, 3, 4), "scale": noise(4), "offset": noise(4), "MEAN": noise(groups), "VAR": np.ones(groups)}


# x is the input, and the operands in capitals are state. Each formula gives their next values.
UPDATES = {
    "SGD": (
        {"W": W, "x": W, "rate": 0.1, "V": ZEROS, "momentum": 0.9, "FIRST": 1},
        partial(sgd, dampening=0.5),
        {"dampening": 0.5},
    ),
    "ApplyMomentum": (
        {"W": W, "V": ZEROS, "rate": 0.1, "x": W, "momentum": 0.9},
        partial(apply_momentum, nesterov=0),
        {},
    ),
    "Adam": (
        {"W": W, "M": ZEROS, "V": ZEROS, "p1": 0.8, "p2": 0.6, "rate": 0.1, "b1": 0.9, "b2": 0.7, "e": 0.01, "x": W},
        adam,
        {},
    ),
    "AdamWeightDecay": (
        {"W": W, "M": ZEROS, "V": ZEROS, "rate": 0.1, "b1": 0.9, "b2": 0.7, "e": 0.01, "decay": 0.2, "x": W},
        adam_weight_decay,
        {},
    ),
    "CenteredRMSProp": (
        {"W": W, "V": ZEROS, "S": ZEROS, "M": ZEROS, "x": W, "rate": 0.1, "rho": 0.7, "momentum": 0.9, "e": 0.01},
        centered_rms_prop,
        {},
    ),
    "BatchNormTraining": (norm_operands(4), running_statistics((0, 1, 3), 4), {}),
    "InstanceNormTraining": (norm_operands(4), running_statistics((1, 3), 4), {}),
    "GroupNormTraining": (norm_operands(2), running_statistics((1, 3), 2), {"groups": 2}),
}


class Updater:
    """A session in which nothing reads the primitive's results, beside the formula's account of its state."""

    def __init__(self, name, provider=None, shapes=None):
        operands, self.formula, attributes = UPDATES[name]
        self.operands = {key: np.asarray(value, np.float32) for key, value in operands.items()}
        self.first = {key: value for key, value in self.operands.items() if key.isupper()}
        nodes = [primitive(name, list(operands), "unread", **attributes), primitive("Assert", "ok", message="not ok")]
        constants = {key: value for key, value in self.operands.items() if key != "x"}
        self.file = convert(
            make_model(nodes, {"x": self.operands["x"], "ok": np.array(True)}, constants=constants, shapes=shapes)
        )
        self.session, self.expected = linnet.Session(self.file, provider=provider), dict(self.first)

    def step(self, seed, ok=True):
        x = noise(*self.operands["x"].shape, seed=seed)
        self.session.run(None, {"x": x, "ok": np.array(ok)})
        values = self.formula(*[np.float64(each) for each in (self.operands | self.expected | {"x": x}).values()])
        self.expected = {key: np.asarray(value, np.float32) for key, value in zip(self.first, values, strict=True)}
        assert_state(self.session, self.expected)


def assert_state(session, expected):
    assert [info.name for info in session.state] == list(expected)
    assert_close([session.get_state(name) for name in expected], list(expected.values()))


@pytest.mark.parametrize("provider", ["native", "reference"])
@pytest.mark.parametrize("name", UPDATES)
def test_the_state_lasts_from_run_to_run_until_it_is_reset_or_set(name, provider):
    updater = Updater(name, provider)
    assert_state(updater.session, updater.first)
    for seed in (1, 2, 3):
        updater.step(seed)
    later = updater.expected
    assert_state(linnet.Session(updater.file), updater.first)
    updater.session.reset_state()
    updater.expected = updater.first
    assert_state(updater.session, updater.first)
    updater.step(4)
    for key, value in later.items():
        updater.session.set_state(key, value)
    updater.expected = later
    updater.step(5)


@pytest.mark.parametrize("name", UPDATES)
def test_a_failed_run_leaves_the_state_as_it_was(name):
    updater = Updater(name)
    updater.step(1)
    with pytest.raises(linnet.Error, match="not ok"):
        updater.step(2, ok=False)
    assert_state(updater.session, updater.expected)
    updater.step(3)


@pytest.mark.parametrize("name", ["BatchNormTraining", "InstanceNormTraining", "GroupNormTraining"])
def test_an_empty_batch_leaves_the_running_statistics_as_they_were(name):
    updater = Updater(name, shapes={"x": ["batch", 3, 4]})
    updater.step(1)
    updater.session.run(None, {"x": noise(0, 3, 4), "ok": np.array(True)})
    assert_state(updater.session, updater.expected)


def test_a_layer_reads_its_weight_from_before_the_update_and_a_second_update_follows_the_first():
    nodes = [
        primitive("ApplyMomentum", "w v rate g momentum", "once"),
        primitive("ApplyMomentum", "w v rate g momentum", "twice"),
        node("MatMul", "x w"),
    ]
    feed = {"x": noise(2, 3), "g": np.ones_like(W)}
    constants = {"w": W, "v": ZEROS, "rate": np.float32(1), "momentum": np.float32(0.5)}
    session = linnet.Session(convert(make_model(nodes, feed, constants=constants)))
    for moved in (0, 1 + 1.5, 1 + 1.5 + 1.75 + 1.875):
        assert_close(session.run(None, feed), [feed["x"] @ (W - moved)])


def test_dropout_keeps_its_share_with_a_new_mask_for_each_node_and_run():
    feed = {"x": noise(100, 100)}
    drop = partial(prim.DropoutTraining, keep_prob=0.25, outputs=2)
    session = linnet.Session(convert(trace(lambda x: (*drop(x), *drop(x)), feed)))
    results = session.run(None, feed) + session.run(None, feed)
    for y, mask in zip(results[::2], results[1::2], strict=True):
        assert set(np.unique(mask)) == {0, 1}
        assert_close(y, 4 * feed["x"] * mask)
    # Two independent masks share a sixteenth. Each bound is over four deviations away.
    masks = np.reshape(results[1::2], (4, -1))
    np.testing.assert_allclose(masks @ masks.T / 10_000, np.where(np.eye(4), 1 / 4, 1 / 16), atol=0.02)


@pytest.mark.parametrize("label", [-1, 19])
@pytest.mark.parametrize("name", ["NLLLoss", "SparseSoftmaxCrossEntropyWithLogits"])
def test_a_label_out_of_range_fails_the_run(name, label):
    feed = {"x": W, "labels": np.array([0, label, 0])}
    with pytest.raises(linnet.Error, match=f"the label {label} is out of range for 19 classes"):
        linnet.Session(convert(trace(getattr(prim, name), feed))).run(None, feed)


def trainer_of(nodes, feed, **callbacks):
    """Python takes these callbacks only for a trainer. It gets a layer that multiplies h by 1."""
    model = make_model([*nodes, node("Mul", "h w")], feed, constants={"w": np.float32([1])})
    return linnet.Trainer(convert(model, trainable="w", loss="mse"), **callbacks)


def test_summaries_reach_the_summarizer_though_nothing_reads_them():
    nodes = [
        primitive("ScalarSummary", "one", "h", tag="scalar"),
        primitive("TensorSummary", "x", "a", tag="tensor"),
        primitive("HistogramSummary", "x", "b", tag="histogram", buckets=5),
    ]
    feed, seen = {"x": np.append(W, np.float32([np.inf, np.nan])), "one": np.float32([7])}, {}
    trainer_of(nodes, feed, summarizer=seen.__setitem__).accumulate(feed | {"labels": feed["one"]})
    counts, edges = np.histogram(W, 5)
    histogram = np.float32([edges[:-1], edges[1:], counts]).T
    assert list(seen) == ["scalar", "tensor", "histogram"]
    assert_close(list(seen.values()), [np.float32(7), feed["x"], histogram])


def test_all_reduce_gives_what_the_collective_does():
    trainer = trainer_of([primitive("AllReduce", "x", "h")], {"x": W}, collective=lambda own: 2 * own + 1)
    assert_close(trainer.predict({"x": W}), 2 * W + 1)
