"""A session's memory follows what is alive, and not what has been computed."""

import numpy as np
import onnx
import pytest
from onnx import helper

import linnet
from harness import assert_close, convert, make_model, node, noise, subgraph

MEGABYTE = 1 << 20


def loop(body, carried, outputs):
    graph = subgraph(body, f"trip go {carried}", f"go {outputs}")
    return node("Loop", "trips _ first", [f"last_{name}" for name in outputs.split()], body=graph)


def test_a_list_that_a_loop_rewrites_takes_no_more_with_each_trip():
    feed = {"x": noise(MEGABYTE // 8), "trips": np.array(600)}
    body = [
        node("SequenceAt", "items zero", "head"),
        node("SequenceErase", "items zero", "rest"),
        node("Add", "head one", "next"),
        node("SequenceInsert", "rest next", "turned"),
    ]
    nodes = [
        node("SequenceConstruct", "x x", "first"),
        loop(body, "items", "turned"),
        node("ConcatFromSequence", "last_turned", axis=0),
    ]
    session = linnet.Session(convert(make_model(nodes, feed, constants={"zero": 0, "one": np.float32(1)})))
    for _ in range(2):
        assert_close(session.run(None, feed), [np.tile(feed["x"] + 300, 2)], atol=1e-2)
        assert session.memory < 16 * MEGABYTE


def test_a_list_that_a_loop_grows_keeps_all_its_items():
    feed = {"x": noise(5000), "trips": np.array(200)}
    body = [
        node("Cast", "trip", "number", to=onnx.TensorProto.FLOAT),
        node("Mul", "x number", "item"),
        node("SequenceInsert", "items item", "longer"),
    ]
    nodes = [node("SequenceConstruct", "x", "first"), loop(body, "items", "longer")]
    (items,) = linnet.Session(convert(make_model(nodes, feed))).run(None, feed)
    assert_close(items, [feed["x"], *(feed["x"] * np.float32(trip) for trip in range(200))])


def test_strings_that_a_loop_drops_are_freed_and_those_that_it_keeps_are_not():
    feed = {"first": np.array(["a" * 100_000], object), "trips": np.array(600)}
    body = [
        node("StringConcat", "text letter", "longer"),
        node("Cast", "trip", "label", to=onnx.TensorProto.STRING),
    ]
    model = make_model([loop(body, "text", "longer label")], feed, constants={"letter": np.array(["b"], object)})
    session = linnet.Session(convert(model))
    text, labels = session.run(None, feed)
    assert text.tolist() == ["a" * 100_000 + "b" * 600]
    assert labels.tolist() == [str(trip) for trip in range(600)]
    assert session.memory < 4 * MEGABYTE


def branch(i):
    then, otherwise = (subgraph([node(name, f"t{i}", f"{name}{i}")]) for name in ("Neg", "Identity"))
    return [node("If", "c", f"t{i + 1}", then_branch=then, else_branch=otherwise)]


def selection(i):
    return [
        node("NonZero", f"t{i}", f"places{i}"),
        node("Squeeze", f"places{i} axis", f"flat{i}"),
        node("Gather", f"t{i} flat{i}", f"kept{i}"),
        node("Neg", f"kept{i}", f"t{i + 1}"),
    ]


@pytest.mark.parametrize("step", [branch, selection])
def test_memory_is_reused_across_nodes_that_find_their_shapes_as_they_run(step):
    feed = {"t0": np.abs(noise(MEGABYTE // 4)) + 1, "c": np.array(True)}
    nodes = [each for i in range(50) for each in step(i)]
    session = linnet.Session(convert(make_model(nodes, feed, constants={"axis": [0]}), check=False))
    for condition in True, False, True:
        assert_close(session.run(None, feed | {"c": np.array(condition)}), [feed["t0"]])
        assert session.memory < 10 * MEGABYTE


def test_a_value_that_a_branch_passes_on_outlives_its_first_name():
    feed = {"x": noise(1000), "c": np.array(True)}
    passes = subgraph([node("Identity", "a", "same")])
    nodes = [
        node("Exp", "x", "a"),
        node("If", "c", "b", then_branch=passes, else_branch=subgraph([node("Neg", "a", "other")])),
        node(
            "If", "c", "d", then_branch=subgraph([node("Sin", "x", "s")]), else_branch=subgraph([node("Cos", "x", "o")])
        ),
        node("Add", "b d"),
    ]
    got = linnet.Session(convert(make_model(nodes, feed))).run(None, feed)
    assert_close(got, [np.exp(feed["x"]) + np.sin(feed["x"])])


@pytest.mark.parametrize("rows", [0, 3])
def test_trim_frees_the_room_of_a_cache_that_was_shortened(rows):
    feed = {"x": noise(1, 1000, 256)}
    past = helper.make_tensor_value_info("past", onnx.TensorProto.FLOAT, [1, "length", 256])
    nodes = [node("Concat", "past x", "present", axis=1), node("ReduceSum", "present", keepdims=0)]
    session = linnet.Session(convert(make_model(nodes, feed | {"past": past}, ["y", "present"]), state="auto"))
    for _ in range(8):
        session.run(None, feed)
    assert session.memory > 7 * MEGABYTE
    session.set_state("past", feed["x"][:, :rows]) if rows else session.reset_state()
    session.trim()
    assert session.memory < MEGABYTE / 100
    session.run(None, feed)
    assert_close(session.get_state("past"), np.concatenate([feed["x"][:, :rows], feed["x"]], axis=1))
