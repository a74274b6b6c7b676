"""The gradients of arithmetic, activations and moves; the losses, the optimisers and the summaries."""

from functools import partial

import numpy as np
from calculus import clamp, gradient, gradients, log_softmax, magnitude, sigmoid
from scipy import special

from catalogue import T, case, move, onnx_runtime, positive

for a, b in [((2, 3), (2, 3)), ((2, 1, 4), (3, 1)), ((), (2, 3)), ((2, 3, 4), (4,)), ((1, 1), (1, 3))]:
    DY = T(*np.broadcast_shapes(a, b))
    for name, formula in {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide}.items():
        case(f"{name}Grad", [DY, T(*a), positive(*b)], partial(gradients, formula))
    for name, formula in {"Maximum": np.maximum, "Minimum": np.minimum}.items():
        case(f"{name}Grad", [T(*a), T(*b), DY], lambda a, b, dy, f=formula: gradients(f, dy, a, b), only=("float32",))
TIED = [T(of=[1, 2, 3]), T(of=2), T(of=[4, 8, 16])]
case("MaximumGrad", TIED, lambda *_: ([0, 4, 16], 8))
case("MinimumGrad", TIED, lambda *_: ([4, 4, 0], 20))
for shape in [(5,), (2, 3, 4, 5)]:
    case("BiasAddGrad", [T(*shape)], lambda dy: gradient(lambda bias: bias, dy, np.zeros(5)))


def gelu(x):
    return x * (1 + special.erf(x / np.sqrt(2))) / 2


def gelu_tanh(x):
    return x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))) / 2


def elu(x):
    return 1.5 * np.where(x.real > 0, x, 0.5 * (np.exp(x) - 1))


X, FRACTION = T(3, 19), T(3, 19, low=0.05, high=0.95)
for activation, (formula, alpha, beta) in {
    "none": (lambda x: x, 0, 0),
    "clamp": (lambda x: clamp(x, -1, 2), -1, 2),
    "leaky_relu": (lambda x: np.where(x.real > 0, x, x / 4), 0.25, 0),
    "hard_sigmoid": (lambda x: clamp(x / 4 + 0.5, 0, 1), 0.25, 0.5),
    "hard_swish": (lambda x: x * clamp(x / 4 + 0.5, 0, 1), 0.25, 0.5),
    "swish": (lambda x: x * sigmoid(1.5 * x), 1.5, 0),
    "gelu": (gelu, 0, 0),
    "gelu_tanh": (gelu_tanh, 0, 0),
    "softplus": (lambda x: np.log(1 + np.exp(x)), 0, 0),
    "mish": (lambda x: x * np.tanh(np.log(1 + np.exp(x))), 0, 0),
}.items():
    case("ActivationGrad", [X, X], partial(gradient, formula), activation=activation, alpha=alpha, beta=beta)
# These take y, from which the formula's x is recovered.
case(
    "ActivationGrad",
    [X, T(3, 19, low=-0.7, high=1)],
    lambda dy, y: gradient(elu, dy, np.where(y > 0, y / 1.5, np.log1p(y / 0.75))),
    activation="elu",
    alpha=0.5,
    beta=1.5,
)
case("ActivationGrad", [FRACTION, X], lambda y, dy: gradient(sigmoid, dy, special.logit(y)), activation="sigmoid")
case("ActivationGrad", [FRACTION, X], lambda y, dy: gradient(np.tanh, dy, np.arctanh(y)), activation="tanh")
case("TanhGrad", [FRACTION, X], lambda y, dy: gradient(np.tanh, dy, np.arctanh(y)))
case("SqrtGrad", [positive(3, 19), X], lambda y, dy: gradient(np.sqrt, dy, y**2))
case("RsqrtGrad", [positive(3, 19), X], lambda y, dy: gradient(lambda x: x**-0.5, dy, y**-2))
case("GeluGrad", [X, X], partial(gradient, gelu))
case("GeluGrad", [X, X], partial(gradient, gelu_tanh), approximate=1)
case("AbsGrad", [X, X], lambda x, dy: gradient(magnitude, dy, x))
case("LogGrad", [X, positive(3, 19)], partial(gradient, np.log))
case("NegGrad", [X], lambda dy: gradient(np.negative, dy, dy))
for power in (2.5, 1, 0, -2):
    case(
        "PowerGrad",
        [X, positive(3, 19)],
        partial(gradient, lambda x, power=power: (x / 2 + 1) ** power),
        power=power,
        scale=0.5,
        shift=1,
    )
