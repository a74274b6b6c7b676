"""Packs the libraries that scripts/package/android has built into an AAR, and writes its POM and sources."""

import argparse
import io
import json
import re
import subprocess
import tempfile
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
MIN_API = 24
ARTIFACT = "linnet-android"
LIBRARY = "liblinnet_jni"

MANIFEST = f"""<?xml version="1.0" encoding="utf-8"?>
<manifest xmlns:android="http://schemas.android.com/apk/res/android" package="ai.linnet">
  <uses-sdk android:minSdkVersion="{MIN_API}" />
</manifest>
"""

POM = """<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>ai.linnet</groupId>
  <artifactId>{artifact}</artifactId>
  <version>{version}</version>
  <packaging>aar</packaging>
  <name>Linnet</name>
  <description>An on-device inference runtime</description>
  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0.txt</url>
    </license>
  </licenses>
</project>
"""

# The contents of an archive, by their paths in it.
Entries = dict[str, bytes]


def collect(folder: Path, pattern: str, prefix: str = "") -> Entries:
    files = (path for path in folder.glob(pattern) if path.is_file())
    return {prefix + path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def zipped(entries: Entries) -> bytes:
    """With a fixed order and no dates, equal contents give equal bytes."""
    with io.BytesIO() as file:
        with zipfile.ZipFile(file, "w") as archive:
            for name in sorted(entries):
                entry = zipfile.ZipInfo(name)
                entry.external_attr = 0o644 << 16
                archive.writestr(entry, entries[name], zipfile.ZIP_DEFLATED)
        return file.getvalue()


def compile_classes(android_jar: Path) -> Entries:
    with tempfile.TemporaryDirectory() as folder:
        options = ["-source", "8", "-target", "8", "-g", "-encoding", "UTF-8", "-Xlint:all,-options"]
        sources = sorted(HERE.glob("src/*/java/**/*.java"))
        subprocess.run(["javac", *options, "-bootclasspath", android_jar, "-d", folder, *sources], check=True)
        return collect(Path(folder), "**/*.class")


def prefab(libraries: Entries, build: Path, ndk: int, version: str) -> Entries:
    """The package for apps in C and C++. It has the same library, so an app in both languages has one runtime."""
    module = "prefab/modules/linnet"
    descriptions: dict[str, object] = {
        "prefab/prefab.json": {"schema_version": 2, "name": "Linnet", "version": version, "dependencies": []},
        f"{module}/module.json": {"library_name": LIBRARY, "export_libraries": []},
    }
    entries = collect(ROOT / "runtime/include", "linnet/*", f"{module}/include/")
    entries |= collect(ROOT, "nnacl/*.h", f"{module}/include/")
    entries[f"{module}/include/nnacl/enums.h"] = (build / "generated/include/nnacl/enums.h").read_bytes()
    for abi, library in libraries.items():
        folder = f"{module}/libs/android.{abi}"
        entries[f"{folder}/{LIBRARY}.so"] = library
        # Its libc++ is hidden behind a C API, for which prefab's word is "none". So it suits an app with any.
        descriptions[f"{folder}/abi.json"] = {"abi": abi, "api": MIN_API, "ndk": ndk, "stl": "none", "static": False}
    return entries | {name: json.dumps(value, indent=2).encode() for name, value in descriptions.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--build", type=Path, required=True, help="CMake's folder for any of the libraries")
    parser.add_argument("--android-jar", type=Path, required=True)
    parser.add_argument("--ndk", type=int, required=True, help="its major version")
    parser.add_argument("--library", nargs=2, action="append", required=True, metavar=("ABI", "FILE"))
    arguments = parser.parse_args()

    (version,) = re.findall(r"project\(Linnet VERSION ([\d.]+)", (ROOT / "CMakeLists.txt").read_text())
    libraries = {abi: Path(file).read_bytes() for abi, file in arguments.library}
    aar = {
        "AndroidManifest.xml": MANIFEST.encode(),
        "R.txt": b"",
        "classes.jar": zipped(compile_classes(arguments.android_jar)),
        "proguard.txt": (HERE / "proguard-rules.pro").read_bytes(),
        **{f"licences/linnet/{name}": (ROOT / name).read_bytes() for name in ("LICENSE", "NOTICE")},
        **collect(arguments.build, "licences/*/*"),
        **{f"jni/{abi}/{LIBRARY}.so": library for abi, library in libraries.items()},
        **prefab(libraries, arguments.build, arguments.ndk, version),
    }
    sources = collect(HERE / "src/main/java", "**/*.java") | collect(HERE / "src/android/java", "**/*.java")
    pom = POM.format(artifact=ARTIFACT, version=version).encode()
    for ending, content in {".aar": zipped(aar), ".pom": pom, "-sources.jar": zipped(sources)}.items():
        path = arguments.output / f"{ARTIFACT}-{version}{ending}"
        path.write_bytes(content)
        print(path)


if __name__ == "__main__":
    main()
