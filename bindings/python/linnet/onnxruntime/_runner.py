"""A loaded model: what it takes and gives, and its runs."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from numpy import ndarray

from linnet._records import CancelledError, Error
from linnet.onnxruntime import _errors as errors
from linnet.onnxruntime._element_types import STRING
from linnet.onnxruntime._feeds import checked_value, vectorized
from linnet.onnxruntime._metadata import ValueType, converted_type, refined_type
from linnet.onnxruntime._onnx_file import OnnxFile
from linnet.onnxruntime._options import RunOptions, SessionOptions
from linnet.onnxruntime._pool import SessionPool
from linnet.onnxruntime._profiler import Profiler
from linnet.onnxruntime._source import Source, Variant


class Runner:
    def __init__(self, origin: Path | bytes, options: SessionOptions, profiler: Profiler | None) -> None:
        self._options, self._profiler = options, profiler
        self._source = Source(origin, options)
        model = self._source.read()
        self._source.adopt(model)
        self.metadata = model.metadata
        self.inputs, self.overridable = model.inputs()
        self._feedable = self.inputs | self.overridable
        self._pools: dict[Variant, SessionPool] = {}
        self._pool = self._pool_for(Variant())
        self.outputs = self._output_types(model)
        if options.optimized_model_filepath:
            self._source.save(model, Path(options.optimized_model_filepath))
        self._vocabularies = model.take_vocabularies()
        self._constants = self.overridable.keys() - {info.name for info in self._pool.main.inputs_with_defaults}
        self._plain_dtypes = {
            name: declared.element.dtype
            for name, declared in self._feedable.items()
            if not declared.containers and declared.element.in_numpy and declared.element is not STRING
        }

    def _pool_for(self, variant: Variant) -> SessionPool:
        if variant not in self._pools:
            self._pools.setdefault(variant, SessionPool(self._source, variant, self._options, self._profiler))
        return self._pools[variant]

    def _output_types(self, model: OnnxFile) -> dict[str, ValueType]:
        metadata = self._pool.main.metadata
        inferred = {info.name: converted_type(info, metadata) for info in self._pool.main.outputs}
        declared = {name: stated or inferred[name] for name, stated in model.outputs().items()}
        types = {name: refined_type(stated, inferred[name]) for name, stated in declared.items()}
        if types != declared:
            # The converter finds sizes within bodies, where ONNX Runtime leaves what the exporter has written.
            kept = model.results_of_bodies() & declared.keys()
            types.update((name, declared[name]) for name in kept if declared[name].sizes is not None)
        return types

    def run(
        self, output_names: Iterable[str] | None, feed: Mapping[str, Any], options: RunOptions | None = None
    ) -> list[Any]:
        if output_names is None or type(output_names) is list:
            names = output_names
        elif isinstance(output_names, str):
            raise TypeError("output_names is a list of names, or None for all")
        else:
            names = list(output_names)
        # A streaming model runs in tens of microseconds. So a feed of arrays of the right types goes straight to the
        # session, and is looked at only if that refuses it.
        dtypes = self._plain_dtypes
        for name, value in feed.items():
            if type(value) is not ndarray or value.dtype is not dtypes.get(name):
                break
        else:
            try:
                return self._pool.run(names, feed, options)
            except Error as error:
                failure = self._translated(error, names)
            if self._prepare(feed)[0] is self._pool:
                raise failure
        pool, prepared = self._prepare(feed)
        try:
            return pool.run(names, prepared, options)
        except Error as error:
            raise self._translated(error, names) from None

    def check_complete(self, feed: Mapping[str, Any]) -> None:
        absent = [name for name in self.inputs if name not in feed]
        if missing := [name for name in absent if self.inputs[name].outermost != "optional"]:
            raise ValueError(f"the inputs {missing} are missing from the feed, which has {list(feed)}")

    def takes(self, name: str) -> bool:
        return name in self._feedable

    def _prepare(self, feed: Mapping[str, Any]) -> tuple[SessionPool, dict[str, Any]]:
        """Checks a feed, and finds the conversion that takes it."""
        self.check_complete(feed)
        prepared, ranks = {}, []
        for name, value in feed.items():
            if value is None and name not in self.inputs:
                continue
            if (declared := self._feedable.get(name)) is None:
                raise errors.InvalidArgument(f'the model has no input "{name}"; it has {list(self.inputs)}')
            if name in self._vocabularies:
                prepared[name] = vectorized(name, value, declared, self._vocabularies[name])
                continue
            prepared[name] = checked_value(name, value, declared)
            if declared.sizes == () and not declared.containers and prepared[name].ndim > 0:
                ranks.append((name, prepared[name].ndim))
        # A scalar's default would not have the new rank.
        fed = self._constants.intersection(prepared).union(name for name, _ in ranks if name in self.overridable)
        return self._pool_for(Variant(frozenset(fed), frozenset(ranks))), prepared

    def _translated(self, error: Error, names: list[str] | None) -> errors.OrtError:
        if isinstance(error, errors.OrtError):
            return error
        if isinstance(error, CancelledError):
            return errors.Fail("the run was stopped by its options' terminate flag")
        if any(name not in self.outputs for name in names or ()):
            return errors.InvalidArgument(str(error))
        return errors.run_error(str(error))
