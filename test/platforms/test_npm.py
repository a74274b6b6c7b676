"""The npm package, installed from its tarball outside the checkout."""

import json
import os
import re
import shutil
import subprocess
from contextlib import ExitStack

import numpy as np
import pytest
from binding_answers import TEXT
from browser import NODE, chromium, serve
from cases import real_case
from folders import chat_folder
from onnx import TensorProto, helper
from PIL import Image
from playwright.sync_api import expect
from serve_isolated import ISOLATION
from skimage import data
from test_wasm import running_sum

import linnet
from harness import ROOT, convert, make_model, node, noise, oracle, subgraph
from real_models import zoo_folder

SOURCES, PACKAGE = ROOT / "test/bindings/js", "node_modules/linnet-runtime"
READ_BY_FETCH = "async (name) => new Uint8Array(await (await fetch(name)).arrayBuffer())"


def run_in(folder, *words):
    environment = os.environ | {"PATH": f"{NODE.parent}:{os.environ['PATH']}"}
    return subprocess.check_output(words, cwd=folder, env=environment, text=True, timeout=300)


def values_model():
    words = helper.make_tensor_type_proto(TensorProto.STRING, [None])
    numbers = helper.make_tensor_type_proto(TensorProto.FLOAT, [None])
    types = {
        "words": words,
        "list": helper.make_sequence_type_proto(words),
        "maybe": helper.make_optional_type_proto(numbers),
    }
    nodes = [
        node("StringConcat", "words words", "twice"),
        node("SequenceInsert", "list twice", "longer"),
        node("OptionalHasElement", "maybe", "has"),
        node("Identity", "maybe", "same"),
    ]
    inputs = {name: helper.make_value_info(name, kind) for name, kind in types.items()}
    return make_model(nodes, inputs, ["twice", "longer", "has", "same"])


def endless_model():
    body = subgraph([node("MatMul", "carried carried", "next")], "trip more carried", "more next")
    constants = {"trips": np.int64(10**7), "always": np.True_}
    return make_model([node("Loop", "trips always x", body=body)], {"x": noise(256, 256)}, constants=constants)


def write_models(folder):
    (folder / "sum.lnt").write_bytes(running_sum())
    (folder / "values.lnt").write_bytes(convert(values_model(), check=False))
    (folder / "endless.lnt").write_bytes(convert(endless_model(), check=False))
    faces = real_case("ultraface")
    (folder / "ultraface.lnt").write_bytes(faces.file)
    next(iter(faces.feed.values())).tofile(folder / "image")
    linnet.convert(chat_folder(folder / "chat"), folder / "chat.lnt")
    generator = linnet.Generator(folder / "chat.lnt")
    expected = {
        "scores": faces.expected[0].ravel().tolist(),
        "text": TEXT,
        "ids": linnet.Tokenizer(folder / "chat.lnt").encode(TEXT),
        "generated": list(generator.generate(TEXT, max_tokens=20)),
        "chat": list(generator.chat([{"role": "user", "content": TEXT}], max_tokens=20)),
    }
    (folder / "expected.json").write_text(json.dumps(expected))


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    """A project that has installed the package. scripts/test has packed that."""
    folder = tmp_path_factory.mktemp("app")
    (folder / "package.json").write_text("{}")
    tarball = ROOT / f"build-wasm/dist/linnet-runtime-{linnet.__version__}.tgz"
    run_in(folder, "npm", "install", "--offline", "--no-audit", "--no-fund", "--cache", folder / "cache", tarball)
    for name in ("package_cases.mjs", "types.mts"):
        shutil.copy(SOURCES / name, folder)
    write_models(folder)
    return folder


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(app, browser):
    """Opens a page of the app. No error may go uncaught in it."""
    errors = []
    with ExitStack() as stack:

        def open_page(html, headers=ISOLATION):
            (app / "index.html").write_text(html)
            page = stack.enter_context(browser.new_page())
            page.on("pageerror", lambda error: errors.append(error))
            page.goto(stack.enter_context(serve(app, headers)))
            return page

        yield open_page
    assert not errors


def check_package_in(page):
    runtime = page.evaluate(f"async () => (await import('./package_cases.mjs')).checkPackage(linnet, {READ_BY_FETCH})")
    # The cases close what they open, and Chromium gives a busy Worker two seconds.
    for _ in range(300):
        if page.workers:
            page.wait_for_timeout(100)
    assert not page.workers
    return runtime


def bundle(app, folder, *options):
    (app / "main.js").write_text("import * as linnet from 'linnet-runtime'; globalThis.linnet = linnet;")
    run_in(app, "esbuild", "main.js", "--bundle", "--minify", f"--outdir={folder}", "--log-level=error", *options)


