"""Whatever a model calls its parts stays text: in the terminal, in file names, and in each format that we write."""

import csv
import json
import re
import subprocess
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import onnx
import pytest
from google.protobuf.message import Message

import linnet
from harness import PROGRAMS, command, declare, make_model, node, noise, subgraph

NAMES = {
    "path": "../../up",
    "quotes": 'a"b\'c\\",d\\',
    "markup": "</td><script>x</script>&lt;",
    "formula": "=1+1",
    "controls": "\x1b[2J\x07\x7f\u009b2J\r\noperator Sin",
    "format": "%s%n{}",
}
CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
every_name = pytest.mark.parametrize("name", NAMES.values(), ids=NAMES)


def shown(*words, status=0):
    """What a program prints, which holds nothing that a terminal would obey."""
    result = subprocess.run([PROGRAMS / words[0], *words[1:]], capture_output=True, check=False, timeout=300)
    text = (result.stdout + result.stderr).decode()
    assert result.returncode in (status if isinstance(status, tuple) else (status,)), text
    assert not CONTROL.search(text), text
    assert "\noperator Sin" not in text
    return text


def named_model(name):
    nodes = [
        node("MatMul", [f"{name}x", f"{name}w"], [f"{name}h"], name=name),
        node("Softmax", [f"{name}h"], [f"{name}y"], name=f"{name}s"),
    ]
    shape = [f"{name}n", 32]
    model = make_model(
        nodes,
        {f"{name}x": declare(f"{name}x", noise(), shape)},
        [declare(f"{name}y", noise(), shape)],
        constants={f"{name}w": noise(32, 32)},
    )
    onnx.helper.set_model_props(model, {name: name})
    return model


@pytest.fixture
def work(tmp_path, monkeypatch, save, name):
    """Has the model, two levels down, so that a file that strays is still seen."""
    (folder := tmp_path / "a" / "b").mkdir(parents=True)
    monkeypatch.chdir(folder)
    save(named_model(name))
    np.save("x.npy", noise(2, 32))
    yield
    assert {path for path in tmp_path.rglob("*") if folder not in path.parents} == {folder, folder.parent}


@every_name
def test_in_the_terminal_and_in_file_names(work, name):
    shown("linnet", "convert", "model.onnx", "--expose-all")
    shown("linnet", "inspect", "model.lnt")
    shown("linnet", "run", "model.lnt", status=(1, 2))
    shown("linnet", "run", "model.lnt", "-i", "x.npy", "-o", "out", "--dump-dir", "out/dump")
    files = list(Path().rglob("*.npy"))
    assert sorted(str(file.parent) for file in files) == [".", "out", "out", "out/dump", "out/dump"]
    assert not any(CONTROL.search(file.name) for file in files)
    Path("samples").mkdir()
    Path("x.npy").rename("samples/x.npy")
    shown("linnet", "compare", "model.onnx", "model.lnt", "--data", "samples")
    json.loads(shown("linnet", "compare", "model.onnx", "model.lnt", "--data", "samples", "--json"))


@every_name
def test_in_json_graphviz_and_the_crop_file(work, name):
    facts = json.loads(shown("linnet", "inspect", "model.lnt", "--json"))
    assert (facts["inputs"][0]["name"], facts["inputs"][0]["shape"][0], facts["metadata"][name]) == (
        f"{name}x",
        f"{name}n",
        name,
    )
    picture = subprocess.check_output(
        ["dot", "-Tsvg"], input=shown("linnet", "inspect", "model.lnt", "--graphviz"), text=True
    )
    drawing = ElementTree.fromstring(picture)
    assert [group.get("class") for group in drawing.iterfind(".//{*}g")].count("node") == 4
    assert CONTROL.search(name) or name in {text.text for text in drawing.iterfind(".//{*}text")}
    assert shown("linnet", "crop", "model.lnt").splitlines()[1:] == [
        "dtype Float32",
        "operator FullConnection",
        "operator Softmax",
    ]


@every_name
def test_in_the_profiles_table_csv_and_trace(work, name):
    files = ["--profiling_output_csv_file=calls.csv", "--trace_file=trace.json"]
    quick = ["--num_runs=1", "--warmup_runs=1", "--min_secs=0", "--warmup_min_secs=0"]
    shown("benchmark_model", "--graph=model.lnt", "--enable_op_profiling=true", *files, *quick)
    with Path("calls.csv").open(newline="") as file:
        cells = {row["node"] for row in csv.DictReader(file)}
    assert cells == {("'" if name[0] == "=" else "") + name + end for end in ("", "s")}
    assert {event["name"] for event in json.loads(Path("trace.json").read_text())["traceEvents"]} == {name, f"{name}s"}


