"""The AAR and the sample app, as far as Debian's tools take them. This machine's library stands in for the NDK's."""

import json
import re
import subprocess
import sys
import zipfile
from xml.etree import ElementTree

import numpy as np
import pytest
from cases import case_of
from jvm import JAVA_TESTS, LIBRARIES, class_path, compile_java, run_class

import linnet
from harness import ROOT, convert, make_model, node, noise
from networks import counting_loop, mobile_net, pictures

JARS = ROOT / "build-sysroots/android/usr/share/java"
ANDROID_JAR = JARS / "com.android.android-23.jar"
KOTLIN = ROOT / "build-sysroots/kotlin/libexec/kotlin"
SAMPLE = ROOT / "examples/android/src/main"
ABIS = ("arm64-v8a", "armeabi-v7a", "x86_64")
NAME = f"linnet-android-{linnet.__version__}"
ANDROID = "{http://schemas.android.com/apk/res/android}"


def tool(*words, **options):
    result = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout
    return result.stdout


@pytest.fixture(scope="module")
def aar(tmp_path_factory):
    """The folder of the unpacked AAR, beside what the packer wrote."""
    output = tmp_path_factory.mktemp("package")
    libraries = [word for abi in ABIS for word in ("--library", abi, LIBRARIES / "liblinnet_jni.so")]
    options = ["--build", ROOT / "build", "--android-jar", ANDROID_JAR, "--ndk", "27", *libraries]
    assert "warning" not in tool(sys.executable, ROOT / "bindings/java/aar.py", output, *options)
    with zipfile.ZipFile(output / f"{NAME}.aar") as archive:
        archive.extractall(output / "aar")
    return output / "aar"


def colour_classifier():
    """Scores red, green and blue in the upper half of its picture. With the ballast it is too large to be copied."""
    nodes = [node("Mul", "image upper", "top"), node("ReduceMean", "top axes", "means", keepdims=0)]
    nodes += [node("MatMul", "means ballast", "wide"), node("MatMul", "wide back", "logits")]
    ballast = np.linalg.qr(noise(30_000, 3))[0]
    constants = {"upper": np.float32([[1], [0]]), "axes": [2, 3], "ballast": ballast.T, "back": ballast}
    return make_model(nodes, {"image": noise(1, 3, 2, 1)}, constants=constants)


def write_assets(folder):
    echo = make_model([node("Identity", "x")], {"x": noise(1, 2, 2, 3)}, shapes={"x": [1, "height", "width", 3]})
    lowering = node("StringNormalizer", "words", "normalised", case_change_action="LOWER")
    words = make_model([lowering], {"words": np.array(["a"], object)}, shapes={"words": ["count"]})
    (folder / "v1.0").mkdir(parents=True)
    for name, model in {
        "classifier": colour_classifier(),
        "echo": echo,
        "words": words,
        "loop": counting_loop(),
    }.items():
        (folder / f"{name}.lnt").write_bytes(convert(model))
    (folder / "v1.0/compressed.bin").write_bytes(convert(echo))
    (folder / "page.lnt").write_text("<!DOCTYPE html>")
    (folder / "labels.txt").write_text("red\r\ngreen\r\nblue\r\n")


@pytest.fixture(scope="module")
def sample_classes(aar, tmp_path_factory):
    options = ["-source", "8", "-target", "8", "-Xlint:all,-options", "-Werror", "-bootclasspath", ANDROID_JAR]
    return compile_java(SAMPLE.rglob("*.java"), tmp_path_factory.mktemp("sample"), *options, "-cp", aar / "classes.jar")


