"""The tuned kernels whose results have a length that depends on the data, and those that check indices."""

import numpy as np
import onnx
import pytest
from forms import single_node

import linnet
from harness import assert_close, convert, noise, oracle
from tracing import op, trace


def on_each_provider(model, feed):
    """The native kernel's name, and its result, which must be the reference's."""
    converted = convert(model, check=False)
    session = linnet.Session(converted, profiling=True)
    (result,) = session.run(None, feed)
    np.testing.assert_array_equal(result, linnet.Session(converted, provider="reference").run(None, feed)[0])
    return {call.kernel for call in session.profile}, result


@pytest.mark.parametrize("seed", range(24))
def test_suppression_keeps_the_same_boxes(seed):
    random = np.random.default_rng(seed)
    count, is_hostile = random.choice([1, 17, 700]), seed % 3 == 0
    boxes = random.uniform(0, 30, (2, count, 4)).astype(np.float32)
    scores = random.uniform(-1, 1, (2, 3, count)).astype(np.float32)
    if is_hostile:
        boxes, scores = boxes.round(), scores.round(1)
        for numbers in (boxes, scores):
            numbers.flat[random.integers(numbers.size, size=6)] = [np.nan, np.inf, -np.inf, -0.0, np.nan, 1e-40]
    limits = [np.array([random.choice([0, 5, 2**62])]), np.float32([random.choice([0, 0.3, 0.9, 1])])]
    floor = [np.float32([random.choice([-0.5, 0, 0.7])])] * (seed % 2)
    model, feed = single_node("NonMaxSuppression", [boxes, scores, *limits, *floor], center_point_box=seed // 2 % 2)
    kernels, kept = on_each_provider(model, feed)
    assert "suppression" in kernels
    if not is_hostile:
        np.testing.assert_array_equal(kept, oracle(model).run(None, feed)[0])


@pytest.mark.parametrize("share", [0, 0.02, 0.5, 1])
@pytest.mark.parametrize("shape", [(5,), (7, 33), (2, 1, 9, 40)])
def test_non_zero_finds_what_numpy_does(shape, share):
    x = np.random.default_rng(0).random(shape) < share
    kernels, places = on_each_provider(*single_node("NonZero", [x]))
    assert "non_zero" in kernels
    np.testing.assert_array_equal(places, np.nonzero(x))


@pytest.mark.parametrize("bad", [600, -601, 2**63 - 1, -(2**63)])
@pytest.mark.parametrize("op", ["Gather", "GatherElements", "GatherND", "ScatterElements", "ScatterND"])
def test_an_index_out_of_range_is_named(op, bad):
    indices = np.zeros((100_000, 1), np.int64)
    updates = [np.zeros(indices.shape, np.float32)] * op.startswith("Scatter")
    model, feed = single_node(op, [np.zeros((600, 1), np.float32), indices, *updates])
    session = linnet.Session(convert(model), threads=2, profiling=True)
    session.run(None, feed)
    assert "reference" not in {call.kernel for call in session.profile}
    feed["x1"][[40_000, 90_000]] = [[bad], [777]]
    with pytest.raises(linnet.Error, match=f"index {bad} is out of range"):
        session.run(None, feed)


def test_non_zero_takes_memory_only_for_what_it_finds():
    flags = np.zeros(1 << 22, bool)
    flags[[7, -1]] = True
    model, feed = single_node("NonZero", [flags])
    session = linnet.Session(convert(model, check=False), memory_limit=1 << 20)
    assert session.run(None, feed)[0].tolist() == [[7, flags.size - 1]]


@pytest.mark.parametrize("narrow", [np.bool_, np.uint8, np.float16])
def test_a_slice_that_is_widened_is_not_overwritten(narrow):
    def function(x):
        whole = op.Cast(op.Concat(x, x, axis=0), to=onnx.helper.np_dtype_to_tensor_dtype(np.dtype(narrow)))
        return op.ReduceSum(op.Cast(op.Slice(whole, [0], [1], [0]), to=onnx.TensorProto.FLOAT))

    feed = {"x": np.ones((2 // np.dtype(narrow).itemsize, 256), np.int32)}
    assert on_each_provider(trace(function, feed), feed)[1] == 256


def test_a_slice_of_a_mask_is_not_overwritten():
    feed = {"x": np.ones((4, 256), np.float32)}
    model = trace(lambda x: op.ReduceSum(op.Cast(op.Slice(op.Greater(x, 0.0), [0], [1], [0]), to=1)), feed)
    assert on_each_provider(model, feed)[1] == 256


def test_a_norm_of_the_highest_rank():
    model, feed = single_node("InstanceNormalization", [noise(1, 6, *[2] * 6), noise(6), noise(6)], constant=[1, 2])
    assert_close(linnet.Session(convert(model)).run(None, feed)[0], oracle(model).run(None, feed)[0])
