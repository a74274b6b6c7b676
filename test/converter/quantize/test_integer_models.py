"""Files that ONNX Runtime's quantiser wrote run in integers, and give its results."""

import copy

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType

import linnet
from harness import TIERS, calls, check, convert, make_model, node, noise, oracle, relative_error
from networks import language_model, mobile_net, pictures, sentences
from tracing import op, trace

FLOAT_LAYERS = {"Conv2DFusion", "FullConnection", "MatMulFusion"}


class Reader:
    def __init__(self, feeds):
        self.feeds = iter(feeds)

    def get_next(self):
        return next(self.feeds, None)


def quantised(model, folder, quantiser, *arguments, **options):
    onnx.save(onnx.shape_inference.infer_shapes(model), folder / "float.onnx")
    quantiser(folder / "float.onnx", folder / "quantised.onnx", *arguments, **options)
    return onnx.load(folder / "quantised.onnx")


def static(folder, **options):
    return quantised(mobile_net(), folder, quantization.quantize_static, Reader(pictures(4)), **options)


def integer_oracle(model):
    """Without VNNI, ONNX Runtime's sums of unsigned by signed bytes saturate. So it gets all bytes unsigned."""
    model = copy.deepcopy(model)
    model.graph.ClearField("value_info")
    for constant in model.graph.initializer:
        if constant.data_type == onnx.TensorProto.INT8:
            shifted = numpy_helper.to_array(constant).astype(np.int16) + 128
            constant.CopyFrom(numpy_helper.from_array(np.asarray(shifted, np.uint8), constant.name))
    return oracle(model)


def assert_runs_in_integers(model, feed, exact):
    """A step that rounds the other way spreads, so the result need only be well within the error of quantising."""
    session, (want,) = linnet.Session(convert(model), profiling=True), integer_oracle(model).run(None, feed)
    assert relative_error(session.run(None, feed)[0], want) < relative_error(want, exact) / 2
    layers = [call for call in session.profile if call.op.startswith("Quantized")]
    assert {call.provider for call in layers} == {"native"}
    assert not FLOAT_LAYERS & {call.op for call in session.profile}
    return [call.op for call in session.profile]


@pytest.mark.parametrize("form", [QuantFormat.QDQ, QuantFormat.QOperator])
@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize(
    ("activations", "weights"),
    [(QuantType.QUInt8, QuantType.QInt8), (QuantType.QInt8, QuantType.QInt8), (QuantType.QUInt8, QuantType.QUInt8)],
)
def test_a_static_model_stays_in_bytes_from_end_to_end(tmp_path, form, per_channel, activations, weights):
    options = {"quant_format": form, "per_channel": per_channel, "activation_type": activations, "weight_type": weights}
    (feed,) = pictures(1, seed=9)
    model, (exact,) = static(tmp_path, **options), oracle(mobile_net()).run(None, feed)
    ops = assert_runs_in_integers(model, feed, exact)
    if form == QuantFormat.QDQ or activations == QuantType.QUInt8:
        assert (ops.count("Quantize"), ops.count("Dequantize")) == (1, 1)


@pytest.mark.parametrize("weights", [QuantType.QInt8, QuantType.QUInt8])
@pytest.mark.parametrize(("network", "inputs"), [(mobile_net, pictures), (language_model, sentences)])
def test_a_dynamic_model_multiplies_in_integers(tmp_path, network, inputs, weights):
    model = quantised(network(), tmp_path, quantization.quantize_dynamic, weight_type=weights)
    (feed,) = inputs(1)
    (want,), (exact,) = integer_oracle(model).run(None, feed), oracle(network()).run(None, feed)
    session = linnet.Session(convert(model), profiling=True)
    assert relative_error(session.run(None, feed)[0], want) < relative_error(want, exact) / 2
    products = [each for each in model.graph.node if each.op_type.endswith("Integer")]
    assert len([call for call in session.profile if call.op.startswith("Quantized")]) == len(products) > 1


@pytest.mark.parametrize("reduce_range", [False, True])
def test_every_tier_and_thread_count_gives_the_reference_kernels_bits(tmp_path, monkeypatch, reduce_range):
    file, (feed,) = convert(static(tmp_path, per_channel=True, reduce_range=reduce_range)), pictures(1, seed=9)
    (want,) = linnet.Session(file, provider="reference").run(None, feed)
    for tier in TIERS:
        monkeypatch.setenv("LINNET_ISA", tier)
        for threads in (1, 2) if linnet.isa() == tier else ():
            assert linnet.Session(file, threads).run(None, feed)[0].tobytes() == want.tobytes(), tier


def test_xnnpack_takes_the_layers_from_bytes_to_bytes(tmp_path):
    model, (feed,) = static(tmp_path, per_channel=True), pictures(1, seed=9)
    session = linnet.Session(convert(model), provider="xnnpack", profiling=True)
    (want,), (exact,) = integer_oracle(model).run(None, feed), oracle(mobile_net()).run(None, feed)
    assert relative_error(session.run(None, feed)[0], want) < relative_error(want, exact)
    taken = {call.op for call in session.profile if call.provider == "xnnpack"}
    assert {"QuantizedConv", "QuantizedFullConnection"} <= taken


def rounded(x, scale, zero):
    return op.DequantizeLinear(op.QuantizeLinear(x, scale, zero), scale, zero)


@pytest.mark.parametrize("zero", [np.uint8(120), np.int8(-8)])
@pytest.mark.parametrize("function", [op.Sigmoid, op.Tanh, op.HardSwish, lambda x: x * op.Sigmoid(x)])
def test_a_function_of_one_byte_becomes_a_table(function, zero):
    feed = {"x": np.linspace(-5, 5, 600, dtype=np.float32)}
    model = trace(lambda x: rounded(function(rounded(x, 0.0313, zero)), 0.0171, zero), feed)
    check(model, feed)
    assert [call.op for call in calls(model, feed)] == ["Quantize", "TableLookup", "Dequantize"]


def test_a_sum_of_bytes_is_one_call():
    feed, zero = {"a": noise(7, 50), "b": noise(7, 50, seed=1)}, np.uint8(120)
    model = trace(lambda a, b: rounded(rounded(a, 0.0313, zero) + rounded(b, 0.0171, zero), 0.0417, zero), feed)
    check(model, feed)
    assert [call.op for call in calls(model, feed)] == ["Quantize", "Quantize", "QuantizedAdd", "Dequantize"]


def test_a_deep_layer_on_int16_does_not_overflow():
    depth = 70_000
    constants = {"scale": np.float32(1e-4), "zero": np.int16(0), "w": np.full((2, depth), 127, np.int8)}
    nodes = [
        node("DequantizeLinear", "x scale zero", "a"),
        node("DequantizeLinear", "w scale", "b"),
        node("Gemm", "a b", transB=1),
    ]
    feed = {"x": np.full((1, depth), 255, np.int16)}
    check(
        make_model(nodes, feed, constants=constants),
        feed,
        [np.full((1, 2), depth * 255 * 127e-8, np.float32)],
        rtol=1e-3,
    )
