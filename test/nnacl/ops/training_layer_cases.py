"""The gradients of convolutions, pools, norms and LSTM, and the norms as they train."""

from functools import partial

import numpy as np
from calculus import clamp, convolve, gradient, gradients, sigmoid, windows

from catalogue import T, case, fixed, positive

WIDE = ("float32", "float64")


def small(*shape):
    return T(*shape, low=-1, high=1)


def convolution(x_shape, w_shape, transposed=None, **attributes):
    """`transposed` has the further attributes with which a transposed convolution restores the shape of x."""
    forward, no_x, no_w = partial(convolve, **attributes), np.zeros(x_shape), np.zeros(w_shape)
    narrow, groups = small(*forward(no_x, no_w).shape), attributes.get("groups", 1)
    of_input = lambda dy, w: gradient(lambda x: forward(x, w), dy, no_x)  # noqa: E731
    of_filter = lambda dy, x: gradient(partial(forward, x), dy, no_w)  # noqa: E731
    case("Conv2DBackpropInputFusion", [narrow, small(*w_shape), list(x_shape)], of_input, **attributes)
    case("Conv2DBackpropFilterFusion", [narrow, small(*x_shape), list(w_shape)], of_filter, **attributes)
    if groups == x_shape[-1]:
        window = {key: value for key, value in attributes.items() if key != "groups"}
        case("DepthwiseBackpropInput", [narrow, small(*w_shape), list(x_shape)], of_input, **window)
        case("DepthwiseBackpropFilter", [narrow, fixed(*x_shape), list(w_shape)], of_filter, **window)
    if transposed is not None:
        # A transposed convolution is the adjoint of the one whose weight has each group's channels swapped.
        swapped = [x_shape[-1], *w_shape[1:-1], w_shape[0] // groups]
        swap = lambda w: w.reshape(groups, swapped[-1], -1, w_shape[-1]).swapaxes(1, 3).reshape(swapped)  # noqa: E731
        operands = [small(*x_shape), narrow, swapped]
        case("DeConv2DGradFilter", operands, lambda dy, x: swap(of_filter(x, dy)), **attributes, **transposed)


convolution((2, 4, 5, 2), (3, 3, 2, 2), {})
convolution((2, 3, 3, 2), (3, 1, 1, 2), {}, pads=[1, 0, 2, 1])
convolution((1, 6, 5, 2), (3, 3, 2, 2), {"output_padding": [1, 0]}, strides=[2, 1], pads=[1, 0, 1, 2])
convolution((1, 6, 6, 4), (6, 2, 2, 2), {"output_padding": [0, 2]}, groups=2, dilations=[2, 3], strides=[1, 3])
convolution((1, 4, 6, 2), (2, 3, 3, 2), {}, strides=[2, 2], pad_mode="same_upper")
convolution((1, 4, 6, 2), (2, 2, 3, 2), {}, strides=[1, 2], pad_mode="same_lower")
convolution((1, 5, 6, 2), (2, 3, 1, 2), strides=[2, 3], pad_mode="same_upper")
convolution((2, 5, 4, 3), (3, 3, 3, 1), {}, groups=3, pads=[1, 1, 1, 1])
convolution((1, 7, 5, 2), (4, 2, 3, 1), groups=2, strides=[2, 2], dilations=[2, 1], pad_mode="same_lower")
convolution((2, 9, 3), (2, 3, 3), {}, strides=[2], dilations=[2], pads=[3, 1])
convolution((2, 8, 2), (2, 3, 1), {"output_padding": [1]}, groups=2, strides=[2])
convolution((1, 3, 4, 3, 2), (2, 2, 2, 3, 2), {}, strides=[1, 2, 1], pads=[1, 0, 1, 0, 0, 1])
convolution((1, 3, 4, 3, 2), (2, 2, 2, 2, 1), groups=2, strides=[2, 1, 2], pad_mode="same_upper")


def pool(shape, kernel, overhang=None, **window):
    """`overhang` has the pads that give the windows which ceil_mode does."""
    x = np.random.default_rng(0).permutation(np.prod(shape)).reshape(shape) / 64 - 1
    cover = partial(windows, kernel=kernel, **window | ({"pads": overhang} if overhang else {}))
    attributes = {"kernel": kernel, "ceil_mode": int(bool(overhang)), **window}
    peaks = lambda x: cover(x, fill=-9).max(-1)  # noqa: E731
    operands = [T(of=x), T(of=peaks(x)), small(*peaks(x).shape)]
    case("MaxPoolGrad", operands, lambda x, _, dy: gradient(peaks, dy, x), **attributes)
    for count_padding in [0] if overhang else [0, 1]:
        counts = cover(np.ones(shape), fill=count_padding).sum(-1)
        expect = lambda x, _, dy, counts=counts: gradient(lambda x: cover(x).sum(-1) / counts, dy, x)  # noqa: E731
        case("AvgPoolGrad", operands, expect, count_padding=count_padding, **attributes)


pool((2, 4, 4, 3), [2, 2], strides=[2, 2])
pool((1, 6, 5, 2), [3, 2], strides=[2, 1], pads=[1, 0, 1, 1])
pool((1, 6, 5, 2), [2, 2], dilations=[2, 3], pad_mode="same_upper")
pool((1, 6, 5, 2), [3, 2], [0, 0, 1, 1], strides=[2, 2])
pool((2, 8, 3), [3], strides=[2], pad_mode="same_lower")
pool((1, 3, 4, 5, 2), [2, 3, 2], strides=[1, 1, 3], pads=[1, 1, 0, 0, 1, 0])
TIED = [T(of=np.ones((1, 4, 1))), T(of=np.ones((1, 2, 1))), T(of=[[[2], [3]]])]
case("MaxPoolGrad", TIED, lambda *_: [[[2], [3], [0], [0]]], kernel=[3])

EPSILON = 0.125


def moments(x, axes):
    mean = x.mean(axes, keepdims=True)
    return mean, ((x - mean) ** 2).mean(axes, keepdims=True)


def normalised(x, mean, variance):
    return (x - mean) / np.sqrt(variance + EPSILON)


def channel_norm(name, shape, axes, groups):
    """The statistics are over `axes` of x as [N, pixels, groups, channels of a group]."""
    channels = shape[-1]
    grouped = lambda x: x.reshape(shape[0], -1, groups, channels // groups)  # noqa: E731

    def forward(x, scale, offset):
        return normalised(grouped(x), *moments(grouped(x), axes)).reshape(shape) * scale + offset

    def train(x, scale, offset, running_mean, running_variance):
        mean, variance = grouped(x).mean(axes), grouped(x).var(axes)
        fresh = [each.reshape(-1, groups).mean(0) for each in (mean, grouped(x).var(axes, ddof=1))]
        running = [0.75 * old + 0.25 * new for old, new in zip((running_mean, running_variance), fresh, strict=True)]
        return forward(x, scale, offset), *running, mean, variance

    attributes = {"epsilon": EPSILON} | ({"groups": groups} if name == "GroupNorm" else {})
    operands = [T(*shape), fixed(channels), T(channels), T(groups), positive(groups)]
    case(f"{name}Training", operands, train, momentum=0.75, **attributes)
    case(f"{name}Training", operands[:2], lambda x, scale: forward(x, scale, 0), **attributes)

    def backward(dy, x, scale, *_):
        return gradients(forward, dy, x, scale, 0 * scale)

    if name != "BatchNorm":
        case(f"{name}Grad", [T(*shape), *operands[:2]], backward, **attributes)
        return
    x = np.random.default_rng(0).uniform(-4, 4, shape)
    statistics = [T(of=each.ravel()) for each in moments(grouped(x), axes)]
    case("BatchNormGrad", [T(*shape), T(of=x), fixed(channels), *statistics], backward, only=WIDE, **attributes)
    case(
        "BatchNormGrad",
        [T(*shape), *operands[:2], *operands[3:]],
        lambda dy, x, scale, *given: gradients(lambda x, a, b: normalised(x, *given) * a + b, dy, x, scale, 0 * scale),
        is_training=0,
        **attributes,
    )


for shape in [(2, 3, 2, 4), (3, 5, 4), (2, 2, 2, 3, 4)]:
    channel_norm("BatchNorm", shape, (0, 1, 3), 4)
    channel_norm("InstanceNorm", shape, (1, 3), 4)
    channel_norm("GroupNorm", shape, (1, 3), 2)
channel_norm("BatchNorm", (5, 4), (0, 1, 3), 4)


def layer_norm(axis):
    x, axes = np.random.default_rng(0).uniform(-4, 4, (2, 3, 4)), tuple(range(axis % 3, 3))

    def backward(x, dy, *rest):
        scale = rest[-1] if rest else np.ones(x.shape[axis:])
        return gradients(lambda x, a, b: normalised(x, *moments(x, axes)) * a + b, dy, x, scale, 0 * scale)

    attributes, given, scale = {"axis": axis, "epsilon": EPSILON}, [T(of=x), T(*x.shape)], T(*x.shape[axis:])
    case("LayerNormGrad", given, backward, **attributes)
    case("LayerNormGrad", [*given, None, None, scale], backward, **attributes)
    case("LayerNormGrad", [*given, T(of=x.var(axes)), T(of=x.mean(axes)), scale], backward, only=WIDE, **attributes)


for axis in (-1, 1, 0):
    layer_norm(axis)


def lstm(gates, r, h, c, peepholes, *, lengths, functions, reverse=0, clip=np.inf, coupled_gates=0):
    """ONNX's equations, for one sequence after another."""
    f, g, squash = functions
    y, last = np.zeros((*gates.shape[:2], h.shape[1]), gates.dtype), np.zeros((2, *h.shape), gates.dtype)
    see_input, see_output, see_forget = np.split(peepholes, 3)
    for item, length in enumerate(lengths):
        state, cell = h[item], c[item]
        for step in range(length)[:: -1 if reverse else 1]:
            admit, output, forget, fresh = (gates[step, item] + r @ state).reshape(4, -1)
            admit = f(clamp(admit + see_input * cell, -clip, clip))
            forget = 1 - admit if coupled_gates else f(clamp(forget + see_forget * cell, -clip, clip))
            cell = forget * cell + admit * g(clamp(fresh, -clip, clip))
            y[step, item] = state = f(clamp(output + see_output * cell, -clip, clip)) * squash(cell)
            last[:, item] = state, cell
    return y, *last


def lstm_gradient(steps, omitted="", lengths=None, formulas=(sigmoid, np.tanh, np.tanh), **attributes):
    shapes = {"gates": (steps, 3, 8), "r": (8, 2), "h0": (3, 2), "c0": (3, 2), "peepholes": (6,)}
    shapes |= {"dy": (steps, 3, 2), "dh": (3, 2), "dc": (3, 2)}
    random = np.random.default_rng(steps)
    # Every float type holds sixty-fourths.
    arrays = {
        name: random.integers(-64, 64, shape) / 64 * (name not in omitted.split()) for name, shape in shapes.items()
    }
    options = {key: value for key, value in attributes.items() if key not in ("functions", "parameters")}
    forward = partial(lstm, lengths=lengths or [steps] * 3, functions=formulas, **options)
    inputs, seeds = [*arrays.values()][:5], tuple(arrays.values())[5:]
    given = [None if name in omitted.split() else T(of=x, constant=name == "r") for name, x in arrays.items()]
    operands = [*given[:4], lengths and np.int32(lengths), given[4], T(of=forward(*inputs)[0]), *given[5:]]
    # Without peepholes it has no gradient for them. A single step does not read y, which a narrow type rounds.
    count, only = 4 if "peepholes" in omitted else 5, WIDE if steps > 1 else ()
    case("LSTMGrad", operands, lambda *_: gradients(forward, seeds, *inputs)[:count], only=only, **attributes)


lstm_gradient(1)
lstm_gradient(3)
lstm_gradient(3, "h0 c0 peepholes dh dc")
lstm_gradient(3, "peepholes dy", reverse=1, coupled_gates=1)
lstm_gradient(3, lengths=[2, 0, 3], clip=0.7001953125)
lstm_gradient(3, lengths=[1, 3, 2], reverse=1)
lstm_gradient(
    2,
    formulas=(lambda x: clamp(x / 4 + 0.5, 0, 1), lambda x: 1.5 * np.tanh(x / 2), lambda x: np.log(1 + np.exp(x))),
    functions=[7, 6, 10],
    parameters=[0.25, 0.5, 1.5, 0.5, 0.0, 0.0],
)