def test_it_runs_in_node(app):
    script = """import * as linnet from 'linnet-runtime';
                import {readFile} from 'node:fs/promises';
                import {checkPackage} from './package_cases.mjs';
                console.log(...await checkPackage(linnet, readFile));"""
    assert run_in(app, NODE, "--input-type=module", "--eval", script) == "relaxed_simd 2\n"


def test_commonjs_can_require_it_and_an_engine_without_relaxed_simd_gets_plain_simd(app):
    script = """WebAssembly.validate = () => false;
                require('linnet-runtime').Session.create('sum.lnt').then(({isa}) => console.log(isa));"""
    assert run_in(app, NODE, "--eval", script) == "simd128\n"


def test_its_types_hold(app):
    options = ["--strict", "--noEmit", "--target", "es2022", "--module", "node16", "--lib", "es2022,dom"]
    assert run_in(app, "tsc", *options, "--skipDefaultLibCheck", "types.mts") == ""


@pytest.mark.parametrize(("headers", "threads"), [(ISOLATION, 2), ({}, 1)], ids=["isolated", "plain"])
def test_a_script_tag_gives_threads_where_the_page_is_isolated(visit, headers, threads):
    page = visit(f'<script src="{PACKAGE}/linnet.global.js"></script>', headers)
    assert check_package_in(page) == ["relaxed_simd", threads]


def test_it_runs_through_a_bundler(app, visit):
    bundle(app, "dist", "--format=esm")
    for path in [app / PACKAGE / "linnet-worker.js", *(app / PACKAGE).glob("*.wasm")]:
        shutil.copy(path, app / "dist")
    assert check_package_in(visit('<script type="module" src="dist/main.js"></script>')) == ["relaxed_simd", 2]


def test_the_blocking_api_runs_through_a_bundler(app, visit):
    (app / "blocking.js").write_text("export * from 'linnet-runtime/blocking';")
    run_in(app, "esbuild", "blocking.js", "--bundle", "--format=esm", "--outdir=blocking", "--log-level=error")
    shutil.copy(app / PACKAGE / "core.wasm", app / "blocking")
    assert visit("").evaluate("async () => (await import('./blocking/blocking.js')).isa()") == "simd128"


def test_missing_files_get_a_message_that_names_the_cure(app, visit):
    bundle(app, "bare")
    page = visit('<script src="bare/main.js"></script>')
    create = "linnet.Session.create('sum.lnt', {threads: 2}).then(({threads}) => threads, String)"
    assert re.search(r"bare/core-threads-relaxed.wasm: .* 404.*setRuntimeFolder", page.evaluate(create))
    for path in (app / PACKAGE).glob("*.wasm"):
        shutil.copy(path, app / "bare")
    assert re.search(r"cannot start .*bare/linnet-worker.js.*setRuntimeFolder", page.evaluate(create))
    page.evaluate(f"linnet.setRuntimeFolder('{PACKAGE}')")
    assert page.evaluate(create) == 2


def test_it_has_threads_when_it_comes_from_another_origin(app, visit):
    with serve(app / PACKAGE, {"Access-Control-Allow-Origin": "*"}) as other:
        page = visit(f'<script src="{other}linnet.global.js" crossorigin></script>')
        assert page.evaluate("linnet.Session.create('sum.lnt', {threads: 2}).then(({threads}) => threads)") == 2


def test_a_worker_without_shared_memory_falls_back_to_one_thread(app, visit):
    shutil.copytree(app / PACKAGE, app / "tight")
    worker = app / "tight/linnet-worker.js"
    worker.write_text("WebAssembly.Memory = function() { throw new RangeError('no room'); };" + worker.read_text())
    page = visit('<script src="tight/linnet.global.js"></script>')
    assert page.evaluate("linnet.Session.create('sum.lnt', {threads: 2}).then(({threads}) => threads)") == 1


def test_the_page_of_the_guide_classifies_a_picture(app, visit):
    source = zoo_folder("mobilenet_v2") / "model.onnx"
    linnet.convert(source, app / "model.lnt", check=False)
    picture = Image.fromarray(data.chelsea()).resize((224, 224))
    picture.save(app / "cat.png")
    pixels = (np.asarray(picture) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    reference = oracle(source)
    (scores,) = reference.run(None, {reference.get_inputs()[0].name: np.float32(pixels.transpose(2, 0, 1)[None])})

    page = visit(re.search(r"```html\n(.*?)```", (ROOT / "docs/javascript.md").read_text(), re.DOTALL)[1])
    expect(page.locator("input")).to_be_enabled(timeout=60_000)
    page.set_input_files("input", app / "cat.png")
    expect(page.locator("output")).to_have_text(f"Class {scores.argmax()}", timeout=60_000)
    assert page.evaluate("document.querySelector('progress').position") == 1
