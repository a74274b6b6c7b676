"""The WebAssembly module in Node, and its page in Chromium."""

import re
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from binding_answers import check_against_python
from cases import real_case
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from skimage import data
from tflite_labelled import labelled_model

from harness import ROOT, convert, make_model, node, noise, noisy_default
from real_models import SHARED_FEEDS

NODE, FOLDER = ROOT / "build-sysroots/emscripten/bin/node", ROOT / "build-wasm/js"


@pytest.mark.parametrize("name", [*SHARED_FEEDS, "minilm"])
def test_a_real_model_matches_onnx_runtime(tmp_path, name):
    assert (
        real_case(name)
        .run(tmp_path, NODE, ROOT / "test/bindings/js/run.mjs", FOLDER / "linnet.mjs")
        .startswith("simd128 ")
    )


def test_the_api_keeps_state_and_refuses_bad_input(tmp_path):
    nodes = [node("Add", "x total"), node("Identity", "y", "next")]
    model = make_model(nodes, {"x": noise(2), "total": noise(2)}, ["y", "next"], shapes={"x": ["n"]})
    (tmp_path / "model.lnt").write_bytes(convert(model, state={"total": "next"}))
    (tmp_path / "not.lnt").write_bytes(convert(make_model([node("Not", "x")], {"x": [True] * 3})))
    (tmp_path / "noisy.lnt").write_bytes(convert(noisy_default()))
    (tmp_path / "labelled.lnt").write_bytes(labelled_model())
    models = [tmp_path / f"{stem}.lnt" for stem in ("model", "not", "noisy", "labelled")]
    subprocess.run([NODE, ROOT / "test/bindings/js/api.mjs", FOLDER / "linnet.mjs", *models], check=True)


def test_tokenizers_and_generators_agree_with_python(tmp_path):
    words = [NODE, ROOT / "test/bindings/js/text.mjs", FOLDER / "linnet.mjs"]
    check_against_python(lambda *arguments: subprocess.check_output([*words, *arguments], encoding="utf-8"), tmp_path)


@pytest.fixture
def page():
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=FOLDER)) as server,
        sync_playwright() as driver,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        tab = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.goto(f"http://127.0.0.1:{server.server_port}/")
        yield tab
        server.shutdown()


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
    expect(status).to_have_text(re.compile(r"[\d.]+ ms a run.*simd128"))
    expect(page.locator("#result")).to_contain_text("1 found")
    page.screenshot(path=FOLDER.parent / "page.png")
