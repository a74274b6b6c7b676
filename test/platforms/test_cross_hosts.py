"""A cross build takes any flatc with its own headers, and needs nothing that a Windows host lacks."""

import json
import re
import shutil
import subprocess

from harness import ROOT

# What cmd.exe takes. Ninja runs custom commands through it, and gives the linker a response file by itself.
MAX_COMMAND = 8191


def configure(build, *settings):
    """As with an NDK, none of this machine's headers is found."""
    cross = ["-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_SYSTEM_PROCESSOR=x86_64", f"-DCMAKE_FIND_ROOT_PATH={build}/none"]
    cross += ["-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    parts = ["CONVERTER", "TOOLS", "EXAMPLES", "PTHREADPOOL", "CPUINFO", "FARMHASH", "LIBYUV", "FETCH"]
    words = [
        "cmake",
        "-S",
        ROOT,
        "-B",
        build,
        "-GNinja",
        *cross,
        *(f"-DLINNET_{part}=OFF" for part in parts),
        *settings,
    ]
    return subprocess.run(words, capture_output=True, text=True, check=False)


def test_a_layer_compiles_without_symbolic_links_and_with_the_headers_beside_flatc(tmp_path):
    # A link cannot take the place of a folder that holds something.
    for layer in ("base", "schema"):
        (tmp_path / "layers" / layer / layer / "obstacle").mkdir(parents=True)
    assert configure(tmp_path).returncode == 0
    assert not (tmp_path / "layers/base/base").is_symlink()
    units = json.loads((tmp_path / "compile_commands.json").read_text())
    (command,) = (unit["command"] for unit in units if "linnet_schema.dir" in unit["command"])
    assert "flatc_headers" in command and "/usr/include" not in command
    subprocess.run(["ninja", "generated/flatbuffers/schema/model_generated.h"], cwd=tmp_path, check=True)
    subprocess.run(f"{command} -fsyntax-only", shell=True, cwd=tmp_path, check=True)


def test_no_custom_command_is_too_long_for_windows(tmp_path):
    assert configure(tmp_path).returncode == 0
    commands = re.findall(r"^  COMMAND = (.*)", (tmp_path / "build.ninja").read_text(), re.MULTILINE)
    assert any("flatc" in command for command in commands)
    # Gradle's build folders lie deep.
    deep = "x" * 150
    assert max(len(command.replace(str(tmp_path), deep)) for command in commands) <= MAX_COMMAND


def test_a_flatc_of_another_version_is_not_mixed_with_the_systems_headers(tmp_path):
    (flatc := tmp_path / "bin/flatc").parent.mkdir()
    flatc.write_text("#!/bin/sh\necho flatc version 99.1.2\n")
    flatc.chmod(0o755)
    settings = [f"-DFLATC_PROGRAM={flatc}", "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=BOTH"]
    assert "flatbuffers is missing" in configure(tmp_path / "build", *settings).stderr

    headers = shutil.copytree("/usr/include/flatbuffers", tmp_path / "include/flatbuffers")
    version = {"MAJOR": 99, "MINOR": 1, "REVISION": 2}
    (headers / "base.h").write_text("".join(f"#define FLATBUFFERS_VERSION_{part} {n}\n" for part, n in version.items()))
    assert configure(tmp_path / "build", *settings).returncode == 0
    assert "MAJOR 99" in (tmp_path / "build/generated/flatc_headers/flatbuffers/base.h").read_text()


def test_every_download_is_pinned_by_a_whole_commit():
    text = "".join(path.read_text() for path in (ROOT / "cmake").glob("*.cmake"))
    revisions = re.findall(r"^ *linnet_(?:fetch\(\w+|dependency\(\w+ \S+) [\w.-]+/[\w.-]+ ([^ )]+)", text, re.MULTILINE)
    assert len(revisions) >= 14
    assert [revision for revision in revisions if not re.fullmatch("[0-9a-f]{40}", revision)] == []
