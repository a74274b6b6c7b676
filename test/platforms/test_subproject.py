"""add_subdirectory, in a project that needs neither protobuf nor Python."""

import subprocess

from cases import case_of

from harness import ROOT
from networks import mobile_net, pictures


def test_a_c_program_runs_a_model(tmp_path):
    build = ROOT / "build-subproject"
    settings = ["-GNinja", "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache", "--no-warn-unused-cli"]
    subprocess.run(["cmake", "-S", ROOT / "test/subproject", "-B", build, *settings], check=True)
    subprocess.run(["cmake", "--build", build, "--target", "app"], check=True)
    case_of(mobile_net(), pictures(1)[0]).run(tmp_path, build / "app")
