"""What the XNNPACK provider takes, what it leaves to the others, and how it treats memory."""

import ctypes
import mmap

import numpy as np
import pytest
from forms import single_node

import linnet
from harness import assert_close, calls, check, convert, make_model, node, noise, oracle

IMAGE, SIGNAL = noise(2, 6, 9, 7), noise(2, 6, 11)
TAKEN = [
    ("convolution", "Conv", [IMAGE, noise(5, 6, 3, 2), noise(5)], {"pads": [2, 0, 1, 3], "dilations": [2, 1]}),
    ("convolution", "Conv", [IMAGE, noise(18, 3, 3, 3)], {"group": 2, "strides": [2, 3], "auto_pad": "SAME_LOWER"}),
    ("convolution", "Conv", [SIGNAL, noise(5, 6, 4)], {"pads": [3, 0]}),
    ("depthwise", "Conv", [IMAGE, noise(6, 1, 3, 3), noise(6)], {"group": 6, "pads": [1, 1, 1, 1]}),
    ("depthwise", "Conv", [IMAGE, noise(12, 1, 7, 7)], {"group": 6, "pads": [3, 3, 3, 3], "strides": [2, 2]}),
    ("transposed convolution", "ConvTranspose", [IMAGE, noise(6, 5, 4, 3), noise(5)],
     {"strides": [2, 3], "pads": [1, 0, 1, 0], "output_padding": [0, 2]}),
    ("transposed convolution", "ConvTranspose", [SIGNAL, noise(6, 2, 3)], {"strides": [2], "group": 3}),
    ("fully connected", "MatMul", [SIGNAL, noise(11, 19)], {}),
    ("max pool", "MaxPool", [IMAGE], {"kernel_shape": [3, 2], "strides": [2, 2], "ceil_mode": 1}),
    ("max pool", "MaxPool", [SIGNAL], {"kernel_shape": [3], "pads": [2, 1]}),
    ("average pool", "AveragePool", [IMAGE], {"kernel_shape": [3, 4], "pads": [1, 2, 2, 0]}),
    ("softmax", "Softmax", [SIGNAL], {}),
    *[("elementwise", op, [IMAGE, noise(6, 1, 7)], {}) for op in ("Add", "Sub", "Mul", "Div", "Max", "Min")],
    *[("elementwise", op, [SIGNAL * 3], {}) for op in ("Abs", "Neg", "Floor", "Ceil", "Round", "Relu", "Sigmoid")],
    *[("elementwise", op, [SIGNAL * 3], {}) for op in ("LeakyRelu", "Elu", "Selu", "HardSigmoid", "HardSwish")],
    ("elementwise", "Sqrt", [np.abs(SIGNAL)], {}),
    ("elementwise", "Relu", [noise()], {}),
]  # fmt: skip
DECLINED = [
    ("Conv", [noise(1, 2, 3, 4, 5, 3), noise(3, 2, 2, 2, 2, 2)], {}),
    ("MaxPool", [IMAGE], {"kernel_shape": [1, 1], "strides": [2, 2]}),
    ("MaxPool", [IMAGE], {"kernel_shape": [2, 2], "dilations": [2, 1], "pads": [0, 1, 0, 1]}),
    ("AveragePool", [IMAGE], {"kernel_shape": [3, 3], "pads": [1, 1, 1, 1], "count_include_pad": 1}),
    ("Clip", [SIGNAL, np.float32(1), np.float32(1)], {}),
    ("Elu", [SIGNAL], {"alpha": -1.0}),
    ("Tanh", [SIGNAL], {}),
    ("Softmax", [SIGNAL], {"axis": 1}),
    ("Add", [noise(2, 1, 2, 1, 2, 1, 2), noise(2, 1, 2, 1, 2, 1)], {}),
    ("Add", [np.arange(5), np.arange(5)], {}),
]
each_taken = pytest.mark.parametrize(("kernel", "op", "operands", "attributes"), TAKEN, ids=[row[1] for row in TAKEN])


def layer(op, operands, attributes):
    return single_node(op, operands, constant=range(1, len(operands)), **attributes)


def xnnpack_kernels(model, feed, **options):
    return [call.kernel for call in calls(model, feed, provider="xnnpack", **options) if call.provider == "xnnpack"]


