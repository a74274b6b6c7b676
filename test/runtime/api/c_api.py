"""The shared library through ctypes, for tests that want Python's tools beside the C API."""

import ctypes
from ctypes import POINTER, byref, c_char_p, c_float, c_int32, c_int64, c_size_t, c_uint8, c_void_p

import numpy as np

from harness import PROGRAMS

library = ctypes.CDLL(PROGRAMS.parent / "lib" / "liblinnet.so")
library.linnet_last_error.restype = c_char_p


class RefusedError(Exception):
    pass


def call(name, *arguments):
    if getattr(library, f"linnet_{name}")(*arguments) != 0:
        raise RefusedError(library.linnet_last_error().decode())


def create(name, *arguments):
    handle = c_void_p()
    call(name, *arguments, byref(handle))
    return handle


def structure(**fields):
    return type("Structure", (ctypes.Structure,), {"_fields_": list(fields.items())})


Tensor = structure(dtype=c_int32, rank=c_int32, shape=c_int64 * 8, data=c_void_p, size=c_size_t)
Plane = structure(data=c_void_p, size=c_size_t, row_stride=c_int32, pixel_stride=c_int32)
Frame = structure(format=c_int32, width=c_int32, height=c_int32, planes=Plane * 3)
FrameOptions = structure(
    crop=c_int32 * 4,
    **dict.fromkeys(["rotation", "mirror", "width", "height", "fit"], c_int32),
    padding=c_uint8,
    bgr=c_int32,
    mean=c_float * 3,
    deviation=c_float * 3,
)
ValueInfo = structure(
    name=c_char_p,
    dtype=c_int32,
    rank=c_int32,
    shape=c_int64 * 8,
    symbols=c_char_p * 8,
    container_count=c_size_t,
    containers=c_void_p,
    scale=c_float,
    zero_point=c_int32,
    alias=c_char_p,
)
Attachment = structure(name=c_char_p, data=c_void_p, size=c_size_t)
library.linnet_model_input.restype = library.linnet_model_output.restype = POINTER(ValueInfo)
library.linnet_model_attachment.restype = POINTER(Attachment)


def run(session):
    """The first output, which is float32 or uint8."""
    call("session_run", session)
    call("session_output", session, c_size_t(0), byref(output := Tensor()))
    values = np.frombuffer(ctypes.string_at(output.data, output.size), {1: np.float32, 2: np.uint8}[output.dtype])
    return values.reshape(output.shape[: output.rank])
