"""Random operators and inputs with defaults, in the programs."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest

from harness import command, convert, noisy_default


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(noisy_default(), "model.onnx")
    Path("model.lnt").write_bytes(convert("model.onnx"))


def drawn(*words):
    command("linnet", "run", "model.lnt", "-o", "out", *words)
    return np.load("out/y.npy")[0]


def test_run_repeats_its_numbers_only_with_a_seed():
    assert drawn("--seed", 7) == drawn("--seed", 7)
    assert len({drawn() for _ in range(4)}) > 1


def test_run_takes_the_default_unless_the_input_is_given():
    assert 100 <= drawn() <= 101
    assert 5 <= drawn("--input-value", "w=5") <= 6


def test_compare_gives_both_models_the_same_noise():
    Path("data").mkdir()
    np.savez("data/given.npz", w=np.float32([0]))
    report = json.loads(command("linnet", "compare", "model.onnx", "model.lnt", "--data", "data", "--json").stdout)
    assert report["outputs"][0]["worst_error"] == 0


def test_inspect_and_benchmark_model_know_the_input():
    assert (
        json.loads(command("linnet", "inspect", "model.lnt", "--json").stdout)["inputs_with_defaults"][0]["name"] == "w"
    )
    words = ["--graph=model.lnt", "--num_runs=1", "--min_secs=0", "--warmup_min_secs=0", "--verbose=true"]
    assert 'Input "w"' not in command("benchmark_model", *words).stdout
    assert 'Input "w"' in command("benchmark_model", *words, "--input_layer_value_range=w,1,2").stdout
