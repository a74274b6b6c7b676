"""The .ms importer, on files that the tests write."""

import numpy as np
import onnx
import pytest
from scipy import special

import linnet
from harness import assert_close, command, convert, noise, oracle, refusal
from ms_writer import MsModel
from tracing import op, trace

X = noise(2, 3, 4)
RELU = np.int8(1)
ints = np.int32


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.ms"


def one_node(path, name, x, constants, fields, outputs=1, **options):
    model = MsModel()
    source = model.tensor(x, "x")
    results = model.node(name, [source, *constants], *fields, outputs=outputs)
    return model.save(path, [source], np.atleast_1d(results), **options)


def run(path, *inputs, **options):
    session = linnet.Session(convert(path, **options))
    return session.run(None, {info.name: x for info, x in zip(session.inputs, inputs, strict=True)})


W = noise(5, 12)
NODES = [
    ("Activation", [], [np.int8(16), None, -0.5, 0.25], np.clip(X, -0.5, 0.25)),
    ("AddFusion", [np.float16([1, 2, 3, 4])], [RELU], np.maximum(X + np.float32([1, 2, 3, 4]), 0)),
    ("ExpFusion", [], [2.0, 0.5, 1.0], 2 ** (0.5 * X + 1)),
    ("PowFusion", [np.float32(2)], [3.0, 1.0], (3 * X + 1) ** 2),
    ("ReduceFusion", [ints([1])], [False, np.int8(6), True, 0.5], np.abs(X).sum((1, 2)) / 2),
    ("ArgMaxFusion", [], [2, 2], ints(np.argsort(-X)[..., :2])),
    ("ArgMinFusion", [], [1, 1, False, True], X.min(1)),
    ("FullConnection", [W, W[:, 0]], [True, True, 1], X.reshape(2, 12) @ W.T + W[:, 0]),
    ("ScaleFusion", [W[0, :3], W[1, :3]], [1], X * W[0, :3, None] + W[1, :3, None]),
    (
        "BatchNorm",
        [W[0, :4], W[1, :4] ** 2, np.float32([2])],
        [0.5],
        (X - W[0, :4] / 2) / np.sqrt(W[1, :4] ** 2 / 2 + 0.5),
    ),
    ("GLU", [], [], X[..., :2] * special.expit(X[..., 2:])),
    ("Splice", [], [[0, 1], [2, 0], 8], X[:, [2, 0]].reshape(2, 1, 8)),
    (
        "StridedSlice",
        [ints([1, 0, 0, 0]), ints([2, 0, 0, 0]), ints([1, 1, 1, -2])],
        [8, 8, 4, 2, 1],
        X[1, None, ..., ::-2],
    ),
    ("SliceFusion", [ints([0, 1, 1]), ints([-1, 1, 2])], [], X[:, 1:2, 1:3]),
    (
        "PadFusion",
        [],
        [{0: [{0: np.int64(pair)} for pair in ([0, 0], [1, 2], [0, 1])]}, np.int8(2)],
        np.pad(X, [(0, 0), (1, 2), (0, 1)], "symmetric"),
    ),
    (
        "SpaceToBatchND",
        [ints([2]), ints([[1, 0]])],
        [],
        np.pad(X, [(0, 0), (1, 0), (0, 0)]).reshape(2, 2, 2, 4).transpose(2, 0, 1, 3).reshape(4, 2, 4),
    ),
    ("TileFusion", [ints([2])], [[1]], np.tile(X, (1, 2, 1))),
    ("Shape", [], [], ints(X.shape)),
    (218, [ints(1)], [], np.triu(X, 1)),
]


@pytest.mark.parametrize(("name", "constants", "fields", "expected"), NODES, ids=[str(row[0]) for row in NODES])
def test_a_node_has_its_meaning(path, name, constants, fields, expected):
    assert_close(run(one_node(path, name, X, constants, fields), X), [expected])


@pytest.mark.parametrize(("name", "gates", "state_count"), [("LSTM", 4, 2), ("GRU", 3, 1)])
def test_a_recurrent_layer_agrees_with_onnxruntime(path, name, gates, state_count):
    parameters = [noise(2, 5 * gates, 4), noise(2, 5 * gates, 5), noise(2, 10 * gates)]
    states = [noise(2, 3, 5) + i for i in range(state_count)]
    source = trace(
        lambda x: getattr(op, name)(x, *parameters, None, *states, hidden_size=5, direction="bidirectional"), {"x": X}
    )
    onnx.save(source, path.with_suffix(".onnx"))
    expected = oracle(path.with_suffix(".onnx")).run(None, {"x": X})
    assert_close(run(one_node(path, name, X, parameters + states, [True]), X), expected)


def test_a_real_model_gives_its_recorded_output(shared, tmp_path):
    source = shared / "models/face_isface.ms"
    image = np.fromfile(source.with_suffix(".input"), np.float32).reshape(1, 3, 48, 48).transpose(0, 2, 3, 1)
    expected = np.fromfile(source.with_suffix(".output"), np.float32)[-2:]
    np.testing.assert_allclose(run(source, image)[0].ravel(), expected, rtol=0, atol=1e-5)
    image.tofile(tmp_path / "image.raw")
    said = command("benchmark_model", f"--modelFile={source}", f"--inDataFile={tmp_path / 'image.raw'}").stdout
    assert "Run Benchmark face_isface.ms Success." in said


