"""The gradient of each operator agrees with central differences of its forward pass in float64."""

import numpy as np
import pytest
from onnx import TensorProto

import linnet
from harness import convert, make_model, node, noise

DOMAINS = {"ai.linnet": 1, "com.microsoft": 1}
CASES = {}


def ints(*numbers):
    return np.array(numbers, np.int64)


def case(name, nodes, *, fixed=None, opset=23, open_axes=None, **trained):
    """`trained` maps names to shapes or arrays. Those named a, b and c stand for activations, and the rest for weights.

    In `fixed`, float64 arrays take the type of the model. `open_axes` limits the sizes of activations that may vary.
    """
    arrays = {
        key: noise(*value, seed=index) if isinstance(value, tuple) else np.asarray(value, np.float32)
        for index, (key, value) in enumerate(trained.items())
    }
    assert name not in CASES
    CASES[name] = (nodes if isinstance(nodes, list) else [nodes], arrays, fixed or {}, opset, open_axes)


def own(op, *operands, **attributes):
    return node(op, *operands, domain="ai.linnet", **attributes)


POSITIVE, SMALL = np.abs(noise(3, 4)) + 0.5, np.tanh(noise(3, 4)) * 0.8

FUNCTIONS = """Abs Asinh Atan Celu Cos Cosh Elu Erf Exp Gelu HardSigmoid HardSwish LeakyRelu LogSoftmax Mish Neg Relu
Selu Sigmoid Sin Sinh Softmax Softplus Softsign Tanh LpNormalization"""
for op in FUNCTIONS.split():
    case(op, node(op, "a"), a=(3, 4))
for op in ("Log", "Sqrt", "Reciprocal"):
    case(op, node(op, "a"), a=POSITIVE)
for op in ("Asin", "Acos", "Atanh", "Tan"):
    case(op, node(op, "a"), a=SMALL)
for op in ("Erfc", "Expm1", "Log1p", "Rsqrt", "Square", "Dropout"):
    case(op, own(op, "a"), a=POSITIVE)
case("Acosh", node("Acosh", "a"), a=POSITIVE + 1)
case("Gelu with tanh", node("Gelu", "a", approximate="tanh"), a=(3, 4))
case("swish", [node("Sigmoid", "a", "s"), node("Mul", "a s")], a=(3, 4))
case("LeakyRelu that folds", node("LeakyRelu", "a", alpha=-0.5), a=(3, 4))
case("Softmax along the first axis", node("Softmax", "a", axis=0), a=(3, 4))
case("Clip", node("Clip", "a low high"), a=(3, 4), fixed={"low": np.array(-0.5), "high": np.array(0.7)})
case("Clip to a result", [node("ReduceMean", "b", "m", keepdims=0), node("Clip", "a m")], a=(3, 4), b=(2,))

for op in ("Add", "Sub", "Mul", "Div", "Max", "Min"):
    case(op, node(op, "a b"), a=(2, 1, 4), b=POSITIVE[:, :1])
    case(f"{op} with a weight", node(op, "a w"), a=(2, 3, 4), w=POSITIVE[0])
case("a value with itself", node("Mul", "a a"), a=(3, 4))
case("Pow", node("Pow", "a b"), a=POSITIVE, b=(4,))
case("cube", node("Pow", "a p"), a=(3, 4), fixed={"p": np.array(3.0)})
case("Mod", node("Mod", "a b", fmod=1), a=(3, 4), b=POSITIVE[0] / 2)
case("FloorMod", own("FloorMod", "a b"), a=(3, 4), b=POSITIVE[0] / 2)
case("PRelu", node("PRelu", "a w"), a=(2, 3, 4), w=(3, 1))
case("Where", node("Where", "m a b"), a=(3, 4), b=(4,), fixed={"m": noise(3, 1) > 0})
case("a step beside a slope", [node("Floor", "a", "f"), node("Mul", "a f")], a=(3, 4))

