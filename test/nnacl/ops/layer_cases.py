"""Layers with weights, and sliding windows."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special

from catalogue import T, case, channels_last, fixed, move, onnx_runtime, prim, weight

IMAGE = T(2, 6, 7, 4, low=-1, high=1)
WINDOW = {"strides": [2, 1], "pads": [1, 0, 1, 2]}


def patches(x):
    """What a window of 3 x 2 covers, as [N, H, W, 3, 2, C]."""
    windows = sliding_window_view(np.pad(x, [(0, 0), (1, 1), (0, 2), (0, 0)]), (3, 2), (1, 2))
    return np.moveaxis(windows[:, ::2], 3, -1)


def spread(columns):
    """The transpose of `patches`."""
    places = patches(np.arange(1, 2 * 6 * 7 * 4 + 1).reshape(IMAGE.shape))
    return np.bincount(places.ravel(), columns.ravel(), 2 * 6 * 7 * 4 + 1)[1:].reshape(IMAGE.shape)


case(
    "Conv2DFusion",
    [IMAGE, weight(5, 3, 2, 4), fixed(5)],
    lambda x, w, b: np.einsum("nhwijc,oijc->nhwo", patches(x), w) + b,
    **WINDOW,
)
case(
    "Conv2dTransposeFusion",
    [T(2, 3, 8, 5, low=-1, high=1), weight(4, 3, 2, 5)],
    lambda x, w: spread(np.einsum("nhwc,oijc->nhwijo", x, w)),
    output_padding=[1, 0],
    **WINDOW,
)
case(
    "AdderFusion",
    [IMAGE, T(5, 3, 2, 4), T(5)],
    lambda x, w, b: b - np.abs(patches(x)[:, :, :, None] - w).sum((4, 5, 6)),
    **WINDOW,
)
move("Im2Col", [IMAGE], lambda x: patches(x).reshape(2, 3, 8, 24), kernel=[3, 2], **WINDOW)
case("Col2Im", [T(2, 3, 8, 24), [6, 7]], spread, kernel=[3, 2], **WINDOW)
case("MaxPoolFusion", [IMAGE], lambda x: sliding_window_view(x, (3, 2), (1, 2)).max((4, 5)), kernel=[3, 2])
case("AvgPoolFusion", [IMAGE], lambda x: sliding_window_view(x, (3, 2), (1, 2)).mean((4, 5)), kernel=[3, 2])

case("MatMulFusion", [T(2, 1, 3, 4), T(5, 4, 2)], np.matmul)
case(
    "IntegerMatMul",
    [T(2, 1, 3, 5, high=127), T(4, 5, 18, low=-128, dtype="int8"), T(), T(dtype="int8")],
    lambda a, b, a_zero, b_zero: (a.astype(int) - a_zero) @ (b.astype(int) - b_zero),
    types={0: np.int32},
)
case("FullConnection", [T(3, 6), weight(18, 6), fixed(18)], lambda x, w, b: x @ w.T + b)
case(
    "Gather",
    [weight(20, 3), T(of=[0])],
    lambda table, _: table[[17, 2]],
    build=lambda table, x: prim.Gather(table, prim.Cast(prim.Shape(x), to=7) * [17, 2], axis=0),
)
case(
    "PackPanels",
    [T(3, 6), T(18, 6)],
    lambda x, w: x @ w.T,
    build=lambda x, w: prim.FullConnection(x, prim.PackPanels(w)),
    only=("float32",),
)
case("Det", [T(2, 3, 3)], np.linalg.det)
case(
    "Affine",
    [T(1, 5, 2), T(4, 3), T(3)],
    lambda x, w, b: np.tanh(np.concatenate([x[:, :3], x[:, 2:]], 2) @ w + b),
    context=[-1, 1],
    activation="tanh",
)


def attend(q, k, v, mask, scale):
    """Of [batch, length, heads, width]."""
    return np.einsum("bhst,bthd->bshd", special.softmax(np.einsum("bshd,bthd->bhst", q, k) * scale + mask, -1), v)


def multi_head(q, k, w_q, w_k, w_v, w_out, b_q, b_out, mask):
    heads = [x.reshape(2, -1, 2, 4) for x in (q @ w_q + b_q, k @ w_k, k @ w_v)]
    return attend(*heads, mask, 0.5).reshape(2, 3, 8) @ w_out + b_out


def small(*shape):
    return T(*shape, low=-1, high=1)


case(
    "ScaledAttention",
    [small(1, 2, 5, 8), small(1, 2, 6, 8), small(1, 2, 6, 8)],
    lambda *operands: attend(*[x.swapaxes(1, 2) for x in operands], 0, 0.5),
    scale=0.5,
)
case(
    "Attention",
    [
        small(2, 3, 6),
        small(2, 5, 7),
        None,
        small(6, 8),
        small(7, 8),
        small(7, 8),
        small(8, 6),
        small(8),
        None,
        None,
        small(6),
        small(3, 5),
    ],
    multi_head,
    head_num=2,
    head_size=4,
    cross=1,
)
case(
    "RotaryEmbedding",
    [T(3, 8), small(3, 4), small(3, 4)],
    lambda x, cos, sin: np.concatenate([x[:, :4] * cos - x[:, 4:] * sin, x[:, 4:] * cos + x[:, :4] * sin], 1),
)


def recurrent(op_type, **attributes):
    """The gates are the input, through an identity."""
    return lambda gates, r: onnx_runtime(op_type, gates, np.eye(len(r))[None], r[None], hidden_size=4, **attributes)[
        :, 0
    ]


case("RNN", [small(3, 2, 4), weight(4, 4)], recurrent("RNN"), tolerance=1e-5)
case(
    "GRU",
    [small(3, 2, 12), weight(12, 4)],
    recurrent("GRU", linear_before_reset=1),
    linear_before_reset=1,
    tolerance=1e-5,
)
case("LSTM", [small(3, 2, 16), weight(16, 4)], recurrent("LSTM"), tolerance=1e-5)

case(
    "GridSample",
    [IMAGE, small(2, 3, 3, 2)],
    lambda x, grid: channels_last("GridSample", x, grid),
    interpolation="linear",
    tolerance=1e-5,
)
case(
    "TreeEnsemble",
    [
        T(of=[[0, 1], [0, 3]]),
        np.int32([0]),
        np.int32([[1, 1, -1, -2]]),
        T(of=[2], constant=True),
        np.int32([0, 1, 2]),
        np.int32([0, 0]),
        T(of=[5, 7], constant=True),
    ],
    lambda *_: [[5], [7]],
    targets=1,
)
# Chances that follow from probabilities give those back, as closely as LIBSVM's stopping rule allows.
SHARES = np.array([0.5, 0.3, 0.2])
case("CoupleProbabilities", [T(of=[SHARES[:, None] / (SHARES[:, None] + SHARES)])], lambda _: [SHARES], tolerance=2e-3)
