"""Writes small .tflite files, runs them in LiteRT, and compares Linnet with that.

model = Model()
y = model.main.op("ADD", model.main.input(noise(2, 3)), noise(3), options=options("Add", fusedActivationFunction=1))
check(model.returning(y))
"""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import flatbuffers
import ml_dtypes
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from flatbuffers import flexbuffers

import linnet

REFERENCE = OpResolverType.BUILTIN_REF
PLAIN = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
DEFAULT = OpResolverType.AUTO


def options(table, **fields):
    """options("Conv2D", strideH=1, strideW=1)"""
    return getattr(schema, f"{table}OptionsT")(**fields)


def type_number(dtype):
    """Of a NumPy type, or of the schema's name for one, such as "INT4"."""
    name = dtype if isinstance(dtype, str) and dtype.isupper() else np.dtype(dtype).name.upper()
    return getattr(schema.TensorType, "STRING" if name == "OBJECT" else name)


def stored_bytes(array):
    if array.dtype != object:
        return array.tobytes()
    texts = [text.encode() for text in array.flat]
    offsets = 4 * (len(texts) + 2) + np.cumsum([0, *map(len, texts)])
    return np.int32([len(texts), *offsets]).tobytes() + b"".join(texts)


@dataclass(frozen=True)
class Tensor:
    index: int
    declared: schema.TensorT


class Graph:
    def __init__(self, model, index):
        self.model, self.index, self.feed = model, index, {}
        self.stored = schema.SubGraphT([], [], [], [])

    def tensor(self, dtype=np.float32, shape=(), *, name=None, scale=None, zero_point=0, axis=0, data=None, **fields):
        """`data` are the bytes of a constant, and `fields` those of the schema's Tensor."""
        index = len(self.stored.tensors)
        name = name or f"g{self.index}_t{index}"
        declared = schema.TensorT(list(shape), type_number(dtype), name=name, **fields)
        if scale is not None:
            scales = np.ravel(scale).astype(np.float32)
            declared.quantization = schema.QuantizationParametersT(
                scale=scales, zeroPoint=np.int64(np.broadcast_to(zero_point, scales.shape)), quantizedDimension=axis
            )
        if data is not None:
            declared.buffer = self.model.buffer(data)
        self.stored.tensors.append(declared)
        return Tensor(index, declared)

    def constant(self, array, **more):
        array = np.asarray(array)
        return self.tensor(array.dtype, array.shape, data=stored_bytes(array), **more)

    def parameter(self, dtype=np.float32, shape=(), **more):
        """An input that another graph passes."""
        tensor = self.tensor(dtype, shape, **more)
        self.stored.inputs.append(tensor.index)
        return tensor

    def input(self, example, **more):
        """The example goes into the graph's feed."""
        example = np.asarray(example)
        tensor = self.parameter(example.dtype, example.shape, **more)
        self.feed[tensor.declared.name] = example
        return tensor

    def op(self, name, *inputs, out=None, options=None, custom=None, version=1, **fields):
        """An input is a Tensor, a NumPy array for a constant, or None. `out` is a Tensor or a list of them, and by
        default a float32 one. A name that is no builtin's is a custom operator's, with a dict or bytes as `custom`."""
        out = self.tensor() if out is None else out
        operands = [x if x is None or isinstance(x, Tensor) else self.constant(x) for x in inputs]
        operator = schema.OperatorT(
            self.model.code(name, version),
            [-1 if x is None else x.index for x in operands],
            [y.index for y in (out if isinstance(out, list) else [out])],
            **fields,
        )
        if custom is not None:
            operator.customOptions = list(flexbuffers.Dumps(custom) if isinstance(custom, dict) else custom)
        table = type(options).__name__[:-1]
        if hasattr(schema.BuiltinOptions, table):
            operator.builtinOptionsType, operator.builtinOptions = getattr(schema.BuiltinOptions, table), options
        elif options is not None:
            operator.builtinOptions2Type, operator.builtinOptions2 = getattr(schema.BuiltinOptions2, table), options
        self.stored.operators.append(operator)
        return out

    def returning(self, *outputs):
        self.stored.outputs = [y.index for y in outputs]
        return self


