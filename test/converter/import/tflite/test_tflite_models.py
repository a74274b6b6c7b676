"""Published .tflite models against LiteRT: those of the shared folder, and the benchmark's where it has built them."""

import zipfile

import numpy as np
import pytest
from tflite_storage import size_limit
from tflite_writer import DEFAULT, REFERENCE, LiteRt, converted, schema

import linnet
from harness import noise, relative_error
from real_models import ZOO, zoo_folder

STATEFUL = ["dtln_lstm_int8", "mnist_lstm"]
SHARED = [*STATEFUL, "mobilenet_v2_int8", *(f"tiny_{task}_int8" for task in ("anomaly", "keyword", "person", "resnet"))]
MEDIAPIPE = [
    *("face_detection", "face_detection_sparse", "face_landmark", "iris_landmark", "palm_detection"),
    *("hand_landmark", "pose_detection", "pose_landmark", "selfie_segmentation"),
]
# LiteRT cannot run what onnx2tf makes of gtcrn, piper and silero_vad.
FROM_ONNX = [
    *("dinov2_small", "efficientnet_b0", "minilm", "minilm_int8", "mobilenet_v2", "mobilenet_v2_int8"),
    *("mobilenet_v3_small", "ppocr_cls", "resnet18", "resnet50", "resnet50_int8", "ultraface"),
    *("whisper_tiny_encoder", "yunet"),
]
STEPS = 20


def tflite_zoo_folder(name):
    folder = ZOO.parent / "tflite" / name
    if not (folder / "inputs.npz").exists():
        pytest.skip(f"needs the models that scripts/benchmark/setup builds in {folder.parent}")
    return folder


def made_up_feed(content, seed):
    """Values around the middle of the range: 0 to 1 for floats, and the whole type for integers."""
    feed = {}
    for slot in LiteRt(content).interpreter.get_input_details():
        values = np.clip(0.5 + 0.15 * noise(*slot["shape"], seed=seed), 0, 1)
        if np.issubdtype(slot["dtype"], np.integer):
            limits = np.iinfo(slot["dtype"])
            values = np.rint(limits.min + values * (limits.max - limits.min))
        feed[slot["name"]] = values.astype(slot["dtype"])
    return feed


def assert_answers_as_litert(content, feeds, rounds=False):
    """The feeds are the steps of one stream. A float graph that rounds between its layers is judged as an integer one
    is: by how far LiteRT's own two sets of kernels are apart."""
    file, default, reference = converted(content), LiteRt(content, DEFAULT), LiteRt(content, REFERENCE)
    session, slots = linnet.Session(file), default.interpreter.get_output_details()
    assert [value.name for value in session.outputs] == [slot["name"] for slot in slots]
    has_integers = any(np.issubdtype(slot["dtype"], np.integer) for slot in slots)
    for step, feed in enumerate(feeds):
        usual = default.run(feed)
        exact = reference.run(feed) if has_integers else usual
        for slot, got, by_default, by_reference in zip(slots, session.run(None, feed), usual, exact, strict=True):
            assert got.dtype == slot["dtype"]
            if got.dtype.kind == "f":
                error, limit = relative_error(got, by_default), 1e-3
                if rounds:
                    limit = 1.5 * relative_error(LiteRt(content).run(feed)[slots.index(slot)], by_default)
            else:
                error, limit = (
                    relative_error(got, by_reference),
                    max(0.05, 1.5 * relative_error(by_default, by_reference)),
                )
            assert error <= limit, f"{slot['name']} at step {step}"
    assert len(file) <= size_limit(content)


@pytest.mark.parametrize("name", SHARED)
def test_a_shared_model_answers_as_in_litert_and_stays_small(shared, name):
    content = (shared / f"models/tflite/{name}.tflite").read_bytes()
    assert_answers_as_litert(content, [made_up_feed(content, seed) for seed in range(STEPS if name in STATEFUL else 1)])


@pytest.mark.zoo
@pytest.mark.parametrize("name", [*SHARED, *MEDIAPIPE])
def test_a_model_of_the_zoo_answers_as_in_litert_and_stays_small(name):
    folder = tflite_zoo_folder(name)
    feeds = [dict(np.load(folder / "inputs.npz"))] * (STEPS if name in STATEFUL else 1)
    assert_answers_as_litert((folder / "model.tflite").read_bytes(), feeds)


@pytest.mark.zoo
@pytest.mark.parametrize(
    ("name", "mean", "std"),
    [
        ("face_detection", "127.5", "127.5"),
        ("hand_landmark", "0, 0, 0", "255, 255, 255"),
        ("selfie_segmentation", "0", "255"),
    ],
)
def test_a_publishers_metadata_and_files_are_kept(name, mean, std):
    path = tflite_zoo_folder(name) / "model.tflite"
    content = path.read_bytes()
    session, root = linnet.Session(converted(content, check=False)), schema.Model.GetRootAs(content)
    entries = map(root.Metadata, range(root.MetadataLength()))
    buffers = {entry.Name().decode(): root.Buffers(entry.Buffer()).DataAsNumpy().tobytes() for entry in entries}
    with zipfile.ZipFile(path) as archive:
        assert session.attachments == buffers | {file: archive.read(file) for file in archive.namelist()}
    image = f"input.{session.inputs[0].name}"
    assert (session.metadata[f"{image}.mean"], session.metadata[f"{image}.std"]) == (mean, std)


@pytest.mark.zoo
@pytest.mark.parametrize("name", FROM_ONNX)
def test_what_onnx2tf_makes_answers_as_in_litert_and_stays_small(name):
    folder = zoo_folder(name)
    if not (path := folder / "litert/model_float32.tflite").exists():
        pytest.skip("needs the file that scripts/benchmark/compare has onnx2tf write")
    content, feed = path.read_bytes(), {}
    slots = LiteRt(content).interpreter.get_input_details()
    for slot, x in zip(slots, np.load(folder / "inputs.npz").values(), strict=True):
        is_transposed = x.ndim == 4 and x.shape != tuple(slot["shape"])
        feed[slot["name"]] = np.ascontiguousarray(x.transpose(0, 2, 3, 1) if is_transposed else x, slot["dtype"])
    assert_answers_as_litert(content, [feed], rounds=name.endswith("int8"))
