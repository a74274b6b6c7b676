"""linnet crop. test/platforms builds with its lists."""

from pathlib import Path

from harness import command, convert, noise, refusal
from tracing import conv, op, trace


def test_the_list_has_what_any_of_the_models_needs():
    feed = {"x": noise(1, 16, 8, 8)}
    Path("a.lnt").write_bytes(convert(trace(lambda x: op.Relu(conv(x, 16, 16, 5, group=16)), feed)))
    Path("b.lnt").write_bytes(convert(trace(lambda x: op.Tanh(conv(x, 16, 16)), feed)))
    first = ["dtype Float32", "kernel Depthwise5", "operator Conv2DFusion", "operator Transpose"]
    assert command("linnet", "crop", "a.lnt").stdout.splitlines()[1:] == first
    command("linnet", "crop", "a.lnt", "b.lnt", "-o", "ops.txt")
    assert set(Path("ops.txt").read_text().splitlines()[1:]) == {*first, "kernel Activations", "kernel Winograd"}


def test_a_bad_model_writes_nothing_and_no_model_is_replaced(echo):
    echo()
    assert "convert it first" in refusal("linnet", "crop", "model.lnt", "model.onnx", "-o", "ops.txt")
    assert not Path("ops.txt").exists()
    assert "would replace" in refusal("linnet", "crop", "model.lnt", "-o", "./model.lnt", status=2)
