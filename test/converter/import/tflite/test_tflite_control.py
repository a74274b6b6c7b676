"""TFLite's branches, loops and composites."""

import numpy as np
import pytest
from flatbuffers import flexbuffers
from numpy import float32, int8, int32
from tflite_control import apply, branch, less, like, loop, repeat, subgraph
from tflite_writer import Model, check, converted, options

import linnet
from harness import assert_close, noise

X = noise(2, 3)


def unary(name):
    return lambda graph, x: [apply(graph, name, x)]


def feeds(key, values, **others):
    return [{"x": X, key: np.asarray(value), **others} for value in values]


@pytest.fixture
def main():
    return Model().main


@pytest.mark.parametrize("shape", [(), (1,), (1, 1)])
def test_if_runs_one_branch_on_its_arguments(main, shape):
    def then(graph, x, y):
        return [apply(graph, "SUB", x, y), apply(graph, "MUL", y, noise(3))]

    def otherwise(graph, x, y):
        return [y, graph.constant(noise(2, 3, seed=2))]

    conditions = [np.full(shape, value) for value in (True, False, True)]
    operands = main.input(X, name="x"), main.constant(noise(2, 3, seed=1))
    main.returning(*branch(main, main.input(conditions[0], name="c"), then, otherwise, *operands))
    check(main.model, *feeds("c", conditions))


@pytest.mark.parametrize("condition", [False, True])
def test_a_condition_may_be_constant(main, condition):
    main.returning(*branch(main, np.array(condition), unary("ABS"), unary("NEG"), main.input(X)))
    check(main.model)


def test_branches_may_give_different_shapes(main):
    def doubled(graph, x):
        return [graph.op("TILE", x, int32([2, 1]), out=graph.tensor(shape=(1, 3), shapeSignature=[-1, 3]))]

    (y,) = branch(main, main.input(True, name="c"), doubled, unary("NEG"), main.input(X, name="x"))
    main.returning(apply(main, "EXP", y))
    check(main.model, *feeds("c", [True, False, True]))


def test_a_branch_that_is_not_taken_cannot_fail(main):
    def row(graph, x, index):
        return [graph.op("GATHER", x, index, out=graph.tensor(shape=(3,)), options=options("Gather"))]

    x, index = main.input(X, name="x"), main.input(int32(0), name="i")
    main.returning(*branch(main, less(main, index, int32(2)), row, lambda g, *_: [g.constant(X[0] * 2)], x, index))
    check(main.model, *feeds("i", int32([1, 99, 0])))


def test_two_operators_may_share_their_subgraphs(main):
    x, condition = main.input(X, name="x"), main.input(True, name="c")
    (y,) = branch(main, condition, unary("SIN"), unary("SQUARE"), x)
    main.returning(main.op("IF", condition, y, out=like(main, y), options=main.stored.operators[0].builtinOptions))
    check(main.model, *feeds("c", [True, False]))


def test_while_tests_its_condition_before_each_turn(main):
    x, count = main.input(X, name="x"), main.input(int32(0), name="n")
    main.returning(*repeat(main, count, lambda graph, _, x: [apply(graph, "COS", x)], x))
    check(main.model, *feeds("n", int32([3, 0, 1])))


def test_a_loop_may_end_on_its_data(main):
    def is_small(graph, x):
        return [less(graph, graph.op("REDUCE_MAX", x, int32([0, 1]), options=options("Reducer")), float32(50))]

    main.returning(*loop(main, is_small, lambda g, x: [apply(g, "MUL", x, float32(1.5))], main.input(X, name="x")))
    check(main.model, *({"x": np.abs(X) * scale} for scale in (1, 1000, 10)))


def test_a_body_may_swap_repeat_or_replace_its_values(main):
    def step(graph, _, a, b, c, d):
        return [b, apply(graph, "ADD", a, b), b, graph.constant(-X)]

    x = main.input(X, name="x")
    main.returning(*repeat(main, main.input(int32(0), name="n"), step, x, noise(2, 3, seed=1), x, x))
    # LiteRT overwrites a value that the body returns twice, so it is no oracle here.
    session, values = linnet.Session(converted(main.model)), [X, noise(2, 3, seed=1), X, X]
    for n in range(4):
        assert_close(session.run(None, {"x": X, "n": np.array(n, int32)}), values)
        values = [values[1], values[0] + values[1], values[1], -X]


