"""linnet.quantize."""

import numpy as np
import pytest

import linnet
from harness import convert, noise, oracle, relative_error
from networks import language_model, mobile_net, pictures, sentences
from tracing import conv, linear, op, trace, weights


def error_on(feeds, session, model):
    results = ([each.run(None, feed)[0].ravel() for feed in feeds] for each in (session, oracle(model)))
    return relative_error(*map(np.concatenate, results))


@pytest.mark.parametrize(
    ("mode", "bits", "error", "size"),
    [
        ("int8", 8, 0.02, 0.5),
        ("int8", 7, 0.03, 0.5),
        ("dynamic", 8, 0.02, 0.5),
        ("int4", 8, 0.15, 0.5),
        ("fp16", 8, 1e-3, 0.65),
    ],
)
@pytest.mark.parametrize(("network", "inputs"), [(mobile_net, pictures), (language_model, sentences)])
def test_each_mode_is_smaller_and_close_and_says_how_much(quantize, network, inputs, mode, bits, error, size):
    model, feeds = network(), inputs(8)
    session, report = quantize(model, mode, feeds, weight_bits=bits)
    assert 0 < error_on(inputs(4, seed=50), session, model) < error
    assert report.file_size < size * len(convert(model))
    result = report.quantization
    assert result.error == pytest.approx(error_on(feeds, session, model), rel=0.02)
    assert result.samples == 8
    assert all(0 < layer.error < 2 * error and layer.bytes_after < layer.bytes_before for layer in result.layers)
    assert 0 < sum(layer.seconds_after for layer in result.layers) <= result.seconds_after


def test_int8_stays_in_bytes_between_the_layers(quantize):
    session, _ = quantize(mobile_net(), "int8", pictures(4))
    session.run(None, pictures(1)[0])
    ops = [call.op for call in session.profile if call.op != "Transpose"]
    assert ops[:7] == ["Quantize", "QuantizedConv", "MaxPoolFusion", *["QuantizedConv"] * 4]


