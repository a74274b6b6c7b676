"""Times RapidOCR and silero-vad on ONNX Runtime, and after linnet.onnxruntime.install(), and compares their results.

It needs rapidocr, silero-vad and onnxruntime:
PYTHONPATH=build/python python benchmarks/drop_in.py FILE.wav

The file has speech, in one channel of 16 bits at 16 kHz. Each library keeps its own settings, threads included.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import wave
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from results import markdown

RATE, SECONDS = 16_000, 30
# For scores and probabilities. Texts, boxes and times must be equal.
TOLERANCE = 1e-3
LINES = [
    "Harbour Street Grocery",
    "Receipt 20481, 14 March 2026",
    "Rye bread, sliced   3.20",
    "Green apples, 1.5 kg   4.35",
    "Oat milk, two cartons   5.10",
    "Ground coffee, 500 g   8.95",
    "Total to pay   21.60",
    "Thank you, and come again",
]

Answer = dict[str, Any]
"""What must be "equal", and what must be "close"."""
Work = Callable[[], Any]
Library = Callable[[Path], tuple[Work, Callable[[Any], Answer]]]
"""Loads a library. Gives the work to time, and what turns its result into an answer."""


def rapid_ocr(_audio: Path) -> tuple[Work, Callable[[Any], Answer]]:
    from rapidocr import RapidOCR  # type: ignore[import-not-found]

    page = Image.new("RGB", (800, 600), "white")
    for index, line in enumerate(LINES):
        ImageDraw.Draw(page).text((40, 30 + 68 * index), line, "black", ImageFont.load_default(34))
    engine = RapidOCR()
    return lambda: engine(page), lambda read: {"equal": [read.txts, read.boxes.tolist()], "close": read.scores}


def silero_vad(audio: Path) -> tuple[Work, Callable[[Any], Answer]]:
    import torch
    from silero_vad import get_speech_timestamps, load_silero_vad  # type: ignore[import-not-found]

    with wave.open(str(audio)) as file:
        if file.getparams()[:3] != (1, 2, RATE):
            raise SystemExit(f"error: {audio} must have one channel of 16 bits at 16 kHz")
        samples = torch.from_numpy(np.frombuffer(file.readframes(SECONDS * RATE), np.int16) / np.float32(32768))
    model = load_silero_vad(onnx=True)

    def answer(spans: Any) -> Answer:
        return {"equal": spans, "close": model.audio_forward(samples, RATE)[0].tolist()}

    return lambda: get_speech_timestamps(samples, model), answer


LIBRARIES: dict[str, Library] = {"RapidOCR": rapid_ocr, "silero-vad": silero_vad}


def measure(options: argparse.Namespace) -> None:
    """Runs in a process of its own, and prints its figures as the last line."""
    clock = time.process_time if options.cpu_time else time.perf_counter
    library, engine = options.worker
    if library == "silero-vad":
        # Its seconds would hide the start, and are the same for both.
        import torch  # noqa: F401
    start = clock()
    if engine == "linnet":
        import linnet.onnxruntime

        linnet.onnxruntime.install()
    work, answer = LIBRARIES[library](options.audio)
    result = work()
    first, times = clock() - start, []
    for _ in range(options.runs):
        start = clock()
        result = work()
        times.append(clock() - start)
    if sys.modules["onnxruntime"].__name__.partition(".")[0] != engine:
        raise SystemExit(f"error: {library} did not run on {engine}")
    print(json.dumps({"first": first, "later": times, **answer(result)}))


def in_new_process(library: str, engine: str, cache: str) -> Answer:
    command = [sys.executable, *sys.argv, "--worker", library, engine]
    process = subprocess.run(command, env=os.environ | {"LINNET_CACHE_DIR": cache}, capture_output=True, text=True)
    if process.returncode != 0:
        raise SystemExit(process.stderr)
    figures: Answer = json.loads(process.stdout.splitlines()[-1])
    return figures


def compare(library: str, rounds: int) -> list[list[str]]:
    with tempfile.TemporaryDirectory() as cache:
        converting = in_new_process(library, "linnet", cache)
        pairs = [[in_new_process(library, name, cache) for name in ("linnet", "onnxruntime")] for _ in range(rounds)]
    ours, theirs = zip(*pairs, strict=True)
    want, worst = theirs[0], 0.0
    for got in converting, *ours:
        if got["equal"] != want["equal"] or not want["close"] or not want["equal"]:
            raise SystemExit(f"error: {library} gives {got['equal']}, and on ONNX Runtime {want['equal']}")
        worst = float(np.max(np.abs(np.subtract(got["close"], want["close"])), initial=worst))
    if not worst <= TOLERANCE:
        raise SystemExit(f"error: {library}'s scores differ by {worst}")
    print(f"{library} gives the same results, and its {len(want['close'])} scores differ by at most {worst:.1e}.")
    first = [statistics.median(process["first"] for process in side) for side in (ours, theirs)]
    later = [statistics.median(seconds for process in side for seconds in process["later"]) for side in (ours, theirs)]
    stages = {
        "each result": later,
        "start to first result": first,
        "the same, converting": [converting["first"], first[1]],
    }
    return [
        [f"{library}: {stage}", f"{1000 * mine:.0f}", f"{1000 * other:.0f}", f"{other / mine:.2f}"]
        for stage, (mine, other) in stages.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("audio", type=Path)
    parser.add_argument("--rounds", type=int, default=3, help="processes for each engine")
    parser.add_argument("--runs", type=int, default=5, help="in each process, after the first")
    parser.add_argument(
        "--cpu-time", action="store_true", help="count all threads' CPU time, and not the time that passes"
    )
    parser.add_argument("--worker", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.worker:
        measure(options)
        return
    rows = [row for library in LIBRARIES for row in compare(library, options.rounds)]
    print(markdown([["Milliseconds", "Linnet", "ONNX Runtime", "Lead"], *rows]))


if __name__ == "__main__":
    main()
