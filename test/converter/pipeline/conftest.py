"""Fixtures for the converter's tests."""

import pytest

import linnet


@pytest.fixture
def report(tmp_path):
    """Converts a ModelProto, and returns the converter's report."""

    def of(model, **options):
        (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
        return linnet.convert(tmp_path / "model.onnx", tmp_path / "model.lnt", **options)

    return of
