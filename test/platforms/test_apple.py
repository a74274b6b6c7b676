"""scripts/package/apple under a stand-in for Xcode, and with it the runtime's sources against Darwin's headers."""

import plistlib
import re
import subprocess

import mock_xcode
import pytest

import linnet
from harness import ROOT

DEVICE = ROOT / "build-apple/iphoneos-arm64"
# Each slice's SDK, platform in Mach-O, minimum version and architectures.
SLICES = {
    "ios-arm64": ("iphoneos", "ios", "15.0", ["arm64"]),
    "ios-arm64_x86_64-simulator": ("iphonesimulator", "iossimulator", "15.0", ["arm64", "x86_64"]),
    "macos-arm64_x86_64": ("macosx", "macos", "12.0", ["arm64", "x86_64"]),
}
# Only the device gets code. Intel's simulator is parsed, for its tiers, and the three others would show nothing more.
LAUNCHER = """case "$*" in
  *iPhoneOS*) exec "$@" -O0 ;;
  *'-arch x86_64'*iPhoneSimulator*) "$@" -fsyntax-only -Qunused-arguments || exit ;;
esac
for word; do
  shift
  case $word in *.cc | *.cxx) word=/dev/null ;; esac
  case $word in -c) set -- "$@" -xc++ ;; esac
  set -- "$@" "$word"
done
exec "$@" -MF /dev/null"""
# The C functions of Apple's list of "required reason" APIs.
REQUIRED_REASONS = {
    "FileTimestamp": "stat fstat lstat fstatat getattrlist getattrlistat getattrlistbulk fgetattrlist",
    "SystemBootTime": "mach_absolute_time",
    "DiskSpace": "statfs statvfs fstatfs fstatvfs getattrlist getattrlistat fgetattrlist",
}


def output(*words, **options):
    return subprocess.check_output(words, text=True, **options)


def plist(path):
    return plistlib.loads(path.read_bytes())


def symbols(binary, *which):
    return set(re.findall(r"^_(\S+)$", output("llvm-nm-14", "--just-symbol-name", *which, binary), re.MULTILINE))


def clang(xcode, sdk, *arguments, source):
    minimum = {"iphoneos": "iphoneos-version-min=15.0", "macosx": "macosx-version-min=12.0"}
    words = [xcode["CXX"], "-arch", "arm64", "-isysroot", mock_xcode.sdk(sdk), f"-m{minimum[sdk]}", "-Wall", "-Werror"]
    return subprocess.run([*words, *arguments, "-"], input=source, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def xcode():
    return mock_xcode.install()


@pytest.fixture(scope="module")
def unpacked(xcode, tmp_path_factory):
    """A folder with what the two archives hold."""
    folder = tmp_path_factory.mktemp("with space")
    options = ["-DLINNET_WERROR=ON", "-DLINNET_FETCH=OFF", "-DLINNET_XNNPACK=ON"]
    options.append(f"-DCMAKE_CXX_COMPILER_LAUNCHER={mock_xcode.write_program('launcher', LAUNCHER)}")
    subprocess.run([ROOT / "scripts/package/apple", "dist", *options], cwd=folder, env=xcode, check=True)
    for name in (f"CLinnet-{linnet.__version__}.xcframework.zip", f"Linnet-{linnet.__version__}-swift.zip"):
        subprocess.run(["unzip", "-q", f"dist/{name}"], cwd=folder, check=True)
    return folder


def framework(unpacked, name="ios-arm64"):
    return unpacked / "CLinnet.xcframework" / name / "CLinnet.framework"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("#include <charconv>\nvoid f(char* b) { std::to_chars(b, b + 9, 0.5); }", "introduced in iOS 16.3"),
        ("#include <sys/stat.h>\nint f() { return mkfifoat(0, nullptr, 0); }", "only available on iOS 16.0"),
    ],
    ids=["libc++", "libSystem"],
)
def test_the_availability_marks_are_on(xcode, source, message):
    assert message in clang(xcode, "iphoneos", "-std=c++20", "-fsyntax-only", "-xc++", source=source).stderr


@pytest.mark.usefixtures("unpacked")
def test_every_runtime_source_compiles_for_ios_15_without_a_warning():
    commands = output("ninja", "-C", DEVICE, "-t", "commands", "linnet_framework").splitlines()
    compilations = [command for command in commands if " -c " in command]
    assert all(" -Werror " in command and " -miphoneos-version-min=15.0 " in command for command in compilations)
    read = {
        (DEVICE / name).resolve()
        for name in re.findall(r"^ +(.*\.cc)$", output("ninja", "-C", DEVICE, "-t", "deps"), re.M)
    }
    sources = {path for layer in ("base", "schema", "nnacl", "runtime") for path in (ROOT / layer).rglob("*.cc")}
    assert [path for path in sources - read if not path.stem.endswith("_windows") and path.parent.name != "micro"] == []


