"""Finds the faces in a picture, with MediaPipe's short-range detector. docs/litert.md says where to get the model.

python find_faces.py MODEL.lnt PICTURE [--output MARKED.png]
"""

import argparse
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageOps

import linnet

Floats = NDArray[np.float64]

SIDE = 128
# The detector has two grids of anchors: the stride of each, and the anchors in one of its cells.
GRIDS = [(8, 2), (16, 6)]
MIN_SCORE, MAX_OVERLAP = 0.5, 0.3


class Face(NamedTuple):
    score: float
    box: list[int]
    """Left, top, right and bottom, in the picture's pixels. It may reach past the picture's edges."""


def anchors() -> Floats:
    """The x and y of each anchor's centre, in the order of the model's outputs."""
    centres = []
    for stride, count in GRIDS:
        places = range(stride // 2, SIDE, stride)
        centres += [(x, y) for y in places for x in places for _ in range(count)]
    return np.array(centres, np.float64)


def letterbox(picture: Image.Image) -> tuple[Image.Image, int, int]:
    """The picture in the middle of a black square of the model's size, and the margins to its left and above it."""
    width, height = (max(round(side * SIDE / max(picture.size)), 1) for side in picture.size)
    square, left, top = Image.new("RGB", (SIDE, SIDE)), (SIDE - width) // 2, (SIDE - height) // 2
    square.paste(picture.resize((width, height), Image.Resampling.BILINEAR), (left, top))
    return square, left, top


def area(boxes: Floats) -> Floats:
    return np.asarray(np.maximum(boxes[..., 2:] - boxes[..., :2], 0).prod(axis=-1))


def overlap(box: Floats, others: Floats) -> Floats:
    """Intersection over union."""
    shared = area(np.hstack([np.maximum(box[:2], others[:, :2]), np.minimum(box[2:], others[:, 2:])]))
    return shared / (area(box) + area(others) - shared)


def suppress(scores: Floats, boxes: Floats) -> list[tuple[float, Floats]]:
    """As in MediaPipe, the boxes that overlap the best one are averaged by their scores, which steadies the result."""
    found, is_left = [], (scores >= MIN_SCORE) & (area(boxes) > 0)
    while is_left.any():
        best = np.argmax(scores * is_left)
        is_same = is_left & (overlap(boxes[best], boxes) > MAX_OVERLAP)
        found.append((float(scores[best]), np.average(boxes[is_same], axis=0, weights=scores[is_same])))
        is_left &= ~is_same
    return found


def find_faces(session: linnet.Session, picture: Image.Image) -> list[Face]:
    """The surest comes first."""
    square, left, top = letterbox(picture)
    mean, std = (np.array(session.metadata[f"input.input.{key}"].split(","), np.float32) for key in ("mean", "std"))
    pixels = (np.asarray(square, np.float32) - mean) / std
    logits, regressors = session.run(["classificators", "regressors"], {"input": pixels[None]})
    scores = 1 / (1 + np.exp(-np.clip(logits.ravel(), -80, 80)))
    # A row has the box's offset from its anchor, its width and height, and then six landmarks.
    centres, sizes = anchors() + regressors[0, :, :2], regressors[0, :, 2:4]
    boxes = np.hstack([centres - sizes / 2, centres + sizes / 2])
    in_picture = (boxes - [left, top, left, top]) * max(picture.size) / SIDE
    return [Face(score, [round(edge) for edge in box]) for score, box in suppress(scores, in_picture)]


def read_picture(path: Path) -> Image.Image:
    """Upright, and in 8-bit RGB."""
    picture = ImageOps.exif_transpose(Image.open(path))
    if picture.mode.startswith("I;16"):  # Pillow would clip such greys.
        picture = Image.fromarray(np.asarray(picture) / np.float32(257))
    return picture.convert("RGB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("picture", type=Path)
    parser.add_argument("--output", type=Path, help="write the picture with its boxes here")
    options = parser.parse_args()
    if options.output and options.output.exists() and options.output.samefile(options.picture):
        parser.error("the output would replace the picture; choose another name")
    session, picture = linnet.Session(options.model), read_picture(options.picture)
    if session.metadata.get("name") != "Short Range Face Detection":
        parser.error(f"{options.model} is not MediaPipe's short-range face detector")
    for face in find_faces(session, picture):
        print(f"face {face.score:.2f}:", *face.box)
        ImageDraw.Draw(picture).rectangle(face.box, outline="lime", width=1 + max(picture.size) // 256)
    if options.output:
        picture.save(options.output)


if __name__ == "__main__":
    try:
        main()
    except (linnet.Error, OSError, ValueError) as error:
        sys.exit(f"error: {error}")
