"""Files as ONNX Runtime's quantisers and its optimiser write them, against ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnxruntime import quantization
from onnxruntime.quantization.matmul_bnb4_quantizer import MatMulBnb4Quantizer

import linnet
from harness import convert, noise, oracle, relative_error, run
from tracing import conv, linear, op, trace, weights

LEVELS = onnxruntime.GraphOptimizationLevel
FEED = {"x": noise(2, 3, 12, 12)}


def network(x):
    """It has most of the layers that the quantisers treat each in a way of its own."""
    x = op.MaxPool(op.Clip(conv(x, 3, 16), 0.0, 2.0), kernel_shape=[2, 2], strides=[2, 2])
    x = x + op.LeakyRelu(conv(x, 16, 16, group=16))
    x = x * op.Sigmoid(conv(op.GlobalAveragePool(x), 16, 16, 1))
    # An average of four bytes is a tie one time in four, which ONNX Runtime breaks by its float rounding.
    x = op.AveragePool(op.Pad(x, [0, 0, 1, 1, 0, 0, 2, 2]), kernel_shape=[3, 3], strides=[2, 2])
    x = op.Resize(x, None, np.float32([1, 1, 2, 1]))
    first, second = op.Split(x, axis=1, num_outputs=2, outputs=2)
    x = op.Concat(second, first, axis=1)
    x = linear(x.reshape(0, 16, 32).transpose(2, 0, 1), 16, 32)
    x = op.LSTM(x, weights(2, 32, 32) * 4, weights(2, 32, 8) * 4, direction="bidirectional", hidden_size=8)
    x = op.Gemm(op.Flatten(x.transpose(2, 0, 1, 3)), weights(10, 512) * 8, noise(10), transB=1)
    return x, op.Softmax(x)


class Samples(quantization.CalibrationDataReader):
    def __init__(self):
        self.feeds = iter([FEED])

    def get_next(self):
        return next(self.feeds, None)


def bnb4(source, target):
    quantizer = MatMulBnb4Quantizer(onnx.load(source), MatMulBnb4Quantizer.NF4, 16)
    quantizer.process()
    onnx.save(quantizer.model.model, target)


def static(form, dtype, **options):
    # Weights of 7 bits, which ONNX Runtime multiplies without saturating on any CPU.
    return lambda source, target: quantization.quantize_static(
        source, target, Samples(), form, activation_type=dtype, reduce_range=True, **options
    )


TOOLS = {
    "none": lambda source, target: target.write_bytes(source.read_bytes()),
    "dynamic": lambda *paths: quantization.quantize_dynamic(*paths, reduce_range=True),
    "dynamic per channel": lambda *paths: quantization.quantize_dynamic(*paths, per_channel=True, reduce_range=True),
    "QOperator": static(quantization.QuantFormat.QOperator, quantization.QuantType.QUInt8),
    "QDQ": static(quantization.QuantFormat.QDQ, quantization.QuantType.QInt8),
    "QDQ per channel": static(quantization.QuantFormat.QDQ, quantization.QuantType.QUInt8, per_channel=True),
    "bnb4": bnb4,
}


def written_by(tool, folder):
    model = trace(network, FEED, {"x": ["batch", 3, 12, 12]})
    for output, array in zip(model.graph.output, oracle(model).run(None, FEED), strict=True):
        output.CopyFrom(onnx.helper.make_tensor_value_info(output.name, onnx.TensorProto.FLOAT, [None] * array.ndim))
    onnx.save(model, folder / "float.onnx")
    TOOLS[tool](folder / "float.onnx", folder / "written.onnx")
    return folder / "written.onnx"


def optimised(path, level):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level, options.log_severity_level, options.intra_op_num_threads = level, 4, 1
    options.optimized_model_filepath = str(path.with_name("optimised.onnx"))
    onnxruntime.InferenceSession(path, options)
    return path.with_name("optimised.onnx")


def is_blocked(path):
    return any(node.domain == "com.microsoft.nchwc" for node in onnx.load(path).graph.node)


@pytest.mark.parametrize("level", [None, LEVELS.ORT_ENABLE_EXTENDED, LEVELS.ORT_ENABLE_ALL])
@pytest.mark.parametrize("tool", TOOLS)
def test_a_written_file_converts(tool, level, tmp_path):
    path = written_by(tool, tmp_path)
    if level is not None:
        path = optimised(path, level)
    if is_blocked(path):
        assert level == LEVELS.ORT_ENABLE_ALL
        with pytest.raises(linnet.Error, match="save with ORT_ENABLE_EXTENDED"):
            convert(path)
        return
    # Where activations are rounded to 8 bits, a few land on the other side of a tie. That costs less than the rounding.
    floats = oracle(tmp_path / "float.onnx").run(None, FEED)
    for got, want, exact in zip(run(path, FEED), oracle(path).run(None, FEED), floats, strict=True):
        assert relative_error(got, want) < (1e-5 if tool in ("none", "bnb4") else relative_error(want, exact))
