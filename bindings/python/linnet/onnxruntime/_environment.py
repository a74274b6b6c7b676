"""The module's functions that concern the whole process."""

import operator
from dataclasses import dataclass
from typing import NoReturn

from linnet import _core
from linnet.onnxruntime import _errors as errors

# The release of ONNX Runtime whose interface this is, since libraries choose their calls by it.
VERSION = "1.32.0"


@dataclass
class _Environment:
    seed: int | None = None
    threads: int = 0
    """For sessions without use_per_session_threads."""


environment = _Environment()


def set_seed(seed: int) -> None:
    """Makes the random operators of later sessions repeat their numbers."""
    environment.seed = operator.index(seed) % 2**63


def set_global_thread_pool_sizes(intra_op_num_threads: int = 0, inter_op_num_threads: int = 0) -> None:
    environment.threads = operator.index(intra_op_num_threads)


def get_version_string() -> str:
    return VERSION


def get_build_info() -> str:
    return f"Linnet {_core.__version__}, with the interface of ONNX Runtime {VERSION}"


def has_collective_ops() -> bool:
    return False


def set_default_logger_severity(severity: int) -> None:
    """Linnet logs nothing, at any level."""
    if not 0 <= severity <= 4:
        raise RuntimeError(f"the severity is {severity}, but must be from 0 (verbose) to 4 (fatal)")


def set_default_logger_verbosity(verbosity: int) -> None:
    """Linnet logs nothing, at any level."""


def enable_telemetry_events() -> None:
    """Linnet has no telemetry."""


def disable_telemetry_events() -> None:
    """Linnet has no telemetry."""


def preload_dlls(cuda: bool = True, cudnn: bool = True, msvc: bool = True, directory: str | None = None) -> None:
    """Linnet needs no library of CUDA's."""


def register_execution_provider_library(registration_name: str, library_path: str) -> NoReturn:
    raise errors.Fail(f"{library_path} is a provider for ONNX Runtime, which Linnet cannot load")


class _Refusing(type):
    def __getattr__(cls, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        cls()

    def __call__(cls, *arguments: object, **options: object) -> NoReturn:
        raise errors.NotImplemented(f"Linnet has no {cls.__name__}")


# Programs import these for their annotations. Any other use is refused.
class SparseTensor(metaclass=_Refusing): ...


class LoraAdapter(metaclass=_Refusing): ...


class AdapterFormat(metaclass=_Refusing): ...


class ModelCompiler(metaclass=_Refusing): ...
