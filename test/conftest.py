"""Fixtures that every test may use."""

import os

import pytest

pytest.register_assert_rewrite("harness", "catalogue")

from harness import ROOT  # noqa: E402


@pytest.fixture(scope="session")
def shared():
    """The folder of others' models and cases, which a user's checkout does not have."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs the models in {folder}")
    return folder
