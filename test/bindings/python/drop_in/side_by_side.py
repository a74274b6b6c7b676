"""Runs a program on ONNX Runtime and on linnet.onnxruntime. A program is a function of the module."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

import linnet.onnxruntime
from harness import assert_close, make_model, node, noise

X, W = noise(2, 3), noise(3, 4)


def layer(weights=W):
    """y = x @ w, and z = -y."""
    nodes = [node("MatMul", "x w"), node("Neg", "y", "z")]
    outputs = [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["n", 4]) for name in "yz"]
    return make_model(nodes, {"x": X}, outputs, constants={"w": weights}, shapes={"x": ["n", 3]})


def save_with_data(model, folder):
    folder.mkdir(exist_ok=True)
    onnx.save(model, folder / "model.onnx", save_as_external_data=True, location="weights.bin", size_threshold=0)
    return folder / "model.onnx"


def session_options(ort, config=None, **attributes):
    options = ort.SessionOptions()
    for name, value in {"intra_op_num_threads": 1, "log_severity_level": 4, **attributes}.items():
        setattr(options, name, value)
    for key, value in (config or {}).items():
        options.add_session_config_entry(key, value)
    return options


def load(ort, model, options=None):
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else model
    return ort.InferenceSession(source, options or session_options(ort))


def describe(session):
    groups = session.get_inputs(), session.get_outputs(), session.get_overridable_initializers()
    return [[(arg.name, arg.type, arg.shape, str(arg)) for arg in group] for group in groups]


def assert_same(got, want):
    assert type(got) is type(want)
    if isinstance(want, np.ndarray):
        assert_close(got, want)
    elif isinstance(want, dict):
        assert_same(sorted(got.items()), sorted(want.items()))
    elif isinstance(want, list | tuple):
        for got_item, want_item in zip(got, want, strict=True):
            assert_same(got_item, want_item)
    else:
        assert got == (pytest.approx(want, rel=1e-4, abs=1e-5) if isinstance(want, float) else want)


def agree(program):
    """Asserts that both give the same, and returns it."""
    got = program(linnet.onnxruntime)
    assert_same(got, program(onnxruntime))
    return got


def both_raise(kind, program, match=None):
    """`kind` is a built-in exception, or the name of one of ONNX Runtime's. `match` is for Linnet's message."""
    for ort, pattern in (onnxruntime, None), (linnet.onnxruntime, match):
        expected = getattr(ort.capi.onnxruntime_pybind11_state, kind) if isinstance(kind, str) else kind
        with pytest.raises(expected, match=pattern):
            program(ort)


def start_python(script, *arguments):
    path = os.pathsep.join([str(Path(linnet.__file__).parents[1]), os.environ.get("PYTHONPATH", "")])
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.Popen(command, env=os.environ | {"PYTHONPATH": path}, stdout=subprocess.PIPE, text=True)


def output_of(process):
    output, _ = process.communicate(timeout=120)
    assert process.returncode == 0
    return output.split()
