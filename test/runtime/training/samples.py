"""Small networks to train, and batches for them."""

import numpy as np

import linnet
from harness import convert, make_model, node, noise
from tracing import weights

CLASSES = 4


def constants():
    return {
        "conv.weight": weights(8, 3, 3, 3),
        "norm.scale": 1 + noise(8) / 8,
        "norm.bias": noise(8, seed=1) / 8,
        "norm.mean": noise(8, seed=2) / 8,
        "norm.var": 1 + np.abs(noise(8, seed=3)),
        "head.weight": weights(CLASSES, 8),
        "head.bias": noise(CLASSES) / 8,
        "ratio": np.float32(0.5),
    }


def classifier(batch="batch", replaced=None):
    nodes = [
        node("Conv", "x conv.weight", "c", pads=[1] * 4),
        node("BatchNormalization", "c norm.scale norm.bias norm.mean norm.var", "n"),
        node("Relu", "n", "r"),
        node("GlobalAveragePool", "r", "p"),
        node("Flatten", "p", "f"),
        node("Dropout", "f ratio", "d"),
        node("Gemm", "d head.weight head.bias", transB=1),
    ]
    stored = constants() | (replaced or {})
    return make_model(nodes, {"x": noise(1, 3, 6, 6)}, constants=stored, shapes={"x": [batch, 3, 6, 6]})


def training_file(model=None, **options):
    return convert(classifier() if model is None else model, **{"trainable": ".*", **options})


def trainer_for(optimizer="sgd", **settings):
    return linnet.Trainer(training_file(optimizer=optimizer), **{"learning_rate": 0.05, **settings})


def batch(count=4, seed=0):
    """The mean of a sample's first channel tells its class."""
    labels = np.random.default_rng(seed).integers(CLASSES, size=count)
    x = noise(count, 3, 6, 6, seed=seed)
    x[:, 0] += labels[:, None, None] - np.float32(1.5)
    return {"x": x, "labels": labels}


def part(feed, start, end):
    return {name: array[start:end] for name, array in feed.items()}


def assert_same(got, want, tolerance=0):
    assert got.keys() == want.keys()
    for name, array in want.items():
        np.testing.assert_allclose(got[name], array, rtol=tolerance, atol=tolerance / 10, err_msg=name)