for op in ("Sum", "Mean", "Prod", "Max", "Min", "LogSumExp", "SumSquare", "L1", "L2"):
    case(f"Reduce{op}", node(f"Reduce{op}", "a axes", keepdims=0), a=(2, 3, 4), fixed={"axes": ints(0, -1)})
case("ReduceMean of all", node("ReduceMean", "a"), a=(2, 3))
case("ReduceProd over a zero", node("ReduceProd", "a axes"), a=[[0, 2, 3], [0, 0, 1]], fixed={"axes": ints(1)})
case("CumSum", node("CumSum", "a axis", exclusive=1), a=(3, 4), fixed={"axis": np.array(1)})
case("TopK", [node("TopK", "a k", "v i"), node("Neg", "v")], a=(3, 5), fixed={"k": ints(2)})

case("Transpose", node("Transpose", "a", perm=[1, 2, 0]), a=(2, 3, 4))
case("Flatten", node("Flatten", "a"), a=(2, 3, 4))
case("Expand", node("Expand", "a s"), a=(3, 1), fixed={"s": ints(2, 3, 4)})
case("Tile", node("Tile", "a r"), a=(2, 3), fixed={"r": ints(2, 3)})
case("Concat", node("Concat", "a w a", axis=-1), a=(2, 3), w=(2, 1))
case("Split", [node("Split", "a s", "p q r", axis=1), node("Mul", "p r")], a=(2, 5), fixed={"s": ints(2, 1, 2)})
case("Stack", own("Stack", "a b", axis=1), a=(2, 3), b=(2, 3))
case(
    "Slice",
    node("Slice", "a s e x t"),
    a=(5, 6),
    fixed={"s": ints(-1, 1), "e": ints(0, 9), "x": ints(1, 0), "t": ints(-2, 3)},
)
case("Gather", node("Gather", "a i", axis=1), a=(2, 4, 3), fixed={"i": np.array([[0, -1], [3, 0]])})
case("Gather of one", node("Gather", "a i", axis=1), a=(2, 4, 3), fixed={"i": np.array(2)})
case("GatherElements", node("GatherElements", "a i", axis=1), a=(2, 4), fixed={"i": np.array([[0, 0], [3, -2]])})
case("GatherND", node("GatherND", "a i"), a=(3, 4, 2), fixed={"i": np.array([[0, 1], [2, 3], [0, 1]])})
for reduction in ("none", "add"):
    case(
        f"ScatterND {reduction}",
        node("ScatterND", "a i b", reduction=reduction),
        a=(4, 3),
        b=(2, 3),
        fixed={"i": np.array([[3], [1]])},
    )
case("ScatterElements", node("ScatterElements", "a i b", axis=1), a=(2, 4), b=(2, 1), fixed={"i": np.array([[3], [1]])})
for mode in ("constant", "reflect", "edge"):
    case(f"Pad {mode}", node("Pad", "a p", mode=mode), a=(3, 4), fixed={"p": ints(1, 2, -1, 1)})
case("Trilu", node("Trilu", "a"), a=(3, 4))
case("DepthToSpace", node("DepthToSpace", "a", blocksize=2), a=(1, 8, 2, 3), open_axes=[0, 2, 3])
case("SpaceToDepth", node("SpaceToDepth", "a", blocksize=2), a=(1, 2, 2, 4), open_axes=[0, 2, 3])
case("ReverseSequence", node("ReverseSequence", "a n"), a=(4, 2), fixed={"n": ints(3, 4)})
for mode in ("nearest", "linear", "cubic"):
    case(
        f"Resize {mode}",
        node("Resize", "a _ s", mode=mode),
        a=(1, 2, 3, 4),
        fixed={"s": np.array([1, 1, 2, 0.7], np.float32)},
    )

for name, (left, right) in {
    "matrices": ((3, 4), (4, 2)),
    "batches": ((2, 1, 3, 4), (3, 4, 2)),
    "row": ((4,), (2, 4, 3)),
    "column": ((2, 3, 4), (4,)),
    "dot": ((4,), (4,)),
}.items():
    case(f"MatMul of {name}", node("MatMul", "a b"), a=left, b=right)
