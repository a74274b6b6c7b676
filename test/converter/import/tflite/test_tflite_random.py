"""TFLite's random operators. These test the distributions, and the bounds are five standard errors."""

import numpy as np
import pytest
from numpy import float32, int32, int64
from tflite_cases import Case
from tflite_writer import converted

import linnet

COUNT = 40_000
ERROR = 5 / np.sqrt(COUNT)
forms = pytest.mark.parametrize("is_computed", [False, True])


def drawing(case, is_computed=False):
    """A function that runs one session again each time."""
    inputs = case.free if is_computed else set()
    session = linnet.Session(converted(case.model(inputs)))
    return lambda: session.run(None, case.feeds(inputs)[0])[0]


@forms
def test_uniform_numbers_fill_the_unit_range_evenly(is_computed):
    y = drawing(Case("RANDOM_UNIFORM", [4, COUNT // 4], out=float32, seed=1, seed2=2), is_computed)()
    assert (y.dtype, y.shape) == (float32, (4, COUNT // 4))
    assert 0 <= y.min() < y.max() < 1
    np.testing.assert_allclose(np.histogram(y, 4, (0, 1))[0] / COUNT, 0.25, atol=ERROR / 2)


@forms
def test_normal_numbers_have_their_mean_scale_and_tails(is_computed):
    y = drawing(Case("RANDOM_STANDARD_NORMAL", [COUNT], out=float32, seed=1, seed2=2), is_computed)()
    assert (y.dtype, y.shape) == (float32, (COUNT,))
    assert (y.mean(), y.std()) == pytest.approx((0, 1), abs=ERROR)
    assert np.mean(np.abs(y) > 1.96) == pytest.approx(0.05, abs=ERROR / 4)


@forms
@pytest.mark.parametrize("dtype", [int32, int64])
def test_multinomial_takes_logarithms_of_weights(dtype, is_computed):
    logits = float32([[0, -np.inf, np.log(3)], [200, 200, -np.inf]])
    y = drawing(Case("MULTINOMIAL", logits, COUNT, out=dtype, seed=1, seed2=2), is_computed)()
    assert (y.dtype, y.shape) == (dtype, (2, COUNT))
    shares = np.array([np.bincount(row, minlength=3) for row in y]) / COUNT
    np.testing.assert_allclose(shares, [[0.25, 0, 0.75], [0.5, 0.5, 0]], atol=ERROR / 2)
    assert not shares[np.isinf(logits)].any()


@pytest.mark.parametrize("name", ["RANDOM_UNIFORM", "RANDOM_STANDARD_NORMAL"])
def test_each_run_draws_anew_and_only_seeds_repeat_a_session(name):
    def two_runs(seed, seed2):
        draw = drawing(Case(name, [8], out=float32, seed=seed, seed2=seed2))
        return draw().tolist(), draw().tolist()

    first, second = two_runs(1, 2)
    assert first != second
    assert two_runs(1, 2) == (first, second)
    assert two_runs(1, 3) != (first, second)
    assert two_runs(0, 0) != two_runs(0, 0)
