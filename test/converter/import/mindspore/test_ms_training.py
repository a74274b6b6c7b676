"""The training operators of .ms files, against finite differences of NumPy formulas."""

from functools import partial

import numpy as np
import pytest
from calculus import clamp, convolve, gradient, gradients, log_softmax, magnitude, sigmoid, windows
from scipy import special

import linnet
from harness import assert_close, convert, noise
from ms_writer import MsModel

ints, byte = np.int32, np.int8
X, DY, ROW, ONE = 4 * noise(3, 4), noise(3, 4, seed=1), 2 + noise(4) / 4, np.float32([1.5])
POSITIVE, CHANCES, LABELS = np.abs(X) + 1, special.expit(DY), ints([2, 0, 2])
IMAGE = noise(2, 5, 6, 4)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.ms"


def assert_floats(got, expected):
    assert_close(got, [np.asarray(each, np.float32) for each in expected])


def check_node(path, name, operands, fields, expected, shapes=None):
    """The float operands are the model's inputs. `shapes` has those that the file declares for its outputs."""
    model, expected = MsModel(), expected if isinstance(expected, tuple) else (expected,)
    feed = {f"x{i}": x for i, x in enumerate(operands) if x.dtype == np.float32}
    inputs = [model.tensor(x, f"x{i}", data=f"x{i}" not in feed) for i, x in enumerate(operands)]
    outputs = [model.tensor(ONE, shape=shape) for shape in shapes or [()] * len(expected)]
    model.node(name, inputs, *fields, outputs=outputs)
    model.save(path, [index for i, index in enumerate(inputs) if f"x{i}" in feed], outputs)
    assert_floats(linnet.Session(convert(path)).run(None, feed), expected)


def elu(x):
    return np.where(x.real > 0, x, (np.exp(x) - 1) / 2)


def of_x(formula, x=X):
    return gradient(formula, DY, x)


def smooth_l1(x):
    return np.where(abs(x - DY) < 2, (x - DY) ** 2 / 4, magnitude(x - DY) - 1)


def binary_entropy(p):
    return -CHANCES[::-1] * np.log(p) - (1 - CHANCES[::-1]) * np.log(1 - p)


def label_losses(scores):
    return -scores[np.arange(3), LABELS]


def sparse_entropy(x):
    return label_losses(log_softmax(x)).mean()


def entropy(x):
    return -(CHANCES * log_softmax(x)).sum(1)


