"""Time, memory and files grow no faster than the job."""

import numpy as np
import pytest

import linnet
from harness import assert_close, check, convert, make_model, node, noise, oracle, peak_megabytes, subgraph
from tracing import op, trace, weights


def shared_by(readers, scale):
    nodes, constants = [], {"w": weights(256, 256)}
    for i in range(readers):
        constants[f"s{i}"] = np.float32(scale(i))
        nodes += [node("MatMul", f"x{i} w", f"a{i}"), node("Mul", f"a{i} s{i}", f"b{i}")]
        nodes.append(node("Tanh", f"b{i}", f"x{i + 1}"))
    return make_model(nodes, {"x0": noise(1, 256)}, constants=constants)


@pytest.mark.plain_build
@pytest.mark.parametrize("scale", [lambda i: 1.0, lambda i: 0.5, lambda i: 1 + i / 4096], ids=["none", "same", "own"])
def test_a_shared_weight_is_held_and_stored_once(scale, tmp_path):
    (tmp_path / "model.onnx").write_bytes(shared_by(2000, scale).SerializeToString())
    assert peak_megabytes("linnet", "convert", tmp_path / "model.onnx") < 100
    assert (tmp_path / "model.lnt").stat().st_size < 2e6
    check(shared_by(20, scale), {"x0": noise(1, 256)})


def test_a_small_file_that_asks_for_endless_folding_is_left_to_the_run(report):
    # Each product is 2^27 multiplications on operands that take a few bytes in the file.
    def function(x):
        square = op.Expand(np.float32(1 / 512), [512, 512])
        for _ in range(400):
            square = op.MatMul(square, square)
        return x + op.ReduceSum(square)

    assert report(trace(function, {"x": noise(1)}), check=False).nodes > 300


def nested(depth):
    """Each level's carried value grows, so each body has to be built again."""
    inner = node("Concat", f"v{depth} x", f"r{depth}", axis=0)
    for level in range(depth, 0, -1):
        body = subgraph([inner], f"i{level} go{level} v{level}", f"go{level} r{level}")
        inner = node("Loop", f"one _ {'x' if level == 1 else f'v{level - 1}'}", f"r{level - 1}", body=body)
    return make_model([inner], {"x": noise(2)}, constants={"one": np.int64(1)})


def test_each_level_of_nested_loops_adds_little_work():
    # At twice the work for each level, this would take hours.
    check(nested(28), {"x": noise(2)}, [np.tile(noise(2), 2)])


def test_a_size_that_the_graph_fixes_is_fixed(report):
    model = trace(lambda x: op.Conv(x, weights(4, 3, 3, 3)), {"x": noise(1)}, {"x": ["n", "channels", "h", "w"]})
    assert linnet.Session(convert(model)).inputs[0].shape == ["n", 3, "h", "w"]
    assert report(model).check.compared > 0


def test_a_declared_size_of_zero_can_be_overridden():
    model, feed = trace(op.Sin, {"x": noise(0, 3)}), {"x": noise(2, 3)}
    assert_close(linnet.Session(convert(model, input_shapes={"x": [2, 3]})).run(None, feed), [np.sin(feed["x"])])


def test_a_tie_in_one_branch_does_not_bind_the_other():
    attend = [node("MatMul", "q k", "scores"), node("Softmax", "scores", "yes")]
    branches = {"then_branch": subgraph(attend), "else_branch": subgraph([node("Sin", "q", "no")])}
    feed = {"q": noise(1, 2, 3), "k": noise(1, 4, 2), "flag": np.array(False)}
    model = make_model([node("If", "flag", **branches)], feed, shapes={"q": [1, 2, "n"], "k": [1, "n", 2]})
    assert_close(linnet.Session(convert(model)).run(None, feed), oracle(model).run(None, feed))
