"""The C and C++ examples, built as an application would build them: against an installed Linnet."""

import subprocess

import numpy as np
import pytest

from harness import ROOT, convert, make_model, node, noise, oracle

pytestmark = pytest.mark.plain_build


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    prefix, build = tmp_path_factory.mktemp("prefix"), tmp_path_factory.mktemp("build")
    subprocess.run(["cmake", "--install", ROOT / "build", "--prefix", prefix], check=True)
    subprocess.run(["cmake", "-GNinja", "-S", ROOT / "examples", "-B", build, f"-DLinnet_ROOT={prefix}"], check=True)
    subprocess.run(["cmake", "--build", build], check=True)
    return build


def test_classify_prints_the_best_class_or_the_librarys_message(examples, tmp_path):
    x, w = noise(1, 8), noise(8, 20)
    model = make_model([node("MatMul", "x w")], {"x": x}, constants={"w": w}, shapes={"x": ["batch", 8]})
    (tmp_path / "model.lnt").write_bytes(convert(model))
    x.tofile(tmp_path / "x.raw")
    words = subprocess.check_output([examples / "classify", "model.lnt", "x.raw"], cwd=tmp_path, text=True).split()
    assert (words[1], float(words[3])) == (f"{(x @ w).argmax()},", pytest.approx((x @ w).max(), rel=1e-4))
    failed = subprocess.run([examples / "classify", "absent", "x.raw"], cwd=tmp_path, capture_output=True, check=False)
    assert failed.returncode == 1
    assert b'cannot open "absent"' in failed.stderr


def test_detect_speech_carries_the_state_from_frame_to_frame(examples, shared, tmp_path):
    source, model = shared / "models/silero_vad.onnx", tmp_path / "model.lnt"
    model.write_bytes(convert(source))
    audio = noise(20 * 512) * np.abs(np.sin(np.arange(20 * 512, dtype=np.float32) / 900)) / 4
    lines = subprocess.check_output([examples / "detect_speech", model], input=audio.tobytes()).splitlines()

    peer, state, padded, expected = oracle(source), np.zeros((2, 1, 128), np.float32), np.pad(audio, (64, 0)), []
    for start in range(0, len(audio), 512):
        speech, state = peer.run(
            None, {"input": padded[None, start : start + 576], "state": state, "sr": np.array(16000)}
        )
        expected.append(speech.item())
    assert [float(line.split()[-1]) for line in lines] == pytest.approx(expected, rel=1e-4, abs=1e-6)
