"""A few hundred of the random graphs. scripts/random-graphs runs any range of seeds."""

import numpy as np
import pytest
from random_graphs.compare import assert_matches, compare, generate


@pytest.mark.parametrize("seed", range(400))
def test_a_random_graph_matches_onnxruntime(seed):
    compare(seed)


def test_a_seed_always_gives_the_same_graph():
    assert generate(7)[0] == generate(7)[0] != generate(8)[0]


@pytest.mark.parametrize("error", [3e-4, np.nan])
def test_one_wrong_element_is_a_difference(error):
    want = np.ones(10_000, np.float32)
    got = want.copy()
    got[123] += error
    with pytest.raises(AssertionError, match="y is off by"):
        assert_matches(["y"], [got], [want], "native")


@pytest.mark.parametrize(("got", "message"), [([1e12, 1.01, np.nan], "is off by"), ([1e12, 1, 0], "has lost a NaN")])
def test_a_huge_element_or_a_nan_excuses_nothing(got, message):
    with pytest.raises(AssertionError, match=message):
        assert_matches(["y"], [np.float32(got)], [np.float32([1e12, 1, np.nan])], "native", max_ordinary=1e3)
