"""The process in which compare.py runs one engine on one model. Like engines.py, it also runs on Python 3.7.

worker.py convert ENGINE FOLDER
worker.py serve ENGINE FOLDER THREADS PRECISION
"""

from __future__ import annotations

import importlib
import json
import os
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from engines import ENGINES, Settings, source_in

if TYPE_CHECKING:
    from collections.abc import Callable

    from engines import Array

# Marks our lines among whatever an engine prints.
REPORT = "figures: "
BURST_SECONDS = 0.04


def memory_mb(field: str) -> float:
    line = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith(field))
    return int(line.split()[1]) / 1024


def relative_error(results: list[Array], expected: list[Array]) -> float:
    """The worst output's L2 error over its L2 norm. NHWC results count as right."""

    def error(got: Array, want: Array) -> float:
        if got.size != want.size:
            return float("inf")
        layouts = [want, want.transpose(0, 2, 3, 1)] if want.ndim == 4 and got.shape != want.shape else [want]
        distance = min(np.linalg.norm(got.ravel().astype(np.float64) - w.ravel()) for w in layouts)
        return float(np.nan_to_num(distance / max(float(np.linalg.norm(want.ravel())), 1e-30), nan=np.inf))

    return max(map(error, results, expected)) if len(results) == len(expected) else float("inf")


def report(**figures: float) -> None:
    print("\n" + REPORT + json.dumps(figures), flush=True)


def use_cores(threads: int) -> None:
    """The fastest, where they differ."""

    def capacity(cpu: int) -> int:
        path = Path(f"/sys/devices/system/cpu/cpu{cpu}/cpu_capacity")
        return int(path.read_text()) if path.exists() else 0

    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0), key=lambda cpu: (-capacity(cpu), cpu))[:threads])


def time_bursts(run: Callable[[], object]) -> None:
    """One for each line of standard input."""
    for _ in sys.stdin:
        times: list[float] = []
        deadline = time.perf_counter() + BURST_SECONDS
        while len(times) < 2 or time.perf_counter() < deadline:
            start = time.perf_counter()
            run()
            times.append(time.perf_counter() - start)
        report(ms=1e3 * min(times))


def serve(name: str, folder: Path, settings: Settings) -> None:
    """Load and report the cold start, then time short bursts."""
    use_cores(settings.threads)
    engine, feed = ENGINES[name], dict(np.load(folder / "inputs.npz"))
    expected = dict(np.load(folder / "expected.npz"))
    importlib.import_module(engine.module)
    resident, start = memory_mb("VmRSS"), time.perf_counter()
    run = engine.load(folder / name / engine.file, feed, list(expected), settings)
    run()
    cold = time.perf_counter() - start
    run()
    peak = memory_mb("VmHWM") - resident
    report(cold_ms=1e3 * cold, peak_mb=peak, error=relative_error(run(), list(expected.values())))
    time_bursts(run)


def main() -> None:
    action, name, folder = sys.argv[1], sys.argv[2], Path(sys.argv[3]).resolve()
    if action == "convert":
        engine = ENGINES[name]
        engine.convert(source_in(folder), folder / name / engine.file, dict(np.load(folder / "inputs.npz")))
    else:
        serve(name, folder, Settings(int(sys.argv[4]), float16=sys.argv[5] == "float16"))


if __name__ == "__main__":
    main()
