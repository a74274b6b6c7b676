"""A prepared session streams without the allocator and without the system."""

import signal

import pytest

from harness import command, convert, make_model, node, noise
from real_models import GTCRN_CACHES

pytestmark = pytest.mark.plain_build
MODELS = {
    "silero_vad": (
        {"input_values": {"sr": 16000}, "input_shapes": {"input": [1, 576], "state": [2, 1, 128]}},
        {"state": "stateN"},
    ),
    "gtcrn": ({}, {name: f"{name}_out" for name in GTCRN_CACHES}),
}


@pytest.mark.parametrize("keeps_state", [False, True])
@pytest.mark.parametrize("name", MODELS)
def test_ten_thousand_frames_make_no_allocation_and_no_system_call(shared, tmp_path, name, keeps_state):
    options, state = MODELS[name]
    file = convert(shared / f"models/{name}.onnx", state=state if keeps_state else None, check=False, **options)
    (tmp_path / "model.lnt").write_bytes(file)
    command("stream_benchmark", tmp_path / "model.lnt", "--strict")


def test_that_check_catches_a_model_that_grows(tmp_path):
    feed = {"x": noise(1, 100), "past": noise(1, 100)}
    model = make_model([node("Concat", "past x", "present", axis=0)], feed, shapes={"past": ["length", 100]})
    (tmp_path / "model.lnt").write_bytes(convert(model, state="auto"))
    command("stream_benchmark", tmp_path / "model.lnt", "--strict", status=-signal.SIGSYS)
