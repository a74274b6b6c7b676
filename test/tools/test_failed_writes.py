"""A full disk or a kill in the middle of a write leaves the old file whole.

Past RLIMIT_FSIZE a write fails, as on a full disk. Unless SIGXFSZ is ignored, it kills the program there instead.
"""

import os
import resource
import signal
from pathlib import Path

import numpy as np
import pytest

import linnet
from harness import command, convert, noise
from tracing import linear, trace

WRITERS = {
    "convert": ("old.lnt", ["convert", "model.onnx", "-o", "old.lnt"]),
    "quantize": ("old.lnt", ["quantize", "model.onnx", "--mode", "fp16", "-o", "old.lnt"]),
    "export": ("old.lnt", ["train", "training.lnt", "data.npz", "-o", "old.lnt"]),
    "checkpoint": (
        "old.checkpoint",
        ["train", "training.lnt", "data.npz", "--checkpoint", "old.checkpoint", "--resume"],
    ),
}


@pytest.fixture(autouse=True)
def _files(save):
    model = trace(lambda x: linear(x, 64, 64), {"x": noise(2, 64)})
    save(model)
    Path("training.lnt").write_bytes(convert(model, trainable=".*", loss="mse"))
    np.savez("data.npz", x=noise(4, 64), labels=noise(4, 64))
    Path("old.lnt").write_bytes(b"the old file")
    linnet.Trainer("training.lnt").save("old.checkpoint")


def limited(on_excess):
    def prepare():
        signal.signal(signal.SIGXFSZ, on_excess)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    return prepare


def contents():
    return {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.plain_build
@pytest.mark.parametrize("writer", WRITERS)
def test_a_full_disk_is_reported_and_changes_nothing(writer):
    (target, words), before = WRITERS[writer], contents()
    result = command("linnet", *words, status=1, preexec_fn=limited(signal.SIG_IGN))
    assert f'cannot write "{target}": File too large' in result.stderr
    assert contents() == before


@pytest.mark.plain_build
@pytest.mark.parametrize("writer", WRITERS)
def test_a_kill_leaves_the_old_file_and_the_next_try_works(writer):
    (target, words), before = WRITERS[writer], contents()
    command("linnet", *words, status=-signal.SIGXFSZ, preexec_fn=limited(signal.SIG_DFL))
    assert {path: content for path, content in contents().items() if path.suffix != ".part"} == before
    command("linnet", *words)
    assert contents()[Path(target)] != before[Path(target)]


def test_the_draft_of_a_killed_process_with_the_same_number_is_no_obstacle():
    """In a container, a program has the same process number each time."""
    command("linnet", *WRITERS["convert"][1], preexec_fn=lambda: Path(f"old.lnt.{os.getpid()}-0.part").touch())
    assert linnet.Session("old.lnt", verify_checksum=True).inputs


def test_a_private_file_stays_private():
    Path("old.checkpoint").chmod(0o600)
    linnet.Trainer("training.lnt").save("old.checkpoint")
    assert Path("old.checkpoint").stat().st_mode & 0o777 == 0o600


def test_a_session_goes_on_when_its_file_is_replaced():
    session, feed = linnet.Session("model.lnt"), {"x": noise(2, 64)}
    before = session.run(None, feed)[0]
    linnet.quantize("model.onnx", "model.lnt", "int4")
    assert np.array_equal(session.run(None, feed)[0], before)
