"""Estimates the cycles of one inference on an Arm core, for each engine's AArch64 build, and prints Markdown tables.

The figures are lower bounds that compare kernels, not times: see docs/performance.md.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from compare import add_common_options, check_common_options, convert, tolerance
from cycle_model import CORES, cycles_by_address, llvm, read_trace
from engines import ENGINES, engines_for, source_in
from results import ESTIMATES, Figures, Results, print_tables
from worker import REPORT

import linnet

ARM_ENGINES = ["linnet", "onnxruntime", "litert", "mnn", "ncnn"]


def guest_command(options: argparse.Namespace, *qemu_options: str) -> list[str]:
    root = options.tools / "root"
    variables = [
        f"PYTHONHOME={root}/usr",
        f"PYTHONPATH={options.tools}/site:{Path(__file__).parent.parent}",
        f"PYTHONPYCACHEPREFIX={options.tools}/bytecode",
        "PYTHONHASHSEED=0",
        f"LD_LIBRARY_PATH={root}/lib/aarch64-linux-gnu:{root}/usr/lib/aarch64-linux-gnu",
        "OPENBLAS_CORETYPE=ARMV8",
        "OPENBLAS_NUM_THREADS=1",
    ]
    qemu = [f"{options.tools}/qemu/bin/qemu-execve-aarch64", "-cpu", CORES[options.core].qemu_name, "-L", str(root)]
    for variable in variables:
        qemu += "-E", variable
    return [*qemu, *qemu_options, f"{root}/usr/bin/python3.11", str(Path(__file__).with_name("guest.py"))]


def prepare(engine: str, folder: Path, options: argparse.Namespace) -> bool:
    if engine == "onnxruntime":
        # It optimises a graph for the machine on which it converts.
        return convert(engine, folder, "model.aarch64.onnx", [*guest_command(options), "convert", engine, str(folder)])
    if not options.quantize:
        return convert(engine, folder)
    (folder / engine).mkdir(exist_ok=True)
    linnet.quantize(source_in(folder), folder / engine / ENGINES[engine].file, options.quantize, check=False)
    return True


def print_functions(cycles: list[tuple[int, float]], library: Path, load_address: int) -> None:
    offsets = "".join(f"{max(address - load_address, 0):#x}\n" for address, _ in cycles)
    symbols = llvm("symbolizer", f"--obj={library}", "--no-inlines", "--output-style=JSON", text=offsets).splitlines()
    total = sum(spent for _, spent in cycles)
    shares: dict[str, float] = defaultdict(float)
    for symbol, (_, spent) in zip(symbols, cycles, strict=True):
        name = json.loads(symbol)["Symbol"][0]["FunctionName"].replace("(anonymous namespace)::", "")
        shares[name.partition("(")[0] or "other libraries"] += spent / total
    for name, share in sorted(shares.items(), key=lambda item: -item[1]):
        if share >= 0.01:
            print(f"{share:6.0%}  {name}", file=sys.stderr)


def estimate(engine: str, folder: Path, options: argparse.Namespace) -> Figures | str:
    if not prepare(engine, folder, options):
        return "fails"
    core = CORES[options.core]
    with tempfile.NamedTemporaryFile() as file, (folder / engine / "estimate.log").open("w") as log:
        plugin = f"{options.tools}/trace_plugin.so,output={file.name},l1={core.l1_kb << 10},l2={core.l2_kb << 10}"
        arguments = "trace", engine, str(folder), options.precision, str(options.library.resolve())
        command = [*guest_command(options, "-plugin", plugin), *arguments]
        guest = subprocess.run(command, stdout=subprocess.PIPE, stderr=log, errors="replace", check=False)
        if REPORT not in guest.stdout:
            return "fails"
        trace = read_trace(Path(file.name))
    report = json.loads(guest.stdout.partition(REPORT)[2].splitlines()[0])
    if not options.quantize and report["error"] > tolerance(engine, folder.name, options.precision):
        return "wrong"
    cycles = cycles_by_address(trace, core)
    if engine == "linnet" and options.functions:
        print_functions(cycles, options.library, report["load_address"])
    return {
        "cycles": sum(spent for _, spent in cycles) / 1e6,
        "l2_misses": trace.l2_misses / 1e3,
        "instructions": trace.instructions,
        "error": report["error"],
    }


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "tools", type=Path, help="the folder of qemu and its guest; scripts/benchmark/estimate gives it"
    )
    add_common_options(parser, ARM_ENGINES)
    parser.add_argument("--core", choices=CORES, default="a76")
    parser.add_argument("--library", type=Path, required=True, help="an AArch64 liblinnet.so")
    parser.add_argument("--quantize", choices=["dynamic", "int4"], help="for Linnet alone, whose error is not judged")
    parser.add_argument("--functions", action="store_true", help="list where Linnet's cycles go")
    options = parser.parse_intermixed_args()
    check_common_options(parser, options, ARM_ENGINES)
    if options.quantize:
        options.engines = ["linnet"]
    return options


def main() -> None:
    options = parse_options()
    results: Results = {}
    for model in options.models:
        print(model, file=sys.stderr, flush=True)
        folder = (options.zoo / model).resolve()
        results[model] = {engine: estimate(engine, folder, options) for engine in engines_for(folder, options.engines)}
    print_tables(results, ESTIMATES)
    if options.json:
        options.json.write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