@pytest.fixture(scope="module")
def apk(aar, sample_classes, tmp_path_factory):
    """Takes the steps that Gradle would."""
    folder = tmp_path_factory.mktemp("apk")
    dx = ["java", "-cp", JARS / "com.android.dx.jar", "com.android.dx.command.Main", "--dex", "--min-sdk-version=24"]
    assert tool(*dx, "--output=classes.dex", aar / "classes.jar", sample_classes, cwd=folder) == ""
    manifest = ElementTree.parse(SAMPLE / "AndroidManifest.xml")
    manifest.getroot().set(
        "package", re.search('namespace = "(.*)"', (SAMPLE / "../../build.gradle.kts").read_text())[1]
    )
    ElementTree.register_namespace("android", ANDROID.strip("{}"))
    manifest.write(folder / "AndroidManifest.xml")
    write_assets(folder / "assets")
    options = ["-M", "AndroidManifest.xml", "-I", ANDROID_JAR, "-A", "assets", "-0", "lnt", "--min-sdk-version", "24"]
    tool("aapt", "package", *options, "-F", "unaligned.apk", cwd=folder)
    with zipfile.ZipFile(folder / "unaligned.apk", "a") as archive:
        archive.write(folder / "classes.dex", "classes.dex")
        for abi in ABIS:
            archive.write(aar / f"jni/{abi}/liblinnet_jni.so", f"lib/{abi}/liblinnet_jni.so")
    tool("zipalign", "-p", "4", "unaligned.apk", "app.apk", cwd=folder)
    key = ["-keystore", "key", "-storepass", "secret", "-alias", "test", "-keyalg", "EC", "-dname", "CN=test"]
    tool("keytool", "-genkeypair", *key, cwd=folder)
    tool("apksigner", "sign", "--ks", "key", "--ks-pass", "pass:secret", "app.apk", cwd=folder)
    return folder / "app.apk"


@pytest.fixture(scope="module")
def test_classes(aar, sample_classes, tmp_path_factory):
    """AndroidTest, with the fakes of Android's classes."""
    sources = [JAVA_TESTS / "Checks.java", *JAVA_TESTS.glob("android/**/*.java")]
    return compile_java(
        sources, tmp_path_factory.mktemp("tests"), "-cp", class_path(aar / "classes.jar", sample_classes)
    )


def test_the_aar_has_androids_layout(aar):
    files = {path.relative_to(aar).as_posix() for path in aar.rglob("*") if path.is_file()}
    assert {"AndroidManifest.xml", "R.txt", "classes.jar", "proguard.txt", "licences/linnet/LICENSE"} <= files
    assert {file for file in files if file.startswith("jni/")} == {f"jni/{abi}/liblinnet_jni.so" for abi in ABIS}
    manifest = ElementTree.parse(aar / "AndroidManifest.xml").getroot()
    assert (manifest.get("package"), manifest.find("uses-sdk").get(f"{ANDROID}minSdkVersion")) == ("ai.linnet", "24")
    classes = zipfile.ZipFile(aar / "classes.jar").namelist()
    assert {"ai/linnet/Assets.class", "ai/linnet/Session.class"} <= set(classes)
    sources = zipfile.ZipFile(aar.parent / f"{NAME}-sources.jar").namelist()
    assert set(sources) == {re.sub(r"(\$.*)?\.class", ".java", name) for name in classes}


def test_the_pom_and_the_guide_name_the_aar(aar):
    pom = {part.tag.split("}")[1]: part.text for part in ElementTree.parse(aar.parent / f"{NAME}.pom").getroot()}
    assert (pom["groupId"], "{artifactId}-{version}.{packaging}".format(**pom)) == ("ai.linnet", f"{NAME}.aar")
    assert f"libs/{NAME}.aar" in (ROOT / "docs/android.md").read_text()


def test_a_c_program_runs_with_the_prefab_package_alone(aar, tmp_path):
    package, module = json.loads((aar / "prefab/prefab.json").read_text()), aar / "prefab/modules/linnet"
    assert package == {"schema_version": 2, "name": "Linnet", "version": linnet.__version__, "dependencies": []}
    library = json.loads((module / "module.json").read_text())["library_name"] + ".so"
    for abi in ABIS:
        description = json.loads((module / f"libs/android.{abi}/abi.json").read_text())
        assert description == {"abi": abi, "api": 24, "ndk": 27, "stl": "none", "static": False}
        assert (module / f"libs/android.{abi}/{library}").read_bytes() == (aar / f"jni/{abi}/{library}").read_bytes()
    include, folder = module / "include", module / "libs/android.x86_64"
    every_header = "".join(f"#include <{path.relative_to(include)}>\n" for path in include.rglob("*.h*"))
    assert "linnet/linnet.hpp" in every_header and "nnacl/custom_register.h" in every_header
    tool("c++", "-std=c++20", "-fsyntax-only", "-I", include, "-xc++", "-", input=every_header)
    program = [ROOT / "test/abi/run_model.c", folder / library, f"-Wl,-rpath,{folder}"]
    tool("cc", "-I", include, *program, "-o", tmp_path / "app")
    case_of(mobile_net(), pictures(1)[0]).run(tmp_path, tmp_path / "app")


