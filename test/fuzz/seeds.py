"""A pytest plug-in that keeps the small files which the tests convert or write, for the fuzzers to start from."""

import hashlib
import os
from pathlib import Path

import numpy as np
import pytest

import linnet
import linnet.backend

CORPUS = Path(os.environ["LINNET_CORPUS"])
LARGEST = 16384


def keep(path):
    path = Path(os.fsdecode(path))
    if (
        path.suffix in (".lnt", ".onnx", ".ms", ".tflite", ".npy")
        and os.access(path, os.R_OK)
        and path.is_file()
        and path.stat().st_size <= LARGEST
    ):
        content = path.read_bytes()
        (CORPUS / path.suffix[1:] / hashlib.sha1(content).hexdigest()).write_bytes(content)


def keeping_files(function):
    def wrapper(*arguments, **options):
        try:
            return function(*arguments, **options)
        finally:
            for argument in arguments:
                if isinstance(argument, str | Path):
                    keep(argument)

    return wrapper


@pytest.fixture(autouse=True)
def _keep_files(monkeypatch):
    for module, name in [(linnet, "convert"), (linnet.backend, "convert"), (np, "save")]:
        monkeypatch.setattr(module, name, keeping_files(getattr(module, name)))
