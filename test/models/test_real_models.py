"""Real models against ONNX Runtime: the small ones of the shared folder, and the benchmark's zoo where it is built."""

import functools
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import pytest

import linnet
from harness import node, noise, oracle, relative_error
from real_models import GTCRN_CACHES, SHARED_FEEDS, zoo_folder

TOLERANCE = 1e-4
MEDIUM = ["minilm", "mobilenet_v2", "mobilenet_v3_small", "efficientnet_b0", "resnet18", "resnet50", "smollm2_decode"]
# The reference kernels would take minutes on these.
LARGE = ["dinov2_small", "whisper_tiny_encoder", "piper"]


def from_zoo(*names):
    return [pytest.param(f"zoo/{name}", marks=pytest.mark.zoo) for name in names]


ALL_BUT_LARGE = [*SHARED_FEEDS, *from_zoo(*SHARED_FEEDS, *MEDIUM)]


class Case(NamedTuple):
    source: Path
    converted: Path
    feed: dict
    expected: list


@pytest.fixture(scope="module")
def load(request):
    """Gives the Case of "<name>" or "zoo/<name>", which is converted once."""

    @functools.cache
    def case(name):
        if name in SHARED_FEEDS:
            source, feed = request.getfixturevalue("shared") / "models" / f"{name}.onnx", SHARED_FEEDS[name]()
            expected = oracle(source).run(None, feed)
        else:
            folder = zoo_folder(name.removeprefix("zoo/"))
            source, feed = folder / "model.onnx", dict(np.load(folder / "inputs.npz"))
            expected = list(np.load(folder / "expected.npz").values())
        converted = Path(scratch, name.replace("/", "-"))
        linnet.convert(source, converted)
        return Case(source, converted, feed, expected)

    with tempfile.TemporaryDirectory() as scratch:
        yield case


def assert_matches(got, want):
    for got_output, want_output in zip(got, want, strict=True):
        assert got_output.dtype == want_output.dtype
        assert relative_error(got_output, want_output) <= TOLERANCE


def assert_matches_on_both_thread_counts(case, provider):
    one, two = (linnet.Session(case.converted, threads, provider).run(None, case.feed) for threads in (1, 2))
    assert_matches(one, case.expected)
    assert_matches(two, case.expected)
    if provider != "xnnpack":
        assert [output.tobytes() for output in one] == [output.tobytes() for output in two]


def with_exact_sigmoids(source):
    """ONNX Runtime's Sigmoid is off by up to 1e-7, which is too much for a few scores near 0. Its Exp is not."""
    model = onnx.load(source)
    nodes = []
    for old in model.graph.node:
        if old.op_type != "Sigmoid":
            nodes.append(old)
            continue
        (x,), (y,) = old.input, old.output
        nodes += [node("Neg", [x], [y + "/a"]), node("Exp", [y + "/a"], [y + "/b"])]
        nodes += [node("Add", [y + "/b", "/one"], [y + "/c"]), node("Reciprocal", [y + "/c"], [y])]
    del model.graph.node[:]
    model.graph.node.extend([node("Constant", [], "/one", value=onnx.numpy_helper.from_array(np.float32(1))), *nodes])
    return model


def assert_one_session_takes(case, feeds):
    session, peer = linnet.Session(case.converted), oracle(with_exact_sigmoids(case.source))
    for feed in feeds:
        assert_matches(session.run(None, feed), peer.run(None, feed))


def sentences(batch, length):
    """Of unequal lengths, padded."""
    ids = np.random.default_rng(length).integers(1000, 20000, (batch, length))
    mask = np.arange(length) < np.maximum(length - 2 * np.arange(batch), 1)[:, None]
    return {"input_ids": ids * mask, "attention_mask": mask.astype(np.int64), "token_type_ids": 0 * ids}


def pictures(batch, height, width):
    return {"input": noise(batch, 3, height, width) * 58 + 116}


@pytest.mark.parametrize("tier", ["baseline", "avx2", "avx512", "neon"])
@pytest.mark.parametrize("provider", ["native", "xnnpack"])
@pytest.mark.parametrize("name", [*ALL_BUT_LARGE, *from_zoo(*LARGE)])
def test_matches_on_each_tier(load, monkeypatch, name, provider, tier):
    case = load(name)
    monkeypatch.setenv("LINNET_ISA", tier)
    if linnet.isa() != tier:
        pytest.skip(f"this CPU has no {tier}")
    assert_matches_on_both_thread_counts(case, provider)


