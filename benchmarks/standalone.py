"""Compiles models for this machine, and compares their outputs and their time with the runtime's on one thread.

PYTHONPATH=build/python .venv/bin/python benchmarks/standalone.py WORK MODEL_FOLDER...

A model's folder is one that scripts/benchmark/setup makes. All are built before any is timed.
"""

import argparse
import ctypes
import os
import re
import statistics
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from ctypes import c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import linnet

LINNET = Path(__file__).parents[1] / "build/bin/linnet"
ALIGNMENT = 64


def build(model: Path, folder: Path, compiler: str) -> str:
    """Returns what went wrong, if anything."""
    (source,) = model.glob("model.[ot]*[xe]")
    folder.mkdir(parents=True, exist_ok=True)
    shapes = [
        f"--input-shape={name}={','.join(map(str, x.shape))}"
        for name, x in np.load(model / "inputs.npz").items()
        if x.shape
    ]
    flags = "-march=native -Wall -Wextra -Werror"
    commands: list[list[str | Path]] = [
        [LINNET, "convert", source, "-o", "model.lnt", "--no-check", *shapes],
        [LINNET, "compile", "model.lnt", "-o", "net", "--name", "net"],
        [
            "cmake",
            "-G",
            "Ninja",
            "-S",
            "net",
            "-B",
            "build",
            f"-DCMAKE_CXX_COMPILER={compiler}",
            f"-DCMAKE_CXX_FLAGS={flags}",
        ],
        ["cmake", "--build", "build", "--parallel", "1"],
        ["cc", "-shared", "-Wl,--no-undefined,--undefined=net_run", "build/libnet.a", "-lm", "-o", "net.so"],
    ]
    for command in commands:
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            return result.stderr or result.stdout
    return ""


def aligned_like(x: NDArray[Any]) -> NDArray[Any]:
    memory = np.zeros(x.nbytes + ALIGNMENT, np.uint8)
    copy = memory[-memory.ctypes.data % ALIGNMENT :][: x.nbytes].view(x.dtype).reshape(x.shape)
    copy[...] = x
    return copy


def seconds_of(run: Callable[[], object], repeats: int) -> float:
    run()
    start = time.perf_counter()
    for _ in range(repeats):
        run()
    return (time.perf_counter() - start) / repeats


def measure(model: Path, folder: Path, rounds: int) -> str:
    session, library = linnet.Session(folder / "model.lnt"), ctypes.CDLL(str(folder.resolve() / "net.so"))
    given = np.load(model / "inputs.npz")
    feed = {info.name: aligned_like(given[info.name]) for info in session.inputs}
    expected = [np.asarray(y) for y in session.run(None, feed)]
    outputs = [aligned_like(np.zeros_like(y)) for y in expected]
    sizes = re.findall(r"NET_ARENA_BYTES (\d+)", (folder / "net/net.h").read_text())
    arena = aligned_like(np.zeros(max(map(int, sizes)), np.uint8))
    lists = [(c_void_p * len(arrays))(*(x.ctypes.data for x in arrays)) for arrays in (list(feed.values()), outputs)]
    arguments = (c_void_p(arena.ctypes.data), *lists)
    if hasattr(library, "net_reset"):
        library.net_reset(arguments[0])
    if library.net_run(*arguments) != 0:
        return "the run failed"
    error = max(
        np.abs(got - want.astype(np.float64)).max() / np.abs(want.astype(np.float64)).max(initial=1e-30)
        for got, want in zip(outputs, expected, strict=True)
    )
    runs = (lambda: session.run(None, feed), lambda: library.net_run(*arguments))
    repeats = 1 + int(0.01 / seconds_of(runs[0], 1))
    times = [[seconds_of(run, repeats) for run in runs] for _ in range(rounds)]
    runtime, compiled = (1e3 * statistics.median(column) for column in zip(*times, strict=True))
    return f"{runtime:.3f} | {compiled:.3f} | {statistics.median(b / a for a, b in times):.2f} | {error:.1g}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="where to build")
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--compiler", default="g++")
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    folders = {model.resolve(): options.work / f"{model.parent.name}-{model.name}" for model in options.models}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        problems = list(pool.map(lambda model: build(model, folders[model], options.compiler), folders))
    print("| Model | Runtime, ms | Compiled, ms | Ratio | Difference |\n|---|--:|--:|--:|--:|")
    for (model, folder), problem in zip(folders.items(), problems, strict=True):
        print(f"| {folder.name} | {problem or measure(model, folder, options.rounds)} |", flush=True)


if __name__ == "__main__":
    main()
