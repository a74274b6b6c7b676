"""If, Loop and Scan, and the sequences and optionals that they carry."""

import numpy as np
import onnx
import pytest
from onnx import helper

import linnet
from harness import assert_close, calls, check, convert, make_model, node, noise, oracle, run

FLOAT, INT, BOOL = (helper.make_tensor_type_proto(number, None) for number in (1, 7, 9))
LIST = helper.make_sequence_type_proto(FLOAT)
X = noise(3, 4)


def body(nodes, inputs, outputs):
    """Both map names to types."""
    declared = ([helper.make_value_info(*entry) for entry in names.items()] for names in (inputs, outputs))
    return helper.make_graph(nodes, "body", *declared)


def loop_body(nodes, carried, outputs, suffix=""):
    """Its iteration is "i", and its condition goes from "go" to "again", by default unchanged."""
    i, go, again = (name + suffix for name in ("i", "go", "again"))
    keep_going = [] if any(again in one.output for one in nodes) else [node("Identity", go, again)]
    inputs = {i: helper.make_tensor_type_proto(7, []), go: helper.make_tensor_type_proto(9, []), **carried}
    return body(nodes + keep_going, inputs, {again: BOOL, **outputs})


def branches(condition, output, then_node, else_node, kind=FLOAT):
    then_branch, else_branch = (body([one], {}, {one.output[0]: kind}) for one in (then_node, else_node))
    return node("If", condition, output, then_branch=then_branch, else_branch=else_branch)


def check_runs(model, feeds):
    """One session takes all feeds in turn, so that nothing may linger from an earlier run."""
    session, reference = linnet.Session(convert(model)), oracle(model)
    for feed in feeds:
        assert_close(session.run(None, feed), reference.run(None, feed))


def test_nested_branches_read_values_and_weights_from_outside():
    inner = branches("b", "inner", node("MatMul", "doubled w", "product"), node("Concat", "x doubled", "both", axis=0))
    nodes = [node("Add", "x x", "doubled"), branches("a", "y", inner, node("ReduceSum", "w", "sum", keepdims=0))]
    feeds = [{"x": X, "a": np.array(a), "b": np.array([b])} for a in (True, False, True) for b in (True, False)]
    check_runs(make_model(nodes, feeds[0], constants={"w": noise(4, 2)}), feeds)


@pytest.mark.parametrize("limits", ["trips go", "trips _", "_ go"])
def test_a_loop_ends_by_its_count_or_its_condition(limits):
    step = [node("Add", "total x", "sum"), node("Mul", "sum x", "slice")]
    if "go" in limits:
        step.append(node("Less", "i two", "again"))
    inner = loop_body(step, {"total": FLOAT}, {"sum": FLOAT, "slice": helper.make_tensor_type_proto(1, [3, 4])})
    nodes = [node("Loop", limits.replace("go", "start") + " x", "y slices", body=inner)]
    feeds = [{"x": X, "trips": np.array(n), "start": np.array(go)} for n in (5, 0, 2, -1) for go in (True, False)]
    check_runs(make_model(nodes, feeds[0], constants={"two": 2}), feeds)


def test_carried_values_may_grow_and_trade_places():
    step = [node("Concat", "b x", "longer", axis=0), node("Identity", "a", "same"), node("Shape", "b", "shape")]
    inner = loop_body(step, {"a": FLOAT, "b": FLOAT}, {"longer": FLOAT, "same": FLOAT, "shape": INT})
    feeds = [{"x": X, "trips": np.array(trips)} for trips in (1, 6, 3)]
    check_runs(make_model([node("Loop", "trips _ x x", "y z shapes", body=inner)], feeds[0]), feeds)


def test_an_inner_loop_takes_its_count_from_the_outer_one():
    inner = loop_body([node("Add", "t x", "u")], {"t": FLOAT}, {"u": FLOAT}, suffix="2")
    outer = loop_body([node("Loop", "i _ total", "sum", body=inner)], {"total": FLOAT}, {"sum": FLOAT})
    feed = {"x": X, "trips": np.array(5)}
    check(make_model([node("Loop", "trips _ x", body=outer)], feed), feed, [X * 11])


def test_slices_of_changing_shape_are_refused():
    inner = loop_body([node("Range", "zero i one", "slice")], {}, {"slice": INT})
    feed = {"trips": np.array(3)}
    with pytest.raises(linnet.Error, match=r"counter.*shape \[1\], after slices of shape \[0\]"):
        run(
            make_model([node("Loop", "trips _", name="counter", body=inner)], feed, constants={"zero": 0, "one": 1}),
            feed,
        )


SCAN_BODY = body(
    [node("Mul", "a b", "product"), node("Add", "state product", "next"), node("Neg", "next", "slice")],
    {"state": FLOAT, "a": FLOAT, "b": FLOAT},
    {"next": FLOAT, "slice": FLOAT},
)


