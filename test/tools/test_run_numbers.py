"""Numbers and names reach a model as they were typed or saved, or the error names the input."""

from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from harness import command, make_model, node, refusal

RUN = ("linnet", "run", "model.lnt", "-o", "out")


@pytest.mark.parametrize(
    ("dtype", "text"),
    [
        (np.float32, "1e300"),
        (np.float16, "70000"),
        (np.int8, "128"),
        (np.uint8, "-1"),
        (np.int64, "9223372036854775808"),
        (np.uint64, "18446744073709551616"),
        (np.int32, "nan"),
        (np.bool_, "2"),
    ],
)
def test_a_number_that_does_not_fit_is_refused(echo, dtype, text):
    echo(dtype, [1])
    assert f'input "x" has type {np.dtype(dtype)}, which cannot hold' in refusal(*RUN, "--input-value", f"x={text}")
    message = refusal("linnet", "convert", "model.onnx", "--input-value", f"x={text}")
    assert '"x"' in message
    assert "cannot hold" in message


@pytest.mark.parametrize(
    ("dtype", "text", "want"),
    [
        (np.uint64, "18446744073709551614,1", [2**64 - 2, 1]),
        (np.int64, "9007199254740993,1e3", [2**53 + 1, 1000]),
        (np.float32, "-inf,3.4028235e38", [-np.inf, np.finfo(np.float32).max]),
        (np.float16, "65504,-0.0", [65504, -0.0]),
    ],
)
def test_a_number_that_fits_arrives_exactly(echo, dtype, text, want):
    echo(dtype, [2])
    command(*RUN, "--input-value", f"x={text}")
    assert np.load("out/y.npy").tobytes() == np.array(want, dtype).tobytes()


def test_float64_that_overflows_float32_is_refused(echo):
    echo(np.float32, [2])
    np.save("big.npy", [1, -1e39])
    assert 'input "x" has type float32, which cannot hold -1e+39, from "big.npy"' in refusal(*RUN, "-i", "big.npy")


def test_one_float8_is_not_taken_for_another(echo):
    echo(ml_dtypes.float8_e4m3fn, [2])
    np.save("x.npy", np.ones(2, ml_dtypes.float8_e5m2))
    assert "has type float8_e5m2" in refusal(*RUN, "-i", "x.npy")


def test_the_benchmarks_range_must_fit(echo):
    echo(np.int8)
    assert "cannot hold 254" in refusal("benchmark_model", "--graph=model.lnt", "--input_layer_value_range=x,0,254")


@pytest.mark.parametrize("name", ["lr=0.1.npy", "x=1.npy", "run=3/x.npy"])
@pytest.mark.parametrize("prefix", ["", "x="])
def test_a_path_may_hold_an_equals_sign(echo, name, prefix):
    echo(np.float32, [1])
    Path("run=3").mkdir()
    np.save(name, [7.0])
    command(*RUN, "-i", prefix + name)
    assert np.load("out/y.npy") == 7


def test_an_inputs_name_may_hold_one(save):
    save(make_model([node("Sub", "a a=b")], {"a": np.float32(0), "a=b": np.float32(0)}))
    np.save("x.npy", 1.0)
    command(*RUN, "-i", "a=b=x.npy", "--input-value", "a=5")
    assert np.load("out/y.npy") == 4


def test_any_byte_but_zero_is_true(save):
    mask = np.uint8([0, 1, 2, 255]).view(bool)
    save(make_model([node("Not", "x")], {"x": mask}))
    np.save("x.npy", mask)
    command(*RUN, "-i", "x.npy")
    assert np.load("out/y.npy").tobytes() == bytes([1, 0, 0, 0])