case("a weight on the left", node("MatMul", "w a"), a=(2, 4, 3), w=(5, 4))
case("Gemm", node("Gemm", "a w v", transB=1, alpha=0.5, beta=2.0), a=(3, 4), w=(5, 4), v=(5,))
case("Einsum", node("Einsum", "a b", equation="bij,bkj->bik"), a=(2, 3, 4), b=(2, 5, 4))
case(
    "a dense layer with all of its epilogue",
    [node("MatMul", "a w", "p"), node("Add", "p v", "q"), node("Add", "q a", "r"), node("Gelu", "r")],
    a=(2, 3, 4),
    w=(4, 4),
    v=(4,),
)
case(
    "a weight that is used twice",
    [node("MatMul", "a w", "p"), node("Transpose", "w", "t"), node("MatMul", "p t")],
    a=(3, 4),
    w=(4, 2),
)

WINDOWS = {
    "padded": {"pads": [1, 0, 2, 1]},
    "padded past the kernel": {"pads": [3, 0, 0, 2]},
    "strided": {"strides": [2, 3], "pads": [1, 1, 1, 0]},
    "dilated": {"dilations": [2, 1], "strides": [1, 2]},
    "same": {"auto_pad": "SAME_UPPER", "strides": [2, 2]},
    "same, lower": {"auto_pad": "SAME_LOWER"},
}
for name, window in WINDOWS.items():
    case(f"Conv {name}", node("Conv", "a w v", **window), a=(2, 2, 6, 5), w=(3, 2, 3, 2), v=(3,))
    case(f"ConvTranspose {name}", node("ConvTranspose", "a w v", **window), a=(2, 2, 3, 3), w=(2, 3, 3, 2), v=(3,))
case("Conv in groups", node("Conv", "a w", group=2, pads=[1, 1, 1, 1]), a=(1, 4, 4, 3), w=(6, 2, 3, 3))
for stride in (1, 2):
    case(
        f"depthwise Conv by {stride}",
        node("Conv", "a w", group=3, pads=[1] * 4, strides=[stride] * 2),
        a=(2, 3, 4, 5),
        w=(3, 1, 3, 3),
    )
case("Conv along a line", node("Conv", "a w", strides=[2]), a=(2, 2, 8), w=(3, 2, 3))
case("Conv in a volume", node("Conv", "a w", pads=[1, 0, 0, 0, 1, 0]), a=(1, 2, 3, 3, 3), w=(2, 2, 2, 2, 2))
case(
    "ConvTranspose in groups",
    node("ConvTranspose", "a w", group=2, strides=[2, 2], output_padding=[1, 0]),
    a=(1, 4, 2, 3),
    w=(4, 3, 2, 2),
)
case("ConvTranspose to a size", node("ConvTranspose", "a w", strides=[2], output_shape=[6]), a=(1, 2, 3), w=(2, 2, 3))
case(
    "a residual block",
    [
        node("Conv", "a w", "p", pads=[1] * 4),
        node("BatchNormalization", "p g v m s", "q"),
        node("Add", "q a", "r"),
        node("Relu", "r"),
    ],
    a=(2, 3, 4, 4),
    w=(3, 3, 3, 3),
    g=(3,),
    v=(3,),
    fixed={"m": np.array([0.1, -1, 2]), "s": np.array([0.5, 1, 3])},
)
for op in ("MaxPool", "AveragePool"):
    case(op, node(op, "a", kernel_shape=[3, 2], strides=[2, 2], pads=[1, 0, 1, 1], ceil_mode=1), a=(2, 2, 6, 5))
    case(f"Global{op}", node(f"Global{op}", "a"), a=(2, 2, 3, 4))
case(
    "Col2Im",
    node("Col2Im", "a size block", strides=[1, 2], pads=[1, 0, 0, 1]),
    a=(2, 8, 8),
    fixed={"size": np.array([4, 4]), "block": np.array([2, 2])},
)
case("LRN", node("LRN", "a", size=4, alpha=0.5), a=(2, 5, 2, 2))

