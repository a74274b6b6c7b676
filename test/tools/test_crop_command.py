"""linnet crop. test/platforms builds with its lists."""

from pathlib import Path

import linnet
from catalogue import prim
from harness import command, convert, noise, refusal
from tracing import conv, linear, op, trace


def test_the_list_has_what_any_of_the_models_needs():
    feed = {"x": noise(1, 16, 8, 8)}
    Path("a.lnt").write_bytes(convert(trace(lambda x: op.Relu(conv(x, 16, 16, 5, group=16)), feed)))
    Path("b.lnt").write_bytes(convert(trace(lambda x: op.Tanh(conv(x, 16, 16)), feed)))
    first = ["dtype Float32", "kernel Depthwise5", "operator Conv2DFusion", "operator Transpose"]
    assert command("linnet", "crop", "a.lnt").stdout.splitlines()[1:] == first
    command("linnet", "crop", "a.lnt", "b.lnt", "-o", "ops.txt")
    assert set(Path("ops.txt").read_text().splitlines()[1:]) == {*first, "kernel Activations", "kernel Winograd"}


def needs(*models):
    return set(command("linnet", "crop", *models).stdout.splitlines()[1:])


def test_a_training_file_needs_the_trainer_its_gradients_and_all_that_its_export_does(tmp_path, monkeypatch):
    model = trace(lambda x: linear(op.Flatten(op.Relu(conv(x, 3, 4))), 64, 5), {"x": noise(2, 3, 4, 4)})
    Path("train.lnt").write_bytes(convert(model, trainable=".*", loss="cross_entropy", optimizer="adam"))
    linnet.Trainer("train.lnt").export("tuned.lnt")
    Path("scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    gradients = {"operator Conv2DBackpropFilterFusion", "operator ActivationGrad", "operator NLLLossGrad"}
    assert needs("train.lnt") - needs("tuned.lnt") >= {"training", *gradients}
    assert needs("train.lnt") >= needs("tuned.lnt")
    assert list(Path("scratch").iterdir()) == []


def test_a_training_primitive_in_any_file_needs_the_training_code():
    Path("a.lnt").write_bytes(convert(trace(prim.AllReduce, {"x": noise(2)})))
    assert needs("a.lnt") == {"dtype Float32", "operator AllReduce", "training"}


def test_a_bad_model_writes_nothing_and_no_model_is_replaced(echo):
    echo()
    assert "convert it first" in refusal("linnet", "crop", "model.lnt", "model.onnx", "-o", "ops.txt")
    assert not Path("ops.txt").exists()
    assert "would replace" in refusal("linnet", "crop", "model.lnt", "-o", "./model.lnt", status=2)
