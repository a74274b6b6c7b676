"""Measures engines side by side on the benchmark's models, and prints Markdown tables.

A shared machine's speed drifts, so the engines take turns in short bursts, and latency is the geometric mean of each
burst's fastest run. Cold start and memory are the best of several launches. An engine that refuses a model, or answers
wrongly, gets no figure for it.
"""

import argparse
import contextlib
import json
import os
import shutil
import signal
import statistics
import subprocess
import sys
from pathlib import Path

from engines import ENGINES, engines_for
from results import MEASURES, Figures, Results, Row, print_tables
from worker import REPORT

CONVERSION_SECONDS = 300


def tolerance(engine: str, model: str, precision: str) -> float:
    """A relative L2 error. Some peers approximate GELU."""
    if model.endswith("_int8"):
        # A byte that rounds the other way spreads from layer to layer, and most of all through seeded weights.
        return 0.3 if model.startswith("mobilenet") else 0.12
    if precision == "float16":
        return 0.1
    return 1e-4 if engine == "linnet" else 1e-2


def worker_command(action: str, engine: str, *arguments: object) -> list[str]:
    python = Path(sys.prefix).parent / "mindspore/bin/python" if engine == "mindspore" else sys.executable
    return [str(python), "-B", str(Path(__file__).with_name("worker.py")), action, engine, *map(str, arguments)]


def convert(engine: str, folder: Path, file: str | None = None, command: list[str] | None = None) -> bool:
    """A peer's converted file is kept, or the log of its failure. Linnet's is made anew each time."""
    target = folder / engine / (file or ENGINES[engine].file)
    if engine == "linnet":
        shutil.rmtree(target.parent, ignore_errors=True)
    log_path = target.with_name(target.name + ".log")
    if not target.exists() and not log_path.exists():
        target.parent.mkdir(exist_ok=True)
        with log_path.open("w") as log, contextlib.suppress(subprocess.TimeoutExpired):
            command = command or worker_command("convert", engine, folder)
            subprocess.run(command, stdout=log, stderr=log, check=False, timeout=CONVERSION_SECONDS)
    return target.exists()


class Worker:
    """One engine with one model, in a process that is frozen between its bursts, because an idle thread pool spins."""

    def __init__(self, command: list[str], log_path: Path) -> None:
        with log_path.open("w") as log:
            pipe = subprocess.PIPE
            self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, errors="replace")

    def next_report(self) -> Figures | None:
        line = next((line for line in self.process.stdout or () if line.startswith(REPORT)), None)
        self.process.send_signal(signal.SIGSTOP)
        return json.loads(line.removeprefix(REPORT)) if line else None

    def burst(self) -> float:
        self.process.send_signal(signal.SIGCONT)
        print(file=self.process.stdin, flush=True)
        figures = self.next_report()
        if figures is None:
            sys.exit(f"error: this died while it was being timed: {self.process.args!r}")
        return figures["ms"]

    def close(self) -> None:
        self.process.kill()
        self.process.wait()


def compare(folder: Path, options: argparse.Namespace) -> Row:
    engines = engines_for(folder, options.engines)
    failed = {engine: "fails" for engine in engines if not convert(engine, folder)}
    launches: dict[str, list[Figures]] = {engine: [] for engine in engines}
    bursts: dict[str, list[float]] = {engine: [] for engine in engines}
    for _ in range(options.launches):
        with contextlib.ExitStack() as stack:
            workers = {}
            for engine in [engine for engine in engines if engine not in failed]:
                command = worker_command("serve", engine, folder, options.threads, options.precision)
                worker = stack.enter_context(contextlib.closing(Worker(command, folder / engine / "run.log")))
                figures = worker.next_report()
                if figures is None:
                    failed[engine] = "fails"
                elif figures["error"] > tolerance(engine, folder.name, options.precision):
                    failed[engine] = "wrong"
                else:
                    launches[engine].append(figures)
                    workers[engine] = worker
            for _ in range(options.bursts):
                for engine, worker in workers.items():
                    bursts[engine].append(worker.burst())

    def summarise(engine: str) -> Figures:
        best = {key: min(figures[key] for figures in launches[engine]) for key in launches[engine][0]}
        return {**best, "ms": statistics.geometric_mean(bursts[engine])}

    return {engine: failed.get(engine) or summarise(engine) for engine in engines}


def add_common_options(parser: argparse.ArgumentParser, engines: list[str]) -> None:
    parser.add_argument("zoo", type=Path, help="the folder of models; the script in scripts/benchmark gives it")
    parser.add_argument("models", nargs="*", help="default: every model in that folder")
    parser.add_argument("--engines", type=lambda text: text.split(","), default=engines, help=",".join(engines))
    parser.add_argument("--precision", choices=["float32", "float16"], default="float32")
    parser.add_argument("--json", type=Path, help="also write every figure here")


def check_common_options(parser: argparse.ArgumentParser, options: argparse.Namespace, engines: list[str]) -> None:
    built = sorted(path.parent.name for path in options.zoo.glob("*/expected.npz"))
    options.models = options.models or built
    if unknown := [*(set(options.engines) - set(engines)), *(set(options.models) - set(built))]:
        parser.error(f"{unknown[0]} is none of the engines {engines} and the models {built}")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_options(parser, list(ENGINES))
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--launches", type=int, default=2, help="new processes for each engine")
    parser.add_argument("--bursts", type=int, default=10, help="turns for each engine and launch")
    options = parser.parse_intermixed_args()
    check_common_options(parser, options, list(ENGINES))
    if min(options.threads, options.launches, options.bursts) < 1:
        parser.error("threads, launches and bursts are at least 1")
    return options


def main() -> None:
    options = parse_options()
    os.environ.update(ORT_DISABLE_TELEMETRY="1", OPENBLAS_NUM_THREADS="1")
    results: Results = {}
    for model in options.models:
        print(model, file=sys.stderr, flush=True)
        results[model] = compare(options.zoo / model, options)
    print_tables(results, MEASURES)
    if options.json:
        options.json.write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
