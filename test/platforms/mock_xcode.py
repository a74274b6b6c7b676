"""A stand-in for Xcode on Linux: Zig's clang, libc++ and Darwin headers, with LLVM's linker and lipo.

Its SDKs have no libraries, so what it links has the right form but cannot run.
"""

import json
import os
import shlex
from pathlib import Path

from harness import ROOT

FOLDER = ROOT / "build-apple/mock-xcode"
ZIG = (ROOT / "build-sysroots/zig").resolve()
SDKS = {"iphoneos": "iPhoneOS", "iphonesimulator": "iPhoneSimulator", "macosx": "MacOSX"}
# Far above the minimum, so that a link that takes the SDK's version shows.
SDK_VERSION = "18.5"
# The runtime's dependencies, as if they were installed in each SDK.
HEADERS = ["cpuinfo.h", "farmhash.h", "flatbuffers", "libyuv", "libyuv.h", "pthreadpool.h", "xnnpack.h"]
LIBRARIES = ["cpuinfo", "farmhash", "pthreadpool", "XNNPACK", "yuv"]
# Apple's __config_site. Zig's own turns the availability marks off.
LIBCXX_FEATURES = "VENDOR_AVAILABILITY_ANNOTATIONS THREADS MONOTONIC_CLOCK TERMINAL FILESYSTEM RANDOM_DEVICE"
LIBCXX_FEATURES += " LOCALIZATION UNICODE WIDE_CHARACTERS"
LIBCXX_SETTINGS = [
    "-D_LIBCPP_ABI_VERSION=1",
    "-D_LIBCPP_ABI_NAMESPACE=__1",
    "-D_LIBCPP_PSTL_BACKEND_SERIAL",
    "-D_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE",
    *(f"-D_LIBCPP_HAS_{feature}=1" for feature in LIBCXX_FEATURES.split()),
]
TEXT_STUB = """--- !tapi-tbd
tbd-version: 4
targets: [ arm64-ios, arm64-ios-simulator, x86_64-ios-simulator, arm64-macos, x86_64-macos ]
install-name: '/usr/lib/{}.dylib'
...
"""


def sdk(name):
    return FOLDER / f"{SDKS[name]}{SDK_VERSION}.sdk"


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(target)


def write_program(name, body):
    path = FOLDER / "bin" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def write_sdk(name):
    include, lib = sdk(name) / "usr/include", sdk(name) / "usr/lib"
    for header in [
        *(ZIG.parent / "lib/libc/include/any-macos-any").iterdir(),
        *map(Path("/usr/include").joinpath, HEADERS),
    ]:
        link(include / header.name, header)
    link(include / "c++/v1", ZIG.parent / "lib/libcxx/include")
    lib.mkdir(exist_ok=True)
    for library in ("libSystem", "libc++"):
        (lib / f"{library}.tbd").write_text(TEXT_STUB.format(library))
    for library in LIBRARIES:
        (lib / f"lib{library}.a").write_text("!<arch>\n")
    settings = {"Version": SDK_VERSION, "MaximumDeploymentTarget": f"{SDK_VERSION}.99"}
    (sdk(name) / "SDKSettings.json").write_text(json.dumps(settings))


def install():
    """Returns the environment in which xcrun and the compilers are these."""
    for name in SDKS:
        write_sdk(name)
    cases = "".join(f"  '--sdk {name} --show-sdk-path') echo {shlex.quote(str(sdk(name)))} ;;\n" for name in SDKS)
    write_program("xcrun", f'case "$*" in\n{cases}  lipo*) shift; exec llvm-lipo-14 "$@" ;;\n  *) exit 1 ;;\nesac')
    link(FOLDER / "bin/install_name_tool", "/usr/bin/llvm-install-name-tool-14")
    link(FOLDER / "bin/ar", "/usr/bin/llvm-ar-14")
    link(FOLDER / "bin/ranlib", "/usr/bin/llvm-ranlib-14")
    # As on a Mac, -arch and the minimum version complete the target.
    flags = ["--target=arm64-apple-darwin", f"-resource-dir={ZIG.parent / 'lib'}", "--start-no-unused-arguments"]
    flags += ["-fuse-ld=lld", "--ld-path=/usr/bin/ld64.lld-14", "-Wl,-undefined,dynamic_lookup"]
    flags += [*LIBCXX_SETTINGS, "--end-no-unused-arguments"]
    compilers = {
        variable: str(write_program(name, f'exec {shlex.join([str(ZIG), "clang", *mode, *flags])} "$@"'))
        for variable, name, mode in [("CC", "clang", []), ("CXX", "clang++", ["--driver-mode=g++"])]
    }
    return os.environ | compilers | {"PATH": f"{FOLDER / 'bin'}:{os.environ['PATH']}"}
