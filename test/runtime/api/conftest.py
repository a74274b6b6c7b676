"""What the tests of the examples and of the Java binding share."""

import subprocess
import wave

import numpy as np
import pytest

from harness import ROOT, convert, oracle


@pytest.fixture
def java():
    def run(source, *arguments):
        libraries = ROOT / "build/lib"
        words = ["java", "-Xcheck:jni", f"-Djava.library.path={libraries}", "-cp", libraries / "linnet.jar"]
        return subprocess.check_output([*words, ROOT / source, *arguments], text=True)

    return run


@pytest.fixture
def speech(shared, tmp_path):
    """The paths of silero_vad and of a WAV file, and ONNX Runtime's probability for each frame."""
    source, model, sound = shared / "models/silero_vad.onnx", tmp_path / "model.lnt", tmp_path / "sound.wav"
    model.write_bytes(convert(source, input_values={"sr": 16000}, state={"state": "stateN"}))
    subprocess.run(["espeak-ng", "-w", sound, "A small bird sings on the hedge at dawn."], check=True)
    with wave.open(str(sound)) as file:
        spoken = np.frombuffer(file.readframes(-1), "<i2")
        times = np.arange(0, len(spoken), file.getframerate() / 16000)
    samples = np.pad(np.interp(times, np.arange(len(spoken)), spoken), 16000).astype("<i2")
    with wave.open(str(sound), "w") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(samples)

    peer, state, expected = oracle(source), np.zeros((2, 1, 128), np.float32), []
    audio = np.pad(samples, (64, 0)).astype(np.float32) / 32768
    for start in range(0, len(samples) - 511, 512):
        probability, state = peer.run(
            None, {"input": audio[None, start : start + 576], "state": state, "sr": np.array(16000)}
        )
        expected.append(probability.item())
    return model, sound, np.array(expected)
