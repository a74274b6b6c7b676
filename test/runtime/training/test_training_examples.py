"""The examples that train on the MNIST digits."""

import os
import re
import subprocess
import sys

from harness import ROOT


def percentages(example, *arguments):
    words = [sys.executable, ROOT / "examples" / example, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    printed = subprocess.check_output(words, text=True, env=environment, timeout=300)
    return [float(number) for number in re.findall(r"([0-9.]+)%", printed)]


def test_a_cnn_learns_the_digits_and_a_resumed_run_ends_with_the_same_bits(tmp_path):
    (accuracy,) = percentages("train_digits.py", "whole")
    assert accuracy >= 96
    percentages("train_digits.py", "resumed", "--epochs", 2)
    assert (tmp_path / "resumed/digits.lnt").read_bytes() != (tmp_path / "whole/digits.lnt").read_bytes()
    percentages("train_digits.py", "resumed")
    for name in ("digits.lnt", "digits.checkpoint"):
        assert (tmp_path / "resumed" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


def test_clients_under_flower_beat_each_of_them_alone():
    *alone, together = percentages("federated_digits.py", ".", "--rounds", 3)
    assert len(alone) == 3
    assert together > max(alone)
