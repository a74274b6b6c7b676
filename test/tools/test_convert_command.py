"""linnet convert"""

import contextlib
import os
import pty
import subprocess
from pathlib import Path

import numpy as np
import pytest

import linnet
from harness import PROGRAMS, assert_close, command, make_model, node, noise, refusal


def converted(*flags):
    command("linnet", "convert", "model.onnx", "-o", "out.lnt", *flags)
    return linnet.Session("out.lnt")


def test_writes_beside_the_source_by_default(dense):
    x, _, y = dense
    Path("model.lnt").unlink()
    assert "Wrote model.lnt" in command("linnet", "convert", "model.onnx").stdout
    assert_close(linnet.Session("model.lnt").run(None, {"x": x}), [y])


def test_fixes_a_shape(dense):
    assert converted("--input-shape", "x=5,-1").inputs[0].shape == [5, 4]


def test_cuts_at_outputs(dense):
    x, h, _ = dense
    assert_close(converted("--outputs", "h").run(None, {"x": x}), [h])


def test_cuts_at_inputs(dense):
    _, h, y = dense
    assert_close(converted("--inputs", "h").run(None, {"h": h}), [y])


@pytest.mark.parametrize("flags", [["--extra-outputs", "h"], ["--expose-all"]])
def test_adds_outputs(dense, flags):
    x, h, y = dense
    assert_close(converted(*flags).run(["y", "h"], {"x": x}), [y, h])


@pytest.mark.parametrize(("text", "value"), [("2", 2), ("-0.5", -0.5), ("1,2,3", [1, 2, 3]), ("b.npy", [4, 5, 6])])
def test_freezes_an_input(save, text, value):
    a = noise(3)
    save(make_model([node("Add", "a b")], {"a": a, "b": a}))
    np.save("b.npy", [4.0, 5.0, 6.0])
    assert_close(converted("--input-value", f"b={text}").run(None, {"a": a}), [a + np.float32(value)])


def test_reports_its_check_unless_told_not_to_check(dense):
    summary = linnet.convert("model.onnx", "python.lnt", check_inputs={"x": dense[0]}).check.summary
    assert summary
    assert summary in command("linnet", "convert", "model.onnx", "--check-input", "x=x.npy").stdout
    assert command("linnet", "convert", "model.onnx", "--no-check").stdout.startswith("Wrote")


def test_quiet_prints_nothing(dense):
    result = command("linnet", "convert", "model.onnx", "--quiet")
    assert result.stdout + result.stderr == ""


def test_shows_progress_on_a_terminal_and_erases_it(dense):
    reader, terminal = pty.openpty()
    subprocess.run([PROGRAMS / "linnet", "convert", "model.onnx"], stderr=terminal, check=True)
    os.close(terminal)
    shown = b""
    # A terminal passes its text on in pieces, and Linux ends it with an error.
    with os.fdopen(reader, "rb", buffering=0) as pieces, contextlib.suppress(OSError):
        while piece := pieces.read(4096):
            shown += piece
    assert b"%" in shown
    assert shown.endswith(b"\r\x1b[K")


def test_lists_all_unsupported_operators_and_keeps_the_old_file():
    nodes = [node("Warp", "x", "a", domain="com.example"), node("Weft", "a", domain="com.example")]
    Path("odd.onnx").write_bytes(make_model(nodes, {"x": noise(2)}, domains={"com.example": 1}).SerializeToString())
    Path("odd.lnt").write_text("old")
    message = refusal("linnet", "convert", "odd.onnx")
    assert "Warp" in message
    assert "Weft" in message
    assert Path("odd.lnt").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["odd.lnt", "odd.onnx"]


def test_does_not_overwrite_its_source(dense):
    before = Path("model.onnx").read_bytes()
    assert "the model itself" in refusal("linnet", "convert", "model.onnx", "-o", "./model.onnx", status=2)
    assert Path("model.onnx").read_bytes() == before


@pytest.mark.parametrize(
    ("flags", "status", "cause"),
    [
        (["--input-shape", "1,4"], 2, "name and ="),
        (["--input-shape", "x=1x4"], 2, "is no shape"),
        (["--input-shape", "x=1,4", "--input-shape", "x=2,4"], 2, "twice"),
        (["--check-budget", "-1"], 2, "--check-budget"),
        (["--fast"], 2, "--fast"),
        (["--input-shape", "z=1,4"], 1, '"z"'),
        (["--outputs", "nowhere"], 1, '"nowhere"'),
        (["--input-value", "x=absent.npy"], 1, "absent.npy"),
        (["-o", "no/folder.lnt"], 1, "no/folder.lnt"),
    ],
)
def test_refuses_bad_flags(dense, flags, status, cause):
    assert cause in refusal("linnet", "convert", "model.onnx", *flags, status=status)


def test_has_help_and_a_version():
    assert "--input-shape" in command("linnet", "convert", "--help").stdout
    assert command("linnet", "--version").stdout.strip() == linnet.__version__
    assert "subcommand" in refusal("linnet", status=2)
