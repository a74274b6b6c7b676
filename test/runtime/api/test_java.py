"""The Java binding, on the JDK."""

from functools import partial

import numpy as np
import pytest
from binding_answers import check_against_python
from onnx import TensorProto, helper
from tflite_labelled import labelled_model

from harness import convert, make_model, node, noise, noisy_default

pytestmark = pytest.mark.plain_build


def test_the_binding_runs_models_and_refuses_bad_input(java, tmp_path):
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
    assert java("test/bindings/java/BindingTest.java", *models) == "passed\n"


def test_tokenizers_and_generators_agree_with_python(java, tmp_path):
    check_against_python(partial(java, "test/bindings/java/TextTest.java"), tmp_path)


def test_the_example_finds_where_speech_starts(java, speech):
    model, sound, expected = speech
    lines = java("examples/FindSpeech.java", model, sound).splitlines()
    assert float(lines[0].split()[2]) == pytest.approx(np.argmax(expected > 0.5) * 0.032, abs=0.006)
    assert 2.5 < float(lines[-1].split()[4]) < 4.5
