"""The comparison with peers, and the report that is made from its JSON."""

import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from tflite_writer import Model

import linnet
from harness import ROOT, make_model, node, noise


def script(name, *arguments):
    environment = os.environ | {"PYTHONPATH": str(Path(linnet.__file__).parents[1])}
    command = [sys.executable, ROOT / "benchmarks" / name, *arguments]
    return subprocess.check_output(command, text=True, env=environment)


def figures(ms):
    return {"ms": ms, "cold_ms": 10 * ms, "peak_mb": 5}


@pytest.mark.plain_build
def test_compare_times_right_answers_and_marks_wrong_ones(tmp_path):
    x = noise(4, 4)
    for name, expected in {"right": np.sin(x), "wrong": np.cos(x)}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "model.onnx").write_bytes(make_model([node("Sin", "x")], {"x": x}).SerializeToString())
        np.savez(tmp_path / name / "inputs.npz", x=x)
        np.savez(tmp_path / name / "expected.npz", y=expected)
    out = tmp_path / "out.json"
    tables = script("compare.py", tmp_path, "--engines=linnet,onnxruntime", "--launches=1", "--bursts=1", "--json", out)
    results = json.loads(out.read_text())
    assert results["wrong"] == {"linnet": "wrong", "onnxruntime": "wrong"}
    assert [set(row) for row in results["right"].values()] == [{"ms", "cold_ms", "peak_mb", "error"}] * 2
    assert "| wrong | wrong | wrong |" in tables


@pytest.mark.plain_build
def test_compare_gives_a_tflite_model_to_the_engines_that_take_one(tmp_path):
    model, x, folder, out = Model(), noise(4, 4), tmp_path / "sine", tmp_path / "out.json"
    model.returning(model.main.op("SIN", model.main.input(x, name="x")))
    folder.mkdir()
    (folder / "model.tflite").write_bytes(bytes(model))
    np.savez(folder / "inputs.npz", x=x)
    np.savez(folder / "expected.npz", y=np.sin(x))
    script("compare.py", tmp_path, "--engines=linnet,onnxruntime,litert", "--launches=1", "--bursts=1", "--json", out)
    row = json.loads(out.read_text())["sine"]
    assert {engine: "ms" in figures for engine, figures in row.items()} == {"linnet": True, "litert": True}


def test_report_gives_leads_over_the_best_peer_and_the_median_of_runs(tmp_path):
    first = {
        "a<b": {"linnet": figures(1), "openvino": figures(8), "mnn": figures(9)},
        "c": {"linnet": figures(4), "openvino": "fails", "mnn": figures(40)},
        "d": {"linnet": "wrong", "openvino": figures(1), "mnn": figures(2)},
    }
    again = [{"c": {"linnet": figures(4), "openvino": "fails", "mnn": figures(ms)}} for ms in (1, 2)]
    files = [tmp_path / f"{index}.json" for index in range(3)]
    for file, run in zip(files, [first, *again], strict=True):
        file.write_text(json.dumps(run))
    lines = script("report.py", *files, "--two-threads", files[0], "--chart", tmp_path / "chart.svg").splitlines()
    assert "| Latency, 1 thread | 2.00 | 4.25 | 0.50 (c) | 2 of 3 |" in lines
    assert "| Latency, 2 threads | 8.94 | 9.00 | 8.00 (a<b) | 2 of 3 |" in lines
    assert "| c | 4 | fails | **2** | 0.50 |" in lines
    texts = [text.text for text in ElementTree.parse(tmp_path / "chart.svg").iterfind(".//{*}text")]
    assert {"a<b", "8.00", "0.50", "geometric mean 2.00"} <= set(texts)
