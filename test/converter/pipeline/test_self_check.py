"""The self-check raises no false alarm, and says what it left out. test/converter has the true alarms."""

import numpy as np
import pytest
from onnx import TensorProto

from harness import make_model, node, noise, peak_megabytes, subgraph
from tracing import conv, linear, op, trace

WIDE = {"x": noise(512, 256)}

TOUCHY = {
    "rounding": lambda x: op.Round(op.Sigmoid(x) * 1e5),
    "threshold": lambda x: op.Cast(op.Tanh(x) * 1e5, to=TensorProto.INT64),
    "ranking": lambda x: tuple(op.TopK(op.Softmax(linear(x * 1e-5, 256, 64)), [8], outputs=2)),
    "cancellation": lambda x: (op.Exp(x * 1e-3) - 1.0) * 1e6,
    "random": lambda x: op.Tanh(x + op.RandomNormalLike(x)),
    "float16": lambda x: op.Sigmoid(op.MatMul(op.Cast(x, to=TensorProto.FLOAT16), noise(256, 8, dtype=np.float16))),
}


@pytest.mark.parametrize("name", TOUCHY)
def test_what_rounding_or_chance_decides_raises_no_alarm(report, name):
    check = report(trace(TOUCHY[name], WIDE)).check
    assert check.compared == check.comparable > 0


def test_nan_from_made_up_inputs_raises_no_alarm(report):
    assert report(trace(lambda x: op.Relu(linear(op.Log(x), 256, 8)), WIDE)).check.compared > 0


def test_a_small_budget_checks_a_part_and_says_so(report):
    def layers(x):
        for seed in range(12):
            x = op.Sin(conv(x, 16, 16, seed=seed))
        return x

    model = trace(layers, {"x": noise(1, 16, 16, 16)})
    whole, part, none = (report(model, check_budget=budget).check for budget in (3, 0.002, 1e-6))
    assert whole.compared == whole.comparable == part.comparable > part.compared > none.compared == 0
    assert ["--check-budget" in check.summary for check in (whole, part, none)] == [False, True, True]


def test_it_asks_for_inputs_that_it_cannot_make_up(report):
    feed = {"x": noise(77)}
    model = trace(lambda x: op.Sin(x.reshape(7, -1, 11)), feed, {"x": ["n"]})
    guessed = report(model).check
    assert guessed.compared == 0
    assert "cannot reshape" in guessed.summary
    assert "--check-input" in guessed.summary
    assert report(model, check_inputs=feed).check.compared > 0


def test_it_guesses_an_empty_cache_whatever_its_axes_are_called(report):
    feed = {"cache": noise(1, 2, 3, 4), "new": noise(1, 2, 5), "mask": noise(1, 8)}
    shapes = {"cache": ["b", 2, "p", 4], "new": ["b", 2, "n"], "mask": ["b", "t"]}

    def decoder(cache, new, mask):
        return op.Concat(op.ReduceSum(cache, [3], keepdims=0), new, axis=2) * op.Unsqueeze(mask, [1])

    assert report(trace(decoder, feed, shapes)).check.compared > 0


def test_it_guesses_the_height_of_a_line_of_text(report):
    def recogniser(x):
        return op.Sin(op.Squeeze(op.MaxPool(x, kernel_shape=[48, 2], strides=[48, 2]), [2]))

    assert report(trace(recogniser, {"x": noise(1, 3, 48, 9)}, {"x": ["?", 3, "?", "?"]})).check.compared > 0


def test_it_says_that_a_branch_was_left_out(report):
    yes, no = subgraph([node("Sin", "x", "a")]), subgraph([node("Cos", "x", "b")])
    model = make_model([node("If", "c", then_branch=yes, else_branch=no)], {**WIDE, "c": True})
    assert "left out 1 of its branches" in report(model).check.summary


def test_a_loop_that_never_ends_does_not_hold_it_up(report):
    forever = subgraph([node("Sin", "v", "next")], "i go v", "go next")
    model = make_model([node("Loop", "_ c x", body=forever)], {"x": noise(4), "c": True})
    assert "did not end" in report(model, check_budget=0.01).check.summary


def encoder(x):
    for seed in range(2):
        q, k, v = (linear(x, 64, 64, seed=seed * 3 + i).reshape(1, -1, 2, 32).transpose(0, 2, 1, 3) for i in range(3))
        heads = op.MatMul(op.Softmax(op.MatMul(q, k.transpose(0, 1, 3, 2)) * 0.1), v)
        x = op.LayerNormalization(x + heads.transpose(0, 2, 1, 3).reshape(1, -1, 64), noise(64), noise(64))
    return x


def test_it_covers_a_transformer_that_is_far_beyond_the_budget(report):
    # Its attention alone takes 0.5 billion operations.
    check = report(trace(encoder, {"x": noise(1, 1400, 64)}), check_budget=0.25).check
    assert check.compared == check.comparable > 10


def test_it_covers_the_inner_tensors_of_the_branch_that_is_taken(report):
    chain = subgraph(
        [node("Sin", "x", "a"), node("Softmax", "a", "b"), node("Cos", "b", "c"), node("Softmax", "c", "d")]
    )
    model = make_model([node("If", "flag", then_branch=chain, else_branch=chain)], {**WIDE, "flag": True})
    assert report(model).check.compared >= 4


HUGE = {
    "expand": lambda: trace(lambda x: op.Expand(x, [16384, 16384]), {"x": noise(1)}),
    "1080p": lambda: trace(lambda x: conv(op.Relu(conv(x, 3, 32)), 32, 32), {"x": noise(1)}, {"x": [1, 3, 1080, 1920]}),
}


@pytest.mark.plain_build
@pytest.mark.parametrize("name", HUGE)
def test_its_memory_is_bounded(name, tmp_path):
    (tmp_path / "model.onnx").write_bytes(HUGE[name]().SerializeToString())
    assert peak_megabytes("linnet", "convert", tmp_path / "model.onnx") < 300
