"""Tables of single TFLite operators, each compared with LiteRT in every form that files give it.

@check_cases
def test_a_sum_broadcasts(n):
    yield Case("ADD", noise(n, 3), noise(3), activation=RELU)

In the form "constant", only the operator's data is an input; in "computed", every operand is. A table may take a size
`n`. In the form "open", one session runs it for two values of `n`, and the sizes that differ are -1 in the file.
"""

import inspect
from dataclasses import dataclass, field, replace

import ml_dtypes
import numpy as np
import pytest
from tflite_writer import PLAIN, REFERENCE, LiteRt, Model, assert_agrees, converted, options, real_pairs, schema

import linnet

NONE, RELU, RELU_N1_TO_1, RELU6, TANH, SIGN_BIT = range(6)
CLAMPS = (RELU, RELU_N1_TO_1, RELU6)
SAME, VALID = range(2)
BFLOAT16 = ml_dtypes.bfloat16
SIZES = (2, 5)
STATEFUL_RUNS = 4

# LiteRT rounds the activations of a hybrid operator to 8 bits: each by up to 0.4% of their range, and errors add up.
HYBRID_TOLERANCE = 0.03

DATA_POSITIONS = {"SPLIT": 1, "TRANSPOSE_CONV": 2, "CONV_3D_TRANSPOSE": 2, "LSH_PROJECTION": 1}
OPTION_TABLES = {
    **{name.removesuffix("OptionsT").upper(): name.removesuffix("OptionsT") for name in dir(schema)},
    **dict.fromkeys(["AVERAGEPOOL2D", "MAXPOOL2D", "L2POOL2D"], "Pool2D"),
    **dict.fromkeys(["MEAN", "SUM", "REDUCEPROD", "REDUCEMAX", "REDUCEMIN", "REDUCEANY", "REDUCEALL"], "Reducer"),
    **dict.fromkeys(["RANDOMUNIFORM", "RANDOMSTANDARDNORMAL", "MULTINOMIAL"], "Random"),
    "CONV3DTRANSPOSE": "Conv3D",
    "L2NORMALIZATION": "L2Norm",
    "UNIDIRECTIONALSEQUENCERNN": "SequenceRNN",
}


def uniform(low, high, *shape, seed=0, dtype=np.float32):
    values = np.random.default_rng([seed, *shape]).uniform(low, high, shape)
    return np.asarray(np.floor(values) if np.issubdtype(dtype, np.integer) else values).astype(dtype)


def sample(dtype, *shape, seed=0):
    """Small values of any type, with some that repeat if it is discrete."""
    kind = np.dtype(dtype).kind
    if kind == "b":
        return np.asarray(uniform(0, 1, *shape, seed=seed) < 0.5)
    if kind == "O":
        words = np.array(["", "a", "ab", "né", "日本", "two words"], object)
        return np.asarray(words[uniform(0, len(words), *shape, seed=seed, dtype=int)], object)
    if kind == "c":
        return np.asarray(sample(float, *shape, seed=seed) + 1j * sample(float, *shape, seed=seed + 100), dtype)
    return uniform(0 if kind == "u" else -9, 10, *shape, seed=seed, dtype=dtype)


def window(padding, strides=(1, 1), dilations=None, size=None):
    """The options of a convolution or a pool, from sizes in the order depth, height, width."""
    fields = {"padding": padding, **dict(zip(["strideW", "strideH", "strideD"], strides[::-1], strict=False))}
    if dilations:
        fields |= {f"dilation{axis}Factor": factor for axis, factor in zip("WHD", dilations[::-1], strict=False)}
    if size:
        fields |= {"filterHeight": size[0], "filterWidth": size[1]}
    return fields


