"""The WebAssembly modules and the blocking API in Node, and the page in Chromium."""

import json
import re
import shutil
import subprocess

import pytest
from binding_answers import check_against_python
from browser import NODE, chromium, serve
from cases import real_case
from PIL import Image
from playwright.sync_api import expect
from skimage import data
from tflite_labelled import labelled_model

from harness import ROOT, convert, make_model, node, noise, noisy_default
from real_models import SHARED_FEEDS

FOLDER = ROOT / "build-wasm/js"


@pytest.mark.parametrize("name", [*SHARED_FEEDS, "minilm"])
def test_each_module_matches_onnx_runtime_and_threads_change_no_bit(tmp_path, name):
    case = real_case(name)

    def bits(script, runtime, **options):
        assert (
            case.run(tmp_path, NODE, ROOT / "test/bindings/js/run.mjs", FOLDER / script, json.dumps(options)) == runtime
        )
        return [path.read_bytes() for path in sorted(tmp_path.glob("out*"))]

    plain, fused = bits("linnet.mjs", "simd128 1"), bits("node.js", "relaxed_simd 1", threads=1)
    assert bits("node.js", "simd128 2", threads=2, relaxedSimd=False) == plain
    assert bits("node.js", "relaxed_simd 3", threads=3) == fused
    assert fused != plain


def running_sum():
    nodes = [node("Add", "x total"), node("Identity", "y", "next")]
    model = make_model(nodes, {"x": noise(2), "total": noise(2)}, ["y", "next"], shapes={"x": ["n"]})
    return convert(model, state={"total": "next"})


def test_the_blocking_api_needs_three_files_keeps_state_and_refuses_bad_input(tmp_path):
    for name in ("linnet.mjs", "core.mjs", "core.wasm"):
        shutil.copy(FOLDER / name, tmp_path)
    (tmp_path / "model.lnt").write_bytes(running_sum())
    (tmp_path / "not.lnt").write_bytes(convert(make_model([node("Not", "x")], {"x": [True] * 3})))
    (tmp_path / "noisy.lnt").write_bytes(convert(noisy_default()))
    (tmp_path / "labelled.lnt").write_bytes(labelled_model())
    models = [tmp_path / f"{stem}.lnt" for stem in ("model", "not", "noisy", "labelled")]
    subprocess.run([NODE, ROOT / "test/bindings/js/api.mjs", tmp_path / "linnet.mjs", *models], check=True)


def test_tokenizers_and_generators_agree_with_python(tmp_path):
    words = [NODE, ROOT / "test/bindings/js/text.mjs", FOLDER / "linnet.mjs"]
    check_against_python(lambda *arguments: subprocess.check_output([*words, *arguments], encoding="utf-8"), tmp_path)


@pytest.fixture
def page():
    with serve(FOLDER, {}) as url, chromium() as browser:
        tab = browser.new_page()
        tab.goto(url)
        yield tab


def test_the_page_finds_a_face_and_shows_the_time(page, tmp_path):
    (tmp_path / "model.lnt").write_bytes(real_case("ultraface").file)
    (tmp_path / "<b>.lnt").write_text("<html>")
    Image.fromarray(data.astronaut()).save(tmp_path / "photo.JPG")
    status = page.locator("#status")
    page.set_input_files("#files", tmp_path / "<b>.lnt")
    expect(status).to_contain_text("is a web page")
    page.select_option("#range", "centred")
    page.set_input_files("#files", tmp_path / "model.lnt")
    expect(status).to_have_text("Now drop a picture.")
    dropped = page.evaluate_handle(
        """(bytes) => {
          const transfer = new DataTransfer();
          transfer.items.add(new File([new Uint8Array(bytes)], 'photo.JPG', {type: 'image/jpeg'}));
          return transfer;
        }""",
        list((tmp_path / "photo.JPG").read_bytes()),
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": dropped})
    expect(status).to_have_text(re.compile(r"[\d.]+ ms a run.*relaxed_simd, 1 thread"))
    expect(page.locator("#result")).to_contain_text("1 found")
    page.screenshot(path=FOLDER.parent / "page.png")