@pytest.mark.parametrize("backwards", [0, 1])
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_scan_follows_its_axes_and_directions(axis, backwards):
    scan = node(
        "Scan",
        "start p q",
        "y stream",
        body=SCAN_BODY,
        num_scan_inputs=2,
        scan_input_axes=[0, -1],
        scan_input_directions=[backwards, 1],
        scan_output_axes=[axis],
        scan_output_directions=[backwards],
    )
    feeds = [{"start": X, "p": noise(length, 3, 4), "q": noise(3, 4, length)} for length in (5, 1)]
    check_runs(make_model([scan], feeds[0], shapes={"p": ["t", 3, 4], "q": [3, 4, "t"]}), feeds)


def test_scan_of_opset_8_has_a_batch_of_sequences_with_their_own_lengths():
    scan = node("Scan", "lengths start p q", "y stream", body=SCAN_BODY, num_scan_inputs=2, directions=[0, 1])
    feed = {"lengths": np.array([5, 2, 3]), "start": X, "p": noise(3, 5, 4), "q": noise(3, 5, 4, seed=1)}
    check(make_model([scan], feed, opset=8), feed)


def test_scanned_inputs_of_unequal_length_are_refused():
    scan = node("Scan", "start p q", "y stream", body=SCAN_BODY, num_scan_inputs=2)
    feed = {"start": X, "p": noise(2, 3, 4), "q": noise(3, 3, 4)}
    with pytest.raises(linnet.Error, match="differ in length"):
        run(make_model([scan], feed, shapes={"p": ["t", 3, 4]}), feed)


@pytest.mark.parametrize("attributes", [{"axis": -1}, {"axis": 1, "new_axis": 1}])
def test_a_loop_collects_a_sequence_whose_rank_stays_known(attributes):
    step = [node("Add", "total x", "sum"), node("SequenceInsert", "list sum", "longer")]
    nodes = [
        node("SequenceEmpty", "", "empty"),
        node(
            "Loop",
            "trips _ x empty",
            "last all",
            body=loop_body(step, {"total": FLOAT, "list": LIST}, {"sum": FLOAT, "longer": LIST}),
        ),
        node("ConcatFromSequence", "all", "y", **attributes),
    ]
    feeds = [{"x": X, "trips": np.array(trips)} for trips in (40, 1)]
    model = make_model(nodes, feeds[0], ["y", helper.make_value_info("all", LIST)])
    check_runs(model, feeds)
    assert linnet.Session(convert(model)).outputs[0].shape == ([3, None, 4] if "new_axis" in attributes else [3, None])


EDITS = [
    node("SequenceInsert", "list x position", "longer"),
    node("SequenceErase", "longer position", "shorter"),
    node("SequenceAt", "list position", "item"),
    node("SequenceLength", "longer", "length"),
]
EDITED = [helper.make_value_info("longer", LIST), helper.make_value_info("shorter", LIST), "item", "length"]


@pytest.mark.parametrize("position", [-3, -1, 0, 2])
@pytest.mark.parametrize("is_known", [False, True])
def test_a_sequence_is_edited_at_any_position(position, is_known):
    items = [noise(2), noise(1, 3), noise(0)]
    if is_known:
        feed = {"x": X, **dict(zip("abc", items, strict=True))}
        nodes = [node("SequenceConstruct", "a b c", "list"), *EDITS]
        model = make_model(nodes, feed, EDITED, constants={"position": np.int32(position)})
    else:
        feed = {"x": X, "list": items, "position": np.array(position)}
        model = make_model(EDITS, {**feed, "list": helper.make_value_info("list", LIST)}, EDITED)
    check(model, feed)


@pytest.mark.parametrize("position", [-5, 4])
@pytest.mark.parametrize("edit", EDITS[:3], ids=lambda edit: edit.op_type)
def test_a_position_outside_the_sequence_is_refused(edit, position):
    name = edit.input[0]
    feed = {"x": X, name: [X] * 3, "position": np.array(position)}
    with pytest.raises(linnet.Error, match=r"outside the sequence|out of range"):
        run(make_model([edit], {**feed, name: helper.make_value_info(name, LIST)}), feed)


@pytest.mark.parametrize("shapes", [None, {"x": ["n", "m"], "split": ["k"]}])
@pytest.mark.parametrize(("split", "keepdims"), [(None, 0), (None, 1), (3, 1), ([1, 0, 3], 0)])
def test_a_tensor_splits_into_a_sequence(split, keepdims, shapes):
    feed = {"x": X} if split is None else {"x": X, "split": np.array(split)}
    shapes = {"x": shapes["x"]} if shapes and np.ndim(split) == 0 else shapes
    nodes = [node("SplitToSequence", list(feed), axis=-1, keepdims=keepdims)]
    check(make_model(nodes, feed, [helper.make_value_info("y", LIST)], shapes=shapes), feed)