case("LayerNormalization", node("LayerNormalization", "a g v", axis=1), a=(2, 3, 4), g=(3, 4), v=(3, 4))
case("RMSNormalization", node("RMSNormalization", "a g"), a=(2, 3, 4), g=(4,))
case("InstanceNormalization", node("InstanceNormalization", "a g v"), a=(2, 3, 4, 2), g=(3,), v=(3,))
case("GroupNormalization", node("GroupNormalization", "a g v", num_groups=2), a=(2, 4, 3, 2), g=(4,), v=(4,))
case("BatchNormTraining", own("BatchNormTraining", "a g v"), a=(3, 2, 4), g=(4,), v=(4,))

# The backward pass of these computes results a second time, or sums products by channel in one pass.
for op in ("Relu", "Gelu"):
    case(
        f"a pooled first layer with {op}",
        [
            node("Conv", "a w v", "p", pads=[1] * 4),
            node(op, "p", "q"),
            node("MaxPool", "q", "r", kernel_shape=[2, 2], strides=[2, 2]),
            node("Conv", "r u"),
        ],
        a=(2, 2, 4, 5),
        w=(3, 2, 3, 3),
        v=(3,),
        u=(2, 3, 1, 1),
    )
    case(
        f"BatchNormTraining with a residual and {op}",
        [own("BatchNormTraining", "a g v", "p"), node("Add", "p a", "q"), node(op, "q", "r"), node("MatMul", "r w")],
        a=(2, 3, 2, 4),
        g=(4,),
        v=(4,),
        w=(4, 2),
    )
case(
    "a scale by channel",
    [node("Tanh", "a", "p"), node("Mul", "p g", "q"), node("MatMul", "q w")],
    a=(2, 3, 2, 4),
    g=(4,),
    w=(4, 2),
    open_axes=[0, 1, 2],
)
case(
    "a gate by channel",
    [node("ReduceMean", "a axes", "p"), node("Sigmoid", "p", "q"), node("Mul", "a q")],
    a=(1, 3, 2, 4),
    fixed={"axes": ints(1, 2)},
)

case("Attention", node("Attention", "a b c m"), a=(2, 2, 3, 4), b=(2, 2, 5, 4), c=(2, 2, 5, 3), m=(3, 5))
case(
    "causal Attention in groups",
    node("Attention", "a b c", is_causal=1),
    a=(1, 4, 3, 2),
    b=(1, 2, 3, 2),
    c=(1, 2, 3, 2),
)
case(
    "Attention with a softcap", node("Attention", "a b c", softcap=1.5), a=(1, 2, 3, 4), b=(1, 2, 5, 4), c=(1, 2, 5, 3)
)
case("attention with sinks", own("ScaledAttention", "a a a _ w", causal=1), a=(1, 2, 3, 4), w=(2,))
case(
    "attention with a fill",
    own("ScaledAttention", "a a a m", max_fill=-1.0),
    a=(1, 2, 3, 4),
    fixed={"m": np.array([0.5, -1.0, 0.0])},
)
case(
    "attention with relative positions",
    own("ScaledAttention", "a b b _ _ _ _ v w", scale=0.5),
    a=(1, 2, 3, 4),
    b=(1, 2, 5, 4),
    v=(3, 4),
    w=(3, 4),
)
case("attention to itself", own("ScaledAttention", "a a a", scale=0.5), a=(1, 2, 3, 4))
for interleaved in (0, 1):
    case(
        f"RotaryEmbedding {interleaved}",
        [
            node("Cos", "w", "p"),
            node("Sin", "v", "q"),
            own("RotaryEmbedding", "a p q", interleaved=interleaved, rotated_width=4),
        ],
        a=(2, 3, 6),
        w=(3, 2),
        v=(3, 2),
        open_axes=[0, 1],
    )