@pytest.mark.parametrize(("multiplier", "pool"), [(1, 3), (2, 3), (8, 3), (1, 5)])
def test_a_depthwise_layer_reads_bytes_whatever_its_multiplier_or_the_pool_before_it(quantize, multiplier, pool):
    def network(x):
        x = op.MaxPool(op.Relu(conv(x, 3, 32)), kernel_shape=[pool] * 2, pads=[pool // 2] * 4)
        return conv(op.Relu(conv(x, 32, 32 * multiplier, group=32)), 32 * multiplier, 32, 1)

    model, feeds = trace(network, pictures(1)[0]), pictures(4)
    session, _ = quantize(model, "int8", feeds)
    assert error_on(feeds, session, model) < 0.02
    kernels = {kernel for call in session.profile for kernel in call.kernel.split("+")}
    assert {"int8_pool", "int8_depthwise"} <= kernels
    assert not {"pool", "depthwise"} & kernels


def test_embeddings_that_are_the_head_too_are_stored_once(quantize):
    _, report = quantize(language_model(), "fp16")
    assert report.file_size < 2 * (300 * 128 + 2 * 128 * 256) * 1.1


def test_the_same_samples_give_the_same_file(quantize, tmp_path):
    files = set()
    for _ in range(2):
        quantize(mobile_net(), "int8", iter(pictures(4)))
        files.add((tmp_path / "model.lnt").read_bytes())
    assert len(files) == 1


def test_the_bias_makes_up_for_rounded_weights(quantize):
    feeds = [{"x": noise(50, 256, seed=i) / 100 + 1} for i in range(4)]
    model = trace(lambda x: linear(x, 256, 64), feeds[0])
    corrected, plain = (
        quantize(model, "int8", each)[0] for each in (feeds, [{"x": s * feeds[0]["x"]} for s in (1, -1)])
    )
    (want,) = oracle(model).run(None, feeds[1])
    biases = [np.abs((each.run(None, feeds[1])[0] - want).mean(axis=0)).mean() for each in (corrected, plain)]
    assert biases[0] < biases[1] / 5


def test_a_layer_whose_input_has_outliers_rounds_it_block_by_block(quantize):
    feeds = [{"x": noise(20, 1024, seed=i)} for i in range(4)]
    for feed in feeds:
        feed["x"][0, 0] = 100
    session, _ = quantize(model := trace(lambda x: linear(x, 1024, 64), feeds[0]), "int8", feeds)
    assert error_on([{"x": noise(20, 1024, seed=9)}], session, model) < 0.015


def test_quiet_channels_before_a_depthwise_layer_get_finer_steps(quantize):
    def network(spread):
        sizes = np.float32(spread) ** np.linspace(0, -1, 32, dtype=np.float32)[:, None, None]
        undoing = weights(32, 1, 3, 3) / sizes[..., None]
        return trace(lambda x: op.Conv(op.Relu(conv(x, 3, 32) * sizes), undoing, group=32), pictures(1)[0])

    even, uneven = (quantize(network(spread), "int8", pictures(4))[1].quantization.layers[1] for spread in (1, 100))
    # With one step for all, the quietest channel would have under 3 of them.
    assert uneven.error < 10 * even.error


def with_a_sensitive_layer():
    """The layer "fragile" has to keep small differences between large numbers."""
    feeds = [{"x": noise(30, 64, seed=i)} for i in range(4)]
    cancelling = weights(64, 64, seed=3)
    cancelling -= cancelling.mean(axis=0)

    def function(x):
        x = op.MatMul(op.Tanh(linear(x, 64, 64)) + 100.0, cancelling, name="fragile")
        return linear(op.Tanh(x), 64, 64, seed=1)

    return trace(function, feeds[0]), feeds


def test_a_limit_on_the_error_keeps_only_the_sensitive_layer_in_float(quantize):
    model, feeds = with_a_sensitive_layer()
    assert quantize(model, "int8", feeds)[1].quantization.error > 0.05
    session, report = quantize(model, "int8", feeds, max_error=0.02)
    assert error_on(feeds, session, model) <= 0.02
    assert [layer.format for layer in report.quantization.layers] == ["int8", "float32", "int8"]
    assert (report.quantization.layers[1].name, report.quantization.layers[1].note) == ("fragile", "too sensitive")


def test_a_limit_that_cannot_be_met_writes_nothing(quantize, tmp_path):
    with pytest.raises(linnet.Error, match="within an error of 1e-06"):
        quantize(mobile_net(), "int8", pictures(2), max_error=1e-6)
    assert not (tmp_path / "model.lnt").exists()


def test_a_weight_beyond_float16_stays_in_float32(quantize):
    feed = {"x": noise(2, 64)}
    model = trace(lambda x: op.MatMul(op.Tanh(linear(x, 64, 64)), weights(64, 64) * 1e6, name="huge"), feed)
    session, report = quantize(model, "fp16")
    assert error_on([feed], session, model) < 1e-3
    assert [layer.format for layer in report.quantization.layers] == ["float16", "float32"]
    assert 'The layer "huge" stays in float32: a weight overflows float16.' in report.notes


@pytest.mark.parametrize(
    ("calibration", "message"),
    [
        (None, "needs calibration samples"),
        ([], "is empty"),
        ([*pictures(1), {"x": noise(1, 16, 16, 3)}], r"calibration\[1\].*\[1,16,16,3\]"),
        ([{"x": np.full((1, 3, 16, 16), np.nan, np.float32)}], r"calibration\[0\].*NaN"),
        ([{"x": np.float32([3])}], r"calibration\[0\].*one number"),
        ([{"picture": noise(1, 3, 16, 16)}], r'calibration\[0\].*"x"'),
    ],
)
def test_bad_samples_are_refused_by_their_place(quantize, calibration, message):
    with pytest.raises(linnet.Error, match=message):
        quantize(mobile_net(), "int8", calibration)


def test_an_unknown_mode_is_refused_with_the_choices(quantize):
    with pytest.raises(linnet.Error, match="int8, dynamic, int4 or fp16"):
        quantize(mobile_net(), "int3")
