"""The release workflow fits the scripts that it calls. `scripts/test workflow` lints it."""

import os
import re

import yaml

from harness import ROOT

JOBS = yaml.safe_load((ROOT / ".github/workflows/release.yml").read_text())["jobs"]


def commands(*jobs):
    return "\n".join(step.get("run", "") for job in jobs for step in job["steps"])


def test_the_scripts_and_suites_that_it_names_exist():
    called = commands(*JOBS.values())
    assert [path for path in re.findall(r"scripts/[\w/]+", called) if not os.access(ROOT / path, os.X_OK)] == []
    suites = set(re.findall(r"^suite_([\w-]+)\(", (ROOT / "scripts/test").read_text(), re.MULTILINE))
    assert {"wheel"} < set(re.findall(r"scripts/test ([\w-]+)", called)) <= suites


def test_each_packaging_script_has_a_job_that_hands_its_package_on():
    def packs(job):
        return any(step.get("with", {}).get("name", "").startswith("package-") for step in job["steps"])

    called = commands(*filter(packs, JOBS.values()))
    for script in [ROOT / "scripts/wheel", *(ROOT / "scripts/package").iterdir()]:
        assert f"{script.relative_to(ROOT)} dist" in called


def test_only_a_draft_is_made_and_only_after_every_other_job():
    assert set(JOBS["draft"]["needs"]) == JOBS.keys() - {"draft"}
    assert [name for name, job in JOBS.items() if "permissions" in job] == ["draft"]
    assert re.findall(r"gh release \w+ \S+ (--draft)?", commands(*JOBS.values())) == ["--draft"]
    assert not re.search(r"publish|twine|deploy", commands(*JOBS.values()))
