"""A model is converted once, and no state of the cache gives a wrong result or a failure."""

import os
import resource
import shutil
import stat
import tempfile
from pathlib import Path

import onnx
import pytest
from side_by_side import W, X, layer, load, output_of, save_with_data, start_python

import linnet
import linnet.onnxruntime as ort
from harness import assert_close, make_model, node, noise
from linnet.onnxruntime import _source
from linnet.onnxruntime.capi import onnxruntime_pybind11_state as errors

# Prints "converts" if it does, and then a result. It may first wait for a file, or die once it has converted.
PROGRAM = """
import os, sys, time, numpy, linnet.onnxruntime as ort
from linnet.onnxruntime import _source

def convert(*arguments, convert=_source.convert, **options):
    print("converts", flush=True)
    convert(*arguments, **options)
    if "die" in sys.argv:
        os._exit(0)
    time.sleep(0.1)

_source.convert = convert
if "race" in sys.argv:
    print("ready", flush=True)
    while not os.path.exists("go"):
        time.sleep(0.002)
print(ort.InferenceSession("model.onnx").run(["y"], {"x": numpy.eye(3, dtype="f")})[0][0, 0])
"""
RESULT = str(W[0, 0])


@pytest.fixture
def conversions(monkeypatch):
    sources = []

    def convert(source, *arguments, **options):
        sources.append(source)
        linnet.convert(source, *arguments, **options)

    monkeypatch.setattr(_source, "convert", convert)
    return sources


def check(source, weights=W):
    assert_close(load(ort, source).run(["y"], {"x": X}), [X @ weights])


def test_the_key_is_the_content(conversions):
    onnx.save(layer(), "model.onnx")
    shutil.copy("model.onnx", "copy.onnx")
    for source in "model.onnx", "copy.onnx", layer():
        check(source)
    assert len(conversions) == 1
    before = Path("model.onnx").stat()
    onnx.save(layer(-W), "model.onnx")
    os.utime("model.onnx", ns=(before.st_atime_ns, before.st_mtime_ns))
    check("model.onnx", -W)


def test_the_key_covers_external_data(conversions, tmp_path):
    path = save_with_data(layer(), tmp_path)
    for weights in W, -W, W:
        Path("weights.bin").write_bytes(weights.tobytes())
        check(path, weights)
    assert len(conversions) == 2


def test_the_key_covers_the_converters_code(tmp_path):
    onnx.save(layer(), "model.onnx")
    check("model.onnx")
    # The working folder comes first on the path.
    shutil.copytree(Path(linnet.__file__).parent, "linnet")
    for libraries in Path(linnet.__file__).parents[1].glob("linnet*.libs"):
        Path(libraries.name).symlink_to(libraries)
    assert output_of(start_python(PROGRAM)) == [RESULT]
    with next(Path("linnet").glob("_core*.so")).open("ab") as library:
        library.write(b"another build of the same release")
    assert output_of(start_python(PROGRAM)) == ["converts", RESULT]


def test_racing_processes_convert_once(cache):
    onnx.save(layer(), "model.onnx")
    racers = [start_python(PROGRAM, "race") for _ in range(3)]
    ready = [racer.stdout.readline() for racer in racers]
    Path("go").touch()
    assert ready == ["ready\n"] * 3
    assert sorted(word for racer in racers for word in output_of(racer)) == [RESULT] * 3 + ["converts"]
    assert sorted(path.suffix for path in cache.iterdir()) == [".lnt", ".lock"]


def test_a_killed_process_holds_nobody_up_and_its_files_go(cache):
    onnx.save(layer(), "model.onnx")
    assert output_of(start_python(PROGRAM, "die")) == ["converts"]
    (left,) = cache.glob("*.work")
    os.utime(left, (0, 0))
    check("model.onnx")
    assert sorted(path.suffix for path in cache.iterdir()) == [".lnt", ".lock"]


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(W[0, :1].tobytes(), bytes(4))],
    ids=["empty", "truncated", "a changed weight"],
)
def test_a_damaged_entry_is_made_anew(damage, cache, conversions):
    check(layer())
    (entry,) = cache.glob("*.lnt")
    entry.write_bytes(damage(entry.read_bytes()))
    check(layer())
    check(layer())
    assert len(conversions) == 2


@pytest.mark.parametrize("obstacle", ["a file", "an entry that is a folder", "a full disk", "no home", "turned off"])
def test_a_model_runs_without_the_cache(obstacle, cache, tmp_path, monkeypatch):
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    if obstacle == "a file":
        cache.touch()
    elif obstacle == "an entry that is a folder":
        check(layer())
        (entry,) = cache.glob("*.lnt")
        entry.unlink()
        entry.mkdir()
    elif obstacle == "a full disk":

        def convert(source, target, **options):
            limits = resource.getrlimit(resource.RLIMIT_FSIZE)
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]) if cache in target.parents else limits)
            try:
                linnet.convert(source, target, **options)
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, limits)

        monkeypatch.setattr(_source, "convert", convert)
    elif obstacle == "no home":
        monkeypatch.delenv("LINNET_CACHE_DIR")
        monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
        monkeypatch.setattr(os.path, "expanduser", lambda path: path)
    else:
        monkeypatch.setenv("LINNET_CACHE_MEGABYTES", "0")
    check(layer())
    assert [path for path in tmp_path.rglob("*.lnt") if path.is_file()] == []
    assert list(temporary.iterdir()) == []


@pytest.mark.parametrize("is_converted", [False, True])
def test_the_folder_may_be_deleted_during_a_conversion(is_converted, cache, monkeypatch):
    def convert(*arguments, **options):
        if not is_converted:
            shutil.rmtree(cache, ignore_errors=True)
        linnet.convert(*arguments, **options)
        shutil.rmtree(cache, ignore_errors=True)

    monkeypatch.setattr(_source, "convert", convert)
    check(layer())


def test_a_model_runs_without_a_temporary_folder_either(cache, monkeypatch):
    cache.touch()
    monkeypatch.setattr(tempfile, "tempdir", str(cache))
    check(layer())


def test_the_default_folder_is_the_users_alone(tmp_path, monkeypatch):
    monkeypatch.delenv("LINNET_CACHE_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    check(layer())
    (entry,) = tmp_path.glob("linnet/onnxruntime/*.lnt")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (entry.parent, entry)] == [0o700, 0o600]


def test_the_entries_that_were_used_longest_ago_go_first(cache, conversions, monkeypatch):
    monkeypatch.setenv("LINNET_CACHE_MEGABYTES", "1")
    x = noise(1, 320)
    a, b, c = (
        make_model([node("MatMul", "x w")], {"x": x}, constants={"w": noise(320, 320, seed=i)}) for i in range(3)
    )
    cache.mkdir()
    (cache / "mine.lnt").write_bytes(bytes(2_000_000))
    for model in a, b, a, c, a, c:
        for path in cache.iterdir():
            os.utime(path, (0, path.stat().st_mtime - 60))
        load(ort, model)
    assert (len(conversions), len(list(cache.glob("*.lnt"))), (cache / "mine.lnt").exists()) == (3, 3, True)


def test_a_model_that_changes_while_it_is_converted_is_not_cached(cache, monkeypatch):
    onnx.save(layer(), "model.onnx")
    onnx.save(layer(-W), "new.onnx")

    def convert(*arguments, **options):
        Path("new.onnx").replace("model.onnx")
        linnet.convert(*arguments, **options)

    monkeypatch.setattr(_source, "convert", convert)
    with pytest.raises(errors.Fail, match="has changed"):
        load(ort, "model.onnx")
    assert list(cache.glob("*.lnt")) == []