@dataclass(frozen=True)
class Type:
    """An element type, which a scale makes a quantised one. Calling it quantises real numbers."""

    dtype: type
    scale: object = None
    zero_point: int = 0
    axis: int = 0

    def fields(self):
        return {"scale": self.scale, "zero_point": self.zero_point, "axis": self.axis}

    def scales(self, rank):
        return np.float64(np.float32(self.scale)).reshape([-1 if axis == self.axis else 1 for axis in range(rank)])

    def __call__(self, real):
        if self.scale is None:
            return Operand(np.asarray(real, self.dtype), self)
        steps, limits = np.round(real / self.scales(np.ndim(real))) + self.zero_point, np.iinfo(self.dtype)
        return Operand(np.asarray(np.clip(steps, limits.min, limits.max), self.dtype), self)


@dataclass(frozen=True)
class Operand:
    values: np.ndarray
    type: Type
    is_fixed: bool = False
    is_variable: bool = False

    def dequantized(self):
        if self.type.scale is None:
            return self
        real = (np.int64(self.values) - self.type.zero_point) * self.type.scales(self.values.ndim)
        return replace(self, values=np.asarray(real, np.float32), type=Type(np.float32))


def as_operand(value):
    """Python's numbers and lists of them are int32 or float32."""
    if value is None or isinstance(value, Operand):
        return value
    array = np.asarray(value)
    if type(value) in (int, float, list, tuple) and array.dtype.kind in "if":
        array = array.astype(np.float32 if array.dtype.kind == "f" and array.size else np.int32)
    return Operand(array, Type(array.dtype))


def as_type(value):
    return value if isinstance(value, Type) else Type(value)


def fixed(value):
    """An operand that is a constant in every form."""
    return replace(as_operand(value), is_fixed=True)


def variable(*shape, of=np.float32):
    return Operand(np.zeros(shape, as_type(of).dtype), as_type(of), is_variable=True)


def spanning(dtype, low, high):
    """The quantised type that a converter gives to activations in this range. That of int16 is symmetric."""
    if dtype == np.int16:
        return Type(dtype, max(-low, high) / 32767)
    scale = (high - low) / 255
    return Type(dtype, scale, np.iinfo(dtype).min + round(-low / scale))


def quantized_weights(real, dtype=np.int8, axis=None):
    """Symmetric and constant, with a scale for each position on `axis` if that is given."""
    others = tuple(other for other in range(real.ndim) if other != axis)
    return fixed(Type(dtype, np.abs(real).max(others) / np.iinfo(dtype).max, axis=axis or 0)(real))


@dataclass
class Settings:
    out: object = None  # A type or a list of them; by default that of the data.
    out_shape: tuple = ()  # For the kernels that do not set it.
    returned: slice = field(default_factory=lambda: slice(None))
    data: int | None = None  # The position of the operand that is always an input.
    custom: object = None
    version: int = 1
    intermediates: tuple = ()
    subgraph: object = None  # A function that fills subgraph 1.
    kernels: object = PLAIN
    steps: int = 0
    tolerance: float = 1e-4
    label: tuple = ()  # Words for the test's id.
    exact: bool = False  # The oracle is the float operator on the dequantised operands, rounded once.


