"""Compares the random graphs of any range of seeds with ONNX Runtime, and lists those that differ."""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import numpy as np
import onnx

from random_graphs.compare import compare, generate


def save(seed, folder):
    model, _, feeds = generate(seed)
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(model, folder / f"{seed}.onnx")
    for index, feed in enumerate(feeds):
        np.savez(folder / f"{seed}-inputs-{index}.npz", **feed)


def failures(seeds):
    """The graphs run in another process, so that a crash is one more failure."""
    worker = ProcessPoolExecutor(1)
    for seed in seeds:
        error = worker.submit(compare, seed).exception()
        if isinstance(error, BrokenProcessPool):
            worker = ProcessPoolExecutor(1)
        if error:
            yield seed, error
    worker.shutdown()


def main():
    parser = argparse.ArgumentParser(prog="random-graphs", description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed (default: 0)")
    parser.add_argument("--count", type=int, default=1000, help="how many seeds (default: 1000)")
    parser.add_argument("--save", type=Path, metavar="DIR", help="write each failing model and its inputs here")
    arguments = parser.parse_args()
    if arguments.first < 0 or arguments.count < 1:
        parser.error("--first cannot be negative, and --count must be positive")
    failed = 0
    for seed, error in failures(range(arguments.first, arguments.first + arguments.count)):
        failed += 1
        print(f"seed {seed}: {type(error).__name__}: {error}", flush=True)
        if arguments.save:
            save(seed, arguments.save)
    print(f"{arguments.count - failed} of {arguments.count} graphs match")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
