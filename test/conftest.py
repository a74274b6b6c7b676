"""Fixtures that every test may use, and the rule that in CI no test passes by skipping."""

import os
import re

import pytest

pytest.register_assert_rewrite("harness", "catalogue")

from harness import ROOT  # noqa: E402

ALLOWED_SKIPS = {
    "needs the models that scripts/benchmark/setup builds": "they are gigabytes; smaller ones run the same checks",
    "needs the models in .*shared": "others' models are never committed, so a checkout may lack that folder",
    "needs the (MindSpore Lite that|file that scripts/benchmark/compare)": "it is a peer of the benchmark",
    "this CPU has no |other CPUs are not slowed": "it depends on the machine; the Arm tiers run under qemu",
}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[-1]
        if not any(re.search(allowed, reason) for allowed in ALLOWED_SKIPS):
            report.outcome, report.longrepr = "failed", f"CI may not skip this test. {reason}"
    return report


@pytest.fixture(scope="session")
def shared():
    """The folder of others' models and cases, which a user's checkout does not have."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip(f"needs the models in {folder}")
    return folder