@every_name
def test_in_the_quantisers_report(work, name):
    def tags(path):
        parser, found = HTMLParser(), []
        parser.handle_starttag = lambda tag, attributes: found.append((tag, [key for key, _ in attributes]))
        parser.feed(Path(path).read_text())
        return [tag for tag in found if tag[0] != "li"]

    onnx.save(named_model("plain"), "plain.onnx")
    for stem in ("model", "plain"):
        shown("linnet", "quantize", f"{stem}.onnx", "--mode", "dynamic", "--report", f"{stem}.html")
    assert tags("model.html") == tags("plain.html")


@every_name
def test_in_training(work, name):
    shown("linnet", "convert", "model.onnx", "--trainable", r"[\s\S]*")
    np.savez("other.npz", x=noise(4, 32))
    assert "has no array" in shown("linnet", "train", "model.lnt", "other.npz", status=1)
    np.savez("data.npz", **{f"{name}x": noise(4, 32), "labels": np.arange(4)})
    if CONTROL.search(name):
        # libzip takes no such name for UTF-8.
        assert "data.npz" in shown("linnet", "train", "model.lnt", "data.npz", status=1)
        return
    shown("linnet", "train", "model.lnt", "data.npz", "--validation", "data.npz", "--checkpoint", "checkpoint")
    assert linnet.Session("model.tuned.lnt").inputs[0].name == f"{name}x"


def texts_of(message):
    """Yields a setter for each piece of text in a protobuf message."""
    for field, value in message.ListFields():
        is_list = not isinstance(value, Message | str | bytes | int | float)
        for index, item in enumerate(value if is_list else [value]):
            if isinstance(item, Message):
                yield from texts_of(item)
            elif isinstance(item, str | bytes) and field.name != "raw_data":
                yield (
                    lambda text, field=field, value=value, index=index, item=item, is_list=is_list: (
                        value.__setitem__(index, text if isinstance(item, str) else text.encode())
                        if is_list
                        else setattr(message, field.name, text if isinstance(item, str) else text.encode())
                    )
                )


def test_in_the_converters_refusal_of_any_field():
    def model():
        branch = subgraph([node("Call", "p", "c", domain="local", rate=0.5)])
        nodes = [
            node("Pad", "x pads", "p", mode="edge", name="pad"),
            node("If", "flag", "i", then_branch=branch, else_branch=branch),
            node("Einsum", "i", "e", equation="ab->ba"),
            node("Activation", "e", "a", domain="ai.linnet", activation="tanh"),
            node("Cast", "words", "n", to=1),
            node("RegexFullMatch", "words", "m", pattern="a"),
            node("RNN", "line w w", "r", hidden_size=1, direction="forward", activations=["Tanh"]),
        ]
        inner = node("Elu", "u", "v")
        inner.attribute.append(onnx.AttributeProto(name="alpha", ref_attr_name="rate", type=onnx.AttributeProto.FLOAT))
        function = onnx.helper.make_function(
            "local", "Call", ["u"], ["v"], [inner], [onnx.helper.make_opsetid("", 21)], ["rate"]
        )
        inputs = {"x": noise(2, 2), "flag": np.array(True), "line": noise(2, 1, 1)}
        constants = {"pads": np.array([0, 1, 0, 1]), "words": np.array(["1"], object), "w": noise(1, 1, 1)}
        return make_model(
            nodes, inputs, list("anmr"), constants=constants, domains={"local": 1, "ai.linnet": 1}, functions=[function]
        )

    onnx.save(model(), "model.onnx")
    linnet.convert("model.onnx", "model.lnt")
    messages = []
    for index in range(len(list(texts_of(model())))):
        list(texts_of(changed := model()))[index](NAMES["controls"])
        onnx.save(changed, "model.onnx")
        try:
            messages += linnet.convert("model.onnx", "model.lnt").notes
        except linnet.Error as error:
            messages.append(str(error))
    assert len(messages) > 30
    assert [message for message in messages if CONTROL.search(message) or "\noperator Sin" in message] == []


def test_in_a_custom_operator_and_in_what_a_run_refuses():
    name = NAMES["controls"]
    onnx.save(make_model([node(name, "x", domain=name, **{name: 1})], {"x": noise(2)}, domains={name: 1}), "model.onnx")
    shown("linnet", "convert", "model.onnx", status=1)
    shown("linnet", "convert", "model.onnx", "--custom-ops")
    for flags in ([], ["--json"], ["--graphviz"]):
        shown("linnet", "inspect", "model.lnt", *flags)
    shown("linnet", "crop", "model.lnt")
    onnx.save(make_model([node("Cast", "x", to=1)], {"x": np.array([name], object)}), "model.onnx")
    command("linnet", "convert", "model.onnx")
    np.save("x.npy", [name])
    assert "2J" in shown("linnet", "run", "model.lnt", "-i", "x.npy", status=1)
