"""What the loader checks of a variable that grows within an If. The converter writes none of these files."""

import copy

import numpy as np
import pytest
from onnx import parser

import linnet
from harness import assert_close, convert, noise
from lnt_editor import File, attribute, generated

MODEL = """<ir_version: 10, opset_import: ["": 21]>
g (float[2, s, 4] x, bool c, float[2, past, 4] past) => (float[2, s, 4] y, float[2, t, 4] present) {
    y, present = If<
        then_branch = a () => (float[2, s, 4] y1, float[2, t, 4] p1) { y1 = Abs(x) p1 = Concat<axis=1>(past, x) },
        else_branch = b () => (float[2, s, 4] y2, float[2, t, 4] p2) { y2 = Neg(x) p2 = Concat<axis=1>(past, y2) }
    >(c)
}"""


class Parts:
    def __init__(self):
        self.file = File(convert(parser.parse_model(MODEL), state="auto"))
        self.main, *self.branches = self.file.model.graphs
        for graph in self.file.model.graphs:
            for each in (graph, *graph.nodes):
                each.inputs, each.outputs = list(each.inputs), list(each.outputs)
        (self.choice,) = nodes(self.main, "If")
        self.appends = [nodes(branch, "Append")[0] for branch in self.branches]
        self.variable = self.main.inputs[-1]

    def load(self):
        return linnet.Session(bytes(self.file.repacked().content), verify_checksum=False)


def nodes(graph, op):
    return [node for node in graph.nodes if node.type == getattr(generated().PrimType.PrimType, op)]


def another_like(graph, index):
    graph.tensors.append(copy.copy(graph.tensors[index]))
    return len(graph.tensors) - 1


def append_to_another_input(parts):
    parts.appends[0].inputs.reverse()


def return_it_as_another_result(parts):
    parts.branches[0].outputs.reverse()


def take_another_next_value(parts):
    parts.main.outputs.reverse()


def grow_along(axis):
    def change(parts):
        parts.appends[0].attributes = [attribute("axis", [axis])]

    return change


def declare_another_rank(parts):
    parts.branches[0].tensors[parts.appends[0].inputs[0]].shape = [2, -1]


def pass_it_twice(parts):
    parts.choice.inputs.append(parts.variable)
    for branch, append in zip(parts.branches, parts.appends, strict=True):
        branch.inputs.append(another_like(branch, append.inputs[0]))


def add_eager_reader(graph, value):
    """The shapes of Unique's results depend on its input's elements, so no plan runs it."""
    reader, indices = generated().Node.NodeT(), generated().Tensor.TensorT()
    indices.dtype, indices.shape = generated().DataType.DataType.Int64, [-1]
    reader.type, reader.inputs = generated().PrimType.PrimType.Unique, [value]
    reader.outputs = [len(graph.tensors) + i for i in range(3)]
    graph.tensors += [indices] * 3
    graph.nodes.insert(0, reader)


def read_it_eagerly_outside(parts):
    add_eager_reader(parts.main, parts.variable)


def read_it_eagerly_in_a_branch(parts):
    add_eager_reader(parts.branches[0], parts.appends[0].inputs[0])


def test_the_unchanged_file_grows_in_both_branches():
    session, x = Parts().load(), noise(2, 3, 4)
    for condition in (True, False):
        session.run(None, {"x": x, "c": np.array(condition)})
    assert_close(session.get_state("past"), np.concatenate([x, -x], axis=1))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (append_to_another_input, "does not make a variable's next value"),
        (return_it_as_another_result, "does not make a variable's next value"),
        (take_another_next_value, "does not make a variable's next value"),
        (grow_along(-1), "does not make a variable's next value"),
        (grow_along(3), "does not make a variable's next value"),
        (grow_along(2), "grows along two axes"),
        (declare_another_rank, "grows along two axes"),
        (pass_it_twice, "cannot read a variable that grows"),
        (read_it_eagerly_outside, "cannot read a variable that grows"),
        (read_it_eagerly_in_a_branch, "cannot read a variable that grows"),
    ],
)
def test_a_file_that_breaks_a_rule_of_growth_is_refused(change, message):
    parts = Parts()
    change(parts)
    with pytest.raises(linnet.Error, match=message):
        parts.load()
