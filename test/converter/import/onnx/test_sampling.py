"""Resizing, sampling on grids and in regions, and the suppression of boxes."""

import numpy as np
import pytest
from forms import by_onnx, check_forms, single_node

import linnet
from harness import check, noise, run

IMAGE = noise(2, 3, 7, 10)
COORDINATES = ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"]
TARGETS = [[np.float32([1, 1, 1.7, 0.7])], [None, [2, 3, 1, 23]], [np.float32([1, 1, 2, 2])]]


def uniform(low, high, *shape):
    return np.random.default_rng(shape).uniform(low, high, shape).astype(np.float32)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("coordinates", COORDINATES)
@pytest.mark.parametrize(
    "attributes",
    [
        *({"nearest_mode": mode} for mode in ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")),
        {"mode": "linear"},
        {"mode": "cubic"},
        {"mode": "cubic", "cubic_coeff_a": -0.5, "exclude_outside": 1},
    ],
    ids=str,
)
def test_resize_places_each_sample(attributes, coordinates, target):
    operands = [IMAGE, None, *target]
    model, feed = single_node(
        "Resize", operands, constant=[2, 3], coordinate_transformation_mode=coordinates, **attributes
    )
    check(model, feed)


@pytest.mark.parametrize("policy", ["stretch", "not_larger", "not_smaller"])
def test_resize_on_some_axes_may_keep_the_aspect_ratio(policy):
    check_forms("Resize", [IMAGE, None, None, [6, 9]], mode="linear", axes=[3, 2], keep_aspect_ratio_policy=policy)


def test_every_axis_may_change():
    check_forms("Resize", [noise(2, 3, 4, 5), None, None, [3, 2, 7, 6]], judge=by_onnx, mode="linear")


@pytest.mark.parametrize("mode", ["linear", "cubic"])
def test_antialiasing_widens_the_filter(mode):
    check_forms("Resize", [IMAGE[:1, :1], None, None, [1, 1, 3, 4]], judge=by_onnx, mode=mode, antialias=1)


@pytest.mark.parametrize("mode", ["nearest", "linear"])
@pytest.mark.parametrize("scales", [[1, 1, 0.6, 1.5], [1, 1, 2, 3]])
def test_resize_of_opset_10_is_asymmetric(mode, scales):
    check_forms("Resize", [IMAGE, np.float32(scales)], opset=10, mode=mode)


def test_interpolated_bytes_round_and_do_not_wrap():
    x, scales = np.uint8([[0, 255, 255, 0, 0, 101]]), np.float32([1, 3])
    real = by_onnx(*single_node("Resize", [x.astype(np.float32), None, scales], mode="cubic"))[0]
    assert real.max() > 256
    check(*single_node("Resize", [x, None, scales], mode="cubic"), [real.round().clip(0, 255).astype(np.uint8)])


@pytest.mark.parametrize("align_corners", [0, 1])
@pytest.mark.parametrize("padding_mode", ["zeros", "border", "reflection"])
@pytest.mark.parametrize(
    ("mode", "sizes"), [("nearest", (4, 6)), ("linear", (4, 6)), ("cubic", (4, 6)), ("linear", (3, 2, 4))]
)
def test_grid_sample_reaches_beyond_the_edges(mode, sizes, padding_mode, align_corners):
    grid = uniform(-2.5, 2.5, 2, *[5] * len(sizes), len(sizes))
    operands = [noise(2, 3, *sizes), grid]
    check_forms("GridSample", operands, mode=mode, padding_mode=padding_mode, align_corners=align_corners)


def test_a_point_that_is_not_finite_lies_outside():
    grid = np.float32([[[[np.nan, 0], [np.inf, 0], [0, -1e30]]]])
    check(*single_node("GridSample", [IMAGE[:1], grid]), [np.zeros((1, 3, 1, 3), np.float32)])


@pytest.mark.parametrize("align_corners", [0, 1])
@pytest.mark.parametrize("size", [[2, 1, 3, 4], [2, 1, 2, 3, 5]])
def test_affine_grid(size, align_corners):
    theta = noise(2, len(size) - 2, len(size) - 1)
    check_forms("AffineGrid", [theta, size], judge=by_onnx, align_corners=align_corners)


REGIONS = np.float32([[1, 2, 15, 9], [-6, -5, 4, 3], [12, 8, 30, 25], [5, 5, 5.2, 5.1], [0, 0, 19, 13]])


@pytest.mark.parametrize("sampling_ratio", [0, 2])
@pytest.mark.parametrize("mode", ["avg", "max"])
@pytest.mark.parametrize(
    "version", [{"opset": 10}, {"opset": 16}, {"opset": 16, "coordinate_transformation_mode": "output_half_pixel"}]
)
def test_roi_align(version, mode, sampling_ratio):
    attributes = {"output_height": 2, "output_width": 3, "spatial_scale": 0.5, "sampling_ratio": sampling_ratio}
    check_forms("RoiAlign", [IMAGE, REGIONS, [0, 1, 1, 0, 1]], mode=mode, **attributes, **version)


def test_max_roi_pool():
    regions = np.column_stack([np.float32([0, 1, 1, 0, 1]), REGIONS])
    check_forms("MaxRoiPool", [IMAGE, regions], opset=21, pooled_shape=[2, 3], spatial_scale=0.5)


@pytest.mark.parametrize("centred", [0, 1])
@pytest.mark.parametrize(
    "settings", [[], [[0]], [[2**63 - 1]], [[7], np.float32([0.3])], [[99], np.float32([0.5]), np.float32([0.5])]]
)
def test_suppression_keeps_the_best_of_each_cluster(settings, centred):
    tied_scores = uniform(0, 1, 2, 3, 60).round(1)
    check_forms("NonMaxSuppression", [uniform(1, 9, 2, 60, 4), tied_scores, *settings], center_point_box=centred)


@pytest.mark.parametrize(
    ("op", "operands", "message"),
    [
        ("RoiAlign", [IMAGE, REGIONS, [0, 1, 2, 0, 0]], "image 2 of 2"),
        ("RoiAlign", [IMAGE, REGIONS * 1e9, [0] * 5], "samples a bin"),
        ("GridSample", [IMAGE, noise(1, 2, 2, 2)], r"grid \[1,2,2,2\] does not fit"),
        ("NonMaxSuppression", [noise(1, 5, 4), noise(1, 1, 6)], r"boxes \[1,5,4\] and scores \[1,1,6\]"),
        ("Resize", [IMAGE, None, np.float32([1, 1, 0, 2])], "scale"),
        ("Resize", [IMAGE, None, np.float32([1, 1, 2, 2]), [2, 3, 4, 5]], "both scales and sizes"),
    ],
)
def test_a_wrong_operand_is_named(op, operands, message):
    with pytest.raises(linnet.Error, match=message):
        run(*single_node(op, operands))