def before_a_guard_page(data):
    """A copy of some bytes, after which any read faults."""
    size = -(-len(data) // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = mmap.mmap(-1, size + mmap.PAGESIZE)
    memory[size - len(data) : size] = data
    guard = ctypes.addressof(ctypes.c_char.from_buffer(memory, size))
    assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(guard), ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    return memoryview(memory)[size - len(data) : size]


@each_taken
def test_it_runs_a_step_that_it_can_do(kernel, op, operands, attributes, capfd):
    model, feed = layer(op, operands, attributes)
    check(model, feed, providers=["xnnpack"])
    assert xnnpack_kernels(model, feed) == [kernel]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("op", "operands", "attributes"), DECLINED, ids=[row[0] for row in DECLINED])
def test_it_quietly_declines_a_step_that_it_cannot(op, operands, attributes, capfd):
    model, feed = layer(op, operands, attributes)
    check(model, feed, providers=["xnnpack"])
    assert xnnpack_kernels(model, feed) == []
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("op", "inputs"), [("Softmax", "x"), ("Div", "x x")])
def test_a_model_that_looks_for_nan_finds_it(op, inputs):
    feed = {"x": np.array([[1, 2, 3], [-np.inf] * 3], np.float32)}
    nodes = [node(op, inputs, "a"), node("IsNaN", "a", "bad"), node("Where", "bad zero a")]
    check(make_model(nodes, feed, constants={"zero": np.float32(0)}), feed, providers=["xnnpack"])


