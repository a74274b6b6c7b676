"""InferenceSession."""

import os
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from numpy.typing import DTypeLike

from linnet.onnxruntime import _errors as errors
from linnet.onnxruntime._binding import IOBinding
from linnet.onnxruntime._config import DISABLED_OPTIMIZERS
from linnet.onnxruntime._metadata import ModelMetadata, NodeArg, ValueType
from linnet.onnxruntime._options import RunOptions, SessionOptions
from linnet.onnxruntime._profiler import Profiler
from linnet.onnxruntime._protobuf import MalformedError
from linnet.onnxruntime._providers import CPU, OrtMemoryInfo, Providers, warn_of_others
from linnet.onnxruntime._runner import Runner
from linnet.onnxruntime._values import OrtValue


def _node_args(types: Mapping[str, ValueType]) -> list[NodeArg]:
    return [NodeArg(name, value_type) for name, value_type in types.items()]


class InferenceSession:
    """Runs an ONNX model, which it converts on first use. Any number of threads may run it at once.

    Libraries read ONNX Runtime's private attributes too, so those have its names.
    """

    def __init__(
        self,
        path_or_bytes: str | bytes | os.PathLike[str],
        sess_options: SessionOptions | None = None,
        providers: Providers = None,
        provider_options: Sequence[Mapping[Any, Any]] | None = None,
        *,
        disabled_optimizers: Iterable[str] | None = None,
        **kwargs: Any,
    ) -> None:
        """The other keywords that ONNX Runtime reads choose threads and fallbacks."""
        if not isinstance(path_or_bytes, str | bytes | os.PathLike):
            raise TypeError(f"a model is a path or bytes, not a {type(path_or_bytes).__name__}")
        if not isinstance(sess_options or SessionOptions(), SessionOptions):
            raise TypeError(f"sess_options must be SessionOptions of this module, not {type(sess_options)}")
        self._model_path: str | None = None
        self._model_bytes: bytes | None = None
        origin: Path | bytes
        if isinstance(path_or_bytes, bytes):
            origin = self._model_bytes = path_or_bytes
        else:
            self._model_path = os.fspath(path_or_bytes)
            origin = Path(os.fsdecode(self._model_path)).absolute()
        warn_of_others(providers)
        self._providers = [CPU]
        self._provider_options: dict[str, dict[str, str]] = {CPU: {}}
        options = (sess_options or SessionOptions())._snapshot()
        options._check_load_cancellation()
        self._sess_options = options._snapshot()
        if disabled_optimizers:
            names = [options._config.get(DISABLED_OPTIMIZERS, ""), *disabled_optimizers]
            options._config[DISABLED_OPTIMIZERS] = ";".join(names)
        self._profiler = Profiler(options.profile_file_prefix) if options.enable_profiling else None
        try:
            self._sess = Runner(origin, options, self._profiler)
        except (MalformedError, RecursionError):
            raise errors.InvalidProtobuf(f"{self._model_path or 'the model'} is a damaged ONNX model") from None
        self._inputs_meta, self._outputs_meta = _node_args(self._sess.inputs), _node_args(self._sess.outputs)
        self._overridable_initializers = _node_args(self._sess.overridable)
        self._model_meta = self._sess.metadata
        # By process, since a forked child has none of its parent's threads.
        self._executors: dict[int, ThreadPoolExecutor] = {}
        if self._profiler:
            self._profiler.add_initialization()
            weakref.finalize(self, self._profiler.finish)

    def run(
        self, output_names: Iterable[str] | None, input_feed: Mapping[str, Any], run_options: RunOptions | None = None
    ) -> list[Any]:
        """Returns the named outputs, or without names all of them."""
        return self._sess.run(output_names, input_feed, run_options)

    def run_with_ort_values(
        self,
        output_names: Iterable[str] | None,
        input_dict_ort_values: Mapping[str, OrtValue],
        run_options: RunOptions | None = None,
    ) -> list[OrtValue]:
        names = list(output_names or self._sess.outputs)
        feed = {name: value._value for name, value in input_dict_ort_values.items()}
        results = self._sess.run(names, feed, run_options)
        return [OrtValue(result, self._sess.outputs[name]) for name, result in zip(names, results, strict=True)]

    def run_async(
        self,
        output_names: Iterable[str] | None,
        input_feed: Mapping[str, Any],
        callback: Callable[[list[Any], Any, str], object],
        user_data: Any,
        run_options: RunOptions | None = None,
    ) -> None:
        """Another thread runs the model, and calls back with the results, `user_data`, and an error's message or ""."""
        self._sess.check_complete(input_feed)
        names, feed = list(output_names or ()), dict(input_feed)

        def work() -> None:
            try:
                results, message = self._sess.run(names, feed, run_options), ""
            except Exception as error:
                results, message = [], str(error)
            callback(results, user_data, message)

        if os.getpid() not in self._executors:
            threads = self._sess_options.intra_op_num_threads
            self._executors.setdefault(os.getpid(), ThreadPoolExecutor(threads if threads > 0 else os.cpu_count()))
        # The executor logs what the callback raises, once that is asked for.
        self._executors[os.getpid()].submit(work).add_done_callback(Future.result)

    def io_binding(self) -> IOBinding:
        return IOBinding(self)

    def run_with_iobinding(self, iobinding: IOBinding, run_options: RunOptions | None = None) -> None:
        if iobinding._runner is not self._sess:
            raise ValueError("the binding belongs to another session")
        iobinding._run(run_options)

    def create_ortvalue_from_shape_and_type(
        self, shape: Sequence[int], element_type: int | DTypeLike, device_type: str, device_id: int = 0
    ) -> OrtValue:
        return OrtValue.ortvalue_from_shape_and_type(shape, element_type, device_type)

    def get_inputs(self) -> list[NodeArg]:
        return self._inputs_meta

    def get_outputs(self) -> list[NodeArg]:
        return self._outputs_meta

    def get_overridable_initializers(self) -> list[NodeArg]:
        return self._overridable_initializers

    def get_modelmeta(self) -> ModelMetadata:
        return self._model_meta

    def get_session_options(self) -> SessionOptions:
        return self._sess_options

    def get_input_memory_infos(self) -> list[OrtMemoryInfo]:
        return [OrtMemoryInfo() for _ in self._inputs_meta]

    def get_output_memory_infos(self) -> list[OrtMemoryInfo]:
        return [OrtMemoryInfo() for _ in self._outputs_meta]

    def get_providers(self) -> list[str]:
        return self._providers

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return self._provider_options

    def set_providers(
        self, providers: Providers = None, provider_options: Sequence[Mapping[Any, Any]] | None = None
    ) -> None:
        warn_of_others(providers)

    def enable_fallback(self) -> None:
        """There is no other provider to fall back from."""

    def disable_fallback(self) -> None:
        """There is no other provider to fall back from."""

    def end_profiling(self) -> str:
        """Writes the profile, and returns the file's name; "" if profiling is off."""
        return self._profiler.finish() if self._profiler else ""

    def get_profiling_start_time_ns(self) -> int:
        return self._profiler.start_time_ns if self._profiler else 0
