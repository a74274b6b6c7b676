"""What `linnet compile` prints, writes and refuses."""

import re

import numpy as np
import onnx
import pytest
from standalone import PORTABLE, Compiled

from harness import command, make_model, node, noise, refusal

FEED = {"x": noise(2, 3)}


@pytest.fixture
def source(tmp_path):
    def save(nodes=None, feed=FEED, **options):
        onnx.save(make_model(nodes or [node("Relu", "x")], feed, **options), tmp_path / "model.onnx")
        return tmp_path / "model.onnx"

    return save


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_it_prints_the_flash_the_ram_and_the_peak(tmp_path):
    nodes = [node("MatMul", "x w", "wide", name="widen"), node("MatMul", "wide v", name="narrow")]
    model = Compiled(make_model(nodes, FEED, constants={"w": noise(3, 512), "v": noise(512, 16)}), tmp_path)
    assert int(re.search(r"Flash: (\d+) bytes of weights", model.report)[1]) in range(19 * 2048, 20 * 2048)
    assert re.search(rf"Microcontrollers +{model.least_arena} +(widen|narrow) ", model.report)


def test_the_folder_is_the_same_each_time_and_loses_what_an_earlier_model_needed(tmp_path, source):
    command("linnet", "compile", source([node("CumSum", "x axis")], constants={"axis": 1}), "-o", tmp_path / "a")
    for folder in "ab":
        command("linnet", "compile", source(), "-o", tmp_path / folder)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


@pytest.mark.parametrize("is_ours", [False, True])
def test_a_folder_with_other_files_stays_as_it_is(tmp_path, source, is_ours):
    folder = tmp_path / "out"
    command("linnet", "compile", source(), "-o", folder) if is_ours else folder.mkdir()
    (folder / "notes.txt").write_text("mine")
    before = contents(folder)
    assert "notes.txt" in refusal("linnet", "compile", source([node("Neg", "x")]), "-o", folder)
    assert contents(folder) == before


@pytest.mark.parametrize("name", ["", "2net", "my-net", "a b", "../x", "né", "x);", "math", "features"])
def test_the_name_is_a_c_identifier(tmp_path, source, name):
    assert "the name" in refusal("linnet", "compile", source(), "-o", tmp_path / "out", "--name", name)
    assert not (tmp_path / "out").exists()


def test_open_sizes_are_named_and_can_be_given_for_a_converted_file(tmp_path, source):
    command("linnet", "convert", source(shapes={"x": ["batch", 3]}))
    arguments = ("linnet", "compile", tmp_path / "model.lnt", "-o", tmp_path / "out")
    assert re.search(r'--input-shape.*\n.*"x" is \[batch,3\]', refusal(*arguments))
    assert "does not fit" in refusal(*arguments, "--input-shape", "x=5,4")
    assert "converted already" in refusal(*arguments, "--input-shape", "x=5,3", "--outputs", "y")
    command(*arguments, "--input-shape", "x=5,3")
    assert "MODEL_OUTPUT_0_BYTES 60" in (tmp_path / "out/model.h").read_text()


def test_all_that_needs_a_heap_is_named_in_one_message(tmp_path, source):
    nodes = [
        node("NonZero", "x", "places", name="finder"),
        node("Cast", "x", "texts", to=onnx.TensorProto.STRING, name="printer"),
        node("SplitToSequence", "x", "parts", name="splitter"),
        node("Reshape", "x shape", "shaped", name="shaper"),
    ]
    path = source(nodes, FEED | {"shape": np.int64([3, 2])}, outputs=["places", "texts", "parts", "shaped"])
    message = refusal("linnet", "compile", path, "-o", tmp_path / "out")
    assert {"finder", "printer", "splitter", "shaper"} <= set(re.findall(r'node "(\w+)"', message))
    assert not (tmp_path / "out").exists()


def test_names_from_the_model_stay_text(tmp_path):
    names = ["*/ #error a /*", "b\n#error b", "c\\", "d??/", 'e" $0 $*\r#error e', "f\u202e\\ ", "/* g"]
    nodes = [node("Add", [names[0], "w" + name], [name + "y"], name=name) for name in names]
    feed, constants = {names[0]: noise(2)}, {"w" + name: noise(2, seed=i) for i, name in enumerate(names)}
    Compiled(make_model(nodes, feed, [name + "y" for name in names], constants=constants), tmp_path).build(
        PORTABLE
    ).check([feed])