def test_a_sequence_that_is_known_at_conversion_costs_nothing():
    nodes = [
        node("SplitToSequence", "x", "rows", keepdims=0),
        node("SequenceAt", "rows last", "row"),
        node("SequenceInsert", "rows row", "more"),
        node("ConcatFromSequence", "more", axis=0, new_axis=1),
    ]
    model = make_model(nodes, {"x": X}, constants={"last": -1})
    check(model, {"x": X}, [X[[0, 1, 2, 2]]])
    assert not {call.op for call in calls(model, {"x": X})} & {"Box", "Unbox", "TensorListStack"}


@pytest.mark.parametrize("lengths", [[2, 5, 0], []])
def test_sequence_map_takes_elements_of_any_shape(lengths):
    inner = body([node("Mul", "item factor", "scaled")], {"item": FLOAT, "factor": FLOAT}, {"scaled": FLOAT})
    feed = {"list": [noise(length, 4) for length in lengths], "x": noise(4)}
    inputs = {**feed, "list": helper.make_value_info("list", LIST)}
    model = make_model([node("SequenceMap", "list x", body=inner)], inputs, [helper.make_value_info("y", LIST)])
    check(model, feed, [[item * feed["x"] for item in feed["list"]]])


MAYBE = {"maybe": helper.make_value_info("maybe", helper.make_optional_type_proto(FLOAT))}


def test_an_optional_input_chooses_a_branch():
    choice = branches("present", "y", node("OptionalGetElement", "maybe", "given"), node("Neg", "x", "fallback"))
    model = make_model([node("OptionalHasElement", "maybe", "present"), choice], {**MAYBE, "x": X})
    check(model, {"maybe": noise(2), "x": X}, [noise(2)])
    check(model, {"maybe": None, "x": X}, [-X])


def test_the_element_of_an_empty_optional_is_refused():
    with pytest.raises(linnet.Error, match="the optional is empty"):
        run(make_model([node("OptionalGetElement", "maybe")], MAYBE), {"maybe": None})


def test_a_branch_may_return_an_empty_optional():
    kind = helper.make_optional_type_proto(FLOAT)
    choice = branches(
        "flag", "y", node("Optional", "", "nothing", type=FLOAT), node("Optional", "x", "something"), kind
    )
    model = make_model([choice], {"x": X, "flag": True}, [onnx.ValueInfoProto(name="y", type=kind)])
    check(model, {"x": X, "flag": np.array(True)}, [None])
    check(model, {"x": X, "flag": np.array(False)}, [X])


@pytest.mark.parametrize("start", [None, X])
def test_a_loop_may_return_the_element_of_the_optional_that_it_carries(start):
    step = [
        node("OptionalHasElement", "state", "present"),
        branches("present", "old", node("OptionalGetElement", "state", "given"), node("Neg", "x", "fallback")),
        node("Add", "old x", "new"),
    ]
    inner = loop_body(step, {"state": MAYBE["maybe"].type}, {"new": FLOAT})
    model = make_model([node("Loop", "trips _ maybe", body=inner)], {**MAYBE, "x": X}, constants={"trips": 3})
    check(model, {"maybe": start, "x": X}, [X * (2 if start is None else 4)])


def test_weights_that_a_loop_only_hands_on_are_constants_inside_it():
    nodes = [node("MatMul", "state weight", "next"), node("Identity", "weight", "same"), node("Neg", "next", "slice")]
    step = loop_body(nodes, {"weight": FLOAT, "state": FLOAT}, {"same": FLOAT, "next": FLOAT, "slice": FLOAT})
    feeds = [{"n": np.array(trips), "x": X} for trips in (3, 1)]
    loop = node("Loop", "n go_on w x", "kept last all", body=step)
    model = make_model([loop], feeds[0], ["kept", "last", "all"], constants={"w": noise(4, 4), "go_on": True})
    check_runs(model, feeds)
    assert [call.op for call in calls(model, feeds[0])].count("FullConnection") == 3


def test_a_loop_that_changes_nothing_gives_its_input():
    step = loop_body([node("Identity", "state", "same")], {"state": FLOAT}, {"same": FLOAT})
    feed = {"n": np.array(2), "x": X}
    check(make_model([node("Loop", "n _ x", body=step)], feed), feed, [X])


@pytest.mark.parametrize("kind", ["If", "Loop"])
def test_a_body_without_results_keeps_its_effect(kind):
    insist = node("Assert", "ok", "checked", domain="ai.linnet", message="not ok")
    if kind == "If":
        flow = node("If", "c", "", then_branch=body([insist], {}, {}), else_branch=body([], {}, {}))
    else:
        flow = node("Loop", "n", "", body=loop_body([insist], {}, {}))
    feed = {"c": np.array(True), "n": np.array(2), "ok": np.array(True)}
    model = make_model([flow, node("Not", "ok")], feed, domains={"ai.linnet": 1})
    assert run(model, feed)[0].item() is False
    with pytest.raises(linnet.Error, match="not ok"):
        run(model, feed | {"ok": np.array(False)})
