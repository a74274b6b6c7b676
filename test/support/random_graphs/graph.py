"""A graph under construction, and the random choices that go into it.

Axis 0 of every activation is the batch, and nothing depends on its size. So a graph also runs with another batch.
"""

import math
import random
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper, numpy_helper

from harness import make_model


@dataclass(eq=False)
class Value:
    graph: "Graph"
    name: str
    type: onnx.TypeProto

    @property
    def shape(self):
        return tuple(dim.dim_value for dim in self.type.tensor_type.shape.dim)

    @property
    def rank(self):
        return len(self.shape)

    @property
    def size(self):
        return math.prod(self.shape)

    def op(self, op_type, *inputs, **attributes):
        return self.graph.add(op_type, self, *inputs, **attributes)

    def __add__(self, other):
        return self.graph.add("Add", *self.graph.shuffled([self, other]))

    def __mul__(self, other):
        return self.graph.add("Mul", *self.graph.shuffled([self, other]))

    def __sub__(self, other):
        return self.op("Sub", other)

    def __truediv__(self, other):
        return self.op("Div", other)

    def __matmul__(self, other):
        return self.op("MatMul", other)

    def transpose(self, *perm):
        return self.op("Transpose", perm=perm)

    def reshape(self, *sizes):
        """`sizes` follow the batch. The shape is a constant, or is computed as exporters do."""
        if self.graph.chance(0.6):
            return self.op("Reshape", [0, *sizes])
        known = self.op("Shape")
        pieces = [
            known.op("Gather", np.array(axis)).op("Unsqueeze", [0])
            if self.shape[axis : axis + 1] == (size,)
            else [size]
            for axis, size in enumerate([self.shape[0], *sizes])
        ]
        result = self.op("Reshape", self.graph.add("Concat", *pieces, axis=0))
        result.type = self.graph.float_type([self.shape[0], *sizes])
        return result

    def slice(self, axis, start, end, step=1):
        return self.op("Slice", [start], [end], [axis], [step])

    def reduce(self, op_type, axes, keepdims=1):
        if self.graph.opset >= 18 or op_type == "ReduceSum":
            return self.op(op_type, list(axes), keepdims=keepdims)
        return self.op(op_type, axes=list(axes), keepdims=keepdims)

    def split(self, axis, sizes):
        return self.op("Split", list(sizes), axis=axis, outputs=len(sizes))


class Graph(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.numbers = np.random.default_rng(seed)
        self.opset = self.choice([13, 17, 20, 22, 22])
        self.batch = self.choice([1, 1, 1, 2, 3])
        self.symbolic = self.chance(0.5)
        self.nodes, self.oracle_nodes, self.activations = [], [], []
        self.constants, self.inputs = {}, {}

    def chance(self, probability):
        return self.random() < probability

    def shuffled(self, items):
        return self.sample(items, len(items))

    def nearly(self, value, *others):
        """Mostly `value`; now and then something else, which a fusion must not take for it."""
        return self.choice(others) if self.chance(0.06) else value

    def noise(self, *shape, scale=1.0):
        return np.asarray(self.numbers.standard_normal(shape, np.float32) * np.float32(scale))

    def positive(self, *shape):
        return np.asarray(self.numbers.uniform(0.5, 1.5, shape), np.float32)

    @staticmethod
    def float_type(shape):
        return helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, shape)

    def input(self, *sizes, draw=None):
        """A new input. `sizes` follow the batch, and `draw` makes its values from a shape."""
        value = Value(self, f"x{len(self.inputs)}", self.float_type([self.batch, *sizes]))
        self.inputs[value.name] = (sizes, draw or self.noise)
        if draw is None:
            self.activations.append(value)
        return value

    def constant(self, value):
        """A number becomes a float32 scalar, and a list an int64 vector."""
        array = np.asarray(value, np.float32 if isinstance(value, int | float) else None)
        tensor = numpy_helper.from_array(array, f"c{len(self.constants)}")
        self.constants[tensor.name] = tensor
        return Value(self, tensor.name, helper.make_tensor_type_proto(tensor.data_type, array.shape))

    def add(self, op_type, *operands, outputs=1, for_oracle=None, **attributes):
        """`for_oracle` says the same as `attributes`, where ONNX Runtime refuses or misreads those."""
        inputs = [x if x is None or isinstance(x, Value) else self.constant(x) for x in operands]
        names = [x.name if x else "" for x in inputs], [f"v{len(self.nodes)}_{i}" for i in range(outputs)]
        self.nodes.append(helper.make_node(op_type, *names, **attributes))
        self.oracle_nodes.append(helper.make_node(op_type, *names, **for_oracle) if for_oracle else self.nodes[-1])
        types = onnx.shape_inference.infer_node_outputs(
            onnx.defs.get_schema(op_type, self.opset),
            self.oracle_nodes[-1],
            {x.name: x.type for x in inputs if x},
            {x.name: self.constants[x.name] for x in inputs if x and x.name in self.constants and x.size < 16},
            opset_imports=[helper.make_opsetid("", self.opset)],
        )
        results = [Value(self, name, types.get(name) or self.float_type(None)) for name in names[1]]
        if any(x in self.activations for x in inputs) and types[names[1][0]].tensor_type.elem_type == 1:
            self.activations += results
        return results if outputs > 1 else results[0]

    @contextmanager
    def scratch(self):
        """Keeps the values made inside from other blocks: they are huge, or do not have the batch first."""
        known = len(self.activations)
        yield
        del self.activations[known:]

    def publish(self, x):
        self.activations.append(x)
        return x

    def like(self, x):
        """An earlier activation of the same shape, or else a new input."""
        twins = [other for other in self.activations if other.shape == x.shape and other is not x]
        return self.choice(twins) if twins and self.chance(0.85) else self.input(*x.shape[1:])

    def models(self, outputs):
        """The model for Linnet, and its equal for ONNX Runtime."""
        declared = {}
        for name, (sizes, _) in self.inputs.items():
            # Equal sizes get equal names, as far as they have any.
            shape = [f"n{size}" if self.symbolic and self.chance(0.5) else size for size in sizes]
            declared[name] = helper.make_value_info(
                name, self.float_type(["batch" if self.symbolic else self.batch, *shape])
            )
        names = list(dict.fromkeys(output.name for output in outputs))
        pair = [make_model(nodes, declared, names, opset=self.opset) for nodes in (self.nodes, self.oracle_nodes)]
        for model in pair:
            model.graph.initializer.extend(self.constants.values())
        return pair

    def feeds(self):
        batches = [self.batch, self.batch % 3 + 1] if self.symbolic else [self.batch]
        return [{name: draw(batch, *sizes) for name, (sizes, draw) in self.inputs.items()} for batch in batches]
