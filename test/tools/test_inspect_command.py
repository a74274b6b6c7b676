"""linnet inspect"""

import json
import subprocess
from xml.etree import ElementTree

import numpy as np
from onnx import helper

from harness import command, declare, make_model, node, noise, refusal


def inspect(*flags):
    return command("linnet", "inspect", "model.lnt", *flags).stdout


def drawn_texts():
    svg = subprocess.run(["dot", "-Tsvg"], input=inspect("--graphviz"), capture_output=True, text=True, check=True)
    return [text.text for text in ElementTree.fromstring(svg.stdout).iterfind(".//{*}text")]


def test_json_describes_the_model(dense):
    facts = json.loads(inspect("--json"))
    assert facts["inputs"] == [{"name": "x", "dtype": "float32", "shape": ["batch", 4]}]
    assert facts["outputs"] == [{"name": "y", "dtype": "float32", "shape": ["batch", 6]}]
    assert facts["operators"] == {"FullConnection": 1, "Softmax": 1}
    assert facts["weights"]["float32"]["elements"] == 4 * 6
    assert facts["run"]["input_shapes"] == [[1, 4]]


def test_arithmetic_and_arena_follow_the_input_shape(save):
    save(make_model([node("MatMul", "x w")], {"x": noise()}, constants={"w": noise(64, 32)}, shapes={"x": ["n", 64]}))
    run = json.loads(inspect("--json", "--input-shape", "x=1000,64"))["run"]
    assert run["flops"] == 2 * 1000 * 64 * 32
    assert run["arena_bytes"] >= 1000 * 32 * 4


def test_text_has_every_section(dense):
    lines = inspect().splitlines()
    assert [line for line in lines if not line.startswith(" ")] == [
        "Inputs",
        "Outputs",
        "Operators",
        "Weights",
        "One run",
    ]
    assert lines[1].split() == ["x", "float32", "[batch,4]"]
    assert "One run" not in inspect("--no-run")


def test_says_when_made_up_inputs_do_not_suit_the_model(save):
    save(make_model([node("Reshape", "x s")], {"x": noise()}, constants={"s": np.array([-1, 3])}, shapes={"x": ["n"]}))
    assert "try --input-shape" in inspect()
    assert "arena" in inspect("--input-shape", "x=6")
    assert "Reshape" in refusal("linnet", "inspect", "model.lnt", "--input-shape", "x=5")


def test_names_stay_text(save):
    name = 'a"];\\N &lt; <b>'
    save(make_model([node("Softmax", [name], ["y\x1b[2J"], name=name + "!")], {name: noise(2)}))
    assert {name, name + "!", "Softmax", "float32 [2]"} <= set(drawn_texts())
    assert json.loads(inspect("--json"))["inputs"][0]["name"] == name
    assert "\x1b" not in inspect()


def test_draws_and_counts_the_bodies_of_control_flow(save):
    def branch(op):
        return helper.make_graph([node(op, "x", op)], op, [], [declare(op, noise(2))])

    choice = node("If", "c", then_branch=branch("Sin"), else_branch=branch("Cos"))
    save(make_model([choice], {"c": np.array(True), "x": noise(2)}))
    assert {"If", "Sin", "Cos", "body 1", "body 2"} <= set(drawn_texts())
    assert json.loads(inspect("--json"))["operators"] == {"If": 1, "Sin": 1, "Cos": 1}
