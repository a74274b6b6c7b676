"""The calling conventions of linnet.backend."""

import numpy as np
import pytest

import linnet.backend
from harness import assert_close, make_model, node, noise

A, B = noise(2, 3), noise(3)
SUBTRACT = make_model([node("Sub", "a b", "a/b")], {"a": A, "b": B})


@pytest.mark.parametrize("inputs", [[A, B], (A, B), {"b": B, "a": A}])
def test_inputs_go_by_position_or_by_name(inputs):
    outputs = linnet.backend.prepare(SUBTRACT, threads=2, provider="reference", check=False).run(inputs)
    assert_close(outputs[0], A - B)
    assert outputs["a/b"] is outputs[0]


def test_one_array_needs_no_list():
    assert_close(linnet.backend.run_model(make_model([node("Neg", "a")], {"a": A}), A)[0], -A)


def test_a_node_runs_at_the_given_opset():
    x = noise(2, 3, 4)
    (flattened,) = linnet.backend.run_node(node("Softmax", "x", axis=1), [x], opset_version=11)
    (along_axis,) = linnet.backend.run_node(node("Softmax", "x", axis=1), [x])
    assert_close(flattened, np.exp(x) / np.exp(x).sum((1, 2), keepdims=True))
    assert_close(along_axis, np.exp(x) / np.exp(x).sum(1, keepdims=True))


def test_a_wrong_count_of_inputs_lists_the_right_ones():
    with pytest.raises(linnet.Error, match="takes 2: a, b"):
        linnet.backend.run_model(SUBTRACT, [A])


def test_only_the_cpu_is_a_device():
    assert linnet.backend.supports_device("CPU:0")
    with pytest.raises(linnet.Error, match="CUDA"):
        linnet.backend.prepare(SUBTRACT, "CUDA")