@pytest.mark.parametrize("name", ALL_BUT_LARGE)
def test_matches_on_the_reference_kernels(load, name):
    assert_matches_on_both_thread_counts(load(name), "reference")


@pytest.mark.parametrize("name", ["ultraface", *from_zoo("mobilenet_v2")])
def test_xnnpack_runs_every_convolution(load, name):
    case = load(name)
    session = linnet.Session(case.converted, provider="xnnpack", profiling=True)
    session.run(None, case.feed)
    # Any other provider would show a convolution as a call of its own.
    assert {call.provider for call in session.profile if call.op == "Conv2DFusion"} == {"xnnpack"}


def test_one_yunet_takes_any_image_size(load):
    sizes = [(1, 32, 32), (2, 160, 96), (1, 480, 640), (3, 64, 352), (1, 32, 32)]
    assert_one_session_takes(load("yunet"), (pictures(*size) for size in sizes))


def test_one_ppocr_cls_takes_any_batch_and_width(load):
    assert_one_session_takes(
        load("ppocr_cls"), ({"x": noise(n, 3, 48, w) / 2} for n, w in [(6, 192), (1, 37), (2, 501)])
    )


@pytest.mark.zoo
def test_one_minilm_takes_any_batch_and_length(load):
    sizes = [(1, 1), (1, 7), (3, 33), (10, 16), (1, 512), (1, 7)]
    assert_one_session_takes(load("zoo/minilm"), (sentences(*size) for size in sizes))


@pytest.mark.parametrize(
    ("name", "feed"),
    [
        ("yunet", lambda batch: pictures(batch, 320, 320)),
        pytest.param("zoo/minilm", lambda batch: sentences(batch, 128), marks=pytest.mark.zoo),
    ],
)
def test_the_arena_grows_at_most_twelvefold_from_batch_1_to_10(load, name, feed):
    one, ten = (linnet.Session(load(name).converted) for _ in range(2))
    one.run(None, feed(1))
    ten.run(None, feed(10))
    assert one.memory < ten.memory <= 12 * one.memory


def tone(frame, size, rate):
    """One frame of a voice-like sound that comes and goes."""
    seconds = (frame * size + np.arange(size)) / rate
    voice = sum(np.sin(2 * np.pi * 140 * harmonic * seconds) / harmonic for harmonic in range(1, 12))
    return (0.2 * voice * np.maximum(np.sin(7 * seconds), 0) + 0.01 * noise(size, seed=frame)).astype(np.float32)


def spectrum(frame):
    bins = np.fft.rfft(tone(frame, 512, 16000) * np.hanning(512))
    return np.stack([bins.real, bins.imag], axis=-1).astype(np.float32).reshape(1, 257, 1, 2)


@pytest.mark.parametrize(
    ("name", "states", "frame_feed"),
    [
        ("silero_vad", ["state"], lambda frame: {"input": tone(frame, 576, 16000)[None], "sr": np.array(16000)}),
        ("silero_vad", ["state"], lambda frame: {"input": tone(frame, 288, 8000)[None], "sr": np.array(8000)}),
        ("gtcrn", list(GTCRN_CACHES), lambda frame: {"mix": spectrum(frame)}),
    ],
)
def test_streams_100_frames_with_its_own_state_fed_back(load, name, states, frame_feed):
    case = load(name)

    def stream(session):
        state = {key: np.zeros_like(case.feed[key]) for key in states}
        for frame in range(100):
            outputs = session.run(None, frame_feed(frame) | state)
            state = dict(zip(states, outputs[1:], strict=True))
            yield outputs

    for got, want in zip(stream(linnet.Session(case.converted)), stream(oracle(case.source)), strict=True):
        assert_matches(got, want)


@pytest.mark.zoo
def test_smollm2_decodes_from_an_empty_cache(load):
    case = load("zoo/smollm2_decode")
    slots = [name for name in case.feed if name.startswith("past_key_values")]

    def decode(session):
        cache, old = {slot: case.feed[slot][:, :, :0] for slot in slots}, 0
        for new in (5, 1, 1, 3, 1):
            positions = np.arange(old, old + new)[None]
            old += new
            step = {
                "input_ids": 500 + positions,
                "attention_mask": np.ones((1, old), np.int64),
                "position_ids": positions,
            }
            outputs = session.run(None, step | cache)
            cache = dict(zip(slots, outputs[1:], strict=True))
            yield outputs

    for got, want in zip(decode(linnet.Session(case.converted)), decode(oracle(case.source)), strict=True):
        assert_matches(got, want)
