"""Gradients of NumPy formulas by the complex step, a finite difference that is exact to float64's last digits.

A formula must be analytic: it compares real parts, and takes no absolute value.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

STEP = 1e-30


def gradients(formula, dy, *arguments):
    """Those of sum(dy * formula(*arguments)), for each argument. A formula with several results has a dy for each."""

    def total(*points):
        results = formula(*points)
        pairs = zip(dy, results, strict=True) if isinstance(dy, tuple) else [(dy, results)]
        return sum(np.sum(weight * result) for weight, result in pairs)

    points = [np.array(x, complex) for x in arguments]
    found = tuple(np.zeros(x.shape) for x in points)
    for point, slopes in zip(points, found, strict=True):
        for index in np.ndindex(point.shape):
            point[index] += STEP * 1j
            slopes[index] = total(*points).imag / STEP
            point[index] = point[index].real
    return found


def gradient(formula, dy, x):
    return gradients(formula, dy, x)[0]


def magnitude(x):
    return np.where(x.real < 0, -x, x)


def clamp(x, low, high):
    return np.where(x.real <= low, low, np.where(x.real >= high, high, x))


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def log_softmax(x, axis=-1):
    return x - np.log(np.exp(x).sum(axis, keepdims=True))


def windows(x, kernel, fill=0, *, strides=None, dilations=None, pads=None, pad_mode="explicit"):
    """[N, spatial..., C] as [N, outputs..., C, taps]."""
    rank = len(kernel)
    strides, dilations, sizes = np.array(strides or [1] * rank), np.array(dilations or [1] * rank), x.shape[1:-1]
    extents = (np.array(kernel) - 1) * dilations + 1
    margins = np.reshape(pads or [0] * 2 * rank, (2, rank))
    if pad_mode != "explicit":
        total = np.maximum((np.array(sizes) - 1) // strides * strides + extents - sizes, 0)
        margins = np.array([total // 2, total - total // 2])[:: 1 if pad_mode == "same_upper" else -1]
    padded = np.pad(x, [(0, 0), *margins.T, (0, 0)], constant_values=fill)
    steps = [slice(None, None, step) for step in (1, *strides, 1, *dilations)]
    taken = sliding_window_view(padded, extents, range(1, rank + 1))[tuple(steps)]
    return taken.reshape(*taken.shape[: rank + 2], -1)


def convolve(x, w, groups=1, **window):
    patches = windows(x, w.shape[1:-1], **window)
    grouped = patches.reshape(*patches.shape[:-2], groups, w.shape[-1], -1)
    y = np.einsum("...gct,gotc->...go", grouped, w.reshape(groups, len(w) // groups, -1, w.shape[-1]))
    return y.reshape(*y.shape[:-2], -1)
