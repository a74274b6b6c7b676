"""A converted TFLite model with aliases, scales, metadata and attachments, which each binding must pass on."""

import numpy as np
from tflite_storage import add_metadata, add_signature, model_metadata, with_zip
from tflite_writer import Model, converted

METADATA = model_metadata({"name": "Birds \N{BIRD}"})
FILES = {"labels \N{BIRD}.bin": bytes([1, 0, 255]), "empty": b""}


def labelled_model():
    """The .lnt file. "scores" is "image" in another quantisation, and "real" is its real values."""
    model = Model()
    graph = model.main
    image = graph.input(np.int8([0, 0]), name="image", scale=0.5, zero_point=-3)
    scores = graph.op("QUANTIZE", image, out=graph.tensor(np.uint8, [2], name="scores", scale=0.25, zero_point=200))
    real = graph.op("DEQUANTIZE", image, out=graph.tensor(shape=[2], name="real"))
    add_signature(graph, "serving_default", {"pixels": image}, {"species": scores})
    add_metadata(model, "TFLITE_METADATA", METADATA)
    return converted(with_zip(bytes(model.returning(scores, real)), FILES))
