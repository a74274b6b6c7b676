"""The library for Windows, under Wine."""

import os
import subprocess

import pytest
from cases import real_case

from harness import ROOT
from real_models import SHARED_FEEDS

BUILD = ROOT / "build-windows"
WINE = os.environ | {"WINEPREFIX": str(BUILD / "wine"), "WINEDEBUG": "-all"}


@pytest.fixture(scope="module")
def program():
    path, source = BUILD / "bin/run_model.exe", ROOT / "test/abi/run_model.c"
    flags = [f"-I{ROOT}/runtime/include", f"-L{BUILD}/lib", "-llinnet"]
    subprocess.run(["x86_64-w64-mingw32-gcc-posix", source, *flags, "-o", path], check=True)
    return path


def test_the_tests_of_threads_pass():
    subprocess.run(["wine", BUILD / "bin/threads_test.exe", "--warn", "NoTests"], env=WINE, check=True, timeout=600)


@pytest.mark.parametrize("name", SHARED_FEEDS)
def test_a_real_model_matches_onnx_runtime(program, tmp_path, name):
    real_case(name).run(tmp_path, "wine", program, env=WINE)
