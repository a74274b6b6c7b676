"""Real models with their expected outputs, and a way to run them on another platform's library."""

import subprocess
from typing import NamedTuple

import numpy as np
import pytest

from harness import ROOT, convert, oracle, relative_error
from real_models import SHARED_FEEDS, zoo_folder


class Case(NamedTuple):
    file: bytes
    feed: dict
    expected: list

    def assert_matches(self, outputs):
        """Takes the bytes of each."""
        for output, want in zip(outputs, self.expected, strict=True):
            assert relative_error(np.frombuffer(output, want.dtype).reshape(want.shape), want) <= 1e-4

    def run(self, folder, *words, **options):
        """Runs test/abi/run_model.c by that command, and checks the outputs. Returns the tier."""
        (folder / "model.lnt").write_bytes(self.file)
        for i, value in enumerate(self.feed.values()):
            value.tofile(folder / f"in{i}")
        result = subprocess.run(
            [*words, "model.lnt"], cwd=folder, capture_output=True, text=True, check=False, **options
        )
        if result.returncode != 0:
            raise RuntimeError(result.stderr)
        self.assert_matches([(folder / f"out{i}").read_bytes() for i in range(len(self.expected))])
        return result.stdout.strip()


def case_of(model, feed):
    file = convert(model, input_shapes={name: value.shape for name, value in feed.items()}, check=False)
    return Case(file, feed, oracle(model).run(None, feed))


def real_case(name):
    if name not in SHARED_FEEDS:
        return case_of(zoo_folder(name) / "model.onnx", dict(np.load(zoo_folder(name) / "inputs.npz")))
    if not (source := ROOT.parent / f"shared/models/{name}.onnx").exists():
        pytest.skip(f"needs {source}")
    return case_of(source, SHARED_FEEDS[name]())
