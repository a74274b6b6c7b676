"""TFLite's resource variables, which are a session's state, and its hash tables."""

import numpy as np
import pytest
from numpy import float32, int8, int32, int64
from tflite_cases import sample
from tflite_control import apply, branch, call_once, less, like, loop, repeat
from tflite_writer import LiteRt, Model, assert_agrees, check, converted, options, type_number

import linnet
from harness import noise

START = noise(2, 3, seed=9)


@pytest.fixture
def main():
    return Model().main


def handle(graph, name="v", container=""):
    settings = options("VarHandle", container=container, sharedName=name)
    return graph.op("VAR_HANDLE", out=graph.tensor("RESOURCE"), options=settings)


def read(graph, variable, dtype=float32, shape=START.shape, **more):
    return graph.op("READ_VARIABLE", variable, out=graph.tensor(dtype, shape, **more))


def assign(graph, variable, value):
    graph.op("ASSIGN_VARIABLE", variable, value, out=[])


def add_to(graph, variable, x):
    assign(graph, variable, apply(graph, "ADD", read(graph, variable), x))


def initialize(main, starts=None, **quantization):
    """`starts` has the first value for each name and container."""

    def fill(graph):
        for key, start in (starts or {("v", ""): START}).items():
            assign(graph, handle(graph, *key), graph.constant(start, **quantization))
        return []

    call_once(main, fill)


def feeds(**changing):
    """Four runs, each with another x."""
    return [
        {"x": noise(2, 3, seed=run), **{name: np.asarray(values[run]) for name, values in changing.items()}}
        for run in range(4)
    ]


def test_a_variable_is_initialised_once_and_read_in_program_order(main):
    initialize(main)
    variable, x = handle(main), main.input(START, name="x")
    before = read(main, variable)
    add_to(main, variable, x)
    between = read(main, handle(main))
    assign(main, variable, apply(main, "MUL", between, float32(0.5)))
    main.returning(before, between, read(main, variable))
    check(main.model, *feeds())


def test_resetting_a_session_gives_variables_their_first_values(main):
    initialize(main)
    add_to(main, handle(main), main.input(START, name="x"))
    main.returning(read(main, handle(main)))
    session = check(main.model, *feeds())
    session.reset_state()
    assert_agrees(session.run(None, main.feed), LiteRt(main.model).run(main.feed))


def test_variables_differ_by_name_or_container_and_may_swap(main):
    keys = [("a", ""), ("b", ""), ("a", "other")]
    initialize(main, {key: START * factor for factor, key in enumerate(keys, 1)})
    variables = [handle(main, *key) for key in keys]
    first, second, third = (read(main, variable) for variable in variables)
    for variable, value in zip(variables, [second, third, main.input(START, name="x")], strict=True):
        assign(main, variable, value)
    check(main.returning(first).model, *feeds())


def test_a_first_value_may_be_computed(main):
    def fill(graph):
        assign(graph, handle(graph), graph.op("FILL", int32([2, 3]), float32(1.5)))
        add_to(graph, handle(graph), START)
        return []

    call_once(main, fill)
    add_to(main, handle(main), main.input(START, name="x"))
    check(main.returning(read(main, handle(main))).model, *feeds())


def test_a_variable_may_be_only_read_or_assigned_before_it_is_read(main):
    initialize(main)
    assign(main, handle(main, "scratch"), apply(main, "MUL", main.input(START, name="x"), read(main, handle(main))))
    check(main.returning(read(main, handle(main, "scratch"))).model, *feeds())


@pytest.mark.parametrize(("dtype", "shape"), [(int32, ()), (int64, (3,)), (bool, (4,)), (np.float16, (2,))])
def test_variables_hold_other_types(main, dtype, shape):
    values = [sample(dtype, *shape, seed=seed) for seed in range(4)]
    initialize(main, {("v", ""): values[0]})
    main.returning(read(main, handle(main), dtype, shape))
    assign(main, handle(main), main.input(values[0], name="x"))
    check(main.model, *({"x": x} for x in values[1:]))


def test_an_int8_variable_holds_the_latest_frames_of_a_stream(main):
    quantization = {"scale": 0.1, "zero_point": -20}
    initialize(main, {("v", ""): np.full((2, 3), -20, int8)}, **quantization)
    frames = [sample(int8, 1, 3, seed=seed) for seed in range(4)]
    past, x = read(main, handle(main), int8, **quantization), main.input(frames[0], name="x", **quantization)
    joined = main.op("CONCATENATION", past, x, out=like(main, x, shape=(3, 3)), options=options("Concatenation"))
    assign(main, handle(main), main.op("SLICE", joined, int32([1, 0]), int32([2, 3]), out=like(main, past)))
    main.returning(joined, main.op("DEQUANTIZE", joined))
    check(main.model, *({"x": frame} for frame in frames))


def test_a_variable_may_grow(main):
    initialize(main)
    past = read(main, handle(main), shape=())
    joined = main.op("CONCATENATION", past, main.input(START, name="x"), options=options("Concatenation"))
    assign(main, handle(main), joined)
    check(main.returning(joined).model, *feeds())


@pytest.mark.parametrize("is_passed", [False, True])
def test_a_loop_assigns_a_variable_that_it_names_or_is_passed(main, is_passed):
    def step(graph, _, x, *passed):
        variable = passed[0] if passed else handle(graph)
        add_to(graph, variable, x)
        return [apply(graph, "SIN", read(graph, variable)), *passed]

    initialize(main)
    x, count = main.input(START, name="x"), main.input(int32(0), name="n")
    y, *passed = repeat(main, count, step, x, *[handle(main)] * is_passed)
    main.returning(y, read(main, passed[0] if passed else handle(main)))
    check(main.model, *feeds(n=int32([2, 0, 3, 1])))