SCORES = log_softmax(np.arange(6).reshape(2, 3) % 4, 0)
case(
    "LogSoftmaxGrad",
    [T(of=SCORES), T(2, 3)],
    lambda y, dy: gradient(partial(log_softmax, axis=0), dy, y),
    axis=0,
    only=("float32", "float64"),
)
case("LogSoftmaxGrad", [T(2, 3, high=0), T(2, 3)], lambda y, dy: dy - np.exp(y) * dy.sum(1, keepdims=True))

move("StopGradient", [T(2, 3)], lambda x: x)
move("AllReduce", [T(2, 3)], lambda x: x)
move("ScalarSummary", [T(1)], lambda x: x, tag="x")
move("TensorSummary", [T(2, 3)], lambda x: x, tag="x")
move("HistogramSummary", [T(2, 3)], lambda x: x, tag="x", buckets=4)
move("FlattenGrad", [T(2, 12), [2, 3, 4]], lambda dy: dy.reshape(2, 3, 4))
for operands, where in [
    ([T(2, 2, 5), [1, 0], [3, 2]], np.s_[1:3, :2]),
    ([T(2, 4, 3), [0, -1], [99, -9], [2, -2], [0, 2]], np.s_[::2, :, ::-2]),
    ([T(0, 4, 5), [2], [2]], np.s_[2:2]),
]:
    case(
        "StridedSliceGrad",
        [operands[0], [3, 4, 5], *operands[1:]],
        lambda dy, where=where: gradient(lambda x: x[where], dy, np.zeros((3, 4, 5))),
    )


def resize(sizes, attributes, onnx_attributes):
    """Resize is linear, so ONNX Runtime's results for unit inputs are its matrix."""

    def expect(dy):
        units = np.eye(12).reshape(12, 1, 3, 4)
        return (onnx_runtime("Resize", units, None, None, [12, 1, *sizes], **onnx_attributes) * dy).sum((1, 2, 3))

    case("ResizeGrad", [T(1, *sizes), [1, 3, 4]], lambda dy: expect(dy).reshape(1, 3, 4), tolerance=1e-5, **attributes)


for sizes in [(3, 4), (6, 7), (2, 9), (2, 3)]:
    for mode, coordinates in [("nearest", "asymmetric"), ("linear", "half_pixel"), ("cubic", "align_corners")]:
        resize(
            sizes,
            {"interpolation": mode, "coordinates": coordinates},
            {"mode": mode, "coordinate_transformation_mode": coordinates},
        )

case("DropoutGrad", [T(2, 3), T(of=[[0, 1, 1], [1, 0, 1]])], lambda dy, mask: dy * mask * 4, keep_prob=0.25)
case("DropoutTraining", [T(2, 3)], lambda x: (x, np.ones_like(x)), keep_prob=1)

LABELS, REDUCTIONS = np.int32([[2, 0, 3], [1, 1, 0]]), {"mean": np.mean, "sum": np.sum, "none": np.asarray}
LOGITS, CHANCES = T(2, 3, 4), T(2, 3, 4, low=0.05, high=0.95)


def likelihood(scores):
    return -np.take_along_axis(scores, LABELS[..., None], -1)[..., 0]


def binary_entropy(p, target):
    return -target * np.log(p) - (1 - target) * np.log(1 - p)


def loss(name, formula, operands, dloss, *weight, **attributes):
    """A loss of a prediction and a target, and its gradient."""
    case(name, [*operands, *weight], formula, **attributes)
    case(
        f"{name}Grad",
        [*operands, dloss, *weight],
        lambda x, target, dloss, *weight: gradient(lambda x: formula(x, target, *weight), dloss, x),
        **attributes,
    )


for reduction, reduce in REDUCTIONS.items():
    each = reduction == "none"
    case("NLLLoss", [LOGITS, LABELS], lambda x, reduce=reduce: reduce(likelihood(x)), reduction=reduction)
    case(
        "NLLLossGrad",
        [LOGITS, LABELS.astype(np.int64), T(2, 3) if each else T()],
        lambda x, dloss, reduce=reduce: gradient(lambda x: reduce(likelihood(x)), dloss, x),
        reduction=reduction,
    )
    for weights in ([], [positive(4)]):
        loss(
            "BinaryCrossEntropy",
            lambda p, target, weight=1, reduce=reduce: reduce(weight * binary_entropy(p, target)),
            [CHANCES, CHANCES],
            LOGITS if each else T(),
            *weights,
            reduction=reduction,
        )
