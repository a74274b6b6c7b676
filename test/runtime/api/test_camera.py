"""linnet_session_set_input_frame, against Pillow."""

from ctypes import byref, c_float, c_size_t

import numpy as np
import pytest
from c_api import Frame, FrameOptions, Plane, RefusedError, call, create, run
from PIL import Image, ImageOps

from harness import convert, make_model, node

pytestmark = pytest.mark.plain_build
RGBA, BGRA, YUV420, VIDEO, HD, HD_FULL = range(6)
STRETCH, LETTERBOX, COVER = range(3)
WIDTH, HEIGHT = 201, 150

# Red tells the column and green the row, so each pixel of a result says where it came from.
ROWS, COLUMNS = np.mgrid[:HEIGHT, :WIDTH]
PICTURE = Image.fromarray(np.stack([COLUMNS + 20, ROWS + 50, 200 - (ROWS + COLUMNS) // 3], 2).astype(np.uint8))


def padded(pixels):
    """With rows that lie further apart than they are long."""
    return np.pad(pixels, [(0, 0), (0, 7), *[(0, 0)] * (pixels.ndim - 2)])[:, :-7]


def frame_of(kind, layout="i420"):
    if kind in (RGBA, BGRA):
        planes = [padded(np.array(PICTURE.convert("RGBA"))[..., [0, 1, 2, 3] if kind == RGBA else [2, 1, 0, 3]].copy())]
    else:
        # ITU-R BT.601 and BT.709.
        red, blue = (0.2126, 0.0722) if kind in (HD, HD_FULL) else (0.299, 0.114)
        r, g, b = np.moveaxis(np.array(PICTURE), 2, 0).astype(float)
        y = red * r + (1 - red - blue) * g + blue * b
        u, v = (b - y) / (2 - 2 * blue), (r - y) / (2 - 2 * red)
        if kind in (VIDEO, HD):
            y, u, v = 16 + y * 219 / 255, u * 224 / 255, v * 224 / 255
        y, u, v = (np.rint(plane).astype(np.uint8) for plane in (y, u[::2, ::2] + 128, v[::2, ::2] + 128))
        pairs = padded(np.stack([u, v] if layout == "nv12" else [v, u], 2))
        u, v = {
            "i420": (padded(u), padded(v)),
            "nv12": (pairs[..., 0], pairs[..., 1]),
            "nv21": (pairs[..., 1], pairs[..., 0]),
        }[layout]
        planes = [padded(y), u, v]
    frame = Frame(kind, WIDTH, HEIGHT)
    for i, plane in enumerate(planes):
        size = 1 + np.dot(np.subtract(plane.shape, 1), plane.strides)
        frame.planes[i] = Plane(plane.ctypes.data, size, *plane.strides[:2])
    frame.arrays = planes
    return frame


def fill(frame, shape=(1, 40, 64, 3), dtype=np.float32, **options):
    """What the model gets, and the transform as a matrix."""
    file = convert(make_model([node("Identity", "x")], {"x": np.zeros((), dtype)}, shapes={"x": shape}))
    session = create("session_create", create("model_load_buffer", file, c_size_t(len(file))), None)
    transform = (c_float * 6)()
    call("session_set_input_frame", session, c_size_t(0), byref(frame), byref(FrameOptions(**options)), transform)
    return run(session), np.reshape(transform, (2, 3))


def assert_like(got, want):
    """The colours are kept at half the size, and rounded twice."""
    difference = np.abs(got - np.array(want, float))
    assert difference.max() <= 5
    assert difference.mean() < 2


@pytest.mark.parametrize(
    ("kind", "layout"),
    [
        (RGBA, ""),
        (BGRA, ""),
        (YUV420, "i420"),
        (YUV420, "nv12"),
        (YUV420, "nv21"),
        (VIDEO, "nv12"),
        (HD, "i420"),
        (HD_FULL, "nv12"),
    ],
)
def test_each_format_gives_the_colours(kind, layout):
    assert_like(fill(frame_of(kind, layout))[0][0], PICTURE.resize((64, 40), Image.Resampling.BOX))


@pytest.mark.parametrize("fit", [STRETCH, LETTERBOX, COVER])
@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("rotation", [0, 90, 180, 270, -90])
def test_a_crop_is_turned_mirrored_and_fitted_and_the_transform_leads_back(rotation, mirror, fit):
    got, transform = fill(frame_of(RGBA), crop=(31, 10, 160, 128), rotation=rotation, mirror=mirror, fit=fit, padding=7)
    want = PICTURE.crop((31, 10, 191, 138)).rotate(-rotation, expand=True)
    want = ImageOps.mirror(want) if mirror else want
    size, box = (64, 40), Image.Resampling.BOX
    assert_like(
        got[0], [want.resize(size, box), ImageOps.pad(want, size, box, (7, 7, 7)), ImageOps.fit(want, size, box)][fit]
    )
    for x, y in [(24, 5), (40, 30)]:
        assert transform @ [x + 0.5, y + 0.5, 1] == pytest.approx(got[0, y, x, :2] - [19.5, 49.5], abs=2)


def test_the_tensor_follows_the_models_layout_type_and_channels():
    frame, want = frame_of(RGBA), PICTURE.resize((64, 40), Image.Resampling.BOX)
    mean, deviation = (10, 20, 30), (2, 4, 8)
    planar = fill(frame, (1, 3, 40, 64), bgr=True, mean=mean, deviation=deviation)[0]
    assert_like((np.moveaxis(planar[0], 0, 2) * deviation + mean)[..., ::-1], want)
    assert_like(fill(frame, (40, 64, 3), np.uint8)[0], want)
    assert_like(fill(frame, ("n", 1, "h", "w"), width=64, height=40)[0][0, 0], want.convert("L"))


def test_fine_detail_is_averaged_and_not_skipped():
    frame = frame_of(RGBA)
    frame.arrays[0][:] = (COLUMNS % 2 * 255)[..., None]
    assert np.abs(fill(frame, (1, 10, 10, 3))[0] - 127).max() < 10


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (
            lambda frame: setattr(frame.planes[2], "size", frame.planes[2].size - 1),
            {},
            r"plane 2 has \d+ bytes, but needs",
        ),
        (lambda frame: setattr(frame.planes[1], "data", None), {}, "plane 1 has 0 bytes"),
        (lambda frame: setattr(frame.planes[0], "row_stride", -300), {}, "row stride of -300"),
        (lambda frame: setattr(frame, "width", 0), {}, "the frame is 0 by 150"),
        (lambda frame: setattr(frame, "format", 7), {}, "no pixel format 7"),
        (id, {"crop": (200, 0, 2, 2)}, "crop does not lie within"),
        (id, {"crop": (2**31 - 1, 0, 2, 2)}, "crop does not lie within"),
        (id, {"rotation": 45}, "not by 45"),
        (id, {"shape": (1, 3, "h", "w")}, "set them in the options"),
        (id, {"width": 32}, r"has shape \[1,40,32,3\]"),
        (id, {"shape": (1, 10)}, "not one float32 or uint8 image"),
    ],
)
def test_what_does_not_fit_is_refused(change, options, message):
    change(frame := frame_of(YUV420, "nv21"))
    with pytest.raises(RefusedError, match=message):
        fill(frame, **options)


def flat_frame(kind, width, height, values):
    """RGBA, or NV12."""
    frame = Frame(kind, width, height)
    if kind == RGBA:
        frame.arrays = [np.full((height, width, 4), values[0], np.uint8)]
    else:
        pairs = np.tile(np.uint8(values[1:]), ((height + 1) // 2, (width + 1) // 2, 1))
        frame.arrays = [np.full((height, width), values[0], np.uint8), pairs[..., 0], pairs[..., 1]]
    for i, plane in enumerate(frame.arrays):
        frame.planes[i] = Plane(
            plane.ctypes.data, 1 + np.dot(np.subtract(plane.shape, 1), plane.strides), *plane.strides[:2]
        )
    return frame


@pytest.mark.parametrize(("kind", "values"), [(RGBA, [255]), (YUV420, [128, 128, 128]), (HD_FULL, [255, 128, 128])])
def test_a_flat_colour_keeps_its_value_at_any_scale(kind, values):
    frame = flat_frame(kind, 4000, 3000, values)
    for size in [(1, 1), (12, 12), (32, 32), (224, 224), (5, 2500), (4000, 7), (4, 5000)]:
        assert (fill(frame, (1, 3, *size))[0] == values[0]).all(), size
    for width, height in [(1, 1), (7, 5), (96, 96), (16384, 2), (2, 16384)]:
        assert (fill(flat_frame(kind, width, height, values), (1, 3, 32, 32))[0] == values[0]).all(), (width, height)


@pytest.mark.parametrize("size", [(1, 1), (7, 11), (67, 50), (13, 150), (201, 9)])
def test_a_reduction_gives_the_rounded_mean_of_each_box(size):
    frame = frame_of(RGBA)
    frame.arrays[0][:] = np.random.default_rng(0).integers(0, 256, (HEIGHT, WIDTH, 1))
    want = Image.fromarray(frame.arrays[0][..., 0].astype(np.float32)).resize(size, Image.Resampling.BOX)
    assert np.abs(fill(frame, (1, 3, *size[::-1]))[0][0, 0] - np.array(want)).max() <= 0.501


def test_one_axis_is_averaged_while_the_other_grows():
    frame = frame_of(RGBA)
    frame.arrays[0][:] = (COLUMNS % 3 == 0)[..., None] * 255
    assert (fill(frame, (1, 3, 400, 67))[0] == 85).all()


@pytest.mark.parametrize(
    ("values", "want"), [([54, 99, 255], [255, 0, 0]), ([182, 30, 12], [0, 255, 0]), ([18, 255, 116], [0, 0, 255])]
)
def test_full_range_bt709_gives_its_primaries(values, want):
    assert fill(flat_frame(HD_FULL, 8, 8, values))[0][0, 0, 0] == pytest.approx(want, abs=2)
