"""SessionOptions and RunOptions."""

import copy
import operator
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from enum import Enum
from typing import Any, NoReturn

from numpy.typing import NDArray

from linnet._core import Session
from linnet.onnxruntime import _errors as errors
from linnet.onnxruntime._enums import (
    ExecutionMode,
    ExecutionOrder,
    GraphOptimizationLevel,
    OrtExecutionProviderDevicePolicy,
)
from linnet.onnxruntime._providers import CPU, OrtEpDevice
from linnet.onnxruntime._values import OrtValue


def _checked(name: str, value: Any, kind: type) -> Any:
    if kind is bool and not isinstance(value, str):
        return bool(value)
    if kind is int:
        return operator.index(value)
    if (kind in (str, bool) or issubclass(kind, Enum)) and not isinstance(value, kind):
        raise TypeError(f"{name} must be of type {kind.__name__}, not {type(value).__name__}")
    return value


@dataclass(slots=True, eq=False)
class _Options:
    """A misspelt attribute or a value of the wrong type is an error, and so is never ignored."""

    logid: str = ""
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    _config: dict[str, str] = field(default_factory=dict, repr=False)

    def __setattr__(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, _checked(name, value, type(getattr(self, name, None))))

    def _add_entry(self, key: str, value: str) -> None:
        self._config[_checked("the key", key, str)] = _checked(f"the value of {key}", value, str)

    def _entry(self, key: str) -> str:
        if key not in self._config:
            raise RuntimeError(f'these options have no entry "{key}"')
        return self._config[key]


@dataclass(slots=True, eq=False)
class SessionOptions(_Options):
    intra_op_num_threads: int = 0
    """0 means one for each CPU."""
    inter_op_num_threads: int = 0
    graph_optimization_level: GraphOptimizationLevel = GraphOptimizationLevel.ORT_ENABLE_ALL
    execution_mode: ExecutionMode = ExecutionMode.ORT_SEQUENTIAL
    execution_order: ExecutionOrder = ExecutionOrder.DEFAULT
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    enable_profiling: bool = False
    profile_file_prefix: str = "onnxruntime_profile_"
    optimized_model_filepath: str = ""
    use_deterministic_compute: bool = False
    use_per_session_threads: bool = True
    _sizes_by_name: dict[str, int] = field(default_factory=dict, repr=False)
    _sizes_by_denotation: dict[str, int] = field(default_factory=dict, repr=False)
    _shared_initializers: dict[str, NDArray[Any]] = field(default_factory=dict, repr=False)
    _external_initializers: dict[str, NDArray[Any]] = field(default_factory=dict, repr=False)
    _data_in_memory: dict[str, memoryview] = field(default_factory=dict, repr=False)
    _has_providers: bool = field(default=False, repr=False)
    _load_cancellation: threading.Event = field(default_factory=threading.Event, repr=False)

    def add_session_config_entry(self, key: str, value: str) -> None:
        self._add_entry(key, value)

    def get_session_config_entry(self, key: str) -> str:
        return self._entry(key)

    def add_free_dimension_override_by_name(self, dim_name: str, dim_value: int) -> None:
        self._sizes_by_name[dim_name] = operator.index(dim_value)

    def add_free_dimension_override_by_denotation(self, dim_denotation: str, dim_value: int) -> None:
        self._sizes_by_denotation[dim_denotation.lower()] = operator.index(dim_value)

    def add_initializer(self, name: str, ortvalue: OrtValue) -> None:
        """Replaces the initializer of that name, in any model that has one."""
        if name in self._shared_initializers:
            raise RuntimeError(f'initializer "{name}" has been added already')
        self._shared_initializers[name] = ortvalue._numbers()

    def add_external_initializers(self, names: Sequence[str], ortvalues: Sequence[OrtValue]) -> None:
        self._external_initializers.update(zip(names, (value._numbers() for value in ortvalues), strict=True))

    def add_external_initializers_from_files_in_memory(
        self, names: Sequence[str], buffers: Sequence[Any], lengths: Sequence[int]
    ) -> None:
        for name, buffer, length in zip(names, buffers, lengths, strict=True):
            self._data_in_memory[name] = memoryview(buffer).cast("B")[:length]

    def register_custom_ops_library(self, library_path: str) -> NoReturn:
        raise errors.Fail(f"{library_path} is for ONNX Runtime; Linnet's operators come from linnet.load_plugin")

    def add_provider(self, provider_name: str, provider_options: Mapping[str, str]) -> None:
        if provider_name != CPU:
            raise errors.InvalidArgument(f"{provider_name} is not available; Linnet has only {CPU}")
        self._has_providers = True

    def add_provider_for_devices(self, ep_devices: Sequence[OrtEpDevice], provider_options: Mapping[str, str]) -> None:
        for device in ep_devices:
            self.add_provider(device.ep_name, provider_options)

    def set_provider_selection_policy(self, policy: OrtExecutionProviderDevicePolicy) -> None:
        """Every policy ends at the CPU."""
        self._has_providers = True

    def has_providers(self) -> bool:
        return self._has_providers

    def set_load_cancellation_flag(self, cancel: bool) -> None:
        """Ends a conversion that another thread has begun with these options."""
        self._load_cancellation.set() if cancel else self._load_cancellation.clear()

    def _check_load_cancellation(self) -> None:
        if self._load_cancellation.is_set():
            raise errors.ModelLoadCanceled("the options' load cancellation flag is set")

    def _snapshot(self) -> "SessionOptions":
        """Programs change their options for the next session, which must not reach this one."""
        snapshot = copy.copy(self)
        for entry in fields(SessionOptions):
            if isinstance(table := getattr(self, entry.name), dict):
                setattr(snapshot, entry.name, dict(table))
        return snapshot


@dataclass(slots=True, eq=False)
class RunOptions(_Options):
    only_execute_path_to_fetches: bool = False
    _terminate: bool = field(default=False, repr=False)
    _running: dict[object, Session] = field(default_factory=dict, repr=False)
    _lock: threading.Lock = field(default_factory=threading.Lock, repr=False)

    @property
    def terminate(self) -> bool:
        """Makes the runs with these options fail: those under way, and later ones."""
        return self._terminate

    @terminate.setter
    def terminate(self, value: bool) -> None:
        self._terminate = value
        if value and (runs := list(self._running)):
            threading.Thread(target=self._cancel, args=[runs], daemon=True).start()

    def add_run_config_entry(self, key: str, value: str) -> None:
        self._add_entry(key, value)

    def get_run_config_entry(self, key: str) -> str:
        return self._entry(key)

    def add_active_adapter(self, adapter: object) -> NoReturn:
        raise errors.NotImplemented("Linnet has no LoRA adapters; feed their weights as inputs")

    def _cancel(self, runs: list[object]) -> None:
        """A cancel that comes just before its run is lost, so it is repeated until the run is over."""
        while runs:
            with self._lock:
                runs = [run for run in runs if run in self._running]
                for run in runs:
                    self._running[run].cancel()
            time.sleep(0.001)

    @contextmanager
    def _governing(self, session: Session) -> Iterator[None]:
        """Encloses one run."""
        run = object()
        self._running[run] = session
        try:
            if self._terminate:
                raise errors.Fail("the run options' terminate flag is set")
            yield
        finally:
            with self._lock:
                del self._running[run]
        if self._config.get("memory.enable_memory_arena_shrinkage"):
            session.trim()
