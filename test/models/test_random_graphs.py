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
