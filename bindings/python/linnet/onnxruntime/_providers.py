"""Execution providers, devices and memory. Linnet stands in for the CPU's, and has no other."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from linnet.onnxruntime._enums import OrtAllocatorType, OrtHardwareDeviceType, OrtMemType

CPU = "CPUExecutionProvider"

Providers: TypeAlias = Sequence[str | tuple[str, Mapping[Any, Any]]] | None


def require_cpu(device_type: str) -> None:
    if device_type.lower() != "cpu":
        raise RuntimeError(f'Linnet has memory only on the device "cpu", not on "{device_type}"')


def warn_of_others(providers: Providers) -> None:
    """As ONNX Runtime does with one that it was built without, the session goes on with the CPU."""
    for provider in [providers] if isinstance(providers, str) else providers or ():
        name = provider[0] if isinstance(provider, tuple | list) else provider
        if name != CPU:
            warnings.warn(f"{name} is not available; Linnet runs the model with {CPU}", stacklevel=3)


def get_available_providers() -> list[str]:
    return [CPU]


def get_all_providers() -> list[str]:
    """ONNX Runtime's common ones. Libraries check the names that their users give against this list."""
    names = "Tensorrt CUDA MIGraphX ROCM OpenVINO Dnnl VitisAI QNN Nnapi CoreML Dml WebGpu Xnnpack CANN Azure CPU"
    return [f"{name}ExecutionProvider" for name in names.split()]


def get_device() -> str:
    return "CPU"


@dataclass(frozen=True)
class OrtHardwareDevice:
    type: OrtHardwareDeviceType = OrtHardwareDeviceType.CPU
    vendor: str = ""
    vendor_id: int = 0
    device_id: int = 0
    metadata: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class OrtEpDevice:
    ep_name: str = CPU
    ep_vendor: str = "Linnet"
    ep_metadata: dict[str, str] = field(default_factory=dict)
    ep_options: dict[str, str] = field(default_factory=dict)
    device: OrtHardwareDevice = field(default_factory=OrtHardwareDevice)


def get_ep_devices() -> list[OrtEpDevice]:
    return [OrtEpDevice()]


class OrtDevice:
    @staticmethod
    def make(ort_device_name: str, device_id: int, vendor_id: int = -1) -> "OrtDevice":
        require_cpu(ort_device_name)
        return OrtDevice()

    def device_id(self) -> int:
        return 0

    def device_type(self) -> int:
        return OrtHardwareDeviceType.CPU.value


@dataclass(frozen=True)
class OrtMemoryInfo:
    name: str = "Cpu"
    allocator_type: OrtAllocatorType = OrtAllocatorType.ORT_ARENA_ALLOCATOR
    device_id: int = 0
    mem_type: OrtMemType = OrtMemType.DEFAULT


class OrtArenaCfg:
    """Tunes an allocator that Linnet does not have: each plan lays out its own memory."""

    def __init__(self, *settings: int | Mapping[str, int]) -> None:
        self.settings = settings


def create_and_register_allocator(mem_info: OrtMemoryInfo, arena_config: OrtArenaCfg | None) -> None:
    require_cpu(mem_info.name)
