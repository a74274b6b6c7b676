"""The cross-built wheel under qemu, in a Debian that has only Python and libstdc++."""

import json
import os
import re
import subprocess
import sys

import numpy as np
import pytest

from harness import ROOT, oracle, relative_error
from networks import mobile_net, pictures
from real_models import SHARED_FEEDS

SYSTEM = ROOT / "build-sysroots/arm64-python"
# The cores of the Raspberry Pi 3, 4 and 5.
TIERS = {"cortex-a53": "neon", "cortex-a72": "neon", "cortex-a76": "dotprod"}
PROGRAM = """
import json, platform, sys
import numpy as np
import linnet

linnet.convert(sys.argv[1], "model.lnt")
np.savez("outputs.npz", *linnet.Session("model.lnt", threads=2).run(None, dict(np.load("feed.npz"))))
print(json.dumps([platform.machine(), linnet.isa()]))
"""
DROP_IN_PROGRAM = """
import sys
import numpy as np
import linnet.onnxruntime as ort

np.savez("outputs.npz", *ort.InferenceSession(sys.argv[1]).run(None, dict(np.load("feed.npz"))))
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The wheel and its dependencies, as pip chooses them for Debian 12's glibc."""
    (wheel,) = (ROOT / "build-wheel-aarch64/dist").glob("*.whl")
    folder = tmp_path_factory.mktemp("packages")
    target = [f"--platform=manylinux_2_{minor}_aarch64" for minor in range(17, 37)]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--only-binary=:all:"]
    subprocess.run([*pip, *target, "--python-version=3.11", "--target", folder, wheel], check=True)
    return folder


def emulate(cpu, folder, *words, **environment):
    command = ["qemu-aarch64", "-cpu", cpu, "-L", SYSTEM, *words]
    return subprocess.check_output(command, cwd=folder, text=True, env=os.environ | environment)


def assert_matches_onnx_runtime(outputs, model, feed):
    for got, want in zip(outputs, oracle(model).run(None, feed), strict=True):
        assert relative_error(got, want) <= 1e-4


def run_and_compare(program, installed, folder, cpu, source, feed):
    """Returns what the program prints."""
    np.savez(folder / "feed.npz", **feed)
    environment = {"PYTHONPATH": installed, "PYTHONHOME": SYSTEM / "usr", "LINNET_CACHE_DIR": folder / "cache"}
    printed = emulate(cpu, folder, SYSTEM / "usr/bin/python3.11", "-c", program, source, **environment)
    assert_matches_onnx_runtime(np.load(folder / "outputs.npz").values(), source, feed)
    return printed


@pytest.fixture
def source(tmp_path):
    (tmp_path / "model.onnx").write_bytes(mobile_net().SerializeToString())
    return tmp_path / "model.onnx"


@pytest.mark.parametrize("cpu", TIERS)
def test_the_module_converts_and_runs_a_model(installed, tmp_path, source, cpu):
    printed = run_and_compare(PROGRAM, installed, tmp_path, cpu, source, pictures(1)[0])
    assert json.loads(printed) == ["aarch64", TIERS[cpu]]


@pytest.mark.parametrize("name", ["ppocr_cls", "silero_vad"])
def test_it_does_so_with_trained_weights(installed, tmp_path, shared, name):
    run_and_compare(PROGRAM, installed, tmp_path, "cortex-a76", shared / f"models/{name}.onnx", SHARED_FEEDS[name]())


def test_a_program_for_onnx_runtime_runs_on_it(installed, tmp_path, source):
    run_and_compare(DROP_IN_PROGRAM, installed, tmp_path, "cortex-a72", source, pictures(1)[0])


def test_the_programs_convert_run_and_measure_a_model(installed, tmp_path, source):
    # The launchers in bin/ exec these, which leaves qemu.
    programs, (feed,) = installed / "linnet_runtime.scripts", pictures(1)
    ((name, picture),) = feed.items()
    np.save(tmp_path / "picture.npy", picture)
    emulate("cortex-a72", tmp_path, programs / "linnet", "convert", source)
    run = "run", "model.lnt", "--input", f"{name}=picture.npy", "--output-dir", "out"
    emulate("cortex-a72", tmp_path, programs / "linnet", *run)
    assert_matches_onnx_runtime(map(np.load, (tmp_path / "out").iterdir()), source, feed)
    once = "--num_runs=1", "--min_secs=0", "--warmup_min_secs=0"
    assert "Inference (avg)" in emulate(
        "cortex-a72", tmp_path, programs / "benchmark_model", "--graph=model.lnt", *once
    )


def test_each_binary_loads_with_pages_of_64_kb_and_names_no_folder_of_the_build(installed):
    files = [path for path in installed.glob("linnet*/**/*") if path.is_file() and path.read_bytes()[:4] == b"\x7fELF"]
    assert {"linnet", "benchmark_model", "_core.cpython-311-aarch64-linux-gnu.so"} < {path.name for path in files}
    for path in files:
        headers = subprocess.check_output(["readelf", "--wide", "--segments", "--dynamic", path], text=True)
        segments = re.findall(r"LOAD +(\w+) (\w+) .* (\w+)$", headers, re.MULTILINE)
        assert segments
        for offset, address, alignment in ([int(number, 16) for number in segment] for segment in segments):
            assert alignment % 2**16 == (address - offset) % 2**16 == 0, path
        for folders in re.findall(r"Library r(?:un)?path: \[(.*)\]", headers):
            assert all(folder.startswith("$ORIGIN") for folder in folders.split(":")), path


def test_each_library_that_it_carries_has_its_licence(installed):
    (licences,) = installed.glob("linnet_runtime-*.dist-info/licenses")
    packages = {"libcrypto": "libssl"}
    carried = [re.match(r"lib\w+", path.name)[0].lower() for path in (installed / "linnet_runtime.libs").iterdir()]
    assert "libzip" in carried
    assert [name for name in carried if not any(licences.glob(f"debian/{packages.get(name, name)}*"))] == []
    assert (licences / "nanobind/LICENSE").exists()