LENGTHS = {"n": np.array([4, 2, 0], np.int32)}
for op, gates in {"RNN": 1, "GRU": 3, "LSTM": 4}.items():
    weights = {"a": (4, 3, 2), "w": (2, gates * 3, 2), "r": (2, gates * 3, 3), "v": (2, gates * 6), "h": (2, 3, 3)}
    both = [node(op, "a w r v n h", "s l", hidden_size=3, direction="bidirectional"), node("Add", "s l")]
    case(f"{op} both ways with lengths", both, fixed=LENGTHS, **weights)
    case(
        f"{op} to its last state",
        node(op, "a w r", "_ y", hidden_size=3),
        a=(4, 3, 2),
        w=(1, gates * 3, 2),
        r=(1, gates * 3, 3),
    )
case(
    "GRU as in PyTorch",
    node("GRU", "a w r v", hidden_size=3, linear_before_reset=1),
    a=(4, 2, 2),
    w=(1, 9, 2),
    r=(1, 9, 3),
    v=(1, 18),
)
case(
    "LSTM with all options",
    [
        node(
            "LSTM",
            "a w r _ _ h k p",
            "s _ l",
            hidden_size=2,
            input_forget=1,
            clip=1.5,
            activations=["HardSigmoid", "Softsign", "Elu"],
        ),
        node("Add", "s l"),
    ],
    a=(3, 2, 2),
    w=(1, 8, 2),
    r=(1, 8, 2),
    h=(1, 2, 2),
    k=(1, 2, 2),
    p=(1, 6),
)


def constants_as(dtype, fixed):
    return {name: value.astype(dtype) if value.dtype == np.float64 else value for name, value in fixed.items()}


def forward_in_float64(nodes, arrays, fixed, opset):
    feed = {name: value.astype(np.float64) for name, value in arrays.items()}
    model = make_model(nodes, feed, ["y"], constants=constants_as(np.float64, fixed), opset=opset, domains=DOMAINS)
    session = linnet.Session(convert(model, optimize=False, check=False), provider="reference")
    return feed, lambda: session.run(None, feed)[0]


def trainable_model(nodes, arrays, fixed, opset, open_axes):
    """Each activation is a weight plus an input of zeros, in that input's shape, which may be left open."""
    zeros = {f"{name} input": np.zeros_like(arrays[name]) for name in "abc" if name in arrays}
    constants, starts, shapes = constants_as(np.float32, fixed), [], {}
    for name, value in arrays.items():
        given = f"{name} input"
        constants[f"{name} weight" if given in zeros else name] = value
        if given in zeros:
            shapes[given] = [
                f"{name}{axis}" if open_axes is None or axis in open_axes else size
                for axis, size in enumerate(value.shape)
            ]
            starts += [
                node("Shape", [given], [f"{name} shape"]),
                node("Reshape", [f"{name} weight", f"{name} shape"], [f"{name} shaped"]),
                node("Add", [f"{name} shaped", given], [name]),
            ]
    return make_model(
        starts + nodes, zeros, ["y"], constants=constants, shapes=shapes, opset=opset, domains=DOMAINS
    ), zeros


@pytest.mark.parametrize("name", CASES)
def test_the_gradient_agrees_with_finite_differences(name):
    nodes, arrays, fixed, opset, open_axes = CASES[name]
    point, forward = forward_in_float64(nodes, arrays, fixed, opset)
    labels = noise(*forward().shape, seed=99)
    step, expected = 1e-6, {}
    for key, value in point.items():
        expected[key] = np.zeros_like(value)
        for index in np.ndindex(value.shape):
            losses, middle = [], value[index]
            for shift in (step, -step):
                value[index] = middle + shift
                losses.append(np.mean((forward() - labels) ** 2))
            value[index] = middle
            expected[key][index] = (losses[0] - losses[1]) / (2 * step)

    pattern = "|".join(f"{key}( weight)?" for key in arrays)
    for axes, optimize, provider in (
        ([], True, "native"),
        (open_axes, True, "native"),
        (open_axes, False, "reference"),
    ):
        model, zeros = trainable_model(nodes, arrays, fixed, opset, axes)
        trainer = linnet.Trainer(
            convert(model, trainable=pattern, loss="mse", optimize=optimize, check=False), provider=provider
        )
        assert trainer.accumulate({**zeros, "labels": labels}) == pytest.approx(
            np.mean((forward() - labels) ** 2), rel=1e-4
        )
        gradients = {key.removesuffix(" weight"): value for key, value in trainer.gradients().items()}
        assert gradients.keys() == expected.keys()
        for key, want in expected.items():
            np.testing.assert_allclose(
                gradients[key], want, rtol=1e-3, atol=1e-6 + 1e-5 * np.abs(want).max(), err_msg=key
            )