def test_a_value_may_grow_from_turn_to_turn(main):
    def step(graph, _, x):
        return [apply(graph, "CONCATENATION", x, apply(graph, "NEG", x), options=options("Concatenation"))]

    x = main.input(X, name="x", shapeSignature=[-1, 3])
    main.returning(*repeat(main, main.input(int32(0), name="n"), step, x))
    check(main.model, *feeds("n", int32([2, 0, 3])), *feeds("n", int32([1]), x=noise(5, 3)))


def test_a_loop_reads_and_writes_a_row_per_turn_as_an_unfused_rnn_does(main):
    def step(graph, index, x, state, outputs):
        row = graph.op("GATHER", x, index, out=graph.tensor(shape=(3,)), options=options("Gather"))
        mixed = apply(graph, "FULLY_CONNECTED", state, noise(3, 3), noise(3), options=options("FullyConnected"))
        state = apply(graph, "TANH", apply(graph, "ADD", mixed, row))
        corner = graph.op(
            "PACK", index, int32(0), out=graph.tensor(int32, (2,)), options=options("Pack", valuesCount=2)
        )
        return [x, state, apply(graph, "DYNAMIC_UPDATE_SLICE", outputs, state, corner)]

    x = main.input(X, name="x", shapeSignature=[-1, 3])
    shape = main.op("SHAPE", x, out=main.tensor(int32, (2,)), options=options("Shape", outType=2))
    count = main.op("GATHER", shape, int32(0), out=main.tensor(int32), options=options("Gather"))
    main.returning(*repeat(main, count, step, x, np.zeros((1, 3), float32), apply(main, "ZEROS_LIKE", x))[1:])
    check(main.model, {"x": X}, {"x": noise(5, 3)})


def test_loops_and_branches_nest(main):
    def inner(graph, index, x):
        return branch(graph, less(graph, index, int32(2)), unary("COS"), unary("SQUARE"), x)

    def outer(graph, index, x):
        return [apply(graph, "ADD", *repeat(graph, index, inner, x), x)]

    main.returning(*repeat(main, main.input(int32(0), name="n"), outer, main.input(X, name="x")))
    check(main.model, *feeds("n", int32([4, 2])))


def test_quantised_values_pass_through_loops_and_branches(main):
    def step(graph, index, x):
        def shifted(graph, x):
            return [apply(graph, "ADD", x, graph.constant(int8([3, -5, 7]), scale=0.2), options=options("Add"))]

        return branch(graph, less(graph, index, int32(2)), shifted, unary("RELU"), x)

    x = main.input(int8(20 * X), scale=0.1, zero_point=-7)
    main.returning(*repeat(main, int32(3), step, x))
    check(main.model)


def test_text_passes_through_a_loop(main):
    def step(graph, _, words):
        return [apply(graph, "GATHER", words, int32([1, 2, 0]), options=options("Gather"))]

    main.returning(*repeat(main, int32(2), step, main.input(np.array(["a", "", "né"], object))))
    check(main.model)


def test_case_takes_its_last_branch_for_an_index_out_of_range(main):
    x = main.input(X, name="x")
    branches = [subgraph(main, unary(name), [x])[0] for name in ("ABS", "NEG", "SIN")]
    settings = options("StablehloCase", branchSubgraphIndices=[branches[i] for i in (2, 0, 1)])
    main.returning(main.op("STABLEHLO_CASE", main.input(int32(0), name="i"), x, out=like(main, x), options=settings))
    check(main.model, *feeds("i", int32([0, 1, 2, 3, -1])))


def composite(graph, name, decomposition, *arguments):
    index, results = subgraph(graph, decomposition, arguments)
    attributes = list(flexbuffers.Dumps({"epsilon": 0.5}))
    settings = options(
        "StableHLOComposite", name=name, decompositionSubgraphIndex=index, compositeAttributes=attributes
    )
    return graph.op("STABLEHLO_COMPOSITE", *arguments, out=[like(graph, y) for y in results], options=settings)


@pytest.mark.parametrize("name", ["example.unknown", "odml.rms_norm"])
def test_a_composite_is_its_decomposition_whatever_its_name(main, name):
    def decomposition(graph, x, y):
        (inner,) = composite(graph, "example.inner", unary("TANH"), x)
        return [apply(graph, "MUL", inner, y), apply(graph, "NEG", x)]

    x = main.input(X, name="x", shapeSignature=[-1, 3])
    main.returning(*composite(main, name, decomposition, x, main.constant(noise(3))))
    check(main.model, {"x": X}, {"x": noise(5, 3)})


def test_a_composite_may_be_in_a_loop(main):
    x = main.input(X)
    main.returning(*repeat(main, int32(3), lambda graph, _, x: composite(graph, "example.step", unary("COS"), x), x))
    check(main.model)
