"""Lets several threads run one model at once."""

import itertools
import os
import time
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from linnet._core import Session
from linnet._records import Error
from linnet.onnxruntime import _errors as errors
from linnet.onnxruntime._config import FLUSH_SUBNORMALS
from linnet.onnxruntime._environment import environment
from linnet.onnxruntime._options import RunOptions, SessionOptions
from linnet.onnxruntime._profiler import Profiler
from linnet.onnxruntime._source import Source, Variant

# LINNET_MAX_THREADS.
_MAX_THREADS = 64


def default_threads(cpus: Path = Path("/sys/devices/system/cpu")) -> int:
    """One for each core where Linux says that cores have several CPUs. Otherwise 0, which means one for each CPU."""
    files = list(cpus.glob("cpu*/topology/thread_siblings_list"))
    allowed = os.sched_getaffinity(0) if files else set()
    siblings = [file.read_text() for file in files if int(file.parts[-3][3:]) in allowed]
    return len(set(siblings)) if len(set(siblings)) < len(siblings) else 0


class SessionPool:
    """A session serves one caller. Those who find it busy get spare ones, which share its weights.

    The spare ones have no workers, so that there are as many threads as in ONNX Runtime: one pool, and the callers.
    """

    def __init__(self, source: Source, variant: Variant, options: SessionOptions, profiler: Profiler | None) -> None:
        self._profiler = profiler
        self._flushes_subnormals = options._config.get(FLUSH_SUBNORMALS) == "1"
        self._seeds = itertools.repeat(None) if environment.seed is None else itertools.count(environment.seed)
        wanted = options.intra_op_num_threads if options.use_per_session_threads else environment.threads
        threads = min(wanted if wanted > 0 else default_threads(), _MAX_THREADS)
        # Not from the count: a load may be tried twice.
        seed = next(self._seeds)
        self.main = source.open(variant, lambda path: self._open(path, threads, seed))
        self._idle_main: list[Session] = [self.main]
        self._idle_spares: list[Session] = []

    def _open(self, model: Path | Session, threads: int, seed: int | None) -> Session:
        profiling = self._profiler is not None
        try:
            return Session(model, threads, profiling=profiling, seed=seed, flush_subnormals=self._flushes_subnormals)
        except Error as error:
            raise errors.Fail(str(error)) from None

    def _spare(self) -> Session:
        try:
            return self._idle_spares.pop()
        except IndexError:
            return self._open(self.main, 1, next(self._seeds))

    def run(self, names: list[str] | None, feed: Mapping[str, Any], options: RunOptions | None) -> list[Any]:
        # A list's pop and append are atomic, and cost less than a lock.
        try:
            session, home = self._idle_main.pop(), self._idle_main
        except IndexError:
            session, home = self._spare(), self._idle_spares
        try:
            if options is None and self._profiler is None:
                return session.run(names, feed)
            start = time.perf_counter()
            with nullcontext() if options is None else options._governing(session):
                results = session.run(names, feed)
                if self._profiler and self._profiler.is_active:
                    self._profiler.add_run(start, time.perf_counter(), session.profile)
            return results
        finally:
            home.append(session)
