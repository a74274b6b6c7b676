"""Whisper tiny as its publisher ships it, on what espeak-ng says."""

import json
import re
import struct
import subprocess
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from huggingface_hub import snapshot_download
from scipy import signal
from scipy.io import wavfile

import linnet
from harness import command, convert

pytestmark = pytest.mark.plain_build

SENTENCE = "Please send me information about this project."
RATE = 16_000
START, END, ENGLISH, TRANSCRIBE, NO_TIMESTAMPS = 50258, 50257, 50259, 50359, 50363


@pytest.fixture(scope="module")
def folder():
    files = ["onnx/encoder_model.onnx", "onnx/decoder_model_merged.onnx", "*config.json", "tokenizer.json"]
    return snapshot_download("Xenova/whisper-tiny", allow_patterns=files)


@pytest.fixture(scope="module")
def path(folder, tmp_path_factory):
    target = tmp_path_factory.mktemp("whisper") / "model.lnt"
    linnet.convert(folder, target, check=False)
    return target


@pytest.fixture(scope="module")
def speak(tmp_path_factory):
    def samples(text, voice="en-us"):
        file = tmp_path_factory.mktemp("speech") / "speech.wav"
        subprocess.run(["espeak-ng", "-v", voice, "-s", "140", "-w", file, text], check=True)
        rate, integers = wavfile.read(file)
        return signal.resample_poly(integers / 40_000, RATE, rate)

    return samples


def words(text):
    return re.findall(r"\w+", text.lower())


def log_mel(samples):
    padded = np.pad(np.pad(samples, (0, 30 * RATE - len(samples))), 200, "reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, 400)[::160][:3000]
    power = np.abs(np.fft.rfft(frames * signal.get_window("hann", 400))) ** 2
    mels = np.linspace(0, 15 + 27 * np.log(8) / np.log(6.4), 82)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * 6.4 ** ((mels - 15) / 27))
    filters = [
        np.interp(np.arange(201) * 40, edges[i : i + 3], [0, 2 / (edges[i + 2] - edges[i]), 0]) for i in range(80)
    ]
    levels = np.log10(np.maximum(filters @ power.T, 1e-10))
    return ((np.maximum(levels, levels.max() - 8) + 4) / 4).astype(np.float32)


def test_each_token_is_the_oracles_likeliest(folder, path, speak):
    samples, generator = speak(SENTENCE), linnet.Generator(path)
    assert words(generator.transcribe(samples, RATE)) == words(SENTENCE)
    answer = generator.answer
    assert (answer.language, answer.prompt_ids, answer.ids[-1]) == (
        "en",
        [START, ENGLISH, TRANSCRIBE, NO_TIMESTAMPS],
        END,
    )
    encoder, decoder = (
        onnxruntime.InferenceSession(f"{folder}/onnx/{name}.onnx") for name in ("encoder_model", "decoder_model_merged")
    )
    feed = {value.name: np.zeros((1, 6, 0, 64), np.float32) for value in decoder.get_inputs()} | {
        "encoder_hidden_states": encoder.run(["last_hidden_state"], {"input_features": log_mel(samples)[None]})[0],
        "input_ids": [answer.prompt_ids + answer.ids[:-1]],
        "use_cache_branch": [False],
    }
    assert decoder.run(["logits"], feed)[0][0, 3:].argmax(axis=1).tolist() == answer.ids


def test_the_language_is_detected_or_given(path, speak):
    generator, samples = (
        linnet.Generator(path),
        speak("Guten Morgen, ich möchte heute mit dem Zug nach Berlin fahren.", "de"),
    )
    generator.transcribe(samples, RATE, max_tokens=1)
    assert generator.answer.language == "de"
    generator.transcribe(samples, RATE, max_tokens=1, language="en", translate=True)
    assert generator.answer.prompt_ids == [START, ENGLISH, TRANSCRIBE - 1, NO_TIMESTAMPS]


@pytest.mark.parametrize(
    "settings", [{"language": "<|de|>", "task": "translate"}, {"forced_decoder_ids": [[1, 50261], [2, 50358]]}]
)
def test_a_publishers_language_and_task_are_the_defaults(folder, tmp_path, settings):
    for file in Path(folder).iterdir():
        if file.name != "generation_config.json":
            (tmp_path / file.name).symlink_to(file)
    usual = json.loads(Path(folder, "generation_config.json").read_text())
    (tmp_path / "generation_config.json").write_text(json.dumps(usual | settings))
    generator = linnet.Generator(convert(tmp_path, check=False))
    generator.transcribe(np.zeros(9), RATE, max_tokens=0)
    assert generator.answer.prompt_ids == [START, 50261, TRANSCRIBE - 1, NO_TIMESTAMPS]