def softplus(x):
    return np.logaddexp(0, x)


def cross_entropy(y, labels, axis):
    return np.mean(
        np.log(np.exp(y).sum(axis)) - np.take_along_axis(y, np.expand_dims(labels, axis), axis).squeeze(axis)
    )


CLASSES, CHANCES = np.random.default_rng(0).integers(0, 3, (2, 3, 3)), np.abs(np.tanh(noise(2, 3)))
LOSSES = {
    "logits": ("cross_entropy", "Identity", (2, 3), CLASSES[:, 0, 0], lambda y, t: cross_entropy(y, t, -1)),
    "probabilities": ("cross_entropy", "Softmax", (2, 3), CLASSES[:, 0, 0], lambda y, t: cross_entropy(y, t, -1)),
    "tokens": ("cross_entropy", "LogSoftmax", (2, 3, 4), CLASSES[:, 0], lambda y, t: cross_entropy(y, t, -1)),
    "pixels": ("cross_entropy", "Identity", (2, 4, 3, 3), CLASSES, lambda y, t: cross_entropy(y, t, 1)),
    "bce of logits": ("bce", "Identity", (2, 3), CHANCES, lambda y, t: np.mean(softplus(y) - y * t)),
    "bce of probabilities": ("bce", "Sigmoid", (2, 3), CHANCES, lambda y, t: np.mean(softplus(y) - y * t)),
    "smooth_l1": (
        "smooth_l1",
        "Identity",
        (2, 3),
        CHANCES,
        lambda y, t: np.mean(np.where(abs(y - t) < 1, (y - t) ** 2 / 2, abs(y - t) - 0.5)),
    ),
}


@pytest.mark.parametrize("name", LOSSES)
def test_the_loss_and_its_gradient_follow_the_formula(name):
    loss, last, shape, labels, formula = LOSSES[name]
    x, w = noise(*shape), noise(*shape[1:]).astype(np.float64)
    model = make_model(
        [node("Add", "x w", "z"), node(last, "z")],
        {"x": x},
        constants={"w": w.astype(np.float32)},
        shapes={"x": ["n", *shape[1:]]},
    )
    trainer = linnet.Trainer(convert(model, trainable="w", loss=loss))
    feed = {"x": x, "labels": labels}
    assert trainer.accumulate(feed) == trainer.evaluate(feed) == pytest.approx(formula(x + w, labels), rel=1e-5)
    shifts = np.eye(w.size).reshape(-1, *w.shape) * 1e-6
    expected = [(formula(x + w + shift, labels) - formula(x + w - shift, labels)) / 2e-6 for shift in shifts]
    np.testing.assert_allclose(trainer.gradients()["w"].ravel(), expected, rtol=1e-4, atol=1e-7)


def test_a_float16_model_has_float32_weights_and_gradients():
    x, w = noise(4, 3).astype(np.float16), noise(3, 2).astype(np.float16)
    model = make_model(
        [node("MatMul", "x w", "p"), node("Cast", "p", "q", to=TensorProto.FLOAT16), node("Tanh", "q")],
        {"x": x},
        constants={"w": w},
    )
    trainer = linnet.Trainer(convert(model, trainable="w", loss="mse"))
    trainer.accumulate({"x": x, "labels": np.zeros((4, 2), np.float32)})
    y = np.tanh(x.astype(np.float64) @ w)
    assert trainer.weights()["w"].dtype == np.float32
    np.testing.assert_allclose(trainer.gradients()["w"], x.T @ (2 * y * (1 - y * y) / y.size), atol=2e-3)
