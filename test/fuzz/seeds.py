"""A pytest plug-in that keeps the small files which the tests convert or write, for the fuzzers to start from."""

import contextlib
import hashlib
import os
from pathlib import Path

import numpy as np
import pytest

import linnet
import linnet.backend

CORPUS = Path(os.environ["LINNET_CORPUS"])
LARGEST = 16384
LARGEST_TABLES = 262144


def keep_text_tables(model):
    with contextlib.suppress(linnet.Error):
        content = linnet.Session(model).attachments.get("linnet.text")
        if content and len(content) <= LARGEST_TABLES:
            (CORPUS / "text" / hashlib.sha1(content).hexdigest()).write_bytes(content)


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


def keeping_tables(create):
    def wrapper(self, model, *arguments, **options):
        create(self, model, *arguments, **options)
        keep_text_tables(model)

    return wrapper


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
    monkeypatch.setattr(linnet.Tokenizer, "__init__", keeping_tables(linnet.Tokenizer.__init__))
