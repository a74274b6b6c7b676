"""Builds a waveform-to-MFCC model from Linnet's own primitives, and prints the coefficients of a WAV file.

python mfcc.py SPEECH.wav [MODEL.lnt]
"""

import argparse
import tempfile
import wave
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, TensorProto, helper

import linnet

WINDOW_SECONDS, HOP_SECONDS = 0.025, 0.01


def read_wave(path: Path) -> tuple[NDArray[np.float32], int]:
    """The samples from -1 to 1, as [samples, channels], and their rate."""
    with wave.open(str(path)) as file:
        if file.getsampwidth() != 2:
            raise wave.Error(f"it has {8 * file.getsampwidth()}-bit samples")
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2").reshape(-1, file.getnchannels())
        return samples.astype(np.float32) / np.float32(32768), file.getframerate()


def build_model(rate: int) -> ModelProto:
    """A node of the domain ai.linnet names a primitive. docs/operators.md lists their inputs and attributes."""
    window, hop = round(WINDOW_SECONDS * rate), round(HOP_SECONDS * rate)
    nodes = [
        helper.make_node(
            "AudioSpectrogram",
            ["waveform"],
            ["power"],
            domain="ai.linnet",
            window_size=window,
            stride=hop,
            mag_square=1,
        ),
        helper.make_node(
            "Mfcc", ["power"], ["mfcc"], domain="ai.linnet", sample_rate=rate, freq_upper_limit=min(4000, rate / 2)
        ),
    ]
    waveform = helper.make_tensor_value_info("waveform", TensorProto.FLOAT, ["samples", "channels"])
    mfcc = helper.make_tensor_value_info("mfcc", TensorProto.FLOAT, ["channels", "frames", 13])
    graph = helper.make_graph(nodes, "mfcc", [waveform], [mfcc])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("ai.linnet", 1)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wave", type=Path, help="16-bit PCM")
    parser.add_argument("model", type=Path, nargs="?", help="where to keep the converted model")
    arguments = parser.parse_args()
    try:
        waveform, rate = read_wave(arguments.wave)
    except (OSError, EOFError, ValueError, wave.Error) as error:
        parser.exit(1, f"error: cannot read {arguments.wave} as 16-bit PCM: {error or 'it ends early'}\n")
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "mfcc.onnx"), arguments.model or Path(folder, "mfcc.lnt")
        source.write_bytes(build_model(rate).SerializeToString())
        try:
            linnet.convert(source, target)
        except linnet.Error as error:
            parser.exit(1, f"error: {error}\n")
        (mfcc,) = linnet.Session(target).run(None, {"waveform": waveform})
    for frame, coefficients in enumerate(mfcc[0]):
        print(f"{frame * HOP_SECONDS:6.2f}", *(f"{value:9.4f}" for value in coefficients))


if __name__ == "__main__":
    main()
