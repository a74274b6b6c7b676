"""Compares Whisper tiny in int8 with faster-whisper's: the time from 30 seconds of samples to their words.

The peers' Python runs it, with faster-whisper:
PYTHONPATH=build/python python benchmarks/speech.py FOLDER FILE.wav

The file has English speech, in one channel of 16 bits at 16 kHz.
"""

import argparse
import time
import wave
from collections.abc import Callable
from pathlib import Path

import numpy as np
from ctranslate2.converters import TransformersConverter
from faster_whisper import WhisperModel
from huggingface_hub import snapshot_download
from numpy.typing import NDArray
from peak_memory import peak_megabytes
from results import markdown

import linnet

RATE, SECONDS, ROUNDS = 16_000, 30, 7
Transcriber = Callable[[NDArray[np.float32]], str]


def linnet_transcriber(path: Path, threads: int) -> Transcriber:
    generator = linnet.Generator(path, threads)
    return lambda samples: generator.transcribe(samples, RATE, language="en")


def peer_transcriber(folder: Path, threads: int) -> Transcriber:
    model = WhisperModel(str(folder), device="cpu", compute_type="int8", cpu_threads=threads)
    greedy = {"beam_size": 1, "best_of": 1, "temperature": 0, "without_timestamps": True}
    return lambda samples: "".join(segment.text for segment in model.transcribe(samples, "en", **greedy)[0])


def write_start(source: Path, target: Path) -> NDArray[np.float32]:
    with wave.open(str(source)) as whole, wave.open(str(target), "wb") as part:
        if whole.getparams()[:3] != (1, 2, RATE):
            raise SystemExit(f"error: {source} must have one channel of 16 bits at 16 kHz")
        frames = whole.readframes(SECONDS * RATE)
        part.setparams(whole.getparams())
        part.writeframes(frames)
    return np.frombuffer(frames, np.int16).astype(np.float32) / np.float32(32768)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the models")
    parser.add_argument("audio", type=Path)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    ours, theirs, clip = (options.folder / name for name in ("whisper.lnt", "ctranslate2", "30_seconds.wav"))
    files = ["onnx/encoder_model.onnx", "onnx/decoder_model_merged.onnx", "*config.json", "tokenizer.json"]
    linnet.quantize(snapshot_download("Xenova/whisper-tiny", allow_patterns=files), ours, mode="dynamic")
    if not theirs.exists():
        TransformersConverter("openai/whisper-tiny", copy_files=["tokenizer.json"]).convert(
            str(theirs), quantization="int8"
        )
    samples = write_start(options.audio, clip)
    rows, texts = [["Milliseconds", "Linnet", "faster-whisper", "Lead"]], ["", ""]
    for threads in (1, 2):
        engines, times = [linnet_transcriber(ours, threads), peer_transcriber(theirs, threads)], np.zeros((ROUNDS, 2))
        for turn, index in np.ndindex(ROUNDS, 2):
            start = time.perf_counter()
            texts[index] = engines[index](samples)
            times[turn, index] = 1000 * (time.perf_counter() - start)
        mine, other = times.min(axis=0)
        rows.append([f"{threads} thread(s)", f"{mine:.0f}", f"{other:.0f}", f"{other / mine:.2f}"])
    print(markdown(rows), *texts, sep="\n")
    print(f"`linnet generate` peaks at {peak_megabytes('generate', ours, '--audio', clip):.0f} MB.")


if __name__ == "__main__":
    main()