class Model:
    def __init__(self):
        self.stored = schema.ModelT(version=3, operatorCodes=[], subgraphs=[], buffers=[schema.BufferT()])
        self.main = self.graph()

    def graph(self):
        graph = Graph(self, len(self.stored.subgraphs))
        self.stored.subgraphs.append(graph.stored)
        return graph

    def buffer(self, data):
        self.stored.buffers.append(schema.BufferT(np.frombuffer(data, np.uint8)))
        return len(self.stored.buffers) - 1

    def code(self, name, version):
        number = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
        custom = name if number == schema.BuiltinOperator.CUSTOM else None
        self.stored.operatorCodes.append(schema.OperatorCodeT(min(number, 127), custom, version, number))
        return len(self.stored.operatorCodes) - 1

    def returning(self, *outputs):
        self.main.returning(*outputs)
        return self

    def __bytes__(self):
        builder = flatbuffers.Builder()
        builder.Finish(self.stored.Pack(builder), b"TFL3")
        return bytes(builder.Output())


def converted(content, **options):
    """The bytes of the .lnt file for a Model, or for the bytes of a .tflite file."""
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "model.tflite"), Path(folder, "model.lnt")
        source.write_bytes(bytes(content))
        linnet.convert(source, target, **options)
        return target.read_bytes()


class LiteRt:
    """It keeps its state from run to run, as a session does."""

    def __init__(self, content, kernels=PLAIN):
        self.interpreter = Interpreter(model_content=bytes(content), experimental_op_resolver_type=kernels)
        self.is_allocated = False

    def run(self, feed):
        slots = self.interpreter.get_input_details()
        for slot in slots:
            if tuple(slot["shape"]) != feed[slot["name"]].shape:
                self.interpreter.resize_tensor_input(slot["index"], feed[slot["name"]].shape)
                self.is_allocated = False
        if not self.is_allocated:
            self.interpreter.allocate_tensors()
            self.is_allocated = True
        for slot in slots:
            self.interpreter.set_tensor(slot["index"], feed[slot["name"]])
        self.interpreter.invoke()
        return [self.output(slot) for slot in self.interpreter.get_output_details()]

    def output(self, slot):
        if 0 in slot["shape"]:  # LiteRT may not hand out a tensor that has no memory.
            return np.empty(slot["shape"], object if slot["dtype"] == np.bytes_ else slot["dtype"])
        y = self.interpreter.get_tensor(slot["index"])
        return np.vectorize(bytes.decode, [object])(y) if y.dtype == object else y


def real_pairs(array):
    """Linnet takes and gives a complex tensor as a real one with a last axis of 2."""
    return np.stack([array.real, array.imag], -1) if array.dtype.kind == "c" else array


def assert_agrees(outputs, oracle_outputs, steps=0, tolerance=1e-4):
    """Integers may be `steps` apart. Floats may be off by `tolerance` of the largest, or by its last of 16 bits."""
    for actual, expected in zip(outputs, map(real_pairs, oracle_outputs), strict=True):
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        if "float" in expected.dtype.name:
            last_bit = float(ml_dtypes.finfo(expected.dtype).eps) if expected.itemsize == 2 else 0
            actual, expected = np.float64(actual), np.float64(expected)
            largest = np.abs(expected[np.isfinite(expected)]).max(initial=0)
            np.testing.assert_allclose(actual, expected, rtol=0, atol=max(tolerance, last_bit) * largest)
        elif steps:
            np.testing.assert_allclose(np.int64(actual), np.int64(expected), rtol=0, atol=steps)
        else:
            np.testing.assert_array_equal(actual, expected)


def check(model, *feeds, kernels=PLAIN, steps=0, tolerance=1e-4, **options):
    """Runs both engines on each feed in turn, by default on the examples, and compares them by `assert_agrees`. Returns
    Linnet's session."""
    oracle, session = LiteRt(model, kernels), linnet.Session(converted(model, **options), profiling=True)
    for feed in feeds or [model.main.feed]:
        actual = session.run(None, {name: real_pairs(np.asarray(x)) for name, x in feed.items()})
        assert_agrees(actual, oracle.run(feed), steps, tolerance)
    return session
