"""Windows over three axes run on the tuned kernels for two."""

import re

import numpy as np
import pytest

import linnet
from harness import calls, check, noise
from tracing import conv, op, trace, weights


def check_tuned(function, shape, varying):
    feed = {"x": noise(*shape)}
    model = trace(function, feed, {"x": [None, shape[1], None, None, None] if varying else shape})
    check(model, feed)
    tuned = [call for call in calls(model, feed, provider="native") if re.search("Conv|Col2Im|Pool|Resize", call.op)]
    assert {call.provider for call in tuned} == {"native"}


def draw(seed):
    rng = np.random.default_rng(seed)
    return lambda low, high, count=3: rng.integers(low, high + 1, count).tolist()


@pytest.mark.parametrize("seed", range(24))
def test_convolutions(seed):
    ints = draw(seed)
    groups = [1, 2, 4][seed % 3]
    window = {"strides": ints(1, 3), "dilations": ints(1, 2), "pads": ints(0, 2, 6), "group": groups}
    weight = weights(8, 4 // groups, *ints(1, 3))
    check_tuned(lambda x: op.Relu(op.Conv(x, weight, noise(8), **window)), (*ints(1, 2, 1), 4, *ints(5, 8)), seed % 2)


@pytest.mark.parametrize("varying", [False, True])
def test_residual_blocks(varying):
    def blocks(x):
        for seed, skip in enumerate([lambda x: x, lambda x: op.ReduceMean(x, [2])]):
            x = op.Relu(conv(x, 4, 4, axes=3, seed=seed) + skip(x))
        return x

    check_tuned(blocks, (2, 4, 3, 5, 6), varying)


@pytest.mark.parametrize("seed", range(24))
def test_transposed_convolutions(seed):
    ints = draw(seed)
    strides = ints(1, 3)
    extra = [ints(0, stride - 1, 1)[0] for stride in strides]
    window = {"strides": strides, "pads": ints(0, 1, 6), "output_padding": extra}
    weight = weights(4, 3, *ints(1, 4))
    check_tuned(lambda x: op.Relu(op.ConvTranspose(x, weight, noise(3), **window)), (2, 4, *ints(3, 5)), seed % 2)


@pytest.mark.parametrize("seed", range(24))
def test_pools(seed):
    ints = draw(seed)
    window = {"kernel_shape": ints(2, 3), "strides": ints(1, 2)}
    window |= {"pads": ints(0, 1, 6), "ceil_mode": ints(0, 1)[0]} if seed < 18 else {"auto_pad": "SAME_LOWER"}
    if seed % 3:
        window["count_include_pad"] = seed % 3 - 1
    pool = op.AveragePool if seed % 3 else op.MaxPool
    check_tuned(lambda x: pool(x, **window), (2, 4, *ints(4, 7)), seed % 2)


@pytest.mark.parametrize("mode", ["nearest", "linear"])
@pytest.mark.parametrize("coordinates", ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"])
@pytest.mark.parametrize("target", [(np.float32([1, 1, 2, 1.5, 2]),), (None, [2, 4, 7, 1, 9])])
@pytest.mark.parametrize("channels_last", [False, True])
def test_resizes(mode, coordinates, target, channels_last):
    def resize(x):
        x = conv(x, 4, 4, axes=3) if channels_last else x
        return op.Resize(x, None, *target, mode=mode, coordinate_transformation_mode=coordinates)

    check_tuned(resize, (2, 4, 3, 4, 5), varying=mode == "linear")


def test_a_volume_thinner_than_the_kernel_is_refused():
    feed = {"x": noise(1, 4, 2, 5, 5)}
    model = trace(lambda x: conv(x, 4, 4, axes=3, pads=[0] * 6), feed, {"x": [1, 4, None, 5, 5]})
    with pytest.raises(linnet.Error, match=r"t1.*does not fit"):
        calls(model, feed)