def test_long_audio_comes_as_segments_in_order(path, speak):
    speech = np.concatenate([speak(SENTENCE), np.zeros(RATE)])
    last = speak("Thank you very much for your time.")
    samples = np.concatenate([speech, np.zeros(33 * RATE - len(speech)), last])
    segments = list(linnet.Generator(path).segments(samples, RATE, language="en"))
    assert words(segments[0].text)[:3] == words(SENTENCE)[:3]
    assert words(segments[-1].text)[-3:] == ["for", "your", "time"]
    times = [time for segment in segments for time in segment[1:]]
    assert times == sorted(times)
    assert abs(times[-1] - len(samples) / RATE) < 2


def wav(encoding, rate, channels, bits, data, *, size=None, extensible=False):
    block = channels * bits // 8
    layout = struct.pack("<HHIIHH", 0xFFFE if extensible else encoding, channels, rate, rate * block, block, bits)
    layout += struct.pack("<HHIH14x", 22, bits, 0, encoding) if extensible else b""
    chunks = b"LIST\3\0\0\0abc\0" + b"fmt " + struct.pack("<I", len(layout)) + layout
    return (
        b"RIFF\xff\xff\xff\xffWAVE" + chunks + b"data" + struct.pack("<I", len(data) if size is None else size) + data
    )


def integers(samples, size):
    return (samples * 2**31).astype("<i4").view(np.uint8).reshape(-1, 4)[:, 4 - size :].tobytes()


def companded(samples, is_a_law):
    """G.711 by its table of levels."""
    exponents, mantissas = np.divmod(np.arange(128), 16)
    levels = (2 * mantissas + 33) * 2.0**exponents
    levels = np.where(exponents == 0, 2 * levels - 64, levels) if is_a_law else levels - 33
    codes = np.searchsorted(levels[:-1], np.abs(samples) * 8192) + 128 * (samples >= 0 if is_a_law else samples < 0)
    return (codes ^ (0x55 if is_a_law else 0xFF)).astype(np.uint8).tobytes()


FILES = {
    "44.1 kHz stereo": lambda at: wav(1, 44_100, 2, 16, integers(at(44_100).repeat(2), 2)),
    "48 kHz 24 bits": lambda at: wav(1, 48_000, 1, 24, integers(at(48_000), 3), extensible=True),
    "8 bits from a pipe": lambda at: wav(
        1, 22_050, 1, 8, (at(22_050) * 127 + 128.5).astype(np.uint8).tobytes(), size=0
    ),
    "floats, cut short": lambda at: wav(3, 96_000, 1, 32, at(96_000).astype("<f4").tobytes()[:-1], size=2**32 - 1),
    "24 bits in 4 bytes": lambda at: wav(1, RATE, 1, 32, (at(RATE) * 2**23).astype("<i4").tobytes()).replace(
        b"\x20\0data", b"\x18\0data"
    ),
    "a-law": lambda at: wav(6, RATE, 1, 8, companded(at(RATE), True)),
    "mu-law": lambda at: wav(7, 8000, 1, 8, companded(at(8000), False)),
}


@pytest.mark.parametrize("name", FILES)
def test_any_wav_file_gives_the_same_words(path, speak, tmp_path, name):
    (tmp_path / "a.wav").write_bytes(FILES[name](lambda rate: signal.resample_poly(speak(SENTENCE), rate, RATE)))
    assert words(command("linnet", "generate", path, "--audio", tmp_path / "a.wav").stdout) == words(SENTENCE)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"ID3" + bytes(50), "is no WAV file"),
        (wav(2, RATE, 1, 4, bytes(9)), "is compressed"),
        (wav(1, RATE, 0, 16, bytes(9)), "is damaged"),
        (wav(1, RATE, 1, 16, b"")[:-8], "has no samples"),
        (wav(1, 0, 1, 16, bytes(8)), "the sample rate is 0"),
        (wav(3, RATE, 1, 32, struct.pack("<f", np.nan)), "not from -1 to 1"),
    ],
    ids=range(6),
)
def test_a_bad_file_is_named(path, tmp_path, content, message):
    (tmp_path / "a.wav").write_bytes(content)
    assert message in command("linnet", "generate", path, "--audio", tmp_path / "a.wav", status=1).stderr


def test_bad_samples_are_named(path):
    generator = linnet.Generator(path)
    assert generator.transcribe(np.zeros(0), RATE) == ""
    for samples, settings, message in [
        (np.zeros((9, 2)), {}, "give one channel"),
        (np.zeros(9, np.int16), {}, "give floats"),
        (np.zeros(9), {"stop": "a"}, "no stop strings"),
        (np.zeros(9), {"language": "klingon"}, "does not know that language"),
    ]:
        with pytest.raises(linnet.Error, match=message):
            generator.transcribe(samples, RATE, **settings)
    with pytest.raises(linnet.Error, match="takes speech"):
        generator.generate("a")
