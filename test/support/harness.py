"""Builds small ONNX models, runs them in Linnet, and compares the results with ONNX Runtime's.

feed = {"x": noise(2, 3)}
check(make_model([node("Add", "x b", "y")], feed, constants={"b": noise(3)}), feed)
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

import linnet

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(os.environ.get("LINNET_PROGRAMS", ROOT / "build" / "bin"))
PROVIDERS = ("native", "xnnpack", "reference")
TIERS = ("baseline", "avx2", "avx512", "vnni", "neon", "dotprod", "i8mm")


def noise(*shape, seed=0, dtype=np.float32):
    return np.asarray(np.random.default_rng([seed, *shape]).standard_normal(shape)).astype(dtype)


def node(op, inputs, outputs="y", **attributes):
    """Operands are lists of names, or names between spaces, where "_" is an absent one."""

    def names(operands):
        return [name if name != "_" else "" for name in operands.split()] if isinstance(operands, str) else operands

    return helper.make_node(op, names(inputs), names(outputs), **attributes)


def declare(name, value, shape=None):
    """The declaration of an input like `value`, or with another shape, such as ["batch", 3]."""
    if isinstance(value, onnx.ValueInfoProto):
        return value
    value = np.asarray(value)
    dtype = helper.np_dtype_to_tensor_dtype(value.dtype)
    return helper.make_tensor_value_info(name, dtype, value.shape if shape is None else shape)


def make_model(nodes, inputs, outputs=None, *, constants=None, shapes=None, opset=21, domains=None, functions=()):
    """`inputs` maps names to example arrays or to declarations, and `shapes` overrides the examples' shapes.

    `outputs` lists names or declarations; the default is the last node's. `domains` maps further domains to versions.
    """
    outputs = [name for name in nodes[-1].output if name] if outputs is None else outputs
    graph = helper.make_graph(
        nodes,
        "test",
        [declare(name, value, (shapes or {}).get(name)) for name, value in inputs.items()],
        [onnx.ValueInfoProto(name=output) if isinstance(output, str) else output for output in outputs],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in (constants or {}).items()],
    )
    opsets = [helper.make_opsetid(domain, version) for domain, version in {"": opset, **(domains or {})}.items()]
    return helper.make_model(graph, opset_imports=opsets, functions=list(functions), ir_version=10)


def noisy_default():
    """y = w + a number from 0 to 1, where the input w has the default 100."""
    w = {"w": np.float32([100])}
    return make_model([node("RandomUniform", "", "u", shape=[1]), node("Add", "w u")], w, constants=w)


def subgraph(nodes, inputs="", outputs=None):
    """A body without declared types. Its output is by default the last node's."""
    names = inputs.split(), nodes[-1].output if outputs is None else outputs.split()
    return helper.make_graph(nodes, "body", *([onnx.ValueInfoProto(name=name) for name in part] for part in names))


def convert(model, **options):
    """The bytes of the .lnt file for a ModelProto or a path. The options are those of linnet.convert."""
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "model.onnx"), Path(folder, "model.lnt")
        if isinstance(model, onnx.ModelProto):
            source.write_bytes(model.SerializeToString())
        else:
            source = model
        linnet.convert(source, target, **options)
        return target.read_bytes()


def run(model, feed, *, threads=1, provider=None, **options):
    return linnet.Session(convert(model, **options), threads, provider).run(None, feed)


def calls(model, feed, *, provider=None, **options):
    """The profile of one run, which shows what was fused and which kernels ran."""
    session = linnet.Session(convert(model, **options), provider=provider, profiling=True)
    session.run(None, feed)
    return session.profile


def oracle(model):
    """An ONNX Runtime session that runs a ModelProto or a path as it is written."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(
        model.SerializeToString() if isinstance(model, onnx.ModelProto) else model, options
    )


def relative_error(got, want):
    """The L2 norm of the difference over that of the expected value."""
    assert got.shape == want.shape
    want = want.astype(np.float64)
    return np.linalg.norm((got - want).ravel()) / max(np.linalg.norm(want.ravel()), 1e-30)


def assert_close(got, want, *, rtol=1e-4, atol=1e-5):
    """Compares arrays, or lists of them. Shapes and types must be equal, and so must all values but floats."""
    if want is None:
        assert got is None
    elif isinstance(want, list | tuple):
        assert isinstance(got, list)
        for got_item, want_item in zip(got, want, strict=True):
            assert_close(got_item, want_item, rtol=rtol, atol=atol)
    else:
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        if "float" in want.dtype.name:
            np.testing.assert_allclose(got.astype(np.float64), want.astype(np.float64), rtol=rtol, atol=atol)
        else:
            np.testing.assert_array_equal(got, want)


def check(model, feed, expected=None, *, providers=("native", "reference"), rtol=1e-4, atol=1e-5, **options):
    """Asserts that each provider gives the `expected` list of outputs, or else what ONNX Runtime does."""
    expected = oracle(model).run(None, feed) if expected is None else expected
    converted = convert(model, **options)
    for provider in providers:
        assert_close(linnet.Session(converted, provider=provider).run(None, feed), expected, rtol=rtol, atol=atol)


def command(program, *arguments, status=0, **options):
    """Runs one of the built programs, and asserts its exit status."""
    words = [PROGRAMS / program, *map(str, arguments)]
    result = subprocess.run(words, capture_output=True, errors="replace", check=False, timeout=300, **options)
    assert result.returncode == status, result.stdout + result.stderr
    return result


def peak_megabytes(program, *arguments):
    """The most memory that one of the built programs holds while it runs."""
    # A child starts with its parent's peak, so a small process stands between.
    script = "import sys, subprocess as s, resource as r; s.run(sys.argv[1:], check=True, stdout=s.DEVNULL); "
    script += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss / 1000)"
    return float(
        subprocess.check_output([sys.executable, "-S", "-c", script, PROGRAMS / program, *map(str, arguments)])
    )


def refusal(program, *arguments, status=1):
    """The one message with which a program refuses its arguments."""
    message = command(program, *arguments, status=status).stderr
    assert message.startswith("error: ")
    assert message.count("error: ") == 1
    return message
