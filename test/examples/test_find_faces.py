"""examples/find_faces.py, with the detector from the wheel that scripts/setup downloads."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from find_faces import find_faces, read_picture
from PIL import ExifTags, Image
from skimage import data
from tflite_writer import converted

import linnet
from harness import ROOT, convert, noisy_default

ASTRONAUT = Image.fromarray(data.astronaut())
# The expected boxes are those of mediapipe.solutions.face_detection 0.10.21. It scales a picture with another filter,
# so they may differ by two of the model's 128 pixels.
FACE, TOLERANCE = [178, 83, 273, 178], 10


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    wheel = next(Path(sys.prefix).glob("mediapipe/*.whl"), None)
    assert wheel, "run scripts/setup test"
    source = zipfile.Path(wheel, "mediapipe/modules/face_detection/face_detection_short_range.tflite")
    path = tmp_path_factory.mktemp("detector") / "faces.lnt"
    path.write_bytes(converted(source.read_bytes()))
    return path


def boxes_in(picture, model):
    return np.array(sorted(face.box for face in find_faces(linnet.Session(model), picture)))


def example(*arguments):
    environment = os.environ | {"PYTHONPATH": str(Path(linnet.__file__).parents[1])}
    words = [sys.executable, ROOT / "examples/find_faces.py", *arguments]
    return subprocess.run(words, capture_output=True, text=True, env=environment, check=False)


@pytest.mark.parametrize(
    ("size", "corners", "boxes"),
    [
        ((512, 512), [(0, 0)], [FACE]),
        ((680, 512), [(150, 0)], [[329, 77, 428, 176]]),
        ((512, 680), [(0, 150)], [[169, 224, 274, 328]]),
        ((580, 320), [(-100, 0), (200, 40)], [[85, 80, 178, 173], [375, 115, 474, 215]]),
    ],
    ids=["square", "wide", "tall", "two"],
)
def test_each_face_gets_the_box_that_mediapipe_gives_it(model, size, corners, boxes):
    picture = Image.new("RGB", size, "gray")
    for corner in corners:
        picture.paste(ASTRONAUT, corner)
    assert boxes_in(picture, model) == pytest.approx(np.array(boxes), abs=TOLERANCE)


@pytest.mark.parametrize("picture", [data.coffee(), data.rocket(), np.zeros((1, 900, 3), np.uint8)])
def test_a_picture_without_a_face_gets_no_box(model, picture):
    assert len(boxes_in(Image.fromarray(picture), model)) == 0


def test_a_picture_is_read_upright_and_in_8_bits(tmp_path):
    grey, exif = ASTRONAUT.convert("L"), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(grey).astype(np.uint16) * 257).save(tmp_path / "turned.png", exif=exif)
    np.testing.assert_array_equal(read_picture(tmp_path / "turned.png"), grey.convert("RGB"))


def test_the_program_prints_and_draws_the_box(model, tmp_path):
    ASTRONAUT.save(tmp_path / "photo.jpg")
    result = example(model, tmp_path / "photo.jpg", "--output", tmp_path / "marked.png")
    assert result.returncode == 0, result.stderr
    left, top, right, bottom = map(int, result.stdout.partition(":")[2].split())
    assert [left, top, right, bottom] == pytest.approx(FACE, abs=TOLERANCE)
    assert (np.array(Image.open(tmp_path / "marked.png"))[[top, bottom], left:right] == [0, 255, 0]).all()


def test_the_program_names_bad_input_and_keeps_its_picture(model, tmp_path):
    photo, other = tmp_path / "photo.png", tmp_path / "other.lnt"
    ASTRONAUT.save(photo)
    other.write_bytes(convert(noisy_default()))
    for arguments, cause in [
        ([model, photo, "--output", photo], "would replace"),
        ([other, photo], "short-range"),
        ([model, model], "cannot identify image"),
    ]:
        result = example(*arguments)
        assert (result.returncode != 0, cause in result.stderr, "Traceback" in result.stderr) == (True, True, False)
    np.testing.assert_array_equal(Image.open(photo), ASTRONAUT)
