"""Damages real models at random, as ONNX and as Linnet files, and checks that each copy gives a result or an error."""

import argparse
import multiprocessing
import random
import resource
import signal
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import onnx

import linnet
from harness import ROOT, convert
from real_models import SHARED_FEEDS

MODELS = ("ultraface", "silero_vad", "gtcrn")
# What an application would set, and what the system enforces in case those fail.
MEMORY_LIMIT, TIMEOUT = 256 << 20, 2
ADDRESS_SPACE, CPU_SECONDS, WALL_SECONDS = 2 << 30, 20, 600
# By a trial's exit status. Python's own for an exception is 1.
OUTCOMES = {0: "ran", 10: "refused", 11: "failed to run"}
EDGES = (0, 1, 0x7F, 0x80, 0xFF, 0xFFFF, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF, 2**63 - 1, 2**63, 2**64 - 1)


def weights_of(graph):
    yield from graph.initializer
    for node in graph.node:
        for attribute in node.attribute:
            yield attribute.t
            if attribute.HasField("g"):
                yield from weights_of(attribute.g)


class Original:
    """A file, and the places in it that are not weights. Most damage goes there, since weights can take any."""

    def __init__(self, name, suffix, content):
        self.name, self.suffix, self.content, self.feed = name, suffix, content, SHARED_FEEDS[name]()
        is_structure = np.ones(len(content), bool)
        if suffix == ".lnt":
            is_structure[4 + int.from_bytes(content[:4], "little") :] = False
        else:
            for tensor in weights_of(onnx.load_from_string(content).graph):
                data = tensor.raw_data or np.array(tensor.float_data, np.float32).tobytes()
                if len(data) > 64 and (start := content.find(data)) >= 0:
                    is_structure[start : start + len(data)] = False
        self.structure = np.flatnonzero(is_structure)

    def damaged(self, seed):
        dice, content = random.Random(seed), bytearray(self.content)

        def place():
            return int(dice.choice(self.structure)) if dice.random() < 0.9 else dice.randrange(len(content))

        if dice.random() < 0.1:
            return bytes(content[: dice.choice([place(), dice.randrange(len(content))])])
        for _ in range(dice.choice([1, 1, 1, 2, 4, 16])):
            start, kind = place(), dice.random()
            if kind < 0.4:
                patch = bytes([content[start] ^ 1 << dice.randrange(8)])
            elif kind < 0.7:
                patch = dice.randbytes(1)
            elif kind < 0.95:
                edge = dice.choice(EDGES)
                patch = edge.to_bytes(max(1, (edge.bit_length() + 7) // 8), "little")
                start -= start % len(patch)
            else:
                patch = dice.choice([bytes, dice.randbytes])(dice.randrange(2, 512))
            content[start : start + len(patch)] = patch
        return bytes(content)


def originals(folder):
    paths = {name: folder / f"{name}.onnx" for name in MODELS}
    return [Original(name, ".onnx", path.read_bytes()) for name, path in paths.items()] + [
        Original(name, ".lnt", convert(path, check=False)) for name, path in paths.items()
    ]


def use(path, feed):
    """Runs in a process of its own, and ends it with the number of an outcome."""
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    for kind, limit in [(resource.RLIMIT_AS, in_use + ADDRESS_SPACE), (resource.RLIMIT_CPU, CPU_SECONDS)]:
        resource.setrlimit(kind, (limit, limit))
    signal.alarm(WALL_SECONDS)
    try:
        if path.suffix == ".onnx":
            linnet.convert(path, path.with_suffix(".lnt"), memory_limit=MEMORY_LIMIT, check_budget=0.01)
        # The checksum would refuse every damaged copy, and a crafted file would have the right one.
        session = linnet.Session(
            path.with_suffix(".lnt"), memory_limit=MEMORY_LIMIT, timeout=TIMEOUT, verify_checksum=False
        )
    except linnet.Error:
        sys.exit(10)
    try:
        # By place, since a name may be what is damaged.
        pairs = zip(session.inputs, feed.values(), strict=False)
        session.run(None, {declared.name: given for declared, given in pairs})
    except linnet.Error:
        sys.exit(11)


def trials(files, seeds):
    """Gives the seed, the original and the outcome of each."""
    with tempfile.TemporaryDirectory() as folder:
        for seed in seeds:
            original = files[seed % len(files)]
            path = Path(folder, f"model{original.suffix}")
            path.unlink(missing_ok=True)
            path.write_bytes(original.damaged(seed))
            process = multiprocessing.get_context("fork").Process(target=use, args=(path, original.feed))
            process.start()
            process.join()
            yield seed, original, OUTCOMES.get(process.exitcode, f"ended with status {process.exitcode}")


def main():
    parser = argparse.ArgumentParser(prog="corruptions", description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed (default: 0)")
    parser.add_argument("--count", type=int, default=10000, help="how many seeds (default: 10000)")
    parser.add_argument(
        "--models",
        type=Path,
        default=ROOT.parent / "shared/models",
        metavar="DIR",
        help=f"the folder of {', '.join(MODELS)}",
    )
    parser.add_argument("--save", type=Path, metavar="DIR", help="write each copy that fails here")
    arguments = parser.parse_args()
    for name in MODELS:
        if not (arguments.models / f"{name}.onnx").is_file():
            parser.error(f"{arguments.models} has no {name}.onnx; name its folder with --models")
    counts, failed = Counter(), 0
    for seed, original, outcome in trials(
        originals(arguments.models), range(arguments.first, arguments.first + arguments.count)
    ):
        counts[original.name + original.suffix, outcome] += 1
        if outcome not in OUTCOMES.values():
            failed += 1
            print(f"seed {seed}: {original.name}{original.suffix} {outcome}", flush=True)
            if arguments.save:
                arguments.save.mkdir(parents=True, exist_ok=True)
                (arguments.save / f"{seed}{original.suffix}").write_bytes(original.damaged(seed))
    for (name, outcome), count in sorted(counts.items()):
        print(f"{name:16} {outcome:14} {count}")
    print(f"{counts.total() - failed} of {counts.total()} copies gave a result or an error")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
