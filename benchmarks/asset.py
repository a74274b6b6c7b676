"""Compares the speed of a model at an offset of 4 bytes in a zip file, as in an APK, with that at an aligned one.

.venv/bin/python benchmarks/asset.py MODEL.lnt INPUTS.npz
"""

import argparse
import ctypes
import statistics
import tempfile
import time
import zipfile
from collections.abc import Callable
from ctypes import byref, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import helper

# The Python module does not load from a descriptor.
library = ctypes.CDLL(str(Path(__file__).parents[1] / "build/lib/liblinnet.so"))
library.linnet_last_error.restype = ctypes.c_char_p
ALIGNED, AS_IN_AN_APK = 4096, 4100
HEADER_BYTES = 30


class Tensor(ctypes.Structure):
    _fields_ = (
        ("dtype", ctypes.c_int32),
        ("rank", ctypes.c_int32),
        ("shape", ctypes.c_int64 * 8),
        ("data", c_void_p),
        ("size", c_size_t),
    )


def call(name: str, *arguments: object) -> None:
    if getattr(library, f"linnet_{name}")(*arguments) != 0:
        raise SystemExit(f"error: {library.linnet_last_error().decode()}")


def timer(file: bytes, offset: int, feed: dict[str, NDArray[Any]]) -> Callable[[], float]:
    """Gives a function that runs the model once, and returns the seconds."""
    model, session, index = c_void_p(), c_void_p(), c_size_t()
    with tempfile.TemporaryFile() as apk:
        with zipfile.ZipFile(apk, "w") as archive:
            archive.writestr("m" * (offset - HEADER_BYTES), file)
        apk.flush()
        call("model_load_descriptor", apk.fileno(), c_uint64(offset), c_uint64(len(file)), byref(model))
    call("session_create", model, None, byref(session))
    for name, x in feed.items():
        call("model_find_input", model, name.encode(), byref(index))
        tensor = Tensor(helper.np_dtype_to_tensor_dtype(x.dtype), x.ndim, x.shape, x.ctypes.data, x.nbytes)
        call("session_set_input", session, index, byref(tensor))

    def seconds() -> float:
        start = time.perf_counter()
        call("session_run", session)
        return time.perf_counter() - start

    seconds()
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("inputs", type=Path)
    parser.add_argument("--rounds", type=int, default=100)
    arguments = parser.parse_args()
    feed = {name: np.array(x, order="C") for name, x in np.load(arguments.inputs).items()}
    timers = [timer(arguments.model.read_bytes(), offset, feed) for offset in (ALIGNED, AS_IN_AN_APK)]
    rounds = [[seconds() for seconds in timers] for _ in range(arguments.rounds)]
    aligned, in_apk = (1e3 * statistics.median(times) for times in zip(*rounds, strict=True))
    print(f"aligned {aligned:.2f} ms, at an offset of 4 bytes {in_apk:.2f} ms, ratio {in_apk / aligned:.3f}")


if __name__ == "__main__":
    main()
