"""The limits and the checksum on the command line."""

import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

from harness import PROGRAMS, command, convert, noise, refusal
from networks import FOR_EVER, counting_loop
from tracing import linear, trace

RUN = ("linnet", "run", "model.lnt", "--input-value", "x=0", "--input-value")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--loop-limit", 1000], "1000 trips, which is the loop limit"),
        (["--timeout-ms", 10, "--loop-limit", FOR_EVER], "time limit of 10 ms"),
        (["--node-limit", 2], "the node limit is 2"),
        (["--nesting-limit", 1], "the nesting limit is 1"),
        (["--memory-limit", 1], "the memory limit is 1"),
    ],
)
def test_a_run_past_a_limit_names_it(save, flags, message):
    save(counting_loop(depth=2))
    assert message in refusal(*RUN, f"trips={FOR_EVER}", *flags)


@pytest.mark.parametrize(
    ("size", "limit"), [("20000", 20000), ("20kB", 20000), ("20 KB", 20000), ("1MiB", 2**20), ("1.5MB", 1500000)]
)
def test_a_size_has_units(save, size, limit):
    save(counting_loop(stacks=True))
    assert refusal(*RUN, f"trips={FOR_EVER}", "--memory-limit", size).endswith(f"the memory limit is {limit}\n")


@pytest.mark.parametrize("flag", ["--memory-limit", "--loop-limit", "--timeout-ms"])
@pytest.mark.parametrize("value", ["0", "-1", "0.5", "1,000", "many", "1e30", "", "nan"])
def test_a_limit_that_is_no_count_is_refused(save, flag, value):
    save(counting_loop())
    assert flag in refusal(*RUN, "trips=1", flag, value, status=2)


def test_ctrl_c_ends_a_run(save):
    save(counting_loop())
    words = [PROGRAMS / RUN[0], *RUN[1:], f"trips={FOR_EVER}", "--loop-limit", str(FOR_EVER)]
    with subprocess.Popen(words, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.1)
        process.send_signal(signal.SIGINT)
        assert process.wait(300) == -signal.SIGINT


@pytest.mark.parametrize("words", [["convert"], ["quantize", "--mode", "fp16"]])
def test_the_converter_has_a_memory_limit(save, words):
    save(trace(lambda x: linear(x, 256, 256), {"x": noise(1, 256)}))
    assert "the memory limit is 100000" in refusal("linnet", *words, "model.onnx", "--memory-limit", "100kB")


def test_run_and_train_verify_the_checksum_unless_told_not_to(save):
    model = trace(lambda x: x * np.float32([1234.5, 1]), {"x": noise(1, 2)})
    np.savez("data.npz", x=noise(4, 2), labels=noise(4, 2))
    for options, words in (
        ({}, ["run", "model.lnt", "--input-value", "x=1,2"]),
        ({"trainable": ".*", "loss": "mse"}, ["train", "model.lnt", "data.npz"]),
    ):
        content = convert(model, **options)
        Path("model.lnt").write_bytes(content)
        command("linnet", *words, "--verify-checksum")
        Path("model.lnt").write_bytes(content.replace(np.float32(1234.5).tobytes(), np.float32(1234.75).tobytes()))
        command("linnet", *words, "--no-verify-checksum")
        assert "checksum is wrong" in refusal("linnet", *words)
        assert "checksum is wrong" in refusal("linnet", "inspect", "model.lnt", "--no-run")
        assert "the memory limit is 1" in refusal("linnet", *words, "--no-verify-checksum", "--memory-limit", 1)
