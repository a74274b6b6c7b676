"""Cutting a model, and freezing its inputs."""

import numpy as np
import pytest

import linnet
from harness import assert_close, calls, convert, declare, make_model, node, noise, run, subgraph

X = noise(2, 4)


def chain(first="Exp", **options):
    nodes = [node(first, "x", "a"), node("Split", "a", "b c", axis=1, num_outputs=2), node("Sub", "b c")]
    return make_model(nodes, {"x": X, "idle": X}, shapes={"x": ["n", 4]}, **options)


def inputs_of(model, **options):
    return {value.name: value.shape for value in linnet.Session(convert(model, **options)).inputs}


def test_an_unused_input_stays_unless_the_model_is_cut():
    assert inputs_of(chain()) == {"x": ["n", 4], "idle": [2, 4]}
    assert inputs_of(chain(), outputs=["a"]) == {"x": ["n", 4]}
    assert inputs_of(chain(), inputs=["a"]) == {"a": [None, 4]}
    assert inputs_of(chain(), inputs=["a"], input_shapes={"a": [5, -1]}) == {"a": [5, 4]}


def test_one_output_of_a_node_may_become_an_input():
    b = noise(2, 2)
    assert_close(run(chain(), {"x": X, "b": b}, inputs=["b"]), [b - np.exp(X[:, 2:])])


def test_an_initializer_may_become_an_input():
    model = make_model([node("Add", "x w")], {"x": X}, constants={"w": noise(4)})
    assert_close(run(model, {"x": X, "w": X[0]}, inputs=["w"]), [X + X[0]])


def test_a_cut_removes_an_unsupported_operator_if_the_tensor_is_declared():
    model = chain("Mystery")
    with pytest.raises(linnet.Error, match=r'input "a": .*does not declare its type'):
        convert(model, inputs=["a"])
    model.graph.value_info.append(declare("a", X))
    assert_close(run(model, {"a": X}, inputs=["a"]), [X[:, :2] - X[:, 2:]])


def test_every_tensor_can_be_exposed():
    a = np.exp(X)
    assert_close(run(chain(), {"x": X}, outputs=["y"], expose_all=True), [a[:, :2] - a[:, 2:], a, a[:, :2], a[:, 2:]])


@pytest.mark.parametrize(("rate", "left"), [(16000, "Sin"), (8000.0, "Cos")])
def test_a_frozen_input_leaves_one_branch(rate, left):
    yes, no = subgraph([node("Sin", "x", "a")]), subgraph([node("Cos", "x", "b")])
    nodes = [node("Equal", "sr fast", "c"), node("If", "c", then_branch=yes, else_branch=no)]
    model = make_model(nodes, {"x": X, "sr": 0}, constants={"fast": 16000})
    assert [call.op for call in calls(model, {"x": X}, input_values={"sr": np.array(rate)})] == [left]


def test_one_number_fills_a_frozen_input():
    model = make_model([node("Add", "x b")], {"x": X, "b": X})
    assert_close(run(model, {"x": X}, input_values={"b": np.array(2)}), [X + 2])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"outputs": ["z"]}, 'no tensor "z"'),
        ({"input_shapes": {"z": [1]}}, 'no input "z"; its inputs are "x", "i"'),
        ({"input_shapes": {"x": [2, 5]}}, r'input "x": it is float32 \[\?,4\], and cannot have the shape \[2,5\]'),
        ({"input_shapes": {"x": [2]}}, "cannot have the shape"),
        ({"input_values": {"x": noise(3)}}, r'value for "x": it has shape \[3\]'),
        ({"input_values": {"i": np.array(0.5)}}, "a number that int64 cannot hold"),
        ({"check_inputs": {"z": X}}, 'no input "z"'),
        ({"check_inputs": {"x": X, "i": np.array(9)}}, "refuses the inputs for the check: .*index 9"),
        ({"check_budget": 0}, "budget must be positive"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, cause):
    with pytest.raises(linnet.Error, match=cause):
        convert(make_model([node("Gather", "x i")], {"x": X, "i": 0}, shapes={"x": ["n", 4]}), **options)


def test_the_source_is_never_the_target(tmp_path):
    source, content = tmp_path / "model.onnx", chain().SerializeToString()
    source.write_bytes(content)
    with pytest.raises(linnet.Error, match="is the source model"):
        linnet.convert(source, tmp_path / ".." / tmp_path.name / "model.onnx")
    assert source.read_bytes() == content
