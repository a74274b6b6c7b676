"""The programs name each node that runs on a reference kernel, with its share of the time."""

import json
import re

import pytest

from harness import command, convert, make_model, node, noise


def saved(nodes, folder):
    (folder / "model.lnt").write_bytes(convert(make_model(nodes, {"x": noise(4, 120, 120)})))
    return folder / "model.lnt"


@pytest.fixture
def slow(tmp_path):
    return saved([node("Tanh", "x", "a"), node("Det", "a", name="volume")], tmp_path)


def reports(model):
    profile = command(
        "benchmark_model", f"--graph={model}", "--enable_op_profiling=true", "--num_runs=3", "--min_secs=0"
    )
    return command("linnet", "inspect", model).stdout, profile.stdout


def test_a_slow_node_is_named_with_its_share(slow):
    for text in reports(slow):
        assert re.search(
            r"On reference kernels, which are not tuned: ([\d.]+)% of the time\n +\1% +\w+ +volume\n", text
        )
    (entry,) = json.loads(command("linnet", "inspect", slow, "--json").stdout)["run"]["reference_nodes"]
    assert entry["node"] == "volume"
    assert 0 < entry["share"] < 1


def test_a_tuned_model_gets_no_such_list(tmp_path):
    assert not any("reference" in text for text in reports(saved([node("Tanh", "x")], tmp_path)))
