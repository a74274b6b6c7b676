"""Computed tensors of TFLite's 2-bit and 4-bit types. LiteRT's Python API cannot pass them in or out."""

import numpy as np
import pytest
from numpy import float32, int32
from tflite_cases import uniform
from tflite_writer import Model, check, options

MOVES = {
    "SLICE": ([int32([1, 1]), int32([2, 3])], None),
    "GATHER": ([int32([2, 0])], options("Gather")),
    "TRANSPOSE": ([int32([1, 0])], None),
}


@pytest.mark.parametrize("dtype", ["INT2", "INT4", "UINT4"])
def test_a_cast_truncates_to_a_narrow_type(dtype):
    main = Model().main
    low, high = {"INT2": (-2, 1), "UINT4": (0, 15)}.get(dtype, (-8, 7))
    narrow = main.op("CAST", main.input(uniform(low, high, 3, 5)), out=main.tensor(dtype))
    check(main.returning(main.op("CAST", narrow)).model)


@pytest.mark.parametrize(("dtype", "zero_point"), [("INT4", -2), ("UINT4", 5)])
def test_quantize_saturates_to_four_bits(dtype, zero_point):
    main = Model().main
    x = main.input(np.linspace(-4, 7, 15, dtype=float32))
    narrow = main.op("QUANTIZE", x, out=main.tensor(dtype, scale=0.5, zero_point=zero_point))
    check(main.returning(main.op("DEQUANTIZE", narrow)).model)


@pytest.mark.parametrize("name", MOVES)
def test_int4_values_are_moved(name):
    main, (operands, settings) = Model().main, MOVES[name]
    narrow = main.op("CAST", main.input(np.round(uniform(-8, 7, 3, 4))), out=main.tensor("INT4"))
    moved = main.op(name, narrow, *operands, out=main.tensor("INT4"), options=settings)
    check(main.returning(main.op("CAST", moved)).model)
