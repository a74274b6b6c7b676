"""Writes the front end of MLPerf Tiny's keyword model as an ONNX model: 30 ms of sound in, 10 MFCCs out.

python features.py features.onnx
"""

import sys

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

RATE, WINDOW, FFT_LENGTH = 16000, 480, 512
BANDS, LOWEST_HERTZ, HIGHEST_HERTZ, COEFFICIENTS = 40, 20, 4000, 10


def mel_filters() -> NDArray[np.float64]:
    """Triangles that are evenly spaced on HTK's scale, as [frequencies, bands]."""
    mels = np.log1p(np.fft.rfftfreq(FFT_LENGTH, 1 / RATE) / 700)
    edges = np.linspace(np.log1p(LOWEST_HERTZ / 700), np.log1p(HIGHEST_HERTZ / 700), BANDS + 2)
    return np.stack([np.interp(mels, edges[band : band + 3], [0, 1, 0]) for band in range(BANDS)], axis=1)


def build_model() -> onnx.ModelProto:
    floats = {
        "window": np.hanning(WINDOW + 1)[None, :-1, None],
        "filters": mel_filters(),
        "floor": np.array(1e-6),
        "cosines": np.sqrt(2 / BANDS)
        * np.cos(np.outer(np.arange(BANDS) + 0.5, np.arange(COEFFICIENTS)) * np.pi / BANDS),
    }
    constants = [numpy_helper.from_array(value.astype(np.float32), name) for name, value in floats.items()]
    constants.append(numpy_helper.from_array(np.array(FFT_LENGTH), "length"))
    nodes = [
        helper.make_node("Mul", ["sound", "window"], ["windowed"]),
        helper.make_node("DFT", ["windowed", "length"], ["spectrum"], axis=1, onesided=1),
        helper.make_node("ReduceL2", ["spectrum"], ["magnitudes"], axes=[2], keepdims=0),
        helper.make_node("MatMul", ["magnitudes", "filters"], ["bands"]),
        helper.make_node("Add", ["bands", "floor"], ["positive"]),
        helper.make_node("Log", ["positive"], ["levels"]),
        helper.make_node("MatMul", ["levels", "cosines"], ["mfcc"]),
    ]
    sound = helper.make_tensor_value_info("sound", TensorProto.FLOAT, [1, WINDOW, 1])
    mfcc = helper.make_tensor_value_info("mfcc", TensorProto.FLOAT, [1, COEFFICIENTS])
    graph = helper.make_graph(nodes, "features", [sound], [mfcc], constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])


if __name__ == "__main__":
    onnx.save(build_model(), sys.argv[1])
