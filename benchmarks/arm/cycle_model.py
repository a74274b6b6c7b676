"""Cycles for a trace of trace_plugin.c, if no load missed L1 and no branch were mispredicted."""

import json
import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Core:
    qemu_name: str
    llvm_name: str | None
    """None for an in-order core, for which LLVM's model is far from published times."""
    issue_width: int
    l1_kb: int
    l2_kb: int


# LLVM models the Neoverse twins of these cores, and takes a Cortex-A76 for an A57.
CORES = {
    "a76": Core("cortex-a76", "neoverse-n1", issue_width=4, l1_kb=64, l2_kb=256),
    "a710": Core("cortex-a710", "neoverse-n2", issue_width=5, l1_kb=64, l2_kb=512),
    "a55": Core("cortex-a55", None, issue_width=2, l1_kb=32, l2_kb=128),
}


@dataclass
class Code:
    address: int
    runs: int
    instructions: list[str]


@dataclass
class Trace:
    instructions: int
    l2_misses: int
    samples: list[Code]
    blocks: list[Code]


def llvm(tool: str, *arguments: str, text: str) -> str:
    return subprocess.check_output([f"llvm-{tool}-22", *arguments], input=text, stderr=subprocess.PIPE, text=True)


def read_trace(path: Path) -> Trace:
    *records, totals = map(json.loads, path.read_text().splitlines())
    words = list({word for record in records for word in record["code"]})
    encoded = "\n".join(" ".join(f"{byte:#x}" for byte in word.to_bytes(4, "little")) for word in words)
    listing = llvm("mc", "--disassemble", "-triple=aarch64", "-mattr=+all", text=encoded)
    assembly = dict(zip(words, re.findall(r"^\t([a-z][^/\n]*)", listing, re.MULTILINE), strict=True))
    kinds = defaultdict(list)
    for record in records:
        kinds[record["kind"]].append(Code(record["address"], record["runs"], [assembly[w] for w in record["code"]]))
    return Trace(totals["instructions"], totals["l2_misses"], kinds["sample"], kinds["block"])


def simulate(samples: list[Code], core: Core) -> list[float]:
    """The cycles of each sample on an out-of-order core."""
    regions = ["\n".join(["# LLVM-MCA-BEGIN", *sample.instructions, "# LLVM-MCA-END\n"]) for sample in samples]
    # Arm's guides allow twice as many micro-operations as instructions. LLVM limits only the former.
    machine = "-mtriple=aarch64", f"-mcpu={core.llvm_name}", f"-dispatch={2 * core.issue_width}", "-call-latency=1"
    views = "-iterations=1", "-all-views=false", "-summary-view", "-skip-unsupported-instructions=any"
    report = llvm("mca", *machine, *views, text="".join(regions))
    summaries = re.findall(r"Instructions: +(\d+)\s+Total Cycles: +(\d+)", report)
    if sum(int(known) for known, _ in summaries) < 0.99 * sum(len(sample.instructions) for sample in samples):
        raise RuntimeError(f"LLVM's {core.llvm_name} has no timing for many of these instructions")
    return [
        max(int(cycles), len(sample.instructions) / core.issue_width)
        for sample, (_, cycles) in zip(samples, summaries, strict=True)
    ]


def vector_unit_cycles(instruction: str) -> int:
    """How long it keeps the vector unit of a Cortex-A55 from the next operation."""
    mnemonic, _, operands = instruction.partition("\t")
    registers = re.findall(r"\b(?:[qds]\d+|v\d+(?:\.\w+)?)", operands)
    whole = sum(name[0] == "q" or name.endswith((".16b", ".8h", ".4s", ".2d")) for name in registers)
    if mnemonic.startswith("ld"):
        # The path from L1 is 64 bits wide, and one such load goes beside an operation. A broadcast loads no more.
        return 2 * whole if whole and not re.fullmatch(r"ld[1-4]r", mnemonic) else max(len(registers) - 1, 0)
    if mnemonic.startswith("st"):
        return max(whole, 1) if registers else 0
    inserts_upper_half = ".d[1], x" in operands
    return 1 if registers and not inserts_upper_half else 0


def cycles_by_address(trace: Trace, core: Core) -> list[tuple[int, float]]:
    if core.llvm_name:
        scale = trace.instructions / sum(len(sample.instructions) for sample in trace.samples)
        spent = simulate(trace.samples, core)
        return [(sample.address, cycles * scale) for sample, cycles in zip(trace.samples, spent, strict=True)]

    def cycles(block: Code) -> float:
        return max(len(block.instructions) / core.issue_width, sum(map(vector_unit_cycles, block.instructions)))

    return [(block.address, block.runs * cycles(block)) for block in trace.blocks]
