"""What the quantiser's tests share."""

import onnx
import pytest

import linnet


@pytest.fixture
def quantize(tmp_path):
    """Gives the session and the report."""

    def call(model, *arguments, **options):
        onnx.save(model, tmp_path / "model.onnx")
        report = linnet.quantize(tmp_path / "model.onnx", tmp_path / "model.lnt", *arguments, **options)
        return linnet.Session((tmp_path / "model.lnt").read_bytes(), profiling=True), report

    return call
