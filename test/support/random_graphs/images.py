"""The blocks of convolutional networks, on [batch, channels, spatial...]."""

import numpy as np

from random_graphs import tokens, views
from random_graphs.elementwise import activation, epilogue
from random_graphs.windows import CHANNELS, conv, conv_transpose, plain_conv, plain_pool, pool, weights


def batch_norm(g, x):
    size = x.shape[1]
    statistics = g.noise(size), g.noise(size), g.noise(size), g.positive(size)
    return x.op("BatchNormalization", *statistics, epsilon=g.choice([1e-5, 0.1]))


def finished(g, x):
    return epilogue(g, batch_norm(g, x) if g.chance(0.25) else x)


def usual_conv(g, x):
    depthwise = g.chance(0.35)
    filters = x.shape[1] if depthwise else g.choice(CHANNELS)
    return plain_conv(g, x, filters, g.choice([1, 3, 3, 5]), g.choice([1, 1, 2]), filters if depthwise else 1)


def layer(g, x):
    if g.chance(0.25):
        x = g.choice([batch_norm, lambda g, x: views.pad(g, x, g.nearly(2, 1))])(g, x)
    return finished(g, g.choice([conv, conv, usual_conv, usual_conv, conv_transpose])(g, x))


def pooled(g, x):
    if g.chance(0.15):
        # Padding that a maximum may take for its own.
        fill, x = g.choice([(-np.inf, x), (0, x.op("Relu")), (0, x)])
        rank = x.rank - 2
        with g.scratch():
            padded = x.op("Pad", [0, 0, *[g.randint(0, 1)] * rank, 0, 0, *[1] * rank], fill)
        return g.publish(padded.op("MaxPool", kernel_shape=[2] * rank, strides=[g.randint(1, 2)] * rank))
    return g.choice([pool, pool, plain_pool])(g, views.pad(g, x, 2) if g.chance(0.3) else x)


def global_average(g, x, keepdims=1):
    if keepdims and g.chance(0.6):
        return x.op(g.nearly("GlobalAveragePool", "GlobalMaxPool"))
    return x.reduce("ReduceMean", range(2, x.rank), keepdims)


def squeeze_excite(g, x):
    channels, narrow = x.shape[1], g.choice([1, 4, 6, 16])
    if g.chance(0.7):
        gate = plain_conv(g, activation(g, plain_conv(g, global_average(g, x), narrow)), channels)
    else:
        hidden = activation(g, global_average(g, x, 0).op("Gemm", *weights(g, narrow, channels, []), transB=1))
        gate = hidden.op("Gemm", *weights(g, channels, narrow, []), transB=1).reshape(channels, *[1] * (x.rank - 2))
    scaled = (g.nearly(x, None) or g.like(x)) * gate.op(g.choice(["Sigmoid", "HardSigmoid"]))
    return scaled + x if g.chance(0.2) else scaled


def bottleneck(g, x):
    wide = min(x.shape[1] * g.choice([1, 3, 4, 6]), 144)
    y = x if wide == x.shape[1] else activation(g, plain_conv(g, x, wide))
    y = activation(g, plain_conv(g, y, wide, g.choice([3, 3, 5, 7]), g.choice([1, 1, 2]), wide))
    if g.chance(0.3):
        y = squeeze_excite(g, y)
    y = plain_conv(g, y, g.choice([x.shape[1], x.shape[1], g.choice(CHANNELS)]))
    return y + x if y.shape == x.shape else y


def residual_block(g, x):
    filters, stride = g.choice([x.shape[1], x.shape[1], 32, 48, 64]), g.choice([1, 1, 1, 2])
    y = plain_conv(g, activation(g, plain_conv(g, x, filters, 3, stride)), filters, 3)
    shortcut = x if y.shape == x.shape else plain_conv(g, x, filters, 1, stride)
    return activation(g, y + shortcut if shortcut.shape == y.shape else y)


