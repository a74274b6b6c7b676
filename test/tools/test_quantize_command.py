"""linnet quantize and linnet compare."""

import json
import shutil
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import linnet
from harness import command, noise, refusal
from tracing import conv, op, trace, weights

QUANTIZE = ("linnet", "quantize", "model.onnx", "-o", "small.lnt")
COMPARE = ("linnet", "compare", "model.onnx", "model.lnt", "--data", "samples")
CALIBRATE = (*QUANTIZE, "--calibration", "samples")
MARKUP = '<script>alert("&")</script>'


@pytest.fixture(autouse=True)
def samples(save):
    """Saves a model of two convolutions, and three inputs in the folder "samples"."""
    arrays = [noise(1, 3, 12, 12, seed=i) for i in range(3)]
    save(trace(lambda x: op.Conv(op.Relu(conv(x, 3, 16)), weights(8, 16, 3, 3), name=MARKUP), {"x": arrays[0]}))
    Path("samples").mkdir()
    np.save("samples/a.npy", arrays[0])
    np.savez("samples/b.npz", x=arrays[1], label=3)
    np.savez_compressed("samples/c.npz", arrays[2].astype(np.float64))
    return arrays


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.attributes = [], [], set()
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes |= dict(attrs).keys()

    def handle_data(self, data):
        self.texts.append(data)


def test_a_folder_of_arrays_gives_the_file_that_python_does(samples):
    output = command(*CALIBRATE).stdout
    assert "on 3 calibration sample(s)" in output
    assert [line.split()[2] for line in output.splitlines() if " Conv " in line] == ["int8", "int8"]
    linnet.quantize("model.onnx", "same.lnt", calibration=[{"x": x} for x in samples])
    assert Path("small.lnt").read_bytes() == Path("same.lnt").read_bytes()


def test_the_page_stands_alone_and_keeps_names_as_text():
    command(*CALIBRATE, "--report", "report.html")
    page = Page("report.html")
    assert MARKUP in page.texts
    assert (page.tags.count("tr"), page.tags.count("rect"), page.tags.count("script")) == (3, 6, 0)
    assert not page.attributes & {"src", "href"}


def test_images_of_any_kind_calibrate_and_other_files_are_skipped():
    Path("photos").mkdir()
    picture = Image.fromarray(np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8))
    for name, mode in {"a.JPG": "RGB", "b.png": "RGBA", "c.jpeg": "L"}.items():
        picture.convert(mode).save(Path("photos", name))
    for name in ("README", ".DS_Store", "._a.JPG"):
        Path("photos", name).write_text("no sample")
    output = command(*QUANTIZE, "--calibration", "photos", "--scale", "1/255").stdout
    assert 'sample: ".DS_Store", "._a.JPG", "README".' in output
    assert "on 3 calibration sample(s)" in output


@pytest.mark.parametrize("arguments", [CALIBRATE, COMPARE])
@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda: np.save("samples/z.npy", noise(1, 12, 12, 3)), "[1,12,12,3]"),
        (lambda: np.save("samples/z.npy", np.full((1, 3, 12, 12), np.nan, np.float32)), "NaN"),
        (lambda: np.savez("samples/z.npz", a=1, b=2), 'lacks the input "x"'),
        (lambda: Path("samples/z.npz").write_bytes(Path("samples/b.npz").read_bytes()[:-40]), ".npz file"),
        (lambda: Path("samples/z.jpg").write_text("<html>"), "no PNG or JPEG"),
    ],
)
def test_a_bad_sample_is_refused_by_its_name(arguments, write, cause):
    write()
    message = refusal(*arguments)
    assert "samples/z." in message
    assert cause in message
    assert not Path("small.lnt").exists()


@pytest.mark.parametrize("arguments", [CALIBRATE, COMPARE])
def test_an_empty_or_absent_folder_is_refused(arguments):
    shutil.rmtree("samples")
    assert 'cannot read the folder "samples"' in refusal(*arguments)
    Path("samples").mkdir()
    assert '"samples" has no samples' in refusal(*arguments)


def test_only_int8_and_a_limit_need_samples():
    assert "--calibration" in refusal(*QUANTIZE, status=2)
    assert "--calibration" in refusal(*QUANTIZE, "--mode", "fp16", "--max-error", "0.1", status=2)
    assert "made-up inputs" in command(*QUANTIZE, "--mode", "dynamic").stdout


def test_the_report_never_replaces_a_model():
    assert "would replace" in refusal(*CALIBRATE, "--report", "./model.onnx", status=2)


def test_compare_takes_one_model_only_to_try_float16(samples):
    printed = command("linnet", "compare", "model.onnx", "--data", "samples", "--float16").stdout
    assert ("no float16 arithmetic" in printed) == (linnet.isa() not in ("dotprod", "i8mm"))
    assert "times as fast" in printed
    assert "second model" in refusal("linnet", "compare", "model.onnx", "--data", "samples", status=2)


def test_compare_gives_the_mean_and_the_worst_of_the_samples(samples):
    command(*CALIBRATE)
    sessions = [linnet.Session(name) for name in ("model.lnt", "small.lnt")]
    pairs = [[each.run(None, {"x": x})[0].ravel().astype(float) for each in sessions] for x in samples]
    errors = [np.linalg.norm(a - b) / np.linalg.norm(a) for a, b in pairs]
    cosines = [a @ b / np.linalg.norm(a) / np.linalg.norm(b) for a, b in pairs]
    arguments = ("linnet", "compare", "model.onnx", "small.lnt", "--data", "samples")
    (output,) = json.loads(command(*arguments, "--json").stdout)["outputs"]
    figures = [output[f"{which}_{measure}"] for measure in ("error", "cosine") for which in ("mean", "worst")]
    assert figures == pytest.approx([np.mean(errors), max(errors), np.mean(cosines), min(cosines)], rel=1e-6)
    assert Path(output["worst_sample"]).stem == "abc"[np.argmax(errors)]
    assert f"{max(errors):.3g}" in command(*arguments).stdout
