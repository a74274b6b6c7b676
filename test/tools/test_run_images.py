"""linnet run on PNG and JPEG files, against Pillow."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from harness import assert_close, command, refusal

ANY_SIZE = [1, "height", "width", 3]


@pytest.fixture
def picture():
    """48 wide and 32 high, smooth, and like none of its mirror images. It is saved as picture.png."""
    coarse = np.random.default_rng(0).integers(0, 256, (4, 6, 3), np.uint8)
    image = Image.fromarray(coarse).resize((48, 32), Image.Resampling.BICUBIC)
    image.save("picture.png")
    return image


def seen(file, *flags):
    command("linnet", "run", "model.lnt", "--input", file, "--output-dir", ".", *flags)
    return np.load("y.npy")


def batch(image):
    return np.asarray(image, np.float32)[None]


def test_normalises_and_lays_out_as_the_model_asks(echo, picture):
    echo(np.float32, ["batch", 3, 32, 48])
    got = seen("picture.png", "--channel-order", "bgr", "--scale", "1/255", "--mean", "0.4,0.5,0.6", "--std", "0.25")
    want = (batch(picture)[..., ::-1] / 255 - np.float32([0.4, 0.5, 0.6])) / 0.25
    assert_close(got, want.transpose(0, 3, 1, 2))


def test_gives_bytes_to_a_model_without_a_batch_axis(echo, picture):
    echo(np.uint8, ANY_SIZE[1:])
    assert_close(seen("picture.png"), np.asarray(picture))


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGBA", "1"])
def test_reads_each_kind_of_png(echo, picture, mode):
    echo(np.float32, ANY_SIZE)
    picture.convert(mode).save("picture.png")
    assert_close(seen("picture.png"), batch(picture.convert(mode).convert("RGB")))


def test_makes_grey_for_a_model_of_one_channel(echo, picture):
    echo(np.float32, [1, 1, 32, 48])
    # stb weighs the colours in 256ths, and rounds down.
    assert_close(seen("picture.png"), batch(picture.convert("L"))[None], atol=2)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_turns_a_photograph_upright(echo, picture, orientation):
    echo(np.float32, ANY_SIZE)
    exif = Image.Exif()
    exif.endian = "<" if orientation % 2 else ">"
    exif[ExifTags.Base.Make], exif[ExifTags.Base.Orientation] = "camera", orientation
    picture.save("photo.jpg", exif=exif, subsampling=0, progressive=orientation > 4)
    # JPEG lets decoders differ in their rounding.
    assert_close(seen("photo.jpg"), batch(ImageOps.exif_transpose(Image.open("photo.jpg"))), atol=3)


@pytest.mark.parametrize("size", [(20, 12), (96, 50)])
def test_resizes_to_the_flag_or_to_the_model(echo, picture, size):
    want = batch(picture.resize(size, Image.Resampling.BILINEAR))
    for shape, flags in [(ANY_SIZE, ["--resize", "{}x{}".format(*size)]), (want.shape, [])]:
        echo(np.float32, shape)
        got = seen("picture.png", *flags)
        assert got.shape == want.shape
        # At the border stb repeats pixels, where Pillow leaves their weights out.
        assert_close(got[:, 1:-1, 1:-1], want[:, 1:-1, 1:-1], atol=1)


def test_crops_the_middle(echo, picture):
    echo(np.float32, [1, 32, 32, 3])
    assert_close(seen("picture.png", "--crop"), batch(picture)[:, :, 8:40])


def test_asks_for_the_layout_when_the_shape_does_not_tell(echo, picture):
    echo(np.float32, ["a", "b", "c", "d"])
    assert "--layout" in refusal("linnet", "run", "model.lnt", "--input", "picture.png")
    assert_close(seen("picture.png", "--layout", "nchw"), batch(picture).transpose(0, 3, 1, 2))


def test_refuses_a_truncated_image_and_one_that_claims_to_be_huge(echo, picture):
    echo(np.float32, ANY_SIZE)
    whole = Path("picture.png").read_bytes()
    Path("cut.png").write_bytes(whole[:100])
    assert "damaged" in refusal("linnet", "run", "model.lnt", "--input", "cut.png")
    header = b"IHDR" + struct.pack(">II", 18000, 18000) + whole[24:29]
    Path("huge.png").write_bytes(whole[:12] + header + struct.pack(">I", zlib.crc32(header)) + whole[33:])
    assert "18000x18000" in refusal("linnet", "run", "model.lnt", "--input", "huge.png")


@pytest.mark.parametrize("flags", [["--mean", "1,2"], ["--scale", "1/0"], ["--std", "0"], ["--resize", "big"]])
def test_refuses_bad_flags(echo, picture, flags):
    echo(np.float32, ANY_SIZE)
    assert flags[0] in refusal("linnet", "run", "model.lnt", "--input", "picture.png", *flags, status=2)


def test_refuses_an_image_for_a_matrix(dense, picture):
    assert "takes no image" in refusal("linnet", "run", "model.lnt", "--input", "picture.png")


@pytest.mark.parametrize(
    ("dtype", "flags", "number"),
    [
        (np.int8, [], "158"),
        (np.uint8, ["--mean", 200], "-42"),
        (np.int16, ["--scale", 256], "40448"),
        (np.uint32, ["--mean", 159], "-1"),
        (np.float16, ["--scale", 1000], "158000"),
    ],
)
def test_refuses_a_pixel_that_the_type_cannot_hold(echo, dtype, flags, number):
    echo(dtype, ANY_SIZE)
    Image.new("L", (2, 2), 158).save("grey.png")
    message = refusal("linnet", "run", "model.lnt", "-i", "grey.png", *flags)
    assert f'input "x" has type {np.dtype(dtype)}, which cannot hold {number},' in message


def test_gives_int8_the_pixels_that_the_mean_has_moved(echo, picture):
    echo(np.int8, ANY_SIZE)
    assert_close(seen("picture.png", "--mean", 128), (batch(picture) - 128).astype(np.int8))


@pytest.mark.parametrize(("dtype", "divisor"), [(np.float32, 257), (np.uint8, 257), (np.uint16, 1), (np.int32, 1)])
def test_keeps_the_16_bits_of_a_png(echo, dtype, divisor):
    depth = np.uint16([[0, 1, 255, 256, 1001], [1002, 30000, 32768, 65534, 65535]])
    Image.fromarray(depth).save("depth.png")
    echo(dtype, [1, 2, 5, 1])
    want = depth[None, ..., None] / divisor
    assert_close(seen("depth.png"), (want if dtype == np.float32 else want.round()).astype(dtype), rtol=1e-7, atol=0)


def test_resizes_in_16_bits(echo):
    Image.fromarray(np.full((20, 30), 1001, np.uint16)).save("depth.png")
    echo(np.uint16, [1, 7, 7, 1])
    assert (seen("depth.png", "--crop") == 1001).all()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_turns_a_png_upright(echo, picture, orientation):
    echo(np.float32, ANY_SIZE)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    picture.save("photo.png", exif=exif)
    assert_close(seen("photo.png"), batch(ImageOps.exif_transpose(Image.open("photo.png"))))


@pytest.mark.parametrize(("name", "mode"), [("a.bmp", "RGB"), ("a.bmp", "P"), ("a.bmp", "1"), ("a.gif", "P")])
def test_reads_bmp_and_gif_unless_they_are_truncated(echo, picture, name, mode):
    echo(np.float32, ANY_SIZE)
    picture.convert(mode).save(name)
    assert_close(seen(name), batch(Image.open(name).convert("RGB")))
    Path(name).write_bytes(Path(name).read_bytes()[:-40])
    assert "truncated" in refusal("linnet", "run", "model.lnt", "-i", name)


def test_reads_a_bmp_whose_rows_go_from_the_top_down(echo, picture):
    echo(np.float32, ANY_SIZE)
    ImageOps.flip(picture).save("a.bmp")
    content = Path("a.bmp").read_bytes()
    Path("a.bmp").write_bytes(content[:22] + struct.pack("<i", -picture.height) + content[26:])
    assert_close(seen("a.bmp"), batch(picture))


@pytest.mark.parametrize("name", ["WebP", "TIFF", "AVIF", "HEIC"])
def test_names_a_format_that_it_does_not_read(echo, picture, name):
    echo(np.float32, ANY_SIZE)
    if name == "HEIC":
        # Pillow writes none. This is the first box of an iPhone's photo.
        Path("photo").write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic")
    else:
        picture.save("photo", name)
    assert f"in the {name} format" in refusal("linnet", "run", "model.lnt", "-i", "photo")
