"""A slice of scripts/corruptions."""

import pytest

from corruptions import OUTCOMES, originals, trials


# Under AddressSanitizer, a cap on the address space would refuse every allocation.
@pytest.mark.plain_build
def test_a_damaged_model_gives_a_result_or_an_error(shared):
    outcomes = {seed: outcome for seed, _, outcome in trials(originals(shared / "models"), range(180))}
    assert {seed: outcome for seed, outcome in outcomes.items() if outcome not in OUTCOMES.values()} == {}
    assert {"ran", "refused"} <= set(outcomes.values())
