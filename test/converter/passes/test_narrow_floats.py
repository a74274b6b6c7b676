"""A float16 or bfloat16 tensor has one value for all its readers, and is still not rounded within formulas."""

import ml_dtypes
import numpy as np
import onnx
import pytest

from harness import calls, check, make_model, node, noise, oracle, run, subgraph
from tracing import op, trace

HALF = np.float16
NARROW = [HALF, ml_dtypes.bfloat16]


def single(x):
    return op.Cast(x, to=onnx.TensorProto.FLOAT)


def everywhere(x):
    return np.ones(x.shape, bool)


# Each hands on the elements of a [6, 8] tensor.
COPIES = {
    "where": lambda p, dtype: op.Where(op.Not(op.IsNaN(p)), p, np.zeros((), dtype)),
    "gather": lambda p, _: op.Gather(p, np.arange(6)),
    "gather_elements": lambda p, _: op.GatherElements(p, np.tile(np.arange(8), (6, 1)), axis=1),
    "gather_nd": lambda p, _: op.GatherND(p, np.arange(6)[:, None]),
    "scatter": lambda p, dtype: op.ScatterND(np.zeros((6, 8), dtype), np.arange(6)[:, None], p),
    "tile": lambda p, _: op.Tile(p, [2, 1]).cut(0, 6),
    "trilu": lambda p, _: op.Trilu(p, np.int64(-9)),
    "compress": lambda p, _: op.Compress(p, np.ones(6, bool), axis=0),
    "list": lambda p, _: op.SequenceAt(op.SequenceConstruct(p), np.int64(0)),
    "max": lambda p, _: op.Max(p, p),
    "reduce_max": lambda p, _: op.ReduceMax(op.Unsqueeze(p, [0]), [0], keepdims=0),
    "cast": lambda p, dtype: op.CastLike(single(p), np.zeros((), dtype)),
}


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("dtype", NARROW)
@pytest.mark.parametrize("copy", COPIES)
def test_a_tensor_equals_its_copy(copy, dtype, optimize):
    feed = {"x": noise(6, 8)}

    def function(x):
        p = op.Exp(op.CastLike(x, np.zeros((), dtype)))
        return op.Equal(p, COPIES[copy](p, dtype))

    check(trace(function, feed), feed, [everywhere(feed["x"])], optimize=optimize)


@pytest.mark.parametrize("is_returned", [False, True])
@pytest.mark.parametrize("copy", COPIES)
def test_a_tensor_less_its_copy_is_zero(copy, is_returned):
    feed = {"x": noise(6, 8, dtype=HALF)}

    def function(x):
        p = op.Exp(x)
        other = COPIES[copy](p, HALF)
        return (p - other, other) if is_returned else p - other

    assert not run(trace(function, feed), feed)[0].any()


def test_a_returned_tensor_is_what_its_other_readers_saw():
    feed = {"x": noise(64, dtype=HALF)}
    p, wide = run(trace(lambda x: (p := op.Exp(x), single(p)), feed), feed)
    np.testing.assert_array_equal(p.astype(np.float32), wide)


@pytest.mark.parametrize("kind", ["If", "Loop"])
def test_a_body_sees_the_value_that_the_graph_does(kind):
    feed = {"x": noise(64, dtype=HALF), "c": np.array(True)}
    if kind == "If":
        branches = subgraph([node("Identity", "p", "a")]), subgraph([node("Neg", "p", "b")])
        flow = node("If", "c", "q", then_branch=branches[0], else_branch=branches[1])
    else:
        body = subgraph([node("Identity", "go", "on"), node("Identity", "p", "a")], "i go last", "on a")
        flow = node("Loop", "two c x", "q", body=body)
    model = make_model([node("Exp", "x", "p"), flow, node("Sub", "p q")], feed, constants={"two": 2})
    check(model, feed, [np.zeros(64, HALF)], rtol=0, atol=0)


def test_an_overflow_is_seen_by_the_test_for_it_and_by_arithmetic():
    feed = {"x": HALF([1, 200, 300, -400])}

    def function(x):
        y = x * x
        return op.Where(op.IsInf(y), HALF(0), y), y / HALF(1024)

    check(trace(function, feed), feed, [HALF([1, 40000, 0, 0]), HALF([1 / 1024, 40000 / 1024, np.inf, np.inf])])


