"""Changes a converted file, with the classes that flatc makes of our schema, which know nothing of the loader."""

import importlib
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import flatbuffers
import numpy as np

from harness import ROOT


@cache
def generated():
    with tempfile.TemporaryDirectory() as folder:
        schema = (ROOT / "schema" / "model.fbs").read_text().replace("namespace linnet.schema", "namespace lnt")
        Path(folder, "model.fbs").write_text(schema)
        subprocess.run(["flatc", "--python", "--gen-object-api", "model.fbs"], cwd=folder, check=True)
        sys.path.append(folder)
        for path in Path(folder, "lnt").glob("[A-Z]*.py"):
            importlib.import_module(f"lnt.{path.stem}")
        sys.path.remove(folder)
    return sys.modules["lnt"]


def padded(size):
    return size + -size % 64


class File:
    """The arrays of `model` and of `constant` are views of `content`, so writing to them changes it."""

    def __init__(self, content):
        self.content = bytearray(content)
        self.model = generated().Model.ModelT.InitFromObj(generated().Model.Model.GetRootAs(self.content, 4))
        self.weights_start = padded(4 + int.from_bytes(content[:4], "little"))

    def constant(self, tensor, dtype):
        start = self.weights_start + tensor.offset
        return np.frombuffer(memoryview(self.content)[start : start + tensor.size], dtype)

    def repacked(self):
        """With the other changes to `model` too."""
        builder = flatbuffers.Builder()
        builder.FinishSizePrefixed(self.model.Pack(builder), b"LNT1")
        graph = builder.Output()
        return File(graph.ljust(padded(len(graph)), b"\0") + self.content[self.weights_start :])


def attribute(key, ints):
    made = generated().Attribute.AttributeT()
    made.key, made.ints = key, np.array(ints, np.int64)
    return made
