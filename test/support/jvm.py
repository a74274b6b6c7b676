"""Compiles and runs the tests of the Java binding on the JDK."""

import os
import subprocess

from harness import ROOT

LIBRARIES = ROOT / "build/lib"
JAVA_TESTS = ROOT / "test/bindings/java"


def class_path(*entries):
    return os.pathsep.join(map(str, entries))


def compile_java(sources, folder, *options):
    subprocess.run(["javac", "-encoding", "UTF-8", "-d", folder, *options, *sources], check=True)
    return folder


def run_class(classes, name, *arguments, **options):
    """What it prints, which includes the complaints of -Xcheck:jni."""
    words = ["java", "-Xcheck:jni", "--add-opens=java.base/java.io=ALL-UNNAMED", f"-Djava.library.path={LIBRARIES}"]
    return subprocess.check_output([*words, "-cp", classes, name, *arguments], text=True, timeout=300, **options)
