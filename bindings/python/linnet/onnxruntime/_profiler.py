"""Profiles in the form of ONNX Runtime's: a JSON file of trace events, which Perfetto and Chrome show."""

import json
import os
import threading
import time
from datetime import datetime
from pathlib import Path
from typing import Any

from linnet._records import ProfileEntry
from linnet.onnxruntime import _errors as errors
from linnet.onnxruntime._providers import CPU

# ONNX Runtime's limit too.
_MAX_EVENTS = 1_000_000


class Profiler:
    def __init__(self, prefix: str) -> None:
        self.start_time_ns = time.time_ns()
        self.is_active = True
        self._start = time.perf_counter()
        self._name = f"{prefix}_{datetime.now():%Y-%m-%d_%H-%M-%S_%f}.json"
        self._path = Path(self._name).absolute()
        self._events: list[dict[str, Any]] = []

    def _add(self, category: str, name: str, start: float, seconds: float, **arguments: Any) -> None:
        if len(self._events) < _MAX_EVENTS:
            place = {"cat": category, "pid": os.getpid(), "tid": threading.get_native_id()}
            times = {"ts": round((start - self._start) * 1e6), "dur": round(seconds * 1e6), "ph": "X"}
            self._events.append({**place, **times, "name": name, "args": arguments})

    def add_initialization(self) -> None:
        self._add("Session", "session_initialization", self._start, time.perf_counter() - self._start)

    def add_run(self, start: float, end: float, calls: list[ProfileEntry]) -> None:
        for call in calls:
            arguments = {"op_name": call.op, "provider": CPU, "kernel": call.kernel, "threads": call.threads}
            self._add("Node", f"{call.node}_kernel_time", start + call.start_seconds, call.seconds, **arguments)
        self._add("Session", "model_run", start, end - start)

    def finish(self) -> str:
        """Writes the file, and returns its name. A second call does nothing."""
        if not self.is_active:
            return ""
        try:
            self._path.write_text(json.dumps(self._events))
        except OSError as error:
            raise errors.Fail(f"the profile {self._name} cannot be written: {error.strerror}") from None
        self.is_active, self._events = False, []
        return self._name