def test_quantised_tensors_stand_for_their_levels(path):
    model, stored = MsModel(), np.int8([[10, -20], [30, 5]])
    x, y = model.tensor(stored, levels=[(0.5, 2)]), model.tensor(stored, levels=[(2, -1)])
    weight = model.tensor(stored, levels=[(0.25, 0), (0.125, 1)], data=True)
    model.node("MatMulFusion", [x, weight], outputs=[y])
    product = (stored - 2) * 0.5 @ ((stored - [0, 1]) * [0.25, 0.125])
    assert_close(run(model.save(path, [x], [y]), stored), [np.int8(np.rint(product / 2) - 1)])


def test_an_assigned_tensor_is_a_variable(path):
    model = MsModel()
    x, total = model.tensor(X, "x"), model.tensor(X, data=True)
    model.node("AssignAdd", [total, x])
    session = linnet.Session(convert(model.save(path, [x], [model.node("Neg", [total])])))
    assert_close([session.run(None, {"x": X})[0] for _ in range(2)], [-2 * X, -3 * X])


def collatz(path):
    """Counts the steps down to 1: a while, whose body is an if. Each block ends by calling the next."""
    model = MsModel()
    test, body, even, odd, count, after = range(1, 7)

    def block(build, count=2):
        inputs = [model.tensor(ints(0)) for _ in range(count)]
        model.end_block(inputs, [build(*inputs)])
        return inputs

    def partial(target, *arguments):
        return model.node("PartialFusion", arguments, target)

    def jump(target, *arguments):
        return model.node("Call", [partial(target, *arguments)])

    def branch(condition, yes, no, *arguments):
        return model.node(
            "Call", [model.node("Switch", [condition, partial(yes, *arguments), partial(no, *arguments)])]
        )

    inputs = block(lambda n: jump(test, n, ints(0)), 1)
    block(lambda n, steps: branch(model.node("Greater", [n, ints(1)]), body, after, n, steps))
    block(lambda n, steps: branch(model.node("FloorMod", [n, ints(2)]), odd, even, n, steps))
    block(lambda n, steps: jump(count, model.node("FloorDiv", [n, ints(2)]), steps))
    block(
        lambda n, steps: jump(count, model.node("AddFusion", [model.node("MulFusion", [n, ints(3)]), ints(1)]), steps)
    )
    block(lambda n, steps: jump(test, n, model.node("AddFusion", [steps, ints(1)])))
    block(lambda _, steps: steps)
    return model, model.save(path, inputs, model.blocks[-1][2])


def test_tail_calls_become_loops_and_branches(path):
    assert [run(collatz(path)[1], ints(n))[0] for n in (1, 6, 27)] == [0, 8, 111]


def test_a_cycle_without_a_way_out_is_refused(path):
    model = MsModel()
    x = model.tensor(X)
    model.end_block([x], [model.node("Call", [model.node("PartialFusion", [x], 0)])])
    with pytest.raises(linnet.Error, match="no if and no while"):
        convert(model.save(path, [x], [x]))


def test_the_options_cut_and_resize(path):
    model = MsModel()
    x, a, b = model.tensor(X, "x"), model.tensor(X, "a"), model.tensor(X, "b")
    model.node("Neg", [x], outputs=[a])
    model.node("Abs", [a], outputs=[b])
    model.save(path, [x], [model.node("LSTMGrad", [b])])
    assert_close(run(path, X[:1], outputs=["a"], input_shapes={"x": [1, 3, 4]}), [-X[:1]])
    assert_close(run(path, X, inputs=["a"], outputs=["b"]), [np.abs(X)])
    with pytest.raises(linnet.Error, match='no tensor "c"'):
        convert(path, outputs=["c"])


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda path: one_node(path, "Neg", X, [], [], obfuscated=True), "is obfuscated"),
        (lambda path: one_node(path, "GenOP", X, [], []), "obfuscated model"),
        (lambda path: one_node(path, "Neg", X, [], [], identifier=None), "before MindSpore Lite 1.2"),
        (lambda path: path.write_bytes(np.uint32(0x7F3A5ED8).tobytes() + X.tobytes()), "is encrypted"),
        (
            lambda path: path.write_bytes(one_node(path, "AddFusion", X, [X], []).read_bytes()[:-40]),
            "truncated or damaged",
        ),
        (lambda path: path.write_bytes(b""), "is empty"),
        (lambda path: one_node(path, "LSTMGrad", X, [], []), "export the model through ONNX"),
        (
            lambda path: one_node(path, "Crop", X, [], [1]),
            "input reference is missing; the operator is Crop(x, reference)",
        ),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_reason(path, make, reason):
    make(path)
    assert reason in refusal("linnet", "convert", path)
    assert not path.with_suffix(".lnt").exists()


def test_damaged_bytes_give_a_model_or_an_error(path):
    intact, random, refused = collatz(path)[1].read_bytes(), np.random.default_rng(0), 0
    for _ in range(400):
        damaged = bytearray(intact)
        damaged[random.integers(len(damaged))] = random.integers(256)
        path.write_bytes(damaged)
        try:
            convert(path, check=False)
        except linnet.Error:
            refused += 1
    assert 0 < refused < 400