@pytest.mark.parametrize(
    ("reader", "expected"),
    [
        (op.Floor, HALF([1024, 1024])),
        (lambda y: op.Cast(y, to=onnx.TensorProto.INT32), np.int32([1024, 1024])),
        (lambda y: op.Less(y, HALF(1024)), np.array([False, False])),
        (op.ArgMax, np.int64([0])),
    ],
)
def test_a_decision_is_made_on_the_rounded_value(reader, expected):
    feed = {"x": HALF([-0.125, 0.25])}
    check(trace(lambda x: reader(x + HALF(1024)), feed), feed, [expected], rtol=0, atol=0)


def test_a_keypoint_head_passes_the_self_check_and_finds_the_peaks_of_its_heat_map():
    feed, weight = {"x": noise(1, 4, 32, 32, dtype=HALF)}, noise(3, 4, 3, 3, dtype=HALF)

    def head(x):
        heat = op.Sigmoid(op.Conv(x, weight, pads=[1] * 4))
        return heat, op.Equal(heat, op.MaxPool(heat, kernel_shape=[3, 3], pads=[1] * 4))

    heat, peaks = run(trace(head, feed), feed)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(heat, [(0, 0), (0, 0), (1, 1), (1, 1)]), (3, 3), (2, 3))
    np.testing.assert_array_equal(peaks, heat == windows.max((-2, -1)))
    np.testing.assert_array_equal(run(trace(lambda x: head(x)[1], feed), feed)[0], peaks)


def gelu(x, dtype):
    return x * (op.Erf(x / dtype(np.sqrt(2))) + dtype(1)) * dtype(0.5)


def layer_norm(x, dtype):
    centered = x - op.ReduceMean(x, [-1])
    return centered / op.Sqrt(op.ReduceMean(centered * centered, [-1]) + dtype(2**-10))


def attention(x, dtype):
    scores = op.MatMul(x, x.transpose(0, 1, 3, 2)) * dtype(0.25)
    return op.MatMul(op.Softmax(op.Where(np.tri(4, dtype=bool), scores, dtype(-np.inf))), x)


def layer(x, dtype):
    return op.Relu(op.MatMul(x, noise(8, 8, dtype=HALF).astype(dtype)) + x)


def cached(x, dtype):
    cache = op.Concat(x, layer(x, dtype), axis=2)
    keys = op.Expand(op.Unsqueeze(cache, [2]), [1, 2, 2, 8, 8]).reshape(1, 4, 8, 8)
    return op.MatMul(op.Softmax(op.MatMul(op.Exp(x).reshape(1, 4, 2, 8), keys.transpose(0, 1, 3, 2))), keys), cache


@pytest.mark.parametrize(
    ("formula", "casts"),
    [(lambda x, _: x * op.Sigmoid(x), 2), (layer_norm, 2), (attention, 2), (layer, 2), (cached, 4)],
)
def test_float16_formulas_fuse_as_float32_ones_do(formula, casts):
    def ops(dtype):
        feed = {"x": noise(1, 2, 4, 8, dtype=dtype)}
        return [call.op for call in calls(trace(lambda x: formula(x, dtype), feed), feed, provider="reference")]

    found = ops(HALF)
    assert sorted(each for each in found if each != "Cast") == sorted(ops(np.float32))
    assert found.count("Cast") == casts


@pytest.mark.parametrize("is_tanh", [False, True])
def test_gelu_fuses_with_the_constants_that_float16_has(is_tanh):
    def gelu(x):
        inner = op.Tanh((x + x * x * x * HALF(0.044715)) * HALF(0.79788456)) if is_tanh else op.Erf(x / HALF(2**0.5))
        return x * (inner + HALF(1)) * HALF(0.5)

    feed = {"x": (2 * noise(6, 8)).astype(HALF)}
    standard, wide = node("Gelu", "x", approximate="tanh" if is_tanh else "none"), {"x": feed["x"].astype(np.float32)}
    model, exact = trace(gelu, feed), oracle(make_model([standard], wide)).run(None, wide)[0]
    check(model, feed, [exact.astype(HALF)], rtol=2**-10)
    assert [call.op for call in calls(model, feed, provider="reference")] == ["Cast", "Activation", "Cast"]
