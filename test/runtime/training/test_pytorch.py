"""Ten steps of each optimiser agree with PyTorch's, as torch_oracle.py has recorded them."""

import numpy as np
import pytest

import linnet
from harness import ROOT, convert, relative_error

RECORDS = ROOT / "test/golden/pytorch"


@pytest.mark.parametrize("optimizer", ["sgd", "momentum", "adam", "adamw", "rmsprop"])
@pytest.mark.parametrize("network", ["cnn", "batch_norm", "lstm", "transformer"])
def test_losses_and_weights_agree(network, optimizer):
    record = np.load(RECORDS / f"{network}.npz")
    expected = {key.split("/")[1]: record[key] for key in record if key.startswith(f"{optimizer}/")}
    model = convert(RECORDS / f"{network}.onnx", trainable=".*", optimizer=optimizer, train_batch_norm=True)
    settings = {} if optimizer in ("sgd", "momentum") else {"epsilon": 1e-5}
    trainer = linnet.Trainer(model, learning_rate=0.01, weight_decay=0.05, **settings)
    found = [trainer.step({"x": x, "labels": labels}) for x, labels in zip(record["x"], record["labels"], strict=True)]
    np.testing.assert_allclose(found, expected.pop("losses"), rtol=1e-3)
    weights = trainer.weights()
    assert weights.keys() == expected.keys()
    errors = {name: relative_error(weights[name], want) for name, want in expected.items()}
    assert max(errors.values()) < 1e-3, errors