def test_the_condition_of_a_loop_reads_a_variable_that_its_body_assigns(main):
    def is_small(graph, _):
        total = graph.op("SUM", read(graph, handle(graph)), int32([0, 1]), options=options("Reducer"))
        return [less(graph, total, float32(20))]

    def body(graph, x):
        add_to(graph, handle(graph), apply(graph, "ABS", x))
        return [x]

    initialize(main)
    loop(main, is_small, body, main.input(START, name="x"))
    total = read(main, handle(main))
    assign(main, handle(main), apply(main, "MUL", total, float32(0.3)))
    check(main.returning(total).model, *feeds())


@pytest.mark.parametrize("is_passed", [False, True])
def test_only_the_branch_that_is_taken_assigns(main, is_passed):
    def then(graph, x, *passed):
        add_to(graph, passed[0] if passed else handle(graph), x)
        return [apply(graph, "NEG", x)]

    def otherwise(graph, x, *passed):
        return [read(graph, passed[0] if passed else handle(graph))]

    initialize(main)
    x, condition = main.input(START, name="x"), main.input(True, name="c")
    (y,) = branch(main, condition, then, otherwise, x, *[handle(main)] * is_passed)
    main.returning(y, read(main, handle(main)))
    check(main.model, *feeds(c=[True, False, True, False]))


def test_a_branch_in_a_loop_may_do_nothing_but_assign(main):
    def then(graph, x):
        add_to(graph, handle(graph), x)
        return []

    def step(graph, index, x):
        branch(graph, less(graph, index, int32(2)), then, lambda *_: [], x)
        return [x]

    initialize(main)
    repeat(main, main.input(int32(0), name="n"), step, main.input(START, name="x"))
    check(main.returning(read(main, handle(main))).model, *feeds(n=int32([3, 1, 0, 4])))


WORDS, NUMBERS = np.array(["one", "", "né", "two words"], object), int64([7, -1, 2**40, 0])


def table(graph, number, keys, values):
    settings = options(
        "Hashtable", tableId=number, keyDtype=type_number(keys.dtype), valueDtype=type_number(values.dtype)
    )
    return graph.op("HASHTABLE", out=graph.tensor("RESOURCE", (1,)), options=settings)


def fill_tables(graph):
    for number, contents in enumerate([(WORDS, NUMBERS), (NUMBERS, WORDS)]):
        graph.op("HASHTABLE_IMPORT", table(graph, number, *contents), *contents, out=[])
    return []


@pytest.mark.parametrize("is_filled_once", [False, True])
def test_hash_tables_map_words_and_numbers_or_give_a_default(main, is_filled_once):
    if is_filled_once:
        call_once(main, fill_tables)
    else:
        fill_tables(main)
    words = main.input(np.array([["né", "other"], ["", "one"]], object), name="words", shapeSignature=[-1, 2])
    to_numbers, to_words = table(main, 0, WORDS, NUMBERS), table(main, 1, NUMBERS, WORDS)
    numbers = main.op("HASHTABLE_FIND", to_numbers, words, int64([-5]), out=main.tensor(int64))
    again = main.op("HASHTABLE_FIND", to_words, numbers, np.array("?", object), out=main.tensor(object))
    main.returning(numbers, again, main.op("HASHTABLE_SIZE", to_words, out=main.tensor(int64)))
    check(main.model, main.feed, {"words": np.array([["two words", "two"]], object)})


def test_a_table_keeps_its_first_import_and_the_first_value_of_a_key(main):
    words = table(main, 3, WORDS, NUMBERS)
    main.op("HASHTABLE_IMPORT", words, WORDS[[0, 1, 0]], NUMBERS[:3], out=[])
    main.op("HASHTABLE_IMPORT", words, WORDS, NUMBERS + 1, out=[])
    found = main.op("HASHTABLE_FIND", words, main.input(WORDS), int64(-5), out=main.tensor(int64))
    check(main.returning(found, main.op("HASHTABLE_SIZE", words, out=main.tensor(int64))).model)


@pytest.mark.parametrize("is_passed", [False, True])
def test_a_loop_looks_up_in_a_table_that_it_names_or_is_passed(main, is_passed):
    def step(graph, _, words, total, *passed):
        resource = passed[0] if passed else table(graph, 0, WORDS, NUMBERS)
        found = graph.op("HASHTABLE_FIND", resource, words, int64(-5), out=like(graph, total))
        return [words, apply(graph, "ADD", total, found), *passed]

    call_once(main, fill_tables)
    passed = [table(main, 0, WORDS, NUMBERS)] * is_passed
    check(main.returning(repeat(main, int32(2), step, main.input(WORDS), NUMBERS, *passed)[1]).model)


def test_a_cut_keeps_a_loop_that_only_assigns(main):
    def step(graph, _, x):
        add_to(graph, handle(graph), x)
        return [x]

    initialize(main)
    repeat(main, int32(3), step, main.input(START, name="x"))
    y = main.op("NEG", read(main, handle(main)), out=main.tensor(name="y"))
    check(main.returning(y).model, *feeds(), outputs=["y"])


def test_a_cut_without_tables_drops_their_initialisation(main):
    call_once(main, lambda graph: graph.op("FlexInitializeTableFromTextFileV2", out=[]))
    model = main.returning(main.op("NEG", main.input(START, name="x"), out=main.tensor(name="y"))).model
    assert_agrees(linnet.Session(converted(model, outputs=["y"])).run(None, main.feed), [-START])
