"""Compares the output error of Linnet's quantiser with that of onnxruntime.quantization, on inputs that neither saw.

The peers' Python runs it: PYTHONPATH=build/python python benchmarks/accuracy.py ZOO [MODEL...]
"""

import argparse
import logging
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnxruntime import quantization
from results import markdown
from transformers import AutoTokenizer
from zoo import PHOTOS, Feed, Feeds, photo

import linnet

OTHER_PHOTOS = ["immunohistochemistry", "hubble_deep_field", "retina", "colorwheel"]
SENTENCES = (
    [
        "The train to the coast leaves at half past nine.",
        "Knead the dough for ten minutes, then let it rise.",
        "Who wrote the letter that arrived on Tuesday?",
        "Interest rates fell for the third month in a row.",
        "My phone will not charge unless I hold the cable at an angle.",
        "The committee could not agree, so the vote was put off until spring.",
        "Thanks!",
        "Glaciers in the Alps have lost about half of their volume since 1900.",
    ],
    [
        "A small finch chirps in the hedge at dawn.",
        "How do I reset a forgotten password?",
        "The patient was given 20 mg twice a day for a week.",
        "She scored in the last minute, and the crowd went wild.",
        "Good morning.",
        "Light from the nearest star takes over four years to reach us, and so we see it as it was.",
        "The lease ends in March unless either side renews it in writing.",
        "Add the onions and stir until they are soft.",
    ],
)
IMAGE_MODELS: dict[str, Callable[[str], Feed]] = {
    "mobilenet_v2": lambda name: {"image": photo(224, 224, name)},
    "mobilenet_v3_small": lambda name: {"image": photo(224, 224, name)},
    "efficientnet_b0": lambda name: {"image": photo(224, 224, name)},
    "resnet18": lambda name: {"image": photo(224, 224, name)},
    "resnet50": lambda name: {"image": photo(224, 224, name)},
    "ultraface": lambda name: {"input": photo(240, 320, name) / 2},
    "yunet": lambda name: {"input": photo(320, 320, name) * 58 + 116},
    "ppocr_cls": lambda name: {"x": photo(48, 192, name) / 2},
}


def feeds(model: str) -> list[list[Feed]]:
    """Those to calibrate on, and those to measure on."""
    if model in IMAGE_MODELS:
        return [[IMAGE_MODELS[model](name) for name in names] for names in (PHOTOS, OTHER_PHOTOS)]
    tokenizer = AutoTokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    return [[dict(tokenizer(text, return_tensors="np")) for text in texts] for texts in SENTENCES]


def run_as_written(path: Path, samples: list[Feed]) -> list[list[Any]]:
    """Without ONNX Runtime's integer kernels, which saturate on some CPUs."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(path, options)
    return [session.run(None, sample) for sample in samples]


def for_onnxruntime(source: Path, target: Path) -> Path:
    """Its quantiser needs opset 13 for a scale a channel, and asks for the batch norms to be folded first."""
    model = onnx.load(source)
    constants = {tensor.name for tensor in model.graph.initializer}
    inputs = [value for value in model.graph.input if value.name not in constants]
    del model.graph.input[:]
    model.graph.input.extend(inputs)
    model.ir_version = max(model.ir_version, 7)
    onnx.save(
        onnx.version_converter.convert_version(model, 13) if model.opset_import[0].version < 13 else model, target
    )
    quantization.quant_pre_process(target, target, skip_symbolic_shape=True)
    return target


def error(got: list[list[Any]], expected: list[list[Any]]) -> float:
    """The mean, over the samples and the outputs, of the relative L2 error."""
    pairs = [pair for outputs in zip(got, expected, strict=True) for pair in zip(*outputs, strict=True)]
    return float(np.mean([np.linalg.norm(y - want) / (np.linalg.norm(want) + 1e-30) for y, want in pairs]))


def pooled_cosine(got: list[list[Any]], expected: list[list[Any]]) -> float:
    """Of the worst sentence."""
    pairs = [(y[0][0].mean(axis=0), want[0][0].mean(axis=0)) for y, want in zip(got, expected, strict=True)]
    return float(min(a @ b / np.linalg.norm(a) / np.linalg.norm(b) for a, b in pairs))


def measure(source: Path, scratch: Path) -> list[str]:
    name, ours, theirs = source.parent.name, scratch / "ours.lnt", scratch / "theirs.onnx"
    calibration, others = feeds(name)
    expected, prepared, row = run_as_written(source, others), for_onnxruntime(source, scratch / "prepared.onnx"), [name]
    for bits in (8, 7):
        linnet.quantize(source, ours, "int8", calibration, weight_bits=bits, check=False)
        session = linnet.Session(ours)
        results = [session.run(None, sample) for sample in others]
        if name == "minilm":
            print(f"minilm, {bits} bits: the worst pooled cosine is {pooled_cosine(results, expected):.4f}")
        quantization.quantize_static(
            prepared,
            theirs,
            Feeds(calibration),
            per_channel=True,
            reduce_range=bits == 7,
            activation_type=quantization.QuantType.QUInt8,
            op_types_to_quantize=["Conv", "MatMul", "Gemm", "Relu", "Clip"],
        )
        row += [f"{error(results, expected):.4f}", f"{error(run_as_written(theirs, others), expected):.4f}"]
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zoo", type=Path)
    parser.add_argument("models", nargs="*", default=[*IMAGE_MODELS, "minilm"])
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    onnxruntime.set_default_logger_severity(3)
    rows = [["Output error", "Linnet, 8 bits", "ONNX Runtime", "Linnet, 7 bits", "ONNX Runtime"]]
    with tempfile.TemporaryDirectory() as scratch:
        rows += [measure(options.zoo / name / "model.onnx", Path(scratch)) for name in options.models]
    print(markdown(rows))


if __name__ == "__main__":
    main()