@pytest.mark.parametrize("name", SLICES)
def test_a_slice_is_what_its_two_plists_say(unpacked, name):
    sdk, platform, minimum, architectures = SLICES[name]
    listed = plist(unpacked / "CLinnet.xcframework/Info.plist")["AvailableLibraries"]
    assert [entry["LibraryIdentifier"] for entry in listed] == list(SLICES)
    entry = listed[list(SLICES).index(name)]
    assert entry["SupportedPlatform"] + entry.get("SupportedPlatformVariant", "") == platform
    binary = unpacked / "CLinnet.xcframework" / name / entry["BinaryPath"]
    assert sorted(output("llvm-lipo-14", "-archs", binary).split()) == entry["SupportedArchitectures"] == architectures

    headers = output("llvm-objdump-14", "--macho", "--private-headers", "--arch=all", binary)
    assert re.findall(r"platform (\S+)\s+sdk \S+\s+minos (\S+)", headers) == [(platform, minimum)] * len(architectures)
    assert set(re.findall(r"LC_ID_DYLIB\s+cmdsize \d+\s+name (\S+)", headers)) == {f"@rpath/{entry['BinaryPath']}"}

    resources = binary.parent / "Resources" if sdk == "macosx" else binary.parent
    info = plist(resources / "Info.plist")
    assert info["LSMinimumSystemVersion" if sdk == "macosx" else "MinimumOSVersion"] == minimum
    assert info["CFBundleSupportedPlatforms"] == [mock_xcode.SDKS[sdk]]
    assert (info["CFBundleExecutable"], info["CFBundleShortVersionString"]) == (binary.name, linnet.__version__)
    assert plist(resources / "PrivacyInfo.xcprivacy") == plist(ROOT / "bindings/swift/framework/PrivacyInfo.xcprivacy")


def test_the_bundle_is_versioned_on_macos_and_flat_on_ios(unpacked):
    bundle = framework(unpacked, "macos-arm64_x86_64")
    links = {str(path.relative_to(bundle)): str(path.readlink()) for path in bundle.rglob("*") if path.is_symlink()}
    top = {name: f"Versions/Current/{name}" for name in ("CLinnet", "Headers", "Modules", "Resources")}
    assert links == top | {"Versions/Current": "A"}
    assert all((bundle / name).exists() for name in links)
    flat = {path.name for path in framework(unpacked).iterdir() if not path.is_symlink()}
    assert flat == {"CLinnet", "Headers", "Modules", "Info.plist", "PrivacyInfo.xcprivacy"}


@pytest.mark.parametrize(("sdk", "name"), [("iphoneos", "ios-arm64"), ("macosx", "macos-arm64_x86_64")])
def test_the_module_imports_as_swift_would_import_it(xcode, unpacked, tmp_path, sdk, name):
    source = "@import CLinnet;\nvoid* used[] = {linnet_session_run, linnet_tokenizer_free, linnet_trainer_free};"
    flags = "-fmodules", f"-fmodules-cache-path={tmp_path}", "-F", framework(unpacked, name).parent, "-fsyntax-only"
    result = clang(xcode, sdk, *flags, "-xobjective-c", source=source)
    assert result.returncode == 0, result.stderr


def test_the_framework_exports_the_c_api_and_nothing_else(unpacked):
    headers = "".join(path.read_text() for path in (framework(unpacked) / "Headers").glob("*.h"))
    declared = set(re.findall(r"^LINNET_API[^(]*?(\w+)\(", headers, re.MULTILINE))
    assert symbols(framework(unpacked) / "CLinnet", "--extern-only", "--defined-only") == declared


def test_the_privacy_manifest_gives_a_reason_for_each_call_that_needs_one(unpacked):
    called = symbols(framework(unpacked) / "CLinnet", "--undefined-only")
    needed = {
        f"NSPrivacyAccessedAPICategory{kind}" for kind, names in REQUIRED_REASONS.items() if called & {*names.split()}
    }
    manifest = plist(framework(unpacked) / "PrivacyInfo.xcprivacy")
    given = {
        entry["NSPrivacyAccessedAPIType"]: entry["NSPrivacyAccessedAPITypeReasons"]
        for entry in manifest["NSPrivacyAccessedAPITypes"]
    }
    assert given.keys() == needed
    assert given["NSPrivacyAccessedAPICategoryFileTimestamp"] == ["C617.1"]


def test_the_swift_package_holds_what_its_manifest_names(unpacked):
    package = unpacked / "Linnet"
    manifest = (package / "Package.swift").read_text()
    subprocess.run(
        ["diff", "-r", package / re.search(r'path: "(.*?)"', manifest)[1], unpacked / "CLinnet.xcframework"], check=True
    )
    subprocess.run(["diff", "-r", package / "Sources/Linnet", ROOT / "bindings/swift/Sources/Linnet"], check=True)
    versions = {(system.lower(), version) for system, version in re.findall(r'\.(iOS|macOS)\("(.*?)"\)', manifest)}
    assert versions == {(platform.removesuffix("simulator"), minimum) for _, platform, minimum, _ in SLICES.values()}


# LLVM's linker has no -r, so this asks the driver what it would tell Apple's.
@pytest.mark.usefixtures("unpacked")
@pytest.mark.parametrize(
    ("build", "expected"),
    [
        ("iphoneos-arm64", "-arch arm64 -platform_version ios 15.0.0"),
        ("iphonesimulator-x86_64", "-arch x86_64 -platform_version ios-simulator 15.0.0"),
        ("macosx-arm64", "-arch arm64 -platform_version macos 12.0.0"),
    ],
)
def test_the_static_library_has_the_minimum_version_and_not_the_sdks(build, expected):
    command = output("ninja", "-C", DEVICE.with_name(build), "-t", "commands", "-s", "runtime/linnet.o").strip()
    printed = subprocess.run(f"{command} -###", shell=True, capture_output=True, text=True, check=False).stderr
    assert expected in printed.replace('"', "")


def test_without_xcode_the_script_says_what_it_needs(tmp_path):
    result = subprocess.run([ROOT / "scripts/package/apple", tmp_path], capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (1, "error: there is no xcrun; run this on a Mac with Xcode\n")
