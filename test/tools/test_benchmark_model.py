"""benchmark_model, called and parsed as scripts for TensorFlow Lite's and MindSpore Lite's tools do."""

import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest

from harness import command, convert, make_model, node, noise, refusal

BRIEFLY = ["--graph=model.lnt", "--num_runs=5", "--min_secs=0", "--warmup_min_secs=0"]
STATISTICS = "count=# first=# curr=# min=# max=# avg=# std=# p5=# median=# p95=#"


def benchmark(*flags):
    return command("benchmark_model", *BRIEFLY, *flags).stdout


def figures(output, *lines):
    """The numbers in lines that come in this order. A # stands for a number."""
    rest = iter(output.splitlines())
    found = []
    for line in lines:
        pattern = re.escape(line).replace("\\#", r"([0-9.e+-]+)")
        match = next(filter(None, (re.fullmatch(pattern, text) for text in rest)), None)
        assert match, f"no line {line!r} in:\n{output}"
        found.append([float(number) for number in match.groups()])
    return found


def write_expected(name, array):
    sizes, values = (" ".join(map(str, numbers)) for numbers in (array.shape, array.ravel()))
    Path("expected.txt").write_text(f"{name} {array.ndim} {sizes}\n{values}\n")


def test_prints_the_lines_of_tensorflow_lite(dense):
    size, _, warmup, measured, timings, memory, peak = figures(
        benchmark("--warmup_runs=2", "--report_peak_memory_footprint=true"),
        "The input model file size (MB): #",
        "Initialized session in #ms.",
        STATISTICS,
        STATISTICS,
        "Inference timings in us: Init: #, First inference: #, Warmup (avg): #, Inference (avg): #",
        "Memory footprint delta from the start of the tool (MB): init=# overall=#",
        "Overall peak memory footprint (MB): #",
    )
    assert size == [Path("model.lnt").stat().st_size / 1e6]
    assert (warmup[0], measured[0]) == (2, 5)
    least, most, _, _, p5, median, p95 = measured[3:]
    assert least <= p5 <= median <= p95 <= most
    assert timings[1:] == [warmup[1], warmup[5], measured[5]]
    assert peak[0] > memory[1]


def test_peak_memory_counts_the_tensors(save):
    save(make_model([node("Sin", "x")], {"x": noise()}, shapes={"x": [4 << 20]}))
    ((_, overall),) = figures(benchmark(), "Memory footprint delta from the start of the tool (MB): init=# overall=#")
    assert overall >= 2 * 16 - 1


@pytest.mark.parametrize(
    ("flags", "fewest", "most"),
    [
        (["--num_runs=1000000", "--max_secs=0"], 1, 1),
        (["--num_runs=1", "--min_secs=0.3", "--run_delay=0.1"], 1, 4),
        (["--num_runs=1000", "--max_secs=0.25", "--run_frequency=10"], 1, 3),
        (["--num_runs=1", "--min_secs=0.5"], 2, float("inf")),
    ],
)
def test_paces_and_ends_its_runs(dense, flags, fewest, most):
    assert fewest <= figures(benchmark(*flags), STATISTICS, STATISTICS)[1][0] <= most


def test_a_dry_run_runs_nothing(dense):
    assert "count=" not in benchmark("--dry_run=true")


def test_an_unknown_flag_only_warns_and_an_empty_one_is_the_default(dense):
    result = command("benchmark_model", "--input_layer=", *BRIEFLY, "--use_gpu=false", "--num_threads=-1", "--verbose")
    assert result.stderr == 'warning: ignoring the unknown flag "--use_gpu=false"\n'
    assert "1 threads" in result.stdout


def test_takes_shapes_ranges_and_files_for_names_with_colons(save):
    feed = {"ids:0": np.zeros(1, np.int64)}
    save(make_model([node("Gather", "table ids:0")], feed, constants={"table": noise(10)}, shapes={"ids:0": ["n"]}))
    shape = ["--input_layer=ids:0", "--input_layer_shape=300"]
    assert "has shape [300]" in benchmark(*shape, "--input_layer_value_range=ids:0,0,9")
    assert "Gather" in refusal("benchmark_model", *BRIEFLY, *shape, "--input_layer_value_range=ids:0,0,10")
    np.full(300, 77).tofile("ids.bin")
    assert "77" in refusal("benchmark_model", *BRIEFLY, *shape, "--input_layer_value_files=ids:0:ids.bin")


@pytest.mark.parametrize(
    ("declared", "chosen"),
    [(["n", 3, "h", "w"], "1,3,224,224"), (["n", "h", "w", 3], "1,224,224,3"), (["n", 3, "past", 3], "1,3,1,3")],
)
def test_only_an_image_gets_open_sizes_above_one(save, declared, chosen):
    save(make_model([node("Relu", "x")], {"x": noise(1, 3, 3, 3)}, shapes={"x": declared}))
    assert f"has shape [{chosen}]" in benchmark()