def branches(g, x):
    pieces = [finished(g, plain_conv(g, x, g.choice(CHANNELS), g.choice([1, 3]))) for _ in range(g.randint(1, 3))]
    return g.add("Concat", *g.shuffled([x, *pieces] if len(pieces) == 1 or g.chance(0.3) else pieces), axis=1)


def shared_weights(g, x):
    weight, bias = weights(g, g.choice(CHANNELS), x.shape[1], [1] * (x.rank - 2))
    operands = g.constant(weight), None if bias is None else g.constant(bias)
    return batch_norm(g, x.op("Conv", *operands)) + finished(g, g.like(x).op("Conv", *operands))


def resized(g, x):
    if x.rank == 4 and x.shape[1] % 4 == 0 and g.chance(0.4):
        return x.op("DepthToSpace", blocksize=2, mode=g.choice(["DCR", "CRD"]))
    scales = np.array([1, 1] + [2] * (x.rank - 2), np.float32)
    if x.rank == 4 and g.chance(0.5):
        mapping = g.choice(["half_pixel", "align_corners", "asymmetric"])
        return x.op("Resize", None, scales, mode="linear", coordinate_transformation_mode=mapping)
    return x.op("Resize", None, scales, coordinate_transformation_mode="asymmetric", nearest_mode="floor")


def instance_norm(g, x):
    return activation(g, x.op("InstanceNormalization", g.positive(x.shape[1]), g.noise(x.shape[1]), epsilon=0.1))


def group_norm(g, x):
    groups = g.choice([n for n in (1, 2, 3, 4) if x.shape[1] % n == 0])
    scale = g.nearly(np.ones(groups, np.float32), g.positive(groups))
    grouped = x.reshape(groups, x.size // g.batch // groups)
    y = grouped.op("InstanceNormalization", scale, np.zeros(groups, np.float32), epsilon=0.1)
    return epilogue(g, y.reshape(*x.shape[1:]))


def channel_norm(g, x):
    """ConvNeXt's layers, which work with the channels last."""
    y = tokens.norm(g, x.transpose(0, *range(2, x.rank), 1))
    return tokens.dense(g, y).transpose(0, x.rank - 1, *range(1, x.rank - 1))


def classifier(g, x):
    flat = (global_average(g, x) if x.size > 4000 or g.chance(0.5) else x).op("Flatten")
    weight, bias = weights(g, g.choice(CHANNELS), flat.shape[1], [])
    options = {"alpha": g.choice([1.0, 1.0, 0.5]), "beta": g.choice([1.0, 1.0, -2.0]), "transB": g.randint(0, 1)}
    return finished(g, flat.op("Gemm", weight if options["transB"] else weight.T, bias, **options))


def usual_layer(g, x):
    return finished(g, usual_conv(g, x))


def stack(g, x):
    """Layers that each have one reader, so that they can run strip by strip together."""

    def pointwise(g, x):
        return plain_conv(g, x, g.choice([12, 16, 24, 40, 48]))

    start = x
    for _ in range(g.randint(2, 7)):
        x = g.choice([pointwise, pointwise, pointwise, usual_conv, usual_conv, conv, conv, pool, plain_pool])(g, x)
        if g.nodes[-1].op_type == "Conv":
            x = x + start if x.shape == start.shape and g.chance(0.5) else x
            x = x.op(g.choice(["Relu", "Relu", "HardSigmoid", "Tanh"])) if g.chance(0.6) else x
    return x


# These keep a map large enough to run strip by strip, or by Winograd's algorithm.
LARGE_BLOCKS = [bottleneck, stack, stack, usual_layer] * 2 + [
    residual_block,
    plain_pool,
    squeeze_excite,
    branches,
    pooled,
]
BLOCKS = [
    *LARGE_BLOCKS,
    *[layer] * 8,
    *[pooled] * 3,
    shared_weights,
    resized,
    instance_norm,
    group_norm,
    channel_norm,
    batch_norm,
]
