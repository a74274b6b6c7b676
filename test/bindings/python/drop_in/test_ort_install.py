"""install() makes `import onnxruntime` give Linnet. Each case is a process of its own."""

import pickle

import onnx
from side_by_side import layer, output_of, start_python

from linnet.onnxruntime.capi import onnxruntime_pybind11_state as errors

LIBRARY = """
import importlib.metadata, importlib.util
import linnet
linnet.onnxruntime.install()
linnet.onnxruntime.install()

import onnxruntime.capi.onnxruntime_pybind11_state as state
from onnxruntime import InferenceSession
from onnxruntime.capi import _pybind_state as C
from onnxruntime.capi.onnxruntime_inference_collection import InferenceSession as Inner
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument, NoSuchFile
import onnxruntime

assert onnxruntime is linnet.onnxruntime and Inner is InferenceSession and state.NoSuchFile is NoSuchFile
assert importlib.util.find_spec("onnxruntime") and importlib.metadata.version("onnxruntime").startswith("1.")
assert C.get_available_providers() == ["CPUExecutionProvider"]
onnxruntime.set_default_logger_severity(3), onnxruntime.disable_telemetry_events(), onnxruntime.preload_dlls()
try:
    InferenceSession("absent.onnx")
except NoSuchFile:
    print(InferenceSession("model.onnx").get_inputs()[0].name, "onnx" in sys.modules)
"""


def test_a_library_gets_linnet_where_onnx_runtime_is_not_installed(tmp_path):
    onnx.save(layer(), "model.onnx")
    script = """
import sys, numpy, linnet
sys.path[:] = [folder for folder in sys.path if "-packages" not in folder]
import importlib.util
assert not importlib.util.find_spec("onnxruntime")
"""
    assert output_of(start_python(script + LIBRARY)) == ["x", "False"]


def test_the_tools_of_an_installed_onnx_runtime_work_on_linnet_and_verify_refuses_to():
    onnx.save(layer(), "model.onnx")
    script = """
import numpy
from onnxruntime.quantization import quantize_dynamic
quantize_dynamic("model.onnx", "small.onnx")
feed = {"x": numpy.ones((1, 3), "f")}
exact, rough = (InferenceSession(name).run(None, feed)[0] for name in ("model.onnx", "small.onnx"))
print(0 < abs(exact - rough).max() < 0.1, "libonnxruntime" in open("/proc/self/maps").read())
try:
    linnet.verify("model.onnx")
except linnet.Error as error:
    print("install()" in str(error))
"""
    assert output_of(start_python("import sys" + LIBRARY + script)) == ["x", "False", "True", "False", "True"]


def test_a_late_install_warns_and_takes_effect():
    script = """
import warnings, onnxruntime, linnet.onnxruntime
with warnings.catch_warnings(record=True) as caught:
    linnet.onnxruntime.install()
from onnxruntime.capi.onnxruntime_pybind11_state import Fail
print(caught[0].category.__name__, issubclass(Fail, linnet.Error))
"""
    assert output_of(start_python(script)) == ["RuntimeWarning", "True"]


def test_an_exception_crosses_processes():
    error = pickle.loads(pickle.dumps(errors.InvalidArgument("why")))
    assert (type(error), str(error)) == (errors.InvalidArgument, "[ONNXRuntimeError] : 2 : INVALID_ARGUMENT : why")
