"""Models that lie within another file, as an APK's assets do."""

import ctypes
import mmap
import os
import re
import subprocess
import sys
import zipfile
from ctypes import byref, c_size_t, c_uint64
from pathlib import Path

import numpy as np
import pytest
from c_api import RefusedError, Tensor, call, create, library, run
from onnx import TensorProto, helper

from harness import PROVIDERS, TIERS, assert_close, convert, make_model, node, noise, oracle
from real_models import SHARED_FEEDS

pytestmark = pytest.mark.plain_build


def load(descriptor, offset, size):
    return create("model_load_descriptor", descriptor, c_uint64(offset), c_uint64(size))


def write_apk(path, file, offset):
    with zipfile.ZipFile(path, "w") as archive:
        # Each header has 30 bytes and the name.
        archive.writestr("classes.dex", bytes(offset - 2 * 30 - len("classes.dex" + "assets/model.lnt")))
        archive.writestr("assets/model.lnt", file)
    assert path.read_bytes().index(file) == offset
    return path


def load_asset(path, file, offset):
    # A small model is always copied, and bytes after a model's end do no harm.
    file = file.ljust(600_000, b"\0")
    with write_apk(path, file, offset).open("rb") as apk:
        model = load(apk.fileno(), offset, len(file))
        assert os.lseek(apk.fileno(), 0, os.SEEK_CUR) == 0
    return model


def answer(model, *inputs, provider="native"):
    options = create("options_create")
    call("options_set_provider", options, provider.encode())
    session = create("session_create", model, options)
    for i, x in enumerate(inputs):
        tensor = Tensor(helper.np_dtype_to_tensor_dtype(x.dtype), x.ndim, x.shape, x.ctypes.data, x.nbytes)
        call("session_set_input", session, c_size_t(i), byref(tensor))
    result = run(session)
    library.linnet_session_free(session)
    library.linnet_options_free(options)
    return result


def is_mapped(path):
    return str(path) in Path("/proc/self/maps").read_text()


@pytest.mark.parametrize("offset", [5000, 5002, 5004, 5056])
def test_a_model_runs_in_place_at_any_offset_that_zipalign_allows(tmp_path, offset):
    x = noise(2, 300)
    source = make_model([node("MatMul", "x w")], {"x": x}, constants={"w": noise(300, 500)})
    model = load_asset(tmp_path / "app.apk", convert(source), offset)
    assert_close(answer(model, x), oracle(source).run(None, {"x": x})[0])
    assert is_mapped(tmp_path / "app.apk") == (offset % 4 == 0)


@pytest.mark.parametrize("name", ["ultraface", "yunet", "ppocr_cls", "silero_vad"])
def test_each_provider_and_tier_gives_the_same_bits_at_either_alignment(shared, tmp_path, monkeypatch, name):
    feed, file = SHARED_FEEDS[name](), convert(shared / f"models/{name}.onnx", check=False)
    models = [load_asset(tmp_path / f"{offset}.apk", file, offset) for offset in (4096, 4100)]
    assert np.array_equal(*(answer(model, *feed.values(), provider="xnnpack") for model in models))
    for tier in TIERS:
        monkeypatch.setenv("LINNET_ISA", tier)
        if library.linnet_isa():
            assert np.array_equal(*(answer(model, *feed.values()) for model in models)), tier


@pytest.mark.parametrize("provider", PROVIDERS)
def test_constants_of_eight_bytes_and_of_text_work_at_an_offset_of_four(tmp_path, provider):
    feed = {"x": np.int64([0, 29_999, 7])}
    # The tables are large enough for the checksum to treat them apart.
    constants = {"wide": noise(30_000, dtype=np.float64), "order": np.arange(30_000)[::-1]}
    constants["numbers"] = np.array([str(i) for i in range(30_000)], object)
    nodes = [node("Gather", "order x", "i"), node("Gather", "wide i", "a"), node("Gather", "numbers x", "text")]
    nodes += [node("Cast", "text", "b", to=TensorProto.DOUBLE), node("Add", "a b", "sum")]
    source = make_model([*nodes, node("Cast", "sum", to=TensorProto.FLOAT)], feed, constants=constants)
    model = load_asset(tmp_path / "app.apk", convert(source), 4100)
    assert_close(answer(model, feed["x"], provider=provider), oracle(source).run(None, feed)[0])
    assert is_mapped(tmp_path / "app.apk")


def private_megabytes():
    return int(re.search(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6


def print_growth(path, offset, size, way):
    """In a new process, where no freed memory is at hand to hide a copy."""
    with Path(path).open("rb") as apk:
        before = private_megabytes()
        if way == "descriptor":
            model = load(apk.fileno(), offset, size)
        else:
            # As AAsset_getBuffer and FileChannel.map give it.
            mapping = np.frombuffer(mmap.mmap(apk.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)
            model = create("model_load_buffer", ctypes.c_void_p(mapping.ctypes.data + offset), c_size_t(size))
        total = answer(model, np.ones((1, 1500), np.float32)).sum()
        print(private_megabytes() - before, total)


def test_a_model_of_90_megabytes_adds_under_5_of_private_memory(tmp_path):
    weights = np.random.default_rng(0).random((1500, 15_000), np.float32)
    file = convert(make_model([node("MatMul", "x w")], {"x": noise(1, 1500)}, constants={"w": weights}), check=False)
    assert len(file) > 90e6
    apk = write_apk(tmp_path / "app.apk", file, 4100)
    calls = f"for way in 'descriptor', 'buffer': test_assets.print_growth({str(apk)!r}, 4100, {len(file)}, way)"
    paths = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    lines = subprocess.check_output([sys.executable, "-c", f"import test_assets\n{calls}"], env=paths, text=True)
    growths, totals = np.float64([line.split() for line in lines.splitlines()]).T
    assert len(growths) == 2
    assert growths.max() < 5
    assert totals == pytest.approx(weights.sum(dtype=np.float64), rel=1e-5)
    apk.unlink()


def test_a_wrong_part_or_descriptor_is_refused(tmp_path):
    (tmp_path / "file").write_bytes(np.zeros(100, np.uint8))
    with (tmp_path / "file").open("rb") as file:
        for offset, size, message in [
            (60, 41, "has 100 bytes"),
            (2**64 - 1, 2, "has 100 bytes"),
            (4, 96, "not a Linnet model"),
        ]:
            with pytest.raises(RefusedError, match=message):
                load(file.fileno(), offset, size)
    with pytest.raises(RefusedError, match="descriptor -1: Bad file descriptor"):
        load(-1, 0, 1)
