"""Writes the models that the XCTest tests load."""

from pathlib import Path

import numpy as np
from onnx import TensorProto

from harness import convert, make_model, node, noise, subgraph


def models():
    step = subgraph([node("Add", "sum one", "next")], "i go sum", "go next")
    loop = make_model(
        [node("Loop", "trips _ x", body=step)],
        {"x": noise(1), "trips": np.array(0)},
        constants={"one": np.float32(1)},
        shapes={"x": ["n"]},
    )
    total = make_model(
        [node("Add", "x sum"), node("Identity", "y", "next")], {"x": noise(1), "sum": noise(1)}, ["y", "next"]
    )
    return {
        "double": convert(make_model([node("Add", "x x")], {"x": noise(1, 2)}, shapes={"x": ["rows", 2]})),
        "image": convert(make_model([node("Identity", "x")], {"x": noise(1, 3, 2, 2)})),
        "text": convert(make_model([node("Cast", "x", to=TensorProto.STRING)], {"x": noise(1)})),
        "loop": convert(loop),
        "total": convert(total, state={"sum": "next"}),
    }


if __name__ == "__main__":
    folder = Path(__file__).parent / "Tests/Models"
    folder.mkdir(exist_ok=True)
    for name, file in models().items():
        (folder / f"{name}.lnt").write_bytes(file)
