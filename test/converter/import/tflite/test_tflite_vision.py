"""Non-maximum suppression, TFLite_Detection_PostProcess, and MediaPipe's three custom operators."""

import itertools
import struct

import numpy as np
import pytest
from numpy import float32, int32, uint8
from tflite_cases import Case, Type, check_cases, fixed, uniform
from tflite_writer import DEFAULT, Model, check, converted

import linnet
from harness import noise

# MediaPipe's options are structs of LiteRT's C API, which numbers the paddings differently from the schema.
C_SAME, C_VALID = 1, 2
ANCHORS, CLASSES = 24, 3


def boxes(count):
    corners = uniform(0, 1, count, 2)
    return np.hstack([corners, corners + uniform(0.5, 1, count, 2, seed=1)])


@check_cases
def test_suppression_pads_its_selection_with_zeros(n):
    count = 5 * n
    scores = uniform(0, 1, count)
    for limit, overlap, threshold in [(3, 0.5, 0.0), (12, 0.2, 0.3), (4, 0.5, 2.0), (n, 0.9, -1.0)]:
        operands = boxes(count), scores, limit, overlap, threshold
        yield Case("NON_MAX_SUPPRESSION_V4", *operands, out=[int32, int32])
        for sigma in (0.0, 0.5):
            yield Case("NON_MAX_SUPPRESSION_V5", *operands, sigma, out=[int32, float32, int32])
    flipped = boxes(count)[:, [2, 1, 0, 3]]
    yield Case("NON_MAX_SUPPRESSION_V4", flipped, scores, 8, 0.3, 0.1, out=[int32, int32])


@check_cases
def test_suppression_drops_what_is_exactly_at_a_threshold():
    # The second box overlaps the first by a half, and the third has the threshold as its score.
    corners, scores = float32([[0, 0, 2, 2], [0, 0, 2, 1], [5, 5, 6, 6]]), float32([0.9, 0.8, 0.25])
    yield Case("NON_MAX_SUPPRESSION_V4", corners, scores, 3, 0.5, 0.25, out=[int32, int32])


def detector(*, background=1, coordinates=4, is_quantized=False, **changes):
    settings = {"max_detections": 5, "max_classes_per_detection": 1, "num_classes": CLASSES}
    settings |= {"nms_score_threshold": 0.1, "nms_iou_threshold": 0.4}
    settings |= {"y_scale": 10.0, "x_scale": 8.0, "h_scale": 5.0, "w_scale": 4.0, **changes}
    encodings = noise(1, ANCHORS, coordinates)
    # No two scores are equal, even in 8 bits.
    scores = np.random.default_rng(0).permutation(256)[: ANCHORS * (CLASSES + background)] / 256
    scores = float32(scores).reshape(1, ANCHORS, -1)
    anchors = np.hstack([uniform(0, 1, ANCHORS, 2), uniform(0.2, 0.5, ANCHORS, 2, seed=1)])
    if is_quantized:
        encodings, scores, anchors = (
            Type(uint8, 0.03, 120)(encodings),
            Type(uint8, 2**-8)(scores),
            Type(uint8, 2**-8)(anchors),
        )
    label = [f"{key}={value}" for key, value in changes.items()]
    return Case(
        "TFLite_Detection_PostProcess", encodings, scores, anchors, out=[float32] * 4, custom=settings, label=label
    )


@check_cases
def test_detections_are_decoded_and_suppressed():
    for regular in ({}, {"use_regular_nms": False}, {"use_regular_nms": True}):
        yield detector(**regular)
        yield detector(background=0, coordinates=6, **regular)
        yield detector(is_quantized=True, **regular)
    yield detector(max_classes_per_detection=2)
    yield detector(use_regular_nms=True, detections_per_class=1)
    yield detector(use_regular_nms=True, max_detections=30, nms_score_threshold=0.85)
    yield detector(use_regular_nms=True, nms_score_threshold=2.0)


def test_fast_suppression_counts_its_detections():
    case = detector(max_detections=20, nms_score_threshold=0.9)
    (expected,) = case.by_litert()
    count = int(expected[3][0])
    assert 0 < count < 20
    # LiteRT leaves the other rows unwritten.
    for output in expected[:3]:
        output[:, count:] = 0
    case.assert_gives([expected])


@check_cases
def test_a_transposed_convolution_adds_its_bias():
    for padding, (size, strides) in itertools.product(
        (C_SAME, C_VALID), [((2, 2), (2, 2)), ((4, 4), (2, 2)), ((3, 3), (2, 2)), ((3, 2), (1, 2))]
    ):
        x = noise(1, 3, 4, 3)
        extents = [
            (length - 1) * stride + k - (max(0, k - (length - 1) % stride - 1) if padding == C_SAME else 0)
            for length, k, stride in zip(x.shape[1:3], size, strides, strict=True)
        ]
        yield Case(
            "Convolution2DTransposeBias",
            x,
            fixed(noise(2, *size, 3)),
            fixed(noise(2)),
            out_shape=(1, *extents, 2),
            custom=struct.pack("<3i", padding, *strides[::-1]),
            kernels=DEFAULT,
        )


def pool_options(size, padding=C_SAME):
    """Padding, strides, the filter's size, an activation, and four numbers that the kernel computes."""
    return struct.pack("<10i", padding, *size[::-1], *size[::-1], 0, 0, 0, 0, 0)


def max_pool(graph, x, size, padding):
    batch, height, width, channels = x.declared.shape
    results = [graph.tensor(shape=(batch, height // size[0], width // size[1], channels)) for _ in range(2)]
    return graph.op("MaxPoolingWithArgmax2D", x, out=results, custom=pool_options(size, padding))


@pytest.mark.parametrize(("size", "padding"), [((2, 2), C_SAME), ((2, 3), C_VALID)])
def test_unpooling_puts_values_where_the_maxima_were(size, padding):
    model, shape = Model(), (2, 4, 6, 3)
    main = model.main
    maxima, positions = max_pool(main, main.input(noise(*shape)), size, padding)
    negated = main.op("NEG", maxima, out=main.tensor(shape=maxima.declared.shape))
    y = main.op("MaxUnpooling2D", negated, positions, out=main.tensor(shape=shape), custom=pool_options(size, C_VALID))
    check(model.returning(maxima, y), kernels=DEFAULT)


def test_a_position_counts_along_the_rows_of_its_window():
    """So in MediaPipe's own kernels, which truncate the float. XNNPACK keeps positions in a form of its own."""
    model, x = Model(), noise(1, 4, 6, 2)
    main = model.main
    maxima, positions = max_pool(main, main.input(x), (2, 3), C_SAME)
    given = uniform(0, 6, 1, 2, 2, 2, dtype=int32)
    y = main.op(
        "MaxUnpooling2D",
        maxima,
        main.input(float32(given + 0.1)),
        out=main.tensor(shape=x.shape),
        custom=pool_options((2, 3)),
    )
    found, spread = linnet.Session(converted(model.returning(positions, y))).run(None, main.feed)

    def windows(image):
        return image.reshape(1, 2, 2, 2, 3, 2).transpose(0, 1, 3, 5, 2, 4).reshape(1, 2, 2, 2, 6)

    np.testing.assert_array_equal(np.trunc(found), windows(x).argmax(-1))
    np.testing.assert_array_equal(windows(spread), np.eye(6)[given] * windows(x).max(-1, keepdims=True))