case("BinaryCrossEntropy", [T(of=[0, 0, 1, 1]), T(of=[0, 1, 0, 1])], lambda *_: [0, 100, 100, 0], reduction="none")
loss("SigmoidCrossEntropyWithLogits", lambda x, target: binary_entropy(sigmoid(x), target), [LOGITS, CHANCES], LOGITS)
case("SigmoidCrossEntropyWithLogits", [T(of=[-200, 200, 200]), T(of=[1, 0, 1])], lambda *_: [200, 200, 0])
loss(
    "SmoothL1Loss",
    lambda x, target: np.where(abs(x - target) < 2, (x - target) ** 2 / 4, magnitude(x - target) - 1),
    [LOGITS, LOGITS],
    LOGITS,
    beta=2,
)
loss("SmoothL1Loss", lambda x, target: magnitude(x - target), [LOGITS, LOGITS], LOGITS, beta=0)


def sparse_entropy(x):
    return likelihood(log_softmax(x)).mean()


def entropy(x, target):
    return -(target * log_softmax(x)).sum(-1)


case("SparseSoftmaxCrossEntropyWithLogits", [LOGITS, LABELS], sparse_entropy)
case("SparseSoftmaxCrossEntropyWithLogits", [LOGITS, LABELS], partial(gradient, sparse_entropy, 1), is_grad=1)
case(
    "SoftmaxCrossEntropyWithLogits",
    [LOGITS, CHANCES],
    lambda x, target: (entropy(x, target), gradient(partial(entropy, target=target), 1, x)),
)
case("SoftmaxCrossEntropyWithLogits", [T(of=[[0, -np.inf]]), T(of=[[1, 0]])], lambda *_: ([0], [[0, 0]]))


# The optimisers, as their papers and PyTorch's manual give them.
def sgd(w, g, rate, velocity, momentum, is_first, *, nesterov=0, dampening=0, weight_decay=0):
    g = g + weight_decay * w
    velocity = g if is_first or not momentum else momentum * velocity + (1 - dampening) * g
    return w - rate * (g + momentum * velocity if nesterov else velocity), velocity, 0 * is_first


def apply_momentum(w, velocity, rate, g, momentum, *, nesterov):
    return sgd(w, g, rate, velocity, momentum, 0, nesterov=nesterov)[:2]


def adam(w, m, v, power1, power2, rate, beta1, beta2, epsilon, g, *, nesterov=0):
    m, v = beta1 * m + (1 - beta1) * g, beta2 * v + (1 - beta2) * g**2
    ahead = beta1 * m + (1 - beta1) * g if nesterov else m
    return w - rate * np.sqrt(1 - power2) / (1 - power1) * ahead / (np.sqrt(v) + epsilon), m, v


def adam_weight_decay(w, m, v, rate, beta1, beta2, epsilon, decay, g):
    return adam(w - rate * decay * w, m, v, 0, 0, rate, beta1, beta2, epsilon, g)


def centered_rms_prop(w, velocity, square, mean, g, rate, rho, momentum, epsilon):
    square, mean = rho * square + (1 - rho) * g**2, rho * mean + (1 - rho) * g
    velocity = momentum * velocity + g / (np.sqrt(square - mean**2) + epsilon)
    return w - rate * velocity, velocity, square, mean


def numbers(*values):
    return [T(of=value) for value in values]


SQUARES = positive(3, 19)
for options in ({}, {"nesterov": 1, "weight_decay": 0.25}, {"dampening": 0.25, "weight_decay": 0.5}):
    for momentum, is_first in [(0.9, 0), (0.9, 1), (0, 0)]:
        case("SGD", [X, X, T(of=0.1), X, *numbers(momentum, is_first)], partial(sgd, **options), **options)
case("SGD", [X, X, T(of=0.1), X, T(of=0.9), positive(3, 19)], lambda *x: (*sgd(*x[:5], 1)[:2], 0 * x[5]))
for options in ({"nesterov": 0}, {"nesterov": 1}):
    case("ApplyMomentum", [X, X, T(of=[0.1]), X, T(of=0.9)], partial(apply_momentum, **options), **options)
    case("Adam", [X, X, SQUARES, *numbers(0.8, 0.6, 0.1, 0.9, 0.7, 0.01), X], partial(adam, **options), **options)
case("AdamWeightDecay", [X, X, SQUARES, *numbers(0.1, 0.9, 0.7, 0.01, 0.2), X], adam_weight_decay)
case("CenteredRMSProp", [X, X, SQUARES, FRACTION, X, *numbers(0.1, 0.7, 0.9, 0.01)], centered_rms_prop)
