"""Symbolic sizes, and what the converter folds and merges with them."""

import subprocess
import sys

import numpy as np
import pytest

import linnet
from harness import assert_close, calls, convert, make_model, node, noise, oracle, subgraph
from tracing import conv, linear, op, steps, trace


def symbolic(function, *shapes):
    feed = {f"x{i}": np.float32(0) for i in range(len(shapes))}
    return trace(function, feed, dict(zip(feed, shapes, strict=True)))


FORMULAS = {
    "tail": lambda x: x.cut(1, 1),
    "head": lambda x: x.cut(1, 0, 3),
    "all but the last": lambda x: x.cut(1, 0, -1),
    "backwards": lambda x: x.cut(1, -1, -(2**62), -1),
    "every other": lambda x: x.cut(1, 0, step=2),
    "up to a size": lambda x: op.Slice(x, [0], x.size(0), [1]),
    "table": lambda x: op.Slice(noise(1, 3, 4), [0], x.size(1), [1]),
    "padded": lambda x: op.Pad(x, [0, 2, 0, 0, -1, 0]),
    "joined": lambda x: op.Concat(x, x.cut(1, 1), axis=1),
    "tiled": lambda x: op.Tile(x, op.Concat([1], x.size(0), [2], axis=0)),
    "rest": lambda x: x.reshape(x.size(1), -1, 2),
    "halved": lambda x: x.reshape(x.size(0), x.size(1) * [2], x.size(2) / [2]),
    "convolved": lambda x: conv(x.transpose(0, 2, 1), 4, 2, axes=1, strides=[2]),
    "pooled": lambda x: op.MaxPool(x.transpose(0, 2, 1), kernel_shape=[2], strides=[2], pads=[0, 1], ceil_mode=1),
    "spread": lambda x: op.ConvTranspose(x.transpose(0, 2, 1), noise(4, 2, 3), strides=[2], pads=[1, 1]),
    "resized": lambda x: op.Resize(x, None, np.float32([1, 1.5, 1])),
    "broadcast": lambda x: x.cut(1, 0, 1) + x.transpose(1, 0, 2).cut(0, 0, 1).cut(1, 0, 1) * x,
}


@pytest.mark.parametrize("name", FORMULAS)
def test_a_symbolic_size_holds_for_every_input(name):
    def function(x):
        y = FORMULAS[name](x)
        same = op.Equal(y.size(1), x.size(1))
        return y, op.Shape(y), same, op.Less(y.size(1), x.size(1)), op.Expand(op.ReduceSum(y), op.Shape(y))

    model = symbolic(function, ["n", "m", 4])
    session, expected = linnet.Session(convert(model)), oracle(model)
    for shape in [(1, 1, 4), (2, 2, 4), (3, 2, 4), (2, 7, 4)]:
        feed = {"x0": noise(*shape)}
        assert_close(session.run(None, feed), expected.run(None, feed))


def test_shape_arithmetic_for_a_reshape_leaves_no_node(report):
    model = symbolic(lambda x: x.reshape(x.size(0), x.size(1), x.size(2) / [4], 4), ["n", "m", 8])
    assert report(model).nodes == 1


def test_a_reshape_that_loses_its_arithmetic_still_takes_an_empty_batch():
    model = symbolic(lambda x: x.reshape(x.size(0), x.size(1) * x.size(2)), ["n", "m", 8])
    assert linnet.Session(convert(model)).run(None, {"x0": noise(0, 3, 8)})[0].shape == (0, 24)


def test_equal_nodes_and_constant_ones_are_computed_once():
    assert steps(lambda x: op.Sin(x) * op.Cos(op.Exp(noise(3))) / op.Sin(x), (2, 3)) == "Sin Mul Div"


def test_random_nodes_are_not_merged():
    model = symbolic(lambda x: op.RandomUniformLike(x) - op.RandomUniformLike(x), [8])
    assert linnet.Session(convert(model)).run(None, {"x0": noise(8)})[0].any()


def test_a_huge_constant_result_is_left_to_the_device(report):
    model = symbolic(lambda x: x + op.Range(0.0, 1e6, 1.0), [1])
    assert report(model).file_size < 4096


def test_tied_embeddings_are_stored_once(report):
    table = noise(256, 64)
    model = trace(lambda ids: op.MatMul(op.Gather(table, ids), table.T.copy()), {"ids": np.array([1, 2])})
    assert report(model).file_size < 1.1 * table.nbytes


def test_sizes_that_only_share_a_name_may_differ():
    model = symbolic(lambda a, b: (a + b).reshape(b.size(0), -1), ["n", "n"], ["n", "m"])
    feed = {"x0": noise(1, 5), "x1": noise(3, 1)}
    assert_close(linnet.Session(convert(model)).run(None, feed), [feed["x0"] + feed["x1"]])


def test_sizes_that_attention_broadcasts_may_be_1_but_not_otherwise_differ():
    def attend(q, memory, mask):
        return op.MatMul(op.Softmax(op.MatMul(q, linear(memory, 8, 8).transpose(0, 2, 1)) + mask), memory)

    model = symbolic(attend, ["batch", "length", 8], ["batch", "length", 8], ["batch", 1, "length"])
    session = linnet.Session(convert(model))
    feed = {"x0": noise(2, 3, 8), "x1": noise(2, 5, 8), "x2": noise(2, 1, 5)}
    assert_close(session.run(None, feed), oracle(model).run(None, feed))
    for one in {"x2": noise(1, 1, 5)}, {"x2": noise(2, 1, 1)}, {"x0": noise(1, 3, 8)}:
        assert_close(session.run(None, feed | one), oracle(model).run(None, feed | one))
    with pytest.raises(linnet.Error, match=r"\b5\b.*\b4\b|\b4\b.*\b5\b"):
        session.run(None, {**feed, "x2": noise(2, 1, 4)})


def test_a_branch_whose_rank_nothing_takes_is_dropped():
    squeeze, keep = subgraph([node("Squeeze", "x last", "s")]), subgraph([node("Identity", "x", "k")])
    nodes = [
        node("Shape", "x", "size", start=-1),
        node("Equal", "size one", "is_one"),
        node("If", "is_one", "matrix", then_branch=squeeze, else_branch=keep),
        node("Gemm", "matrix w"),
    ]
    feed, constants = {"x": noise(2, 3, 1)}, {"last": [-1], "one": [1], "w": noise(3, 4)}
    model = make_model(nodes, feed, constants=constants, shapes={"x": ["n", 3, "m"]})
    session = linnet.Session(convert(model))
    assert session.outputs[0].shape == ["n", 4]
    assert "FullConnection" in [call.op for call in calls(model, feed)]
    assert_close(session.run(None, feed), oracle(model).run(None, feed))
    with pytest.raises(linnet.Error):
        session.run(None, {"x": noise(2, 3, 2)})


def test_the_same_model_gives_the_same_bytes(tmp_path):
    def function(x):
        y = op.Relu(conv(x, 3, 8, strides=[2, 2]))
        return op.Softmax(linear(y.reshape(y.size(0), 8, -1).transpose(0, 2, 1), 8, 4))

    model = symbolic(function, ["n", 3, "h", "w"])
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    script = f"import sys; sys.path = {sys.path!r}; import linnet; linnet.convert('model.onnx', 'model.lnt')"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert convert(model) == convert(model, check=False) == (tmp_path / "model.lnt").read_bytes()
