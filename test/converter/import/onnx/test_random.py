"""Random operators. ONNX names no generator, so these test the distributions. Bounds are five standard errors."""

import numpy as np
import pytest

import linnet
from harness import check, convert, make_model, node, noise, run

COUNT = 40_000
ERROR = 5 / np.sqrt(COUNT)


def draw(op, x=None, **attributes):
    feed = {} if x is None else {"x": x}
    return run(make_model([node(op, list(feed), **attributes)], feed), feed)[0]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_uniform_numbers_fill_their_range_evenly(dtype):
    y = draw("RandomUniformLike", np.zeros(COUNT, dtype), low=2.0, high=6.0)
    assert y.dtype == dtype
    assert (y.min(), y.max()) == pytest.approx((2, 6), abs=0.01)
    np.testing.assert_allclose(np.histogram(y, 4, (2, 6))[0] / COUNT, 0.25, atol=ERROR / 2)


def test_normal_numbers_have_their_mean_scale_and_tails():
    y = (draw("RandomNormal", shape=[COUNT], mean=3.0, scale=2.0) - 3) / 2
    assert (y.mean(), y.std()) == pytest.approx((0, 1), abs=ERROR)
    assert np.mean(np.abs(y) > 1.96) == pytest.approx(0.05, abs=ERROR / 4)


def test_bernoulli_follows_each_chance():
    y = draw("Bernoulli", np.tile(np.float32([0, 0.3, 1]), (COUNT, 1)), dtype=9)
    assert y.mean(0).tolist() == [0, pytest.approx(0.3, abs=ERROR / 2), 1]


def test_multinomial_takes_logarithms_of_weights():
    y = draw("Multinomial", np.float32([[0, -np.inf, np.log(3)]]), sample_size=COUNT)
    assert (np.bincount(y[0]) / COUNT).tolist() == [
        pytest.approx(0.25, abs=ERROR / 2),
        0,
        pytest.approx(0.75, abs=ERROR / 2),
    ]


def test_each_node_and_each_run_draws_anew_but_a_seed_repeats():
    nodes = [node("RandomUniform", "", name, shape=[8]) for name in "ab"]
    converted = convert(make_model(nodes, {}, ["a", "b"]))
    session = linnet.Session(converted, seed=3)
    first, second = session.run(None, {}), session.run(None, {})
    assert len(np.unique([first, second])) == 32
    np.testing.assert_array_equal(linnet.Session(converted, seed=3).run(None, {}), first)


def test_dropout_drops_only_in_training():
    feed = {"x": noise(COUNT), "ratio": np.array(0.25, np.float32), "training": np.array(True)}
    model = make_model([node("Dropout", "x ratio training", "y mask")], feed)
    y, mask = run(model, feed)
    assert mask.mean() == pytest.approx(0.75, abs=ERROR / 2)
    np.testing.assert_allclose(y, feed["x"] * mask / 0.75, rtol=1e-6)
    check(model, {**feed, "training": np.array(False)}, [feed["x"], np.ones(COUNT, bool)])


def draws(content, **options):
    session = linnet.Session(content, **options)
    return [session.run(None, {"x": np.zeros(50, np.float32)})[0].tolist() for _ in range(2)]


@pytest.mark.parametrize("op", ["RandomUniformLike", "RandomNormalLike"])
def test_without_a_seed_sessions_differ_unless_they_are_given_one(op):
    content = convert(make_model([node(op, "x")], {"x": np.zeros(50, np.float32)}))
    assert draws(content) != draws(content)
    assert draws(content, seed=1) == draws(content, seed=1) != draws(content, seed=2)


@pytest.mark.parametrize("seed", [0.0, 7.0])
def test_a_nodes_own_seed_gives_the_same_numbers_in_every_session(seed):
    content = convert(make_model([node("RandomUniformLike", "x", seed=seed)], {"x": np.zeros(50, np.float32)}))
    first, second = draws(content)
    assert first != second
    assert [first, second] == draws(content) == draws(content, seed=3)
