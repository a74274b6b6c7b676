"""Exports small networks from PyTorch, and records ten steps of each optimiser on them.

A Python with PyTorch runs it:  python torch_oracle.py test/golden/pytorch
"""

import copy
import sys
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import nn

STEPS, BATCH, CLASSES = 10, 6, 5
RATE, DECAY, EPSILON = 0.01, 0.05, 1e-5
OPTIMIZERS = {
    "sgd": torch.optim.SGD,
    "momentum": partial(torch.optim.SGD, momentum=0.9),
    "adam": partial(torch.optim.Adam, eps=EPSILON),
    "adamw": partial(torch.optim.AdamW, eps=EPSILON),
    "rmsprop": partial(torch.optim.RMSprop, eps=EPSILON, centered=True),
}


def cnn(norm):
    return nn.Sequential(
        *(nn.Conv2d(3, 8, 3, padding=1), norm(8), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(8, 8, 3, stride=2, padding=1, groups=8), nn.Hardswish(), nn.Conv2d(8, 16, 1), norm(16), nn.SiLU()),
        *(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(16, CLASSES)),
    )


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm, self.head = nn.LSTM(6, 8, batch_first=True, bidirectional=True), nn.Linear(16, CLASSES)

    def forward(self, x):
        return self.head(self.lstm(x)[0].mean(1))


class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding, self.head = nn.Embedding(20, 16), nn.Linear(16, CLASSES)
        self.layer = nn.TransformerEncoderLayer(16, 4, 32, dropout=0, activation="gelu", batch_first=True)

    def forward(self, x):
        return self.head(self.layer(self.embedding(x))[:, 0])


def images():
    """Few distinct values, so that they compress."""
    return (torch.randn(STEPS, BATCH, 3, 12, 12) * 16).round() / 16


NETWORKS = {
    "cnn": (lambda: cnn(nn.Identity), images),
    "batch_norm": (lambda: cnn(nn.BatchNorm2d), images),
    "lstm": (Recurrent, lambda: torch.randn(STEPS, BATCH, 7, 6)),
    "transformer": (Transformer, lambda: torch.randint(20, (STEPS, BATCH, 7))),
}


def strip(path):
    """Drops the exporter's stack traces, which name the paths of the machine that ran it."""
    model = onnx.load(path)
    for graph in [model.graph, *model.functions]:
        for part in [graph, *graph.node, *graph.value_info]:
            part.ClearField("metadata_props")
    for part in [*model.graph.input, *model.graph.output, *model.graph.initializer]:
        part.ClearField("metadata_props")
    onnx.save(model, path)


def record(name, folder):
    torch.manual_seed(0)
    network, x = (make() for make in NETWORKS[name])
    labels = torch.randint(CLASSES, (STEPS, BATCH))
    # Or the exporter would merge those that are equal.
    with torch.no_grad():
        for tensor in [*network.parameters(), *network.buffers()]:
            if tensor.is_floating_point():
                tensor += 0.05 * torch.rand_like(tensor)
    # Its optimiser would fold batch norms, and make initializers of the zeros that an LSTM starts from.
    options = {"input_names": ["x"], "external_data": False, "verbose": False, "optimize": False}
    torch.onnx.export(network.eval(), (x[0],), folder / f"{name}.onnx", **options)
    records = {}
    for kind, make_optimizer in OPTIMIZERS.items():
        trained, losses = copy.deepcopy(network).train(), []
        optimizer = make_optimizer(trained.parameters(), lr=RATE, weight_decay=DECAY)
        for step in range(STEPS):
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(trained(x[step]), labels[step])
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        weights = {key: value for key, value in trained.state_dict().items() if value.is_floating_point()}
        records |= {f"{kind}/{key}": value for key, value in {"losses": losses, **weights}.items()}
    np.savez_compressed(folder / f"{name}.npz", x=x, labels=labels, **records)
    strip(folder / f"{name}.onnx")


if __name__ == "__main__":
    torch.set_num_threads(1)
    for each in NETWORKS:
        record(each, Path(sys.argv[1]))
