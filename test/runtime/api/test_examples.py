"""The C and C++ examples, built as an application would build them: against an installed Linnet."""

import os
import re
import shlex
import subprocess

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps
from skimage import data

from harness import ROOT, convert
from real_models import zoo_folder
from tracing import op, trace

pytestmark = pytest.mark.plain_build


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    subprocess.run(["cmake", "--install", ROOT / "build", "--prefix", folder], check=True)
    return folder


@pytest.fixture(scope="module")
def examples(tmp_path_factory, prefix):
    build = tmp_path_factory.mktemp("build")
    subprocess.run(["cmake", "-GNinja", "-S", ROOT / "examples", "-B", build, f"-DLinnet_ROOT={prefix}"], check=True)
    subprocess.run(["cmake", "--build", build], check=True)
    return build


def lines_of(*words, **options):
    return [line.split() for line in subprocess.check_output(list(map(str, words)), text=True, **options).splitlines()]


def failure_of(*words):
    result = subprocess.run(list(map(str, words)), capture_output=True, text=True, check=False)
    assert result.returncode == 1
    return result.stderr


def test_classify_ranks_the_classes_or_prints_the_librarys_message(examples, tmp_path):
    model = trace(lambda x: op.Flatten(op.GlobalAveragePool(x)), {"x": np.zeros((1, 3, 8, 8), np.float32)})
    (tmp_path / "model.lnt").write_bytes(convert(model))
    Image.new("RGB", (30, 20), (10, 250, 160)).save(tmp_path / "green.png")
    lines = lines_of(examples / "classify", tmp_path / "model.lnt", tmp_path / "green.png")
    assert [line[1] for line in lines] == ["1,", "2,", "0,"]
    assert float(lines[0][3]) == pytest.approx((250 / 255 - 0.456) / 0.224, abs=1 / 255 / 0.224)
    assert 'cannot open "absent"' in failure_of(examples / "classify", "absent", tmp_path / "green.png")


@pytest.mark.parametrize("name", ["photo.jpg", "photo.png"])
def test_classify_turns_a_photo_upright(examples, tmp_path, name):
    (tmp_path / "model.lnt").write_bytes(convert(trace(op.Flatten, {"x": np.zeros((1, 1, 2, 2), np.float32)})))
    quarters = Image.fromarray(np.uint8([[0, 80], [160, 240]]).repeat(8, 0).repeat(8, 1))
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        quarters.save(tmp_path / name, exif=exif)
        upright = np.array(ImageOps.exif_transpose(Image.open(tmp_path / name)))[4::8, 4::8]
        lines = lines_of(examples / "classify", tmp_path / "model.lnt", tmp_path / name)
        assert [int(line[1][:-1]) for line in lines] == np.argsort(upright.ravel())[::-1].tolist()


def test_find_faces_keeps_its_frame(examples, tmp_path):
    frame = tmp_path / "frame"
    frame.write_bytes(bytes(6))
    assert "would replace" in failure_of(examples / "find_faces", "model.lnt", frame, 2, 2, 0, frame)


@pytest.mark.zoo
def test_classify_knows_a_cat(examples, tmp_path):
    (tmp_path / "model.lnt").write_bytes(convert(zoo_folder("resnet18") / "model.onnx"))
    Image.fromarray(data.chelsea()).save(tmp_path / "cat.jpg")
    # ImageNet's five house cats.
    assert 281 <= int(lines_of(examples / "classify", tmp_path / "model.lnt", tmp_path / "cat.jpg")[0][1][:-1]) <= 285


def test_find_faces_draws_a_box_on_a_frame_that_lies_on_its_side(examples, shared, tmp_path):
    (tmp_path / "model.lnt").write_bytes(convert(shared / "models/ultraface.onnx"))
    # Upright, the face is about 100 pixels wide, around column 225 and row 120.
    y, u, v = np.moveaxis(np.rot90(Image.fromarray(data.astronaut()[:384]).convert("YCbCr")), 2, 0)
    (tmp_path / "frame").write_bytes(y.tobytes() + np.stack([v[::2, ::2], u[::2, ::2]], 2).tobytes())
    (line,) = lines_of(examples / "find_faces", "model.lnt", "frame", 384, 512, 90, "out.png", cwd=tmp_path)
    left, top, right, bottom = map(int, line[2:])
    assert [(left + right) / 2, (top + bottom) / 2, bottom - top] == pytest.approx([120, 512 - 225, 100], abs=20)
    assert (np.array(Image.open(tmp_path / "out.png"))[top, left:right] == 255).all()


def assert_detects(program, speech, **options):
    model, sound, expected = speech
    lines = lines_of(program, model, sound, **options)
    assert [float(line[2]) for line in lines] == pytest.approx(expected, abs=1e-4)
    assert 40 < sum(line[-1] == "speech" for line in lines) < len(lines) - 40


def test_detect_speech_carries_the_state_from_frame_to_frame(examples, speech):
    model, sound, _ = speech
    # As editors save it: with a chunk of an odd size before the samples.
    sound.write_bytes(sound.read_bytes().replace(b"data", b"LIST\3\0\0\0abc\0data", 1))
    assert_detects(examples / "detect_speech", speech)
    sound.write_bytes(sound.read_bytes().replace((16000).to_bytes(4, "little"), (44100).to_bytes(4, "little"), 1))
    assert "16 kHz" in failure_of(examples / "detect_speech", model, sound)


@pytest.mark.parametrize("package", ["linnet", "linnet-static"])
def test_a_c_program_links_with_the_flags_of_pkg_config_alone(prefix, speech, tmp_path, package):
    environment = os.environ | {
        "PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig"),
        "LD_LIBRARY_PATH": str(prefix / "lib"),
    }
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", package], env=environment, text=True)
    subprocess.run(
        ["cc", ROOT / "examples/detect_speech.c", "-o", tmp_path / "program", *shlex.split(flags)], check=True
    )
    assert_detects(tmp_path / "program", speech, env=environment)
    needs = subprocess.check_output(["readelf", "--dynamic", tmp_path / "program"], text=True)
    assert re.findall(r"liblinnet[.\w]*", needs) == ([] if package == "linnet-static" else ["liblinnet.so.0"])
