"""ONNX Runtime's Python interface, on Linnet.

import linnet.onnxruntime as ort

outputs = ort.InferenceSession("model.onnx").run(None, {"image": array})
ort.install()  # For libraries that import onnxruntime themselves.
"""

from linnet.onnxruntime._binding import IOBinding
from linnet.onnxruntime._enums import (
    ExecutionMode,
    ExecutionOrder,
    GraphOptimizationLevel,
    OrtAllocatorType,
    OrtExecutionProviderDevicePolicy,
    OrtHardwareDeviceType,
    OrtMemType,
)
from linnet.onnxruntime._environment import (
    AdapterFormat,
    LoraAdapter,
    ModelCompiler,
    SparseTensor,
    disable_telemetry_events,
    enable_telemetry_events,
    get_build_info,
    get_version_string,
    has_collective_ops,
    preload_dlls,
    register_execution_provider_library,
    set_default_logger_severity,
    set_default_logger_verbosity,
    set_global_thread_pool_sizes,
    set_seed,
)
from linnet.onnxruntime._install import install
from linnet.onnxruntime._metadata import ModelMetadata, NodeArg
from linnet.onnxruntime._options import RunOptions, SessionOptions
from linnet.onnxruntime._providers import (
    OrtArenaCfg,
    OrtDevice,
    OrtEpDevice,
    OrtHardwareDevice,
    OrtMemoryInfo,
    create_and_register_allocator,
    get_all_providers,
    get_available_providers,
    get_device,
    get_ep_devices,
)
from linnet.onnxruntime._session import InferenceSession
from linnet.onnxruntime._values import OrtValue, copy_tensors

__all__ = [
    "AdapterFormat",
    "ExecutionMode",
    "ExecutionOrder",
    "GraphOptimizationLevel",
    "IOBinding",
    "InferenceSession",
    "LoraAdapter",
    "ModelCompiler",
    "ModelMetadata",
    "NodeArg",
    "OrtAllocatorType",
    "OrtArenaCfg",
    "OrtDevice",
    "OrtEpDevice",
    "OrtExecutionProviderDevicePolicy",
    "OrtHardwareDevice",
    "OrtHardwareDeviceType",
    "OrtMemType",
    "OrtMemoryInfo",
    "OrtValue",
    "RunOptions",
    "SessionOptions",
    "SparseTensor",
    "copy_tensors",
    "create_and_register_allocator",
    "disable_telemetry_events",
    "enable_telemetry_events",
    "get_all_providers",
    "get_available_providers",
    "get_build_info",
    "get_device",
    "get_ep_devices",
    "get_version_string",
    "has_collective_ops",
    "install",
    "preload_dlls",
    "register_execution_provider_library",
    "set_default_logger_severity",
    "set_default_logger_verbosity",
    "set_global_thread_pool_sizes",
    "set_seed",
]
__version__ = get_version_string()
SessionIOBinding = IOBinding

# Last, since it repeats the names above.
from linnet.onnxruntime import capi as capi  # noqa: E402
