"""Every way in names the file and the cause when a model's file is not what it should be."""

from pathlib import Path

import pytest

import linnet
from harness import refusal

POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 90387606\n"


def python_refusal(function, *arguments):
    with pytest.raises(linnet.Error) as raised:
        function(*arguments)
    return str(raised.value)


READERS = {
    "run": ("lnt", lambda path: refusal("linnet", "run", path)),
    "inspect": ("lnt", lambda path: refusal("linnet", "inspect", path)),
    "benchmark_model": ("lnt", lambda path: refusal("benchmark_model", f"--graph={path}")),
    "Session": ("lnt", lambda path: python_refusal(linnet.Session, path)),
    "convert": ("onnx", lambda path: refusal("linnet", "convert", path)),
    "linnet.convert": ("onnx", lambda path: python_refusal(linnet.convert, path, "out.lnt")),
}


@pytest.mark.parametrize("reader", READERS)
def test_names_the_file_and_the_cause(dense, reader):
    kind, read = READERS[reader]
    whole = Path(f"model.{kind}").read_bytes()
    other, hint = ("onnx", "linnet convert") if kind == "lnt" else ("lnt", "already")
    Path("directory").mkdir()
    causes = {"absent": "No such file", "directory": "is a folder"}
    for name, content, cause in [
        ("zero.bin", b"", "empty"),
        ("half.bin", whole[: len(whole) // 2], "truncated"),
        ("lfs.bin", POINTER, "Git LFS"),
        ("html.bin", b"<!DOCTYPE html>\n<html><body>Sign in</body></html>", "web page"),
        ("other.bin", Path(f"model.{other}").read_bytes(), hint),
    ]:
        Path(name).write_bytes(content)
        causes[name] = cause
    if reader == "benchmark_model":  # It converts an ONNX file.
        del causes["other.bin"]
    for name, cause in causes.items():
        message = read(name)
        assert name in message
        assert cause in message
