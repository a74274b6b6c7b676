"""Describes uses of primitives, each with an independent account of its results, and runs them in any type.

case("Softmax", [T(2, 3)], lambda x: softmax(x, 1), axis=1)
"""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache, partial

import ml_dtypes
import numpy as np

from harness import assert_close, command, make_model, node, oracle
from tracing import Tensor, op, trace


class Primitives:
    def __getattr__(self, name):
        return partial(getattr(op, name), domain="ai.linnet")


prim = Primitives()


@cache
def table():
    return {row["name"]: row for row in json.loads(command("linnet", "ops", "--json").stdout)}


def numpy_type(name):
    return np.dtype({"string": object, "list": np.float32}.get(name) or getattr(ml_dtypes, name, name))


def is_float(dtype):
    return "float" in dtype.name


class T:
    """An operand of the type under test, or of `dtype`: random within a range, or with the given elements."""

    def __init__(self, *shape, low=-4, high=4, of=None, constant=False, panels=False, dtype=None):
        self.shape, self.low, self.high, self.elements, self.dtype = shape, low, high, of, dtype
        self.constant, self.panels = constant or panels, panels

    def draw(self, dtype, random):
        dtype = numpy_type(self.dtype) if self.dtype else dtype
        if self.elements is not None:
            return np.asarray(self.elements).astype(str if dtype.kind == "O" else dtype).astype(dtype)
        if dtype == np.bool_:
            return np.asarray(random.random(self.shape) < 0.7)
        if is_float(dtype):
            return np.asarray(random.uniform(self.low, self.high, self.shape)).astype(dtype)
        low = max(self.low, 0) if dtype.kind in "uO" else self.low
        numbers = np.asarray(random.integers(np.ceil(low), self.high, self.shape, endpoint=True))
        return numbers.astype(str).astype(object) if dtype.kind == "O" else numbers.astype(dtype)


def positive(*shape):
    return T(*shape, low=1, high=4)


def weight(*shape):
    return T(*shape, low=-1, high=1, panels=True)


def fixed(*shape):
    return T(*shape, low=-1, high=1, constant=True)


@dataclass
class Case:
    name: str
    # Each is a T, a constant, or None.
    operands: list
    # Gets the T operands, with floats as float64.
    expect: object
    attributes: dict
    # Builds a larger graph around the primitive, from the T operands.
    build: object = None
    # Whether it only moves elements. `expect` then gets their numbers, from 1, and gives 0 for a zero.
    moves: bool = False
    # The types of the outputs that are neither T nor bool.
    types: dict = field(default_factory=dict)
    tolerance: float = 0
    # Whether the result depends on the bits of the operands, which `expect` then gets as they are.
    exact: bool = False
    # The types that it is for, if not all.
    only: tuple = ()

    def suits(self, dtype_name):
        return not self.only or dtype_name in self.only

    def prepare(self, dtype_name, panels=False, *, symbolic=False):
        """A model, its feed, and its expected outputs."""
        dtype, typed = numpy_type(dtype_name), [each for each in self.operands if isinstance(each, T)]
        arrays, expected = self.moved(typed, dtype) if self.moves else self.computed(typed, dtype)
        feed = {f"x{i}": array for i, array in enumerate(arrays) if not typed[i].constant}
        as_lists = dtype_name == "list" and not self.build

        def function(*inputs):
            given = iter(inputs)
            values = [array if each.constant else next(given) for each, array in zip(typed, arrays, strict=True)]
            values = [
                prim.PackPanels(x) if panels and each.panels else x for each, x in zip(typed, values, strict=True)
            ]
            if self.build:
                return self.build(*values)
            rest = map(boxed, values) if as_lists else iter(values)
            operands = [next(rest) if isinstance(each, T) else each for each in self.operands]
            results = getattr(prim, self.name)(*operands, outputs=len(expected), **self.attributes)
            results = [results] if isinstance(results, Tensor) else results
            return tuple(unboxed(y) if as_lists and i not in self.types else y for i, y in enumerate(results))

        shapes = {name: [None] * array.ndim for name, array in feed.items()} if symbolic else None
        return trace(function, feed, shapes), feed, expected

    def computed(self, typed, dtype):
        random = np.random.default_rng(0)
        arrays = [each.draw(dtype, random) for each in typed]
        results = as_list(
            self.expect(*[x.astype(np.float64) if is_float(dtype) and not self.exact else x for x in arrays])
        )
        return arrays, [y.astype(self.types.get(i, bool if y.dtype == bool else dtype)) for i, y in enumerate(results)]

    def moved(self, typed, dtype):
        numbers, count = [], 1
        for each in typed:
            numbers.append(count + np.arange(np.prod(each.shape, dtype=int)).reshape(each.shape))
            count += numbers[-1].size
        elements = T(count, low=1 if "e8m0" in dtype.name else -100, high=100).draw(dtype, np.random.default_rng(0))
        elements[0] = "" if dtype.kind == "O" else np.zeros((), dtype)[()]
        results = as_list(self.expect(*numbers))
        look_up = lambda indices: elements[indices.ravel()].reshape(indices.shape)  # noqa: E731
        expected = [
            y.astype(self.types[i]) if i in self.types else look_up(y.astype(int)) for i, y in enumerate(results)
        ]
        return [look_up(np.asarray(each)) for each in numbers], expected

    def compare(self, got, expected):
        for result, want in zip(got, expected, strict=True):
            # Rounding to the type, or for the wide ones a few steps of float32 arithmetic.
            tolerance = {"float64": 1e-12, "float16": 1e-3, "bfloat16": 8e-3}.get(want.dtype.name, 1e-5)
            tolerance = 0 if self.moves else max(tolerance, self.tolerance)
            assert_close(result, want, rtol=tolerance, atol=tolerance)


def as_list(results):
    return [np.asarray(y) for y in (results if isinstance(results, tuple) else [results])]


def boxed(x):
    """A tensor of handles, each to one element of x."""
    return prim.Reshape(prim.TensorListFromTensor(x.reshape(-1)), op.Shape(x))


def unboxed(handles):
    return prim.Reshape(prim.TensorListStack(prim.Reshape(handles, [-1]), dtype=1), prim.Shape(handles))


CASES = defaultdict(list)


def case(
    name, operands, expect, *, build=None, moves=False, types=None, tolerance=0, exact=False, only=(), **attributes
):
    CASES[name].append(Case(name, operands, expect, attributes, build, moves, types or {}, tolerance, exact, only))


move = partial(case, moves=True)


def onnx_runtime(op_type, *operands, outputs=1, **attributes):
    """One ONNX operator, in float32."""
    arrays = [x if x is None else np.asarray(x) for x in operands]
    feed = {f"x{i}": x.astype(np.float32) if is_float(x.dtype) else x for i, x in enumerate(arrays) if x is not None}
    names = [f"x{i}" if x is not None else "" for i, x in enumerate(arrays)]
    model = make_model([node(op_type, names, [f"y{i}" for i in range(outputs)], **attributes)], feed)
    results = oracle(model).run(None, feed)
    return results[0] if outputs == 1 else tuple(results)


def channels_last(op_type, x, *operands, **attributes):
    return np.moveaxis(onnx_runtime(op_type, np.moveaxis(x, -1, 1), *operands, **attributes), 1, -1)