NODES = [
    ("AddGrad", [DY, X, ROW], [], gradients(np.add, DY, X, ROW)),
    ("SubGrad", [DY, ROW, X], [], gradients(np.subtract, DY, ROW, X)),
    ("MulGrad", [DY, X, ONE], [], gradients(np.multiply, DY, X, ONE)),
    ("DivGrad", [DY, X, ROW], [], gradients(np.divide, DY, X, ROW)),
    ("MaximumGrad", [X, ROW, DY], [True, True], gradients(np.maximum, DY, X, ROW)),
    ("MinimumGrad", [X, ROW, DY], [True, True], gradients(np.minimum, DY, X, ROW)),
    ("BiasAddGrad", [IMAGE], [], IMAGE.sum((0, 1, 2))),
    ("NegGrad", [DY], [], -DY),
    ("AbsGrad", [X, DY], [], of_x(magnitude)),
    ("LogGrad", [DY, POSITIVE], [], of_x(np.log, POSITIVE)),
    ("SqrtGrad", [np.sqrt(POSITIVE), DY], [], of_x(np.sqrt, POSITIVE)),
    ("RsqrtGrad", [POSITIVE**-0.5, DY], [], of_x(lambda x: x**-0.5, POSITIVE)),
    ("PowerGrad", [DY, POSITIVE], [2.5, 0.5, 1.0], of_x(lambda x: (x / 2 + 1) ** 2.5, POSITIVE)),
    ("ActivationGrad", [DY, X.clip(0)], [byte(1)], of_x(lambda x: clamp(x, 0, np.inf))),
    ("ActivationGrad", [sigmoid(X), DY], [byte(2)], of_x(sigmoid)),
    ("ActivationGrad", [DY, 2 * X], [byte(3)], of_x(lambda x: clamp(x, 0, 6), 2 * X)),
    ("ActivationGrad", [DY, elu(X)], [byte(4), 0.5], of_x(elu)),
    ("ActivationGrad", [DY, X], [byte(5), 0.25], of_x(lambda x: np.where(x.real > 0, x, x / 4))),
    ("ActivationGrad", [np.tanh(X), DY], [byte(10)], of_x(np.tanh)),
    ("ActivationGrad", [DY, X], [byte(12)], of_x(lambda x: x * clamp(x + 3, 0, 6) / 6)),
    ("ActivationGrad", [DY, X], [byte(13)], of_x(lambda x: clamp(x + 3, 0, 6) / 6)),
    ("ActivationGrad", [DY, X], [byte(19)], of_x(lambda x: x * (1 + special.erf(x / np.sqrt(2))) / 2)),
    ("FlattenGrad", [DY, ints([3, 2, 2])], [], DY.reshape(3, 2, 2)),
    ("DropoutGrad", [DY, np.float32(X > 0)], [0.25], 4 * DY * (X > 0)),
    (
        "StridedSliceGrad",
        [DY, ints([5, 9]), ints([1, 0]), ints([4, 8]), ints([1, 2])],
        [],
        of_x(lambda x: x[1:4, :8:2], np.zeros((5, 9))),
    ),
    (
        "StridedSliceGrad",
        [DY[None], ints([2, 3, 7]), ints([-1, 0, 0, 0]), ints([0, 0, 0, 0]), ints([1, 1, 1, -2])],
        [8, 8, 4, 2, 1],
        of_x(lambda x: x[-1, None, ..., ::-2], np.zeros((2, 3, 7))),
    ),
    ("SmoothL1Loss", [X, DY], [2.0], smooth_l1(X)),
    ("SmoothL1LossGrad", [X, DY, DY], [2.0], of_x(smooth_l1)),
    ("SigmoidCrossEntropyWithLogits", [DY, CHANCES[::-1]], [], binary_entropy(sigmoid(DY))),
    ("SigmoidCrossEntropyWithLogitsGrad", [X, CHANCES[::-1], DY], [], of_x(lambda x: binary_entropy(sigmoid(x)))),
    ("BinaryCrossEntropy", [CHANCES, CHANCES[::-1]], [], binary_entropy(CHANCES).sum()),
    ("BinaryCrossEntropy", [CHANCES, CHANCES[::-1], X], [byte(1)], (X * binary_entropy(CHANCES)).mean()),
    ("BinaryCrossEntropyGrad", [CHANCES, CHANCES[::-1], ONE], [], gradient(binary_entropy, 1.5 / 12, CHANCES)),
    ("BinaryCrossEntropyGrad", [CHANCES, CHANCES[::-1], DY], [byte(2)], of_x(binary_entropy, CHANCES)),
    ("SoftmaxCrossEntropyWithLogits", [X, CHANCES], [], (entropy(X), gradient(entropy, 1, X))),
    ("SparseSoftmaxCrossEntropyWithLogits", [X, LABELS], [], sparse_entropy(X)),
    ("SparseSoftmaxCrossEntropyWithLogits", [X, LABELS], [True], gradient(sparse_entropy, 1, X)),
]


@pytest.mark.parametrize(("name", "operands", "fields", "expected"), NODES, ids=[row[0] for row in NODES])
def test_a_node_has_its_meaning(path, name, operands, fields, expected):
    check_node(path, name, operands, fields, expected)


def test_a_loss_has_the_last_axis_of_size_1_that_its_file_declares(path):
    check_node(path, "SparseSoftmaxCrossEntropyWithLogits", [X, LABELS], [], [sparse_entropy(X)], [(1,)])
    check_node(path, "SoftmaxCrossEntropyWithLogits", [X, CHANCES], [], entropy(X)[:, None], [(3, 1)])


