"""Small models for the programs' tests. Each test runs in an empty folder of its own."""

from pathlib import Path

import numpy as np
import pytest

from harness import convert, declare, make_model, node, noise


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def save():
    """Writes a ModelProto as model.onnx, and converted as model.lnt."""

    def write(model):
        Path("model.onnx").write_bytes(model.SerializeToString())
        Path("model.lnt").write_bytes(convert(model))

    return write


@pytest.fixture
def echo(save):
    """Saves a model whose output y is its input x."""

    def write(dtype=np.float32, shape=(2, 3)):
        save(make_model([node("Identity", "x")], {"x": np.zeros((), dtype)}, shapes={"x": shape}))

    return write


@pytest.fixture
def dense(save):
    """Saves y = softmax(h), with h = x @ w, and x [batch, 4] as x.npy. Returns x, h and y."""
    x, w = noise(2, 4), noise(4, 6)
    nodes = [node("MatMul", "x w", "h", name="project"), node("Softmax", "h", name="normalise")]
    save(make_model(nodes, {"x": x}, [declare("y", x, ["batch", 6])], constants={"w": w}, shapes={"x": ["batch", 4]}))
    np.save("x.npy", x)
    return x, x @ w, np.exp(x @ w) / np.exp(x @ w).sum(axis=1, keepdims=True)
