"""linnet convert --trainable, and linnet train."""

import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from samples import batch, classifier

import linnet
from harness import command, refusal

TRAIN = ("linnet", "train", "train.lnt", "--data", "data.npz", "--learning-rate", 0.05, "--batch-size", 16)


@pytest.fixture(autouse=True)
def _files(_in_empty_folder):
    onnx.save(classifier(), "model.onnx")
    command(
        "linnet", "convert", "model.onnx", "-o", "train.lnt", "--trainable", ".*", "--optimizer", "adam", "--dropout"
    )
    np.savez("data.npz", **batch(200))


def test_it_trains_validates_and_exports():
    held_out = batch(50, seed=1)
    np.savez_compressed("held_out.npz", x=held_out["x"].astype(np.float64), labels=held_out["labels"].astype(np.uint8))
    printed = command(*TRAIN, "--epochs", 12, "--validation", "held_out.npz", "-o", "tuned.lnt").stdout
    (scores,) = linnet.Session("tuned.lnt").run(None, {"x": held_out["x"]})
    accuracy = 100 * np.mean(scores.argmax(1) == held_out["labels"])
    assert accuracy > 70
    assert float(re.findall(r"accuracy ([0-9.]+)%", printed)[-1]) == pytest.approx(accuracy)
    assert "after 156 updates" in printed


def test_a_resumed_run_exports_the_same_bytes():
    command(*TRAIN, "--epochs", 4, "-o", "whole.lnt", "--accumulation", 3)
    command(*TRAIN, "--epochs", 1, "-o", "resumed.lnt", "--accumulation", 3, "--checkpoint", "saved")
    assert "--resume" in refusal(*TRAIN, "--checkpoint", "saved", status=2)
    assert "no whole epochs" in refusal(*TRAIN[:-1], 32, "--checkpoint", "saved", "--resume", status=2)
    printed = command(*TRAIN, "--epochs", 4, "-o", "resumed.lnt", "--checkpoint", "saved", "--resume").stdout
    assert printed.startswith("epoch 2:")
    assert Path("resumed.lnt").read_bytes() == Path("whole.lnt").read_bytes()


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": batch()["x"]}, 'no array "labels"'),
        (batch() | {"labels": np.arange(3)}, 'has 4 samples of "x", but 3 of "labels"'),
        (batch() | {"labels": np.arange(4) + 1}, "out of range"),
        (batch() | {"x": np.full((4, 3, 6, 6), np.nan)}, "not finite"),
    ],
)
def test_bad_data_is_named_and_nothing_is_written(arrays, message):
    np.savez("data.npz", **arrays)
    assert message in refusal(*TRAIN, "-o", "tuned.lnt")
    assert not Path("tuned.lnt").exists()


def test_a_lone_last_sample_joins_the_batch_before_it():
    np.savez("data.npz", **batch(33))
    assert "after 2 updates" in command(*TRAIN).stdout


def test_bad_validation_data_is_refused_before_the_work():
    np.savez("held_out.npz", **batch() | {"labels": np.arange(4) + 1})
    assert "out of range" in refusal(*TRAIN, "--validation", "held_out.npz", "--checkpoint", "saved")
    assert not Path("saved").exists()


def test_wrong_flags_are_refused_before_the_work():
    assert "written over" in refusal(*TRAIN, "-o", "train.lnt", status=2)
    assert "existing folder" in refusal(*TRAIN, "-o", "absent/tuned.lnt")
    assert "less than 1" in refusal(*TRAIN, "--momentum", 2, status=2)
    assert "needs --trainable" in refusal("linnet", "convert", "model.onnx", "--loss", "mse", status=2)


RESUME = ("linnet", "train", "train.lnt", "data.npz", "--checkpoint", "saved", "--resume")


def epochs_in(result):
    return [int(number) for number in re.findall(r"^epoch (\d+):", result.stdout, re.MULTILINE)]


@pytest.mark.parametrize("batch_size", [8, 32, 200])
def test_a_resumed_run_trains_the_remaining_epochs_with_any_batch_size(batch_size):
    command(*TRAIN, "--checkpoint", "saved")
    assert epochs_in(command(*RESUME, "--epochs", 3, "--batch-size", batch_size)) == [2, 3]
    assert "3 epochs behind it" in refusal(*RESUME, "--epochs", 2, status=2)


def test_a_finished_run_exports_again():
    command(*TRAIN, "--epochs", 2, "--checkpoint", "saved", "-o", "first.lnt")
    assert epochs_in(command(*TRAIN, "--epochs", 2, "--checkpoint", "saved", "--resume", "-o", "second.lnt")) == []
    assert Path("first.lnt").read_bytes() == Path("second.lnt").read_bytes()


def test_a_checkpoint_that_counts_no_epochs_is_never_passed_over_in_silence():
    command(*TRAIN, "--checkpoint", "saved")
    trainer = linnet.Trainer("train.lnt")
    trainer.load("saved")
    for _ in range(13):
        trainer.step(batch(16))
    trainer.save("saved")
    assert "--epochs-done" in refusal(*RESUME, "--epochs", 3, "--batch-size", 200, status=2)
    assert epochs_in(command(*RESUME, "--epochs", 3, "--batch-size", 16)) == [3]
    trainer.save("saved")
    assert epochs_in(command(*RESUME, "--epochs", 4, "--batch-size", 200, "--epochs-done", 2)) == [3, 4]