@pytest.mark.parametrize("reduction", range(3))
def test_a_likelihood_weighs_its_classes(path, reduction):
    total = np.asarray(ROW[LABELS].sum())

    def loss(scores):
        terms = ROW[LABELS] * label_losses(scores)
        return [terms.sum(), terms.sum() / total, terms][reduction]

    dloss = noise(*loss(X).shape)
    check_node(path, "NLLLoss", [X, LABELS, ROW], [byte(reduction)], (loss(X), total))
    check_node(path, "NLLLossGrad", [X, dloss, LABELS, ROW, total], [byte(reduction)], gradient(loss, dloss, X))


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [0, 3, 1, 2]], ids=["channels last", "channels first"])
@pytest.mark.parametrize(("groups", "same"), [(1, False), (2, True), (4, False)])
def test_a_convolution_has_its_gradients_whatever_the_order_of_the_shape_operand(path, groups, same, order):
    weight, kernel, strides, dilations = noise(8, 3, 3, 4 // groups), [3, 3], [2, 1], [1, 2]
    padding = {"pad_mode": "same_upper"} if same else {"pads": [0, 2, 1, 3]}
    forward = partial(convolve, groups=groups, strides=strides, dilations=dilations, **padding)
    dy = noise(*forward(IMAGE, weight).shape)
    dx, dweight = gradients(forward, dy, IMAGE, weight)
    window, rest = [ints(1), kernel, strides, dilations, byte(same)], [[0, 1, 2, 3], None, groups]
    check_node(path, "Conv2DBackpropInputFusion", [dy, weight, ints(dx.shape)[order]], [*window, None, *rest], dx)
    check_node(path, "Conv2DBackpropFilterFusion", [dy, IMAGE, ints(weight.shape)[order]], [*window, *rest], dweight)


@pytest.mark.parametrize(("tag", "shape"), [(0, [2, 3, 2, 3]), (1, [2, 2, 3, 3])])
def test_the_tag_of_a_shape_operand_decides_where_both_orders_fit(path, tag, shape):
    model, feed = MsModel(), {"dy": noise(2, 4, 4, 2), "x": noise(2, 5, 6, 3)}
    inputs, sizes = [model.tensor(x, name) for name, x in feed.items()], model.tensor(ints(shape), data=True)
    model.tensors[sizes][3] = ints(tag)
    result = model.node("Conv2DBackpropFilterFusion", [*inputs, sizes], None, [2, 3], [1, 1], [1, 1])
    expected = gradient(partial(convolve, feed["x"]), feed["dy"], np.zeros((2, 2, 3, 3)))
    assert_floats(linnet.Session(convert(model.save(path, inputs, [result]))).run(None, feed), [expected])


@pytest.mark.parametrize("groups", [1, 2])
def test_the_gradient_of_a_transposed_filter_has_the_layout_of_the_files_weight(path, groups):
    """The layer is linear in its weight, so the gradient's product with any weight is that of dy with y."""
    weight, dy, window = noise(4, 3, 2, 6 // groups), noise(2, 10, 10, 6), [[2, 2], [1, 1]]
    model, pads = MsModel(), [0, 1, 1, 1]
    inputs = [model.tensor(IMAGE, "x"), model.tensor(dy, "dy")]
    y = model.node("Conv2dTransposeFusion", [inputs[0], weight], None, [3, 2], *window, None, None, pads, None, groups)
    dweight = model.node("DeConv2DGradFilter", inputs[::-1], 4, 6, [3, 2], None, pads, *window, groups)
    y, dweight = linnet.Session(convert(model.save(path, inputs, [y, dweight]))).run(None, {"x": IMAGE, "dy": dy})
    assert dweight.shape == weight.shape
    assert np.vdot(dweight, weight) == pytest.approx(np.vdot(dy, y), rel=1e-4)


@pytest.mark.parametrize("same", [False, True])
def test_a_pool_has_its_gradient(path, same):
    cover = partial(windows, kernel=[3, 2], strides=[1, 2], pad_mode="same_upper" if same else "explicit")
    for name, forward in {
        "MaxPoolGrad": lambda x: cover(x, fill=-9).max(-1),
        "AvgPoolGrad": lambda x: cover(x).sum(-1) / cover(np.ones_like(x)).sum(-1),
    }.items():
        dy = noise(*forward(IMAGE).shape)
        fields = [[3, 2], [1, 2], byte(1 if same else 2)]
        check_node(path, name, [IMAGE, forward(IMAGE), dy], fields, gradient(forward, dy, IMAGE))


@pytest.mark.parametrize("aligns", [False, True])
@pytest.mark.parametrize("nearest", [False, True])
def test_a_resize_has_its_gradient(path, nearest, aligns):
    def matrix(old, new):
        places = np.linspace(0, old - 1, new) if aligns else np.minimum(np.arange(new) * old / new, old - 1)
        places = np.floor(places + aligns / 2) if nearest else places
        return np.maximum(1 - abs(places[:, None] - np.arange(old)), 0)

    dy = noise(2, 9, 4, 4)
    expected = np.einsum("nyxc,yh,xw->nhwc", dy, matrix(5, 9), matrix(6, 4))
    check_node(path, "ResizeGrad", [dy, ints([5, 6]) if nearest else IMAGE], [byte(nearest), aligns], expected)


def normalised(x, axes, epsilon):
    centred = x - x.mean(axes, keepdims=True)
    return centred / np.sqrt((centred**2).mean(axes, keepdims=True) + epsilon)


@pytest.mark.parametrize("axis", [3, 2])
def test_a_layer_norm_hands_its_statistics_to_its_gradient(path, axis):
    model, dy = MsModel(), noise(*IMAGE.shape, seed=1)
    x = model.tensor(IMAGE, "x")
    _, mean, variance = model.node("LayerNormFusion", [x, ROW, -ROW], axis, 1e-12, True, 3, outputs=3)
    model.save(path, [x], model.node("LayerNormGrad", [x, dy, variance, mean, ROW], axis, 3, outputs=3))
    expected = gradients(lambda x, a, b: normalised(x, tuple(range(axis, 4)), 0) * a + b, dy, IMAGE, ROW, ROW)
    assert_floats(linnet.Session(convert(path)).run(None, {"x": IMAGE}), expected)


@pytest.mark.parametrize("trains", [True, False])
def test_a_batch_norm_in_a_training_file_follows_its_mode(path, trains):
    model, dy, axes = MsModel(), noise(*IMAGE.shape, seed=1), (0, 1, 2)
    x, running = model.tensor(IMAGE, "x"), [model.tensor(ROW, name, data=True) for name in ("mean", "variance")]
    y, scale, offset, *used = model.node("FusedBatchNorm", [x, ROW, -ROW, *running], 0.5, 0.25, int(trains), outputs=5)
    results = model.node("BatchNormGrad", [dy, x, scale, *used, offset], 0.5, trains, outputs=3)
    session = linnet.Session(convert(model.save(path, [x], [y, *results])))

    def forward(x, scale, offset):
        return (normalised(x, axes, 0.5) if trains else (x - ROW) / np.sqrt(ROW + 0.5)) * scale + offset

    assert_floats(
        session.run(None, {"x": IMAGE}), [forward(IMAGE, ROW, -ROW), *gradients(forward, dy, IMAGE, ROW, ROW)]
    )
    moved = [0.75 * ROW + 0.25 * fresh for fresh in (IMAGE.mean(axes), IMAGE.var(axes, ddof=1))]
    assert_floats([session.get_state(info.name) for info in session.state], moved if trains else [])


def test_dropout_drops_only_in_a_training_file(path):
    model, ones = MsModel(), np.ones((50, 50), np.float32)
    x = model.tensor(ones, "x")
    y, mask = model.node("Dropout", [x], 0.25, outputs=2)
    assert_floats(linnet.Session(convert(model.save(path, [x], [y]))).run(None, {"x": ones}), [ones])
    model.save(path, [x], [y, model.node("DropoutGrad", [x, mask], 0.25)])
    dropped, passed_back = linnet.Session(convert(path)).run(None, {"x": ones})
    assert set(np.unique(dropped)) == {0, 4}
    assert dropped.mean() == pytest.approx(1, abs=0.15)
    assert_close(passed_back, dropped)


def descend(state, g):
    state["v"] = 0.9 * state.get("v", 0) + g
    return 0.1 * (g + 0.9 * state["v"])


def damped(state, g):
    state["v"] = 0.9 * state["v"] + 0.5 * g if state else g
    return 0.1 * state["v"]


def adapt(state, g):
    state["m"], state["v"] = 0.9 * state.get("m", 0) + 0.1 * g, 0.75 * state.get("v", 0) + 0.25 * g**2
    return 0.1 * state["m"] / (np.sqrt(state["v"]) + 0.01)


# The operands after the weight, where g is its gradient and 0 and 1 fill its shape; the fields; and the change.
OPTIMISERS = {
    "ApplyMomentum": ([0, 0.1, "g", 0.9], [True], lambda state, g, _: descend(state, g)),
    "SGD": (["g", 0.1, 0, 0.9, 1], [False, 0.5, 0.25], lambda state, g, w: damped(state, g + w / 4)),
    "Adam": ([0, 0, 0.5, 0.36, 0.1, 0.9, 0.75, 0.01, "g"], [True, False], lambda state, g, _: 1.6 * adapt(state, g)),
    "AdamWeightDecay": ([0, 0, 0.1, 0.9, 0.75, 0.01, 0.5, "g"], [], lambda state, g, w: adapt(state, g) + w / 20),
}


@pytest.mark.parametrize("optimiser", OPTIMISERS)
def test_each_run_of_a_training_file_is_a_step(path, optimiser):
    operands, fields, change = OPTIMISERS[optimiser]
    model, feed = MsModel(), {"x": noise(3, 4, 4, 2), "labels": LABELS}
    first = {"filter": noise(3, 3, 3, 2) / 4, "dense": noise(4, 12) / 4}
    x, labels = (model.tensor(value, name) for name, value in feed.items())
    w1, w2 = (model.tensor(value, name, data=True) for name, value in first.items())
    window = [ints(1), [3, 3], [1, 1], [1, 1], byte(2)]
    hidden = model.node("Activation", [model.node("Conv2DFusion", [x, w1], *window)], byte(10))
    flat = model.node("Flatten", [hidden])
    logits = model.node("MatMulFusion", [flat, w2], False, True)
    loss, dlogits = (
        model.node("SparseSoftmaxCrossEntropyWithLogits", [logits, labels], is_grad) for is_grad in (False, True)
    )
    dhidden = model.node("FlattenGrad", [model.node("MatMulFusion", [dlogits, w2]), ints([3, 2, 2, 3])])
    dy = model.node("ActivationGrad", [hidden, dhidden], byte(10))
    slopes = [
        model.node("Conv2DBackpropFilterFusion", [dy, x, ints([3, 2, 3, 3])], *window),
        model.node("MatMulFusion", [dlogits, flat], True),
    ]
    for w, g, like in zip((w1, w2), slopes, first.values(), strict=True):
        given = [
            g if each == "g" else np.full(like.shape if each in (0, 1) else 1, each, np.float32) for each in operands
        ]
        loss = model.node("Depend", [loss, model.node(optimiser, [w, *given], *fields)])
    session = linnet.Session(convert(model.save(path, [x, labels], [loss])))

    def forward(w1, w2):
        return sparse_entropy(np.tanh(convolve(feed["x"], w1)).reshape(3, -1) @ w2.T)

    weights, states = list(first.values()), [{}, {}]
    for _ in range(4):
        assert_floats(session.run(None, feed), [forward(*weights)])
        steps = zip(states, gradients(forward, 1, *weights), weights, strict=True)
        weights = [w - change(state, g, w) for state, g, w in steps]
    assert_floats([session.get_state(name) for name in first], weights)


@pytest.mark.parametrize(
    ("name", "operands", "fields", "reason"),
    [
        ("ActivationGrad", [X, X], [byte(8)], "does not know its activation, number 8"),
        ("BinaryCrossEntropy", [X, X], [byte(3)], "does not know its reduction, number 3"),
        ("ResizeGrad", [IMAGE, IMAGE], [byte(2)], "does not know its method, number 2"),
        ("Conv2DBackpropFilterFusion", [IMAGE, IMAGE], [], "input 2 is missing"),
        ("SGD", [X, X], [], "input rate is missing"),
        ("ApplyMomentum", [X, X, ONE, ROW, ONE], [], r"gradient is .*\[4\], but the weight is"),
    ],
)
def test_a_wrong_node_is_refused_with_the_reason(path, name, operands, fields, reason):
    with pytest.raises(linnet.Error, match=reason):
        check_node(path, name, operands, fields, X)
