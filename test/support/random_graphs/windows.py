"""Convolutions, their transposes and pools, with any strides, dilations, groups and padding."""

import math

CHANNELS = [1, 2, 3, 4, 5, 8, 12, 16, 17, 24, 32, 40]


def same_pads(sizes, extents, strides, mode):
    totals = [max((-(-n // s) - 1) * s + e - n, 0) for n, e, s in zip(sizes, extents, strides, strict=True)]
    small, large = [total // 2 for total in totals], [total - total // 2 for total in totals]
    return small + large if mode == "SAME_UPPER" else large + small


def sliding(g, sizes, *, pool):
    """The attributes of a window that fits, and the same with automatic padding written out."""
    axes = []
    for size in sizes:
        while True:
            kernel, stride, dilation = (
                g.choice([1, 2, 3, 3, 4, 5, 7]),
                g.choice([1, 1, 2, 3]),
                g.choice([1, 1, 1, 2, 3]),
            )
            extent = (kernel - 1) * dilation + 1
            # ONNX Runtime wants a pool's pads below its kernel. A window of nothing but padding has no maximum.
            before, after = (g.randrange(kernel if pool else extent + 1) * g.chance(0.6) for _ in range(2))
            if extent <= size + before + after and (not pool or dilation <= size):
                break
        axes.append(
            axes[0]
            if axes and size == sizes[0] and g.chance(0.5)
            else (kernel, stride, dilation, extent, before, after)
        )
    kernels, strides, dilations, extents, befores, afters = map(list, zip(*axes, strict=True))
    window = {"kernel_shape": kernels, "strides": strides, "dilations": dilations}
    pads = befores + afters
    if g.chance(0.25):
        mode = g.choice(["SAME_UPPER", "SAME_LOWER"])
        automatic = same_pads(sizes, extents, strides, mode)
        if not pool or all(pad < kernel for pad, kernel in zip(automatic, kernels * 2, strict=True)):
            return window | {"auto_pad": mode}, window | {"pads": automatic}
    return window | ({"auto_pad": "VALID"} if not any(pads) and g.chance(0.3) else {"pads": pads}), window | {
        "pads": pads
    }


def misread_by_oracle(window):
    """ONNX Runtime's automatic padding ignores or refuses dilations, and turns negative when strides skip inputs."""
    skips = any(stride > kernel for stride, kernel in zip(window["strides"], window["kernel_shape"], strict=True))
    return "auto_pad" in window and (max(window["dilations"]) > 1 or skips)


def grouping(g, channels):
    groups = g.choice([1, 1, channels, g.choice([n for n in range(1, channels + 1) if channels % n == 0])])
    return groups, g.choice(CHANNELS) if groups == 1 else groups * g.choice([1, 1, 1, 2, 3])


def weights(g, filters, depth, kernel):
    weight = g.noise(filters, depth, *kernel, scale=(depth * math.prod(kernel)) ** -0.5)
    return weight, g.noise(filters, scale=0.5) if g.chance(0.7) else None


def conv(g, x):
    window, explicit = sliding(g, x.shape[2:], pool=False)
    groups, filters = grouping(g, x.shape[1])
    operands = weights(g, filters, x.shape[1] // groups, window["kernel_shape"])
    stand_in = explicit | {"group": groups} if misread_by_oracle(window) else None
    return x.op("Conv", *operands, group=groups, for_oracle=stand_in, **window)


def plain_conv(g, x, filters, kernel=1, stride=1, groups=1):
    """As most networks have them: square, and padded to keep the size."""
    rank = x.rank - 2
    pads = [kernel // 2] * rank * 2
    if stride == 2 and kernel > 1 and min(x.shape[2:]) > 1 and g.chance(0.3):
        pads[:rank] = [kernel // 2 - 1] * rank
    operands = weights(g, filters, x.shape[1] // groups, [kernel] * rank)
    return x.op("Conv", *operands, group=groups, strides=[stride] * rank, pads=pads)


def conv_transpose(g, x):
    sizes = x.shape[2:]
    kernels = [g.randint(1, 4) for _ in sizes]
    strides = [g.choice([1, 2, 2, 3]) for _ in sizes] if g.chance(0.8) else [1] * len(sizes)
    dilations = [g.choice([1, 1, 1, 2]) for _ in sizes]
    extents = [(kernel - 1) * dilation + 1 for kernel, dilation in zip(kernels, dilations, strict=True)]
    full = [(size - 1) * stride + extent for size, stride, extent in zip(sizes, strides, extents, strict=True)]
    window = {"strides": strides, "dilations": dilations}
    if g.chance(0.15) and all(extent >= stride for extent, stride in zip(extents, strides, strict=True)):
        window["auto_pad"] = g.choice(["SAME_UPPER", "SAME_LOWER"])
    elif g.chance(0.15):
        # ONNX infers no shape for an output that is smaller than the input.
        window["output_shape"] = [max(most - g.randint(0, 3), least) for most, least in zip(full, sizes, strict=True)]
    else:
        window["pads"] = [g.randint(0, min(3, (size - 1) // 2)) for size in full * 2]
        window["output_padding"] = [g.randrange(stride) for stride in strides]
    groups, filters = grouping(g, x.shape[1])
    weight = g.noise(x.shape[1], filters // groups, *kernels, scale=(x.shape[1] // groups * math.prod(kernels)) ** -0.5)
    return x.op("ConvTranspose", weight, g.noise(filters) if g.chance(0.6) else None, group=groups, **window)


def pool(g, x):
    window, explicit = sliding(g, x.shape[2:], pool=True)
    op_type, options = "MaxPool", {}
    if g.chance(0.5) and (g.opset >= 19 or max(window["dilations"]) == 1):
        op_type, options = "AveragePool", {"count_include_pad": g.randint(0, 1)}
    # Shape inference before opset 22 keeps a last window that starts in the padding, which no runtime does.
    if "pads" in window and g.opset >= 22:
        options["ceil_mode"] = g.randint(0, 1)
    stand_in = explicit | options if misread_by_oracle(window) else None
    if max(window["dilations"]) == 1:
        for attributes in (window, stand_in or {}):
            attributes.pop("dilations", None)
    return x.op(op_type, for_oracle=stand_in, **window, **options)


def plain_pool(g, x):
    kernel, stride, pad = g.choice([(2, 2, 0), (3, 2, 1), (3, 1, 1)] if min(x.shape[2:]) > 1 else [(3, 2, 1)])
    rank = x.rank - 2
    window = {"kernel_shape": [kernel] * rank, "strides": [stride] * rank, "pads": [pad] * rank * 2}
    return x.op(g.choice(["MaxPool", "MaxPool", "AveragePool"]), **window)
