"""The AArch64 process in which estimate.py runs one engine under qemu.

guest.py convert ENGINE FOLDER
guest.py trace ENGINE FOLDER PRECISION LIBRARY
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import worker
from engines import ENGINES, Settings

if TYPE_CHECKING:
    from engines import Array, Feed, Run

# By their numbers in linnet.h.
DTYPES = {"float32": 1, "uint8": 2, "int8": 3, "int32": 6, "int64": 7, "bool": 9}


class Tensor(ctypes.Structure):
    _fields_ = (
        ("dtype", ctypes.c_int),
        ("rank", ctypes.c_int32),
        ("shape", ctypes.c_int64 * 8),
        ("data", ctypes.c_void_p),
        ("size", ctypes.c_size_t),
    )

    def copy(self) -> Array:
        (dtype,) = (name for name, number in DTYPES.items() if number == self.dtype)
        elements: Array = np.frombuffer(ctypes.string_at(self.data, self.size), dtype)
        return elements.reshape(self.shape[: self.rank])


class LinnetSession:
    """Through the C API, since a cross build has no Python module."""

    def __init__(self, library: Path, path: Path, feed: Feed, settings: Settings) -> None:
        self.library = ctypes.CDLL(str(library))
        self.library.linnet_last_error.restype = ctypes.c_char_p
        self.model = self.create("model_load_file", bytes(path))
        options = self.create("options_create")
        self.call("options_set_threads", options, settings.threads)
        self.call("options_set_float16_arithmetic", options, settings.float16)
        self.session = self.create("session_create", self.model, options)
        # The session borrows them.
        self.inputs = {name: np.require(value, requirements="C") for name, value in feed.items()}
        for name, value in self.inputs.items():
            tensor = Tensor(DTYPES[value.dtype.name], value.ndim, value.shape, value.ctypes.data, value.nbytes)
            index = self.create("model_find_input", self.model, name.encode())
            self.call("session_set_input", self.session, index, ctypes.byref(tensor))

    def call(self, function: str, *arguments: object) -> None:
        if self.library[f"linnet_{function}"](*arguments) != 0:
            raise RuntimeError(self.library.linnet_last_error().decode())

    def create(self, function: str, *arguments: object) -> ctypes.c_size_t:
        """For a function whose last argument receives a handle or an index."""
        result = ctypes.c_size_t()
        self.call(function, *arguments, ctypes.byref(result))
        return result

    def run(self) -> list[Array]:
        self.call("session_run", self.session)
        tensors = [Tensor() for _ in range(self.library.linnet_model_output_count(self.model))]
        for index, tensor in enumerate(tensors):
            self.call("session_output", self.session, ctypes.c_size_t(index), ctypes.byref(tensor))
        return [tensor.copy() for tensor in tensors]


def mark() -> None:
    """A system call that fails, and that trace_plugin.c sees."""
    with contextlib.suppress(OSError):
        os.lseek(-1, 0x4C4E54, os.SEEK_SET)


def load_address(library: Path) -> int:
    mappings = (line for line in Path("/proc/self/maps").read_text().splitlines() if line.endswith(library.name))
    return int(next(mappings, "0").partition("-")[0], 16)


def trace(name: str, folder: Path, precision: str, library: Path) -> None:
    feed, expected = dict(np.load(folder / "inputs.npz")), dict(np.load(folder / "expected.npz"))
    path, settings = folder / name / ENGINES[name].file, Settings(threads=1, float16=precision == "float16")
    run: Run = (
        LinnetSession(library, path, feed, settings).run
        if name == "linnet"
        else ENGINES[name].load(path, feed, list(expected), settings)
    )
    error = worker.relative_error(run(), list(expected.values()))
    for _ in range(2):
        mark()
        run()
    mark()
    worker.report(error=error, load_address=load_address(library))
    # Some engines take long to shut down under qemu.
    os._exit(0)


if __name__ == "__main__":
    if sys.argv[1] == "trace":
        trace(sys.argv[2], Path(sys.argv[3]), sys.argv[4], Path(sys.argv[5]))
    else:
        worker.main()
