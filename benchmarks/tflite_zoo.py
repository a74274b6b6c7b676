"""Builds a zoo of published TFLite models: ZOO/<name>/{model.tflite, inputs.npz, expected.npz}.

Expected outputs come from LiteRT, for integer models from its reference kernels. A model with state answers differently
in each run, so it gets none, and only the tests use it.
"""

import argparse
import urllib.request
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from zoo import Array, noise, photo

IN_MEDIAPIPE = {
    "face_detection": "face_detection/face_detection_short_range",
    "face_detection_sparse": "face_detection/face_detection_full_range_sparse",
    "face_landmark": "face_landmark/face_landmark",
    "iris_landmark": "iris_landmark/iris_landmark",
    "palm_detection": "palm_detection/palm_detection_full",
    "hand_landmark": "hand_landmark/hand_landmark_full",
    "pose_detection": "pose_detection/pose_detection",
    "pose_landmark": "pose_landmark/pose_landmark_full",
    "selfie_segmentation": "selfie_segmentation/selfie_segmentation",
}
MLPERF_TINY, MICRO = "mlcommons/tiny/1afd2c9/benchmark/training", "tensorflow/tflite-micro/90b983c2b"
ON_GITHUB = {
    "tiny_anomaly_int8": f"{MLPERF_TINY}/anomaly_detection/trained_models/ad01_int8",
    "tiny_keyword_int8": f"{MLPERF_TINY}/keyword_spotting/trained_models/kws_ref_model",
    "tiny_person_int8": f"{MLPERF_TINY}/visual_wake_words/trained_models/vww_96_int8",
    "tiny_resnet_int8": f"{MLPERF_TINY}/image_classification/trained_models/pretrainedResnet_quant",
    "mobilenet_v2_int8": f"{MICRO}/third_party/xtensa/examples/pytorch_to_tflite/mobilenet_v2_quantized_1x3x224x224",
    "mnist_lstm": f"{MICRO}/tensorflow/lite/micro/examples/mnist_lstm/trained_lstm",
    "dtln_lstm_int8": f"{MICRO}/tensorflow/lite/micro/examples/dtln/dtln_noise_suppression",
}
STATEFUL = {"mnist_lstm", "dtln_lstm_int8"}


def obtain(name: str, wheel: Path, local: Path | None) -> bytes:
    if local and (path := local / f"tflite/{name}.tflite").exists():
        return path.read_bytes()
    if name in IN_MEDIAPIPE:
        return zipfile.Path(wheel, f"mediapipe/modules/{IN_MEDIAPIPE[name]}.tflite").read_bytes()
    with urllib.request.urlopen(f"https://raw.githubusercontent.com/{ON_GITHUB[name]}.tflite") as response:
        return bytes(response.read())


def example_input(shape: list[int], dtype: Any) -> Array:
    """A photograph or noise, from 0 to 1 or over the range of an integer type."""
    if len(shape) == 4 and shape[3] == 3:
        values = 0.45 + 0.225 * np.moveaxis(photo(shape[1], shape[2], "astronaut"), 1, 3)
    elif len(shape) == 4 and shape[1] == 3:
        values = 0.45 + 0.225 * photo(shape[2], shape[3], "astronaut")
    else:
        values = 0.5 + 0.15 * noise(*shape)
    values = values.clip(0, 1)
    if np.issubdtype(dtype, np.integer):
        values = np.rint(np.interp(values, [0, 1], [np.iinfo(dtype).min, np.iinfo(dtype).max]))
    return np.ascontiguousarray(values, dtype)


def build(content: bytes, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.tflite").write_bytes(content)
    kernels = OpResolverType.BUILTIN_REF if folder.name.endswith("_int8") else OpResolverType.AUTO
    litert = Interpreter(model_content=content, experimental_op_resolver_type=kernels)
    litert.allocate_tensors()
    feed: dict[str, Any] = {}
    for slot in litert.get_input_details():
        feed[slot["name"]] = example_input(slot["shape"].tolist(), slot["dtype"])
        litert.set_tensor(slot["index"], feed[slot["name"]])
    if folder.name not in STATEFUL:
        litert.invoke()
        expected = {slot["name"]: litert.get_tensor(slot["index"]) for slot in litert.get_output_details()}
        np.savez(folder / "expected.npz", **expected)
    np.savez(folder / "inputs.npz", **feed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zoo", type=Path)
    parser.add_argument("wheel", type=Path, help="MediaPipe's")
    parser.add_argument("--local", type=Path, help="a folder of tflite/<model>.tflite files to take first")
    options = parser.parse_args()
    for name in IN_MEDIAPIPE | ON_GITHUB:
        if not (options.zoo / name / "inputs.npz").exists():
            print(f"Building {name}.tflite", flush=True)
            build(obtain(name, options.wheel, options.local), options.zoo / name)


if __name__ == "__main__":
    main()
