"""The Java binding, on the JDK."""

from functools import partial

import numpy as np
import pytest
from binding_answers import check_against_python
from jvm import JAVA_TESTS, LIBRARIES, class_path, compile_java, run_class
from lock_limit import limit_locked_memory
from onnx import TensorProto, helper
from tflite_labelled import labelled_model

from harness import convert, make_model, node, noise, noisy_default
from networks import counting_loop

pytestmark = pytest.mark.plain_build


@pytest.fixture(scope="module")
def run_test(tmp_path_factory):
    jar = LIBRARIES / "linnet.jar"
    classes = compile_java(JAVA_TESTS.glob("*.java"), tmp_path_factory.mktemp("classes"), "-cp", jar)
    return partial(run_class, class_path(classes, jar))


def saved(folder, *models):
    paths = [folder / f"{i}.lnt" for i in range(len(models))]
    for path, model in zip(paths, models, strict=True):
        path.write_bytes(convert(model))
    return paths


def test_the_binding_runs_models_and_refuses_bad_input(run_test, tmp_path):
    name = "x \N{BIRD}"
    counter = make_model(
        [node("Add", [name, "total"]), node("Identity", "y", "next")],
        {name: noise(2), "total": noise(2)},
        ["y", "next"],
    )
    helper.set_model_props(counter, {"bird": name})
    (tmp_path / "counter.lnt").write_bytes(convert(counter, state={"total": "next"}))
    (tmp_path / "echo.lnt").write_bytes(convert(make_model([node("Identity", "x")], {"x": noise(1, 3, 1, 2)})))
    cast = make_model([node("Cast", "x", to=TensorProto.INT16)], {"x": np.int64([0])})
    (tmp_path / "cast.lnt").write_bytes(convert(cast))
    (tmp_path / "not.lnt").write_bytes(convert(make_model([node("Not", "x")], {"x": [True] * 2})))
    (tmp_path / "noisy.lnt").write_bytes(convert(noisy_default()))
    (tmp_path / "labelled.lnt").write_bytes(labelled_model())
    models = [tmp_path / f"{stem}.lnt" for stem in ("counter", "echo", "cast", "not", "noisy", "labelled")]
    assert run_test("BindingTest", *models) == "passed\n"


def test_text_and_lists_cross_both_ways(run_test, tmp_path):
    twice = make_model([node("Concat", "x x", axis=0)], {"x": np.array(["a"], object)}, shapes={"x": ["n"]})
    inputs = {"list": helper.make_tensor_sequence_value_info("list", TensorProto.INT32, None), "x": np.int32([0, 0])}
    appending = make_model([node("SequenceInsert", "list x")], inputs)
    assert run_test("ValuesTest", *saved(tmp_path, twice, appending)) == "passed\n"


def test_a_close_a_cancel_an_interrupt_and_a_refused_lock_are_exceptions(run_test, tmp_path):
    large = make_model([node("Add", "x w")], {"x": noise(1)}, constants={"w": np.arange(50_000, dtype=np.float32)})
    models = saved(tmp_path, counting_loop(), large)
    assert run_test("StopTest", *models, preexec_fn=limit_locked_memory) == "passed\n"


def test_tokenizers_and_generators_agree_with_python(run_test, tmp_path):
    check_against_python(partial(run_test, "TextTest"), tmp_path)


def test_the_example_finds_where_speech_starts(java, speech):
    model, sound, expected = speech
    lines = java("examples/FindSpeech.java", model, sound).splitlines()
    assert float(lines[0].split()[2]) == pytest.approx(np.argmax(expected > 0.5) * 0.032, abs=0.006)
    assert 2.5 < float(lines[-1].split()[4]) < 4.5
