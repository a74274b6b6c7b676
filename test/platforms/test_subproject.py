"""add_subdirectory, in a project that needs neither protobuf nor Python."""

import subprocess

import digits
import pytest
from cases import Case, case_of

import linnet
from harness import ROOT
from networks import mobile_net, pictures


@pytest.fixture(scope="module")
def app():
    build = ROOT / "build-subproject"
    settings = ["-GNinja", "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache", "--no-warn-unused-cli"]
    subprocess.run(["cmake", "-S", ROOT / "test/subproject", "-B", build, *settings], check=True)
    subprocess.run(["cmake", "--build", build, "--target", "app"], check=True)
    return build / "app"


def test_a_c_program_runs_a_model(app, tmp_path):
    case_of(mobile_net(), pictures(1)[0]).run(tmp_path, app)


def test_it_has_no_trainer_and_answers_as_the_one_that_exported_the_model(app, tmp_path):
    (training, held_out), model = digits.load(), digits.write_training_file(tmp_path, "adam")
    linnet.convert(
        tmp_path / "digits.onnx", model, trainable=".*", optimizer="adam", input_shapes={"image": [50, 1, 28, 28]}
    )
    trainer, feed = linnet.Trainer(model), {"image": held_out["image"][:50]}
    for batch in digits.batches(training, 0, size=50):
        trainer.step(batch)
    trainer.export(tmp_path / "tuned.lnt")
    Case((tmp_path / "tuned.lnt").read_bytes(), feed, [trainer.predict(feed)]).run(tmp_path, app)
    with pytest.raises(RuntimeError, match="training"):
        Case(model.read_bytes(), feed, []).run(tmp_path, app)
