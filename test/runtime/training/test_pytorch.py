"""Ten steps of each optimiser agree with PyTorch's, on networks that its exporter has written."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import linnet
from harness import convert, relative_error


def test_losses_and_weights_agree(tmp_path):
    python = Path(os.environ.get("LINNET_TORCH_PYTHON", ""))
    if not python.is_file():
        pytest.skip("needs PyTorch: run scripts/benchmark/setup, or name a Python with it in LINNET_TORCH_PYTHON")
    subprocess.run([python, "-B", Path(__file__).with_name("torch_oracle.py"), tmp_path], check=True)
    records = sorted(tmp_path.glob("*.npz"))
    assert len(records) == 20
    for record in records:
        (network, optimizer), expected = record.stem.split("-"), dict(np.load(record))
        x, labels, losses = (expected.pop(key) for key in ("x", "labels", "losses"))
        model = convert(tmp_path / f"{network}.onnx", trainable=".*", optimizer=optimizer, train_batch_norm=True)
        settings = {} if optimizer in ("sgd", "momentum") else {"epsilon": 1e-5}
        trainer = linnet.Trainer(model, learning_rate=0.01, weight_decay=0.05, **settings)
        found = [trainer.step({"x": each, "labels": own}) for each, own in zip(x, labels, strict=True)]
        np.testing.assert_allclose(found, losses, rtol=1e-3, err_msg=record.stem)
        weights = trainer.weights()
        assert weights.keys() == expected.keys()
        errors = {name: relative_error(weights[name], want) for name, want in expected.items()}
        print(record.stem, max(errors.values()))
        assert max(errors.values()) < 1e-3, (record.stem, errors)