def test_the_profile_agrees_with_the_arithmetic(save):
    name = '=HYPERLINK("a,b")'
    save(make_model([node("MatMul", "x w", name=name)], {"x": noise(64, 256)}, constants={"w": noise(256, 128)}))
    output = benchmark("--enable_op_profiling=true", "--profiling_output_csv_file=calls.csv", "--trace_file=trace.json")
    assert name in output
    with Path("calls.csv").open(newline="") as file:
        (row,) = csv.DictReader(file)
    assert (row["node"], row["op"], row["calls"]) == ("'" + name, "FullConnection", "1")
    flops, seconds = 2 * 64 * 256 * 128, float(row["ms"]) / 1e3
    assert float(row["gflop_per_s"]) == pytest.approx(flops / seconds / 1e9, rel=1e-3, abs=1e-3)
    moved = 4 * (64 * 256 + 256 * 128 + 64 * 128)
    assert float(row["gb_per_s"]) == pytest.approx(moved / seconds / 1e9, rel=1e-2, abs=1e-3)
    ((peak,),) = figures(output, "Calls in order, with their median times. One thread's measured peak is # GFLOP/s.")
    assert float(row["percent_of_peak"]) == pytest.approx(
        100 * float(row["gflop_per_s"]) / peak, rel=0.06 / peak + 1e-2
    )
    (event,) = json.loads(Path("trace.json").read_text())["traceEvents"]
    assert (event["name"], event["ph"], event["args"]["flops"]) == (name, "X", flops)
    assert event["dur"] > 0


@pytest.mark.parametrize(
    ("flag", "provider"), [("--use_xnnpack=true", "xnnpack"), ("--provider=reference", "reference")]
)
def test_chooses_a_provider(dense, flag, provider):
    benchmark(flag, "--profiling_output_csv_file=calls.csv")
    assert f'"project","FullConnection","{provider}"' in Path("calls.csv").read_text()


def test_prints_the_lines_of_mindspore_lite_and_checks_accuracy(dense):
    x, _, y = dense
    x.tofile("x.bin")
    flags = ["--modelFile=./model.lnt", "--inDataFile=x.bin", "--inputShapes=2,4", "--benchmarkDataFile=expected.txt"]
    write_expected("y", y / 1.002)
    _, measured, (least, most, mean), bias, _ = figures(
        command("benchmark_model", *flags).stdout,
        "PrepareTime = # ms",
        "count=10 first=# curr=# min=# max=# avg=# std=# p5=# median=# p95=#",
        "Model = model.lnt, NumThreads = 2, MinRunTime = # ms, MaxRuntime = # ms, AvgRunTime = # ms",
        "Mean bias of all nodes/tensors: #%",
        "Run Benchmark model.lnt Success.",
    )
    assert least <= mean <= most
    assert 1e3 * mean == pytest.approx(measured[4], abs=0.01)
    assert bias[0] == pytest.approx(0.2, abs=1e-3)
    assert "--accuracyThreshold" in refusal("benchmark_model", *flags, "--accuracyThreshold=0.1")
    write_expected("y", 2 * y)
    command("benchmark_model", *flags, "--cosineDistanceThreshold=0.999")
    for wrong in (y[::-1], y * np.nan):
        write_expected("y", wrong)
        assert "bias" in refusal("benchmark_model", *flags)
        assert "cosine" in refusal("benchmark_model", *flags, "--cosineDistanceThreshold=0.999")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no outputs"),
        ("y 2 1 6\n1 2", "ends within"),
        ("y 1 2\n0,5 0,5", '"0,5"'),
        ("z 0\n1", '"z"'),
        ("y 0\n1", "[1,6]"),
    ],
)
def test_refuses_bad_expected_outputs(dense, text, cause):
    Path("expected.txt").write_text(text)
    assert cause in refusal("benchmark_model", "--modelFile=model.lnt", "--benchmarkDataFile=expected.txt")


@pytest.mark.parametrize(
    ("flag", "status", "cause"),
    [
        ("--num_runs=many", 2, "--num_runs"),
        ("--num_threads=1000", 2, "at most 64"),
        ("--min_secs=nan", 2, "finite"),
        ("--device=GPU", 2, "GPU"),
        ("--input_layer_shape=1,4:1,4", 2, "2 shapes for 1 inputs"),
        ("--input_layer_value_range=x,2,1", 2, "name,low,high"),
        ("--input_layer=z", 1, 'no input "z"'),
        ("--input_layer_shape=1,5", 1, "[batch,4]"),
        ("--input_layer_shape=9999999999,9999999999", 1, "limits"),
        ("--input_layer_value_files=x:x.npy", 1, "takes 16"),
    ],
)
def test_refuses_bad_flags(dense, flag, status, cause):
    assert cause in refusal("benchmark_model", *BRIEFLY, flag, status=status)


def test_needs_a_model():
    assert "--graph" in refusal("benchmark_model", status=2)


def test_a_right_output_does_not_make_up_for_one_that_is_nan(tmp_path):
    x = np.float32([-1, -2, -3])
    model = make_model([node("Abs", "x", "a"), node("Sqrt", "x", "y")], {"x": x}, ["a", "y"])
    (tmp_path / "m.lnt").write_bytes(convert(model))
    x.tofile(tmp_path / "x.bin")
    (tmp_path / "e.txt").write_text("a 1 3\n1 2 3\ny 1 3\n1 2 3\n")
    files = [f"--modelFile={tmp_path}/m.lnt", f"--inDataFile={tmp_path}/x.bin", f"--benchmarkDataFile={tmp_path}/e.txt"]
    assert "NaN" in refusal("benchmark_model", *files, "--cosineDistanceThreshold=0.4")
