"""The .ms importer, on files from MindSpore Lite's own converter. They must compute what their ONNX sources do."""

import numpy as np
import onnx
import pytest

import linnet
from harness import assert_close, convert, noise, oracle, relative_error
from ms_writer import PEERS, convert_with_mindspore
from tracing import conv, linear, op, trace, weights

pytestmark = pytest.mark.zoo
X = noise(1, 4, 6, 8)
ROW = weights(4)

# That converter gives some attributes other defaults than ONNX does, so they are spelt out.
GRAPHS = {
    "conv": lambda x: op.Relu(conv(x, 4, 6, group=2, strides=[2, 1], dilations=[1, 2], pads=[0, 1, 2, 3])),
    "conv_transpose": lambda x: op.ConvTranspose(
        x,
        weights(4, 3, 3, 2),
        noise(3),
        strides=[2, 2],
        pads=[1, 0, 0, 1],
        output_padding=[1, 0],
        kernel_shape=[3, 2],
        dilations=[1, 1],
    ),
    "depthwise_transpose": lambda x: op.ConvTranspose(
        x, weights(4, 1, 2, 2), group=4, strides=[2, 2], kernel_shape=[2, 2], dilations=[1, 1], pads=[0] * 4
    ),
    "pools": lambda x: (
        op.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2], ceil_mode=1)
        + op.GlobalAveragePool(op.AveragePool(x, kernel_shape=[2, 2], pads=[1, 0, 0, 1]))
    ),
    "batch_norm": lambda x: op.BatchNormalization(x, ROW, -ROW, ROW, ROW**2),
    "instance_norm": lambda x: op.InstanceNormalization(x, ROW, -ROW),
    "lrn": lambda x: op.LRN(x, size=3, alpha=0.5, beta=0.75, bias=1.0),
    "prelu": lambda x: op.PRelu(
        conv(x, 4, 4, kernel_shape=[3, 3], strides=[1, 1], dilations=[1, 1]), ROW[:, None, None]
    ),
    "activations": lambda x: (
        op.Elu(x, alpha=1.0) + op.LeakyRelu(x, alpha=0.3) * op.Softplus(x) - op.Clip(x, -0.5, 1.0) / op.Exp(op.Tanh(x))
    ),
    "gemm": lambda x: op.Gemm(op.Flatten(x), weights(3, 192), noise(3), transB=1),
    "linear": lambda x: op.Softmax(linear(x, 8, 5), axis=2),
    "linear_resize": lambda x: op.Resize(
        x, None, np.float32([1, 1, 2, 1.5]), mode="linear", coordinate_transformation_mode="half_pixel"
    ),
    "nearest_resize": lambda x: op.Resize(
        x, None, None, [1, 4, 12, 24], coordinate_transformation_mode="asymmetric", nearest_mode="floor", mode="nearest"
    ),
    "half_pixel_resize": lambda x: op.Resize(
        x,
        None,
        None,
        [1, 4, 9, 12],
        coordinate_transformation_mode="half_pixel",
        nearest_mode="round_prefer_floor",
        mode="nearest",
    ),
    "lstm": lambda x: op.LSTM(
        op.Reshape(x, [4, 6, 8]),
        weights(1, 20, 8),
        weights(1, 20, 5),
        noise(1, 40),
        None,
        noise(1, 6, 5),
        -noise(1, 6, 5),
        hidden_size=5,
        outputs=3,
    )[0],
    "pad": lambda x: op.Pad(x, [0, 0, 1, 2, 0, 0, 3, 0], mode="reflect"),
    "slices": lambda x: op.Concat(*op.Split(x.cut(3, 1, 7, 2), [1, 3], axis=1, outputs=2)[::-1], axis=1),
    "gather": lambda x: op.Tile(op.Gather(x, [3, 0], axis=2), [1, 2, 1, 1]),
    "depth": lambda x: op.DepthToSpace(x, blocksize=2, mode="CRD") + op.DepthToSpace(x, blocksize=2),
    "reductions": lambda x: op.ReduceMean(x, axes=[1, 3]) + op.ReduceL2(x, axes=[1]) * op.CumSum(x, np.int32(2)),
    "top_k": lambda x: op.TopK(x, [2], axis=3, outputs=2)[0],
    "where": lambda x: op.Where(op.Less(x, 0.0), x**2, op.Cast(op.ArgMax(x, axis=1), to=1)),
}


def save(function, path):
    model = trace(function, {"x": X})
    model.opset_import[0].version, model.ir_version = 13, 7
    onnx.save(onnx.shape_inference.infer_shapes(model), path)
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("converted")
    convert_with_mindspore([save(function, folder / f"{name}.onnx") for name, function in GRAPHS.items()])
    return folder


def run(path, inputs):
    """That converter makes images channels-last, and integers narrow."""
    session = linnet.Session(convert(path))
    fitted = [
        x if list(x.shape) == info.shape else x.transpose(0, 2, 3, 1)
        for info, x in zip(session.inputs, inputs, strict=True)
    ]
    return session.run(None, {info.name: x.astype(info.dtype) for info, x in zip(session.inputs, fitted, strict=True)})


@pytest.mark.parametrize("name", GRAPHS)
def test_a_small_graph_computes_what_its_source_does(folder, name):
    assert_close(run(folder / f"{name}.ms", [X]), oracle(folder / f"{name}.onnx").run(None, {"x": X}))


@pytest.mark.parametrize("scheme", ["WEIGHT_QUANT", "DYNAMIC_QUANT"])
def test_eight_bit_weights_stay_close_to_their_source(tmp_path, scheme):
    source = save(
        lambda x: linear(conv(x, 4, 16, kernel_shape=[3, 3], strides=[1, 1], dilations=[1, 1]), 8, 32),
        tmp_path / "q.onnx",
    )
    config = tmp_path / "q.cfg"
    config.write_text(
        f"[common_quant_param]\nquant_type={scheme}\nbit_num=8\nmin_quant_weight_size=0\nmin_quant_weight_channel=0\n"
    )
    convert_with_mindspore([source], config)
    error = relative_error(run(tmp_path / "q.ms", [X])[0], oracle(source).run(None, {"x": X})[0])
    assert 1e-4 < error < 2e-2


@pytest.mark.parametrize(
    "name", ["efficientnet_b0", "minilm", "mobilenet_v2", "ultraface", "whisper_tiny_encoder", "yunet"]
)
def test_a_model_of_the_zoo_gives_its_expected_outputs(name):
    folder = PEERS / "zoo" / name
    if not (folder / "mindspore/model.ms").exists():
        pytest.skip("needs the file that scripts/benchmark/compare has MindSpore Lite write")
    outputs = run(folder / "mindspore/model.ms", list(np.load(folder / "inputs.npz").values()))
    for got, want in zip(outputs, np.load(folder / "expected.npz").values(), strict=True):
        assert relative_error(got, want) < 1e-3
