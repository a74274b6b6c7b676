"""Writes small .ms files, and runs MindSpore Lite's own converter where scripts/benchmark/setup has installed it."""

import os
import subprocess
from pathlib import Path

import flatbuffers
import numpy as np
import pytest

from catalogue import table

DTYPES = {"object": 12, "bool": 30, "int8": 32, "int32": 34, "int64": 35, "uint8": 37, "float16": 42, "float32": 43}
PEERS = Path(os.environ.get("LINNET_ZOO", Path.home() / ".cache/linnet-yardstick/zoo")).parent


def write(builder, value):
    """A dict is a table by its places. A list is a vector of tables. Scalars are NumPy's, so that they have widths."""
    if isinstance(value, str):
        return builder.CreateString(value)
    if isinstance(value, np.ndarray):
        return builder.CreateNumpyVector(value.ravel())
    if isinstance(value, list):
        offsets = [write(builder, each) for each in value]
        builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            builder.PrependUOffsetTRelative(offset)
        return builder.EndVector()
    children = {place: write(builder, each) for place, each in value.items() if not isinstance(each, np.generic)}
    builder.StartObject(max(value, default=0) + 1)
    for place, each in value.items():
        if place in children:
            builder.PrependUOffsetTRelativeSlot(place, children[place], 0)
        else:
            getattr(builder, f"Prepend{each.dtype.name.capitalize()}Slot")(place, each.item(), None)
    return builder.EndObject()


def field(value):
    """Python's numbers and lists stand for the format's usual types: int64, float32 and bool."""
    if isinstance(value, bool | np.generic | str | dict) or (isinstance(value, list) and isinstance(value[0], dict)):
        return np.bool_(value) if isinstance(value, bool) else value
    array = np.asarray(value)
    return array.astype(np.float32 if array.dtype == np.float64 else array.dtype)[()]


def indices(numbers):
    return np.array(numbers, np.uint32)


class MsModel:
    """Tensors are their indices, and an array in their place becomes a constant."""

    def __init__(self):
        self.tensors, self.nodes, self.blocks = [], [], []

    def tensor(self, like=None, name="", *, shape=None, levels=(), data=False):
        tensor = {9: name}
        if like is not None:
            tensor |= {
                1: np.int32(DTYPES[like.dtype.name]),
                2: np.int32(like.shape if shape is None else shape).reshape(-1),
            }
        if data:
            tensor[6] = np.frombuffer(like.tobytes(), np.uint8)
        if levels:
            tensor[7] = [{0: np.float64(scale), 1: np.int32(zero), 6: np.bool_(True)} for scale, zero in levels]
        self.tensors.append(tensor)
        return len(self.tensors) - 1

    def node(self, name, inputs, *fields, outputs=1):
        """`fields` are the attributes in their order, with None for a default."""
        inputs = [x if isinstance(x, int) else self.tensor(np.asarray(x), data=True) for x in inputs]
        results = [self.tensor() for _ in range(outputs)] if isinstance(outputs, int) else outputs
        attributes = {place: field(value) for place, value in enumerate(fields) if value is not None}
        number = name if isinstance(name, int) else table()[name]["number"]
        self.nodes.append(
            {
                0: f"node{len(self.nodes)}",
                2: {0: np.uint8(number), 1: attributes},
                3: indices(inputs),
                4: indices(results),
            }
        )
        return results[0] if len(results) == 1 else results

    def end_block(self, inputs, outputs):
        """Makes a subgraph of the nodes since the last one."""
        first = sum(len(block[3]) for block in self.blocks)
        self.blocks.append({1: indices(inputs), 2: indices(outputs), 3: indices(range(first, len(self.nodes)))})

    def save(self, path, inputs, outputs, *, identifier=b"MSL2", obfuscated=False):
        builder = flatbuffers.Builder()
        root = {
            3: indices(inputs),
            4: indices(outputs),
            6: self.nodes,
            7: self.tensors,
            8: self.blocks,
            9: np.bool_(obfuscated),
        }
        builder.Finish(write(builder, root), identifier)
        path.write_bytes(builder.Output())
        return path


CONVERT = """
import sys
import mindspore_lite as ms
for source in sys.argv[2:]:
    converter = ms.Converter()
    converter.save_type = ms.ModelType.MINDIR_LITE
    try:
        converter.convert(ms.FmkType.ONNX, source, source[: -len(".onnx")], "", sys.argv[1])
    except RuntimeError:
        pass
"""


def convert_with_mindspore(sources, config=""):
    """Writes a .ms file beside each ONNX file that it takes."""
    python = PEERS / "mindspore/bin/python"
    if not python.exists():
        pytest.skip(f"needs the MindSpore Lite that scripts/benchmark/setup installs in {PEERS}")
    subprocess.run([python, "-c", CONVERT, config, *sources], check=True, capture_output=True, timeout=300)