class Case:
    """One operator. Keywords are `Settings`, `activation`, or fields of the operator's options."""

    def __init__(self, name, *operands, **keywords):
        self.name, self.operands = name, [as_operand(x) for x in operands]
        self.settings = Settings(**{key: keywords.pop(key) for key in Settings.__annotations__ if key in keywords})
        self.fields = {"fusedActivationFunction" if key == "activation" else key: x for key, x in keywords.items()}
        self.data = DATA_POSITIONS.get(name, 0) if self.settings.data is None else self.settings.data
        out = self.operands[self.data].type if self.settings.out is None else self.settings.out
        self.outputs = [as_type(y) for y in (out if isinstance(out, list) else [out])]
        self.is_stateful = any(x and x.is_variable for x in self.operands)
        self.free = {i for i, x in enumerate(self.operands) if x and not x.is_fixed and not x.is_variable}

    def __str__(self):
        shown = [f"{x.values.dtype}[{'x'.join(map(str, x.values.shape))}]" for x in self.operands[:2] if x]
        settings = [f"{key}={x}" for key, x in self.fields.items() if x]
        return "-".join([self.name, *shown, *self.settings.label, *settings]).replace(" ", "")

    def model(self, inputs, resized=None):
        """`inputs` are the positions of the operands that are fed. Sizes that differ in the case `resized` are open."""
        model, settings = Model(), self.settings
        graph = model.main

        def declare(i, x):
            fields = {"name": f"x{i}", **x.type.fields()}
            if x.is_variable:
                return graph.tensor(x.values.dtype, x.values.shape, isVariable=True, **fields)
            if i not in inputs:
                return graph.constant(x.values, **fields)
            tensor = graph.input(x.values, **fields)
            if resized:
                sizes = zip(x.values.shape, resized.operands[i].values.shape, strict=True)
                tensor.declared.shapeSignature = [size if size == other else -1 for size, other in sizes]
                tensor.declared.shape = [abs(size) for size in tensor.declared.shapeSignature]
            return tensor

        results = [graph.tensor(y.dtype, settings.out_shape, **y.fields()) for y in self.outputs]
        graph.op(
            self.name,
            *(x and declare(i, x) for i, x in enumerate(self.operands)),
            out=results,
            options=options(OPTION_TABLES[self.name.replace("_", "")], **self.fields) if self.fields else None,
            custom=settings.custom,
            version=settings.version,
            intermediates=[graph.tensor(t.dtype, [0], **t.fields()).index for t in settings.intermediates] or None,
        )
        if settings.subgraph:
            settings.subgraph(model.graph())
        return bytes(model.returning(*results[settings.returned]))

    def feeds(self, inputs):
        feed = {f"x{i}": self.operands[i].values for i in inputs}
        if not self.is_stateful:
            return [feed]
        return [{**feed, "x0": np.roll(feed["x0"], run)} for run in range(STATEFUL_RUNS)]

    def by_litert(self, inputs=None, content=None):
        """The outputs of each run."""
        inputs = inputs or {self.data}
        oracle = LiteRt(content or self.model(inputs), self.settings.kernels)
        return [oracle.run(feed) for feed in self.feeds(inputs)]

    def by_floats(self):
        operands = (x and x.dequantized() for x in self.operands)
        types = [y.dtype if y.scale is None else np.float32 for y in self.outputs]
        runs = Case(self.name, *operands, out=types, kernels=REFERENCE, **self.fields).by_litert()
        return [[of(y).values for of, y in zip(self.outputs, run, strict=True)] for run in runs]

    def assert_gives(self, runs, inputs=None, session=None):
        inputs = inputs or {self.data}
        session = session or linnet.Session(converted(self.model(inputs)))
        for feed, expected in zip(self.feeds(inputs), runs, strict=True):
            actual = session.run(None, {name: real_pairs(x) for name, x in feed.items()})
            assert_agrees(actual, expected, self.settings.steps, self.settings.tolerance)

    def check(self, inputs, resized=None):
        content = self.model(inputs, resized)
        session = linnet.Session(converted(content))
        for case in (self, resized) if resized else (self,):
            expected = case.by_floats() if self.settings.exact else case.by_litert(inputs, content)
            case.assert_gives(expected, inputs, session)
            if self.is_stateful:
                session.reset_state()


def differ(a, b):
    return not np.array_equal(a, b, equal_nan=a.dtype.kind == "f")


def forms(case, resized):
    yield "constant", {case.data}, None
    if case.free - {case.data}:
        yield "computed", case.free, None
    changing = {i for i in case.free if differ(case.operands[i].values, resized.operands[i].values)}
    if changing:
        yield "open", changing | {case.data}, resized


def check_cases(table):
    """Turns a generator of cases into the test that runs each of their forms."""
    small, large = (table(n) for n in SIZES) if inspect.signature(table).parameters else [list(table())] * 2
    parameters = [
        pytest.param(case, inputs, resized, id=f"{case}-{form}")
        for case, other in zip(small, large, strict=True)
        for form, inputs, resized in forms(case, other)
    ]

    @pytest.mark.parametrize(("case", "inputs", "resized"), parameters)
    def test(case, inputs, resized):
        case.check(inputs, resized)

    return test