@each_taken
def test_it_hands_over_just_the_runs_with_extreme_inputs(kernel, op, operands, attributes):
    model, feed = layer(op, operands, attributes)
    converted = convert(model)
    session, reference = (
        linnet.Session(converted, 1, "xnnpack", profiling=True),
        linnet.Session(converted, 1, "reference"),
    )
    for extreme in (np.nan, None, np.inf, -np.inf, None):
        x = feed["x0"].copy()
        x.flat[x.size // 2] = extreme or 1
        assert_close(session.run(None, {"x0": x}), reference.run(None, {"x0": x}))
        assert (kernel in [call.kernel for call in session.profile if call.provider == "xnnpack"]) == (extreme is None)


@pytest.mark.parametrize(
    ("op", "operands"),
    [
        ("Div", [[0, 1, 2], [0, 0, 1]]),
        ("Sqrt", [[-1, 4, 0]]),
        ("Add", [[1, 2, 3], [np.nan, 1, 2]]),
        ("Mul", [[0, 2, 3], [np.inf, 1, 2]]),
        ("MatMul", [[[0, 1]], [[np.inf, 1], [1, 1]]]),
    ],
)
@pytest.mark.parametrize("constant", [(), [1]])
def test_a_nan_that_a_step_makes_shows_through_a_relu(op, operands, constant):
    model, feed = single_node(op, list(map(np.float32, operands)), "a", constant=constant)
    expected = np.maximum(oracle(model).run(None, feed)[0], 0)
    assert np.isnan(expected.flat[0])
    model.graph.node.append(node("Relu", "a"))
    model.graph.output[0].name = "y"
    check(model, feed, [expected], providers=["xnnpack"])


def test_it_declines_a_step_that_would_be_too_long_to_wait_for():
    model, feed = layer("Conv", [np.zeros((1, 1, 300_000), np.float32), noise(16, 1, 1000)], {})
    assert xnnpack_kernels(model, feed, check=False) == []


def test_it_keeps_the_steps_after_one_that_it_declines():
    model = make_model([node("Tanh", "x", "a"), node("Abs", "a", "b"), node("Sqrt", "b")], {"x": IMAGE})
    assert [call.provider for call in calls(model, {"x": IMAGE}, provider="xnnpack")] == [
        "native",
        "xnnpack",
        "xnnpack",
    ]


def tower(activation, gain, layers=12):
    """Layers with a skip around each pair, and one around them all."""
    nodes = [node("Conv", "x w", "a0", pads=[1] * 4)]
    for i in range(1, layers + 1):
        nodes.append(node("Conv", f"a{i - 1} w", f"c{i}", pads=[1] * 4))
        if i % 2 == 0:
            nodes.append(node("Add", f"c{i} a{i - 2}", f"s{i}"))
        nodes.append(node(activation, nodes[-1].output[0] + " low high" * (activation == "Clip"), f"a{i}"))
    constants = {"w": noise(6, 6, 3, 3) * np.float32(gain), "low": np.float32(-1), "high": np.float32(6)}
    return make_model([*nodes, node("Sub", f"a{layers} a1")], {"x": IMAGE}, constants=constants)


def test_it_takes_a_whole_run_of_steps_in_one_call():
    model = tower("Clip", 0.1)
    check(model, {"x": IMAGE}, providers=["xnnpack"])
    assert xnnpack_kernels(model, {"x": IMAGE}) == ["subgraph"]


def test_a_whole_run_is_handed_over_when_its_input_holds_nan():
    converted, x = convert(tower("Clip", 0.1, 6)), noise(2, 6, 9, 7)
    x[0, 0, 0, 0] = np.nan
    session, reference = linnet.Session(converted, 1, "xnnpack"), linnet.Session(converted, 1, "reference")
    for feed in ({"x": x}, {"x": IMAGE}, {"x": x}):
        assert_close(session.run(None, feed), reference.run(None, feed))


def test_a_run_ends_before_its_numbers_could_overflow():
    model = tower("Relu", 1e6)
    assert len(calls(model, {"x": IMAGE}, provider="xnnpack", check=False)) > 3
    (last,) = linnet.Session(convert(model, check=False), 1, "xnnpack").run(None, {"x": IMAGE})
    assert np.isnan(last).all()


def test_it_declines_weights_that_are_computed():
    model, feed = single_node("Conv", [IMAGE, noise(5, 6, 3, 3)])
    check(model, feed, providers=["xnnpack"])
    assert xnnpack_kernels(model, feed) == []


@pytest.mark.parametrize("activation", ["Relu", "LeakyRelu", "Selu", "Sigmoid", "HardSigmoid", "HardSwish"])
@pytest.mark.parametrize("x", [IMAGE, SIGNAL], ids=["image", "signal"])
def test_a_residual_and_an_activation_run_in_the_convolutions_call(activation, x):
    rank = x.ndim - 2
    nodes = [
        node("Conv", "x w", "first", pads=[1] * 2 * rank),
        node("Conv", "first w", "second", pads=[1] * 2 * rank),
        node("Add", "second first", "sum"),
        node(activation, "sum", "activated"),
        node("GlobalAveragePool", "activated"),
    ]
    model = make_model(nodes, {"x": x}, ["activated", "y"], constants={"w": noise(6, 6, *[3] * rank) / 6})
    check(model, {"x": x}, providers=["xnnpack"])
    assert xnnpack_kernels(model, {"x": x}) == ["subgraph", "global average pool"]


@each_taken
def test_it_reads_nothing_past_the_callers_input(kernel, op, operands, attributes):
    # With the channels last already, a window reads the input itself.
    perm = (0, *range(2, operands[0].ndim), 1) if "Conv" in op or "Pool" in op else tuple(range(operands[0].ndim))
    x = operands[0].transpose(perm)
    constants = {f"c{i}": operand for i, operand in enumerate(operands[1:])}
    first = node("Transpose", "x", "first", perm=np.argsort(perm).tolist()) if perm else node("Identity", "x", "first")
    model = make_model([first, node(op, ["first", *constants], **attributes)], {"x": x}, constants=constants, opset=22)
    feed = {"x": np.frombuffer(before_a_guard_page(x.tobytes()), np.float32).reshape(x.shape)}
    check(model, feed, oracle(model).run(None, {"x": x}), providers=["xnnpack"])
    assert xnnpack_kernels(model, feed) == [kernel]


@pytest.mark.parametrize("threads", [1, 2])
def test_a_kept_plan_follows_its_tensors_when_the_arena_grows(threads):
    nodes = [
        node("Conv", "x w", "a", pads=[1, 1, 1, 1]),
        node("Conv", "a d", "b", group=16, pads=[1, 1, 1, 1]),
        node("ConvTranspose", "b w", "c", strides=[2, 2]),
        node("AveragePool", "c", "e", kernel_shape=[3, 3], pads=[1, 1, 1, 1]),
        node("MaxPool", "e", kernel_shape=[2, 2]),
    ]
    constants = {"w": noise(16, 8, 3, 3) / 8, "d": noise(16, 1, 3, 3) / 3}
    model = make_model(nodes, {"x": noise(1, 8, 4, 4)}, constants=constants, shapes={"x": [1, 8, "h", "w"]})
    session, theirs = linnet.Session(convert(model), threads, "xnnpack", profiling=True), oracle(model)
    for seed, size in enumerate([5, 20, 5, 90, 20, 5, 90]):
        feed = {"x": noise(1, 8, size, size, seed=seed)}
        assert_close(session.run(None, feed), theirs.run(None, feed))
    assert next(call.threads for call in session.profile if call.provider == "xnnpack") == threads