def test_the_library_suits_pages_of_16_kb_and_hides_its_standard_library(aar):
    library = aar / "jni/x86_64/liblinnet_jni.so"
    assert set(re.findall(r"LOAD .* (0x\w+)", tool("readelf", "--wide", "--segments", library))) == {"0x4000"}
    exports = tool("nm", "--dynamic", "--defined-only", "--just-symbols", library).split()
    assert {"Java_ai_linnet_Native_run", "linnet_session_run", "linnet_tokenizer_create"} <= set(exports)
    assert [name for name in exports if name.startswith("_Z")] == []


def test_the_sample_packs_into_a_signed_apk(apk):
    assert "(APK Signature Scheme v2): true" in tool("apksigner", "verify", "--verbose", apk)
    tool("zipalign", "-c", "-p", "4", apk)
    badging = tool("aapt", "dump", "badging", apk)
    assert "native-code: " + " ".join(f"'{abi}'" for abi in ABIS) in badging
    assert "uses-permission: name='android.permission.CAMERA'" in badging
    activity = re.search("launchable-activity: name='(.*?)'", badging)[1]
    dex = zipfile.ZipFile(apk).read("classes.dex")
    for name in (activity, "ai.linnet.Session"):
        assert f"L{name.replace('.', '/')};".encode() in dex


def test_assets_bitmaps_images_and_the_samples_classifier_work(aar, sample_classes, test_classes, apk):
    assert run_class(class_path(aar / "classes.jar", sample_classes, test_classes), "AndroidTest", apk) == "passed\n"


def test_the_consumer_rules_keep_all_that_native_code_finds_by_name(aar, sample_classes, tmp_path):
    shrunk = tmp_path / "shrunk.jar"
    inputs = ["-injars", class_path(aar / "classes.jar", sample_classes), "-libraryjars", ANDROID_JAR]
    tool("proguard", *inputs, "-outjars", shrunk, f"@{aar / 'proguard.txt'}", "-keep", "class com.example.** { *; }")
    kept = {name.removesuffix(".class") for name in zipfile.ZipFile(shrunk).namelist()}
    assert "ai/linnet/Session" not in kept
    listing = tool("javap", "-p", "-s", "-cp", shrunk, *kept)
    native = "".join(path.read_text() for path in (ROOT / "bindings/java/src/main/cpp").iterdir())
    classes = set(re.findall(r'"(ai/linnet/\w+)"', native))
    methods = re.findall(r'"([\w/]+)",\s+"(\(.*?)"', native)
    assert len(classes) >= 6 and len(methods) >= 8
    assert classes <= kept
    for name, signature in methods:
        assert re.search(rf"\b{name.replace('/', '.')}\(.*\n +descriptor: {re.escape(signature)}", listing), name


def test_the_guides_kotlin_runs(aar, test_classes, apk, tmp_path):
    blocks = re.findall(r"^```kotlin\n(.*?)^```", (ROOT / "docs/android.md").read_text(), re.DOTALL | re.MULTILINE)
    lines = "".join(block for block in blocks if "fun " in block).splitlines()
    (tmp_path / "Guide.kt").write_text("\n".join(sorted(lines, key=lambda line: not line.startswith("import "))))
    jars = [KOTLIN / "lib/kotlin-stdlib.jar", KOTLIN / "lib/kotlinx-coroutines-core-jvm.jar"]
    libraries = class_path(aar / "classes.jar", test_classes, *jars)
    sources = [tmp_path / "Guide.kt", JAVA_TESTS / "android/GuideTest.kt"]
    tool(KOTLIN / "bin/kotlinc", "-J-XX:TieredStopAtLevel=1", "-Werror", "-cp", libraries, "-d", tmp_path, *sources)
    assert run_class(class_path(libraries, tmp_path), "GuideTestKt", apk) == "passed\n"


def test_the_script_names_what_it_lacks(tmp_path, monkeypatch):
    (tmp_path / "source.properties").touch()
    monkeypatch.setenv("ANDROID_HOME", str(tmp_path))
    for ndk, cure in [("", "set ANDROID_NDK_HOME"), (str(tmp_path), "set ANDROID_HOME")]:
        monkeypatch.setenv("ANDROID_NDK_HOME", ndk)
        with pytest.raises(AssertionError, match=f"error: {cure}"):
            tool(ROOT / "scripts/package/android", tmp_path / "output")
