"""The error that the quantiser reports and keeps to, with no options."""

import numpy as np
import onnx
import pytest

import linnet
from harness import make_model, node, noise, oracle, peak_megabytes, relative_error, subgraph
from networks import mobile_net, pictures
from tracing import conv, linear, op, trace, weights


def sample_errors(feeds, session, model):
    peer = oracle(model)
    return [relative_error(session.run(None, feed)[0], peer.run(None, feed)[0]) for feed in feeds]


def ruinous(x):
    """The layer "fragile" has to keep small differences between large numbers."""
    cancelling = weights(64, 64, seed=3)
    x = op.MatMul(op.Tanh(linear(x, 64, 64)) + 500.0, cancelling - cancelling.mean(axis=0), name="fragile")
    return linear(op.Tanh(x), 64, 64, seed=1)


FEEDS = [{"x": noise(30, 64, seed=i)} for i in range(4)]


@pytest.mark.parametrize("mode", ["int8", "dynamic"])
def test_the_error_stays_within_a_tenth_and_the_report_says_at_what_price(quantize, mode):
    model = trace(ruinous, FEEDS[0])
    assert quantize(model, mode, FEEDS, max_error=100)[1].quantization.error > 0.2
    session, report = quantize(model, mode, FEEDS)
    assert max(sample_errors(FEEDS, session, model)) <= 0.1
    assert any("keep a higher precision" in note and '"fragile"' in note for note in report.notes)


def test_labels_count_by_the_share_that_changes(quantize):
    model = trace(lambda x: op.ArgMax(ruinous(x), axis=1), FEEDS[0])

    def changed(session):
        return np.mean([session.run(None, feed)[0] != oracle(model).run(None, feed)[0] for feed in FEEDS])

    session, report = quantize(model, "int8", FEEDS, max_error=100)
    assert report.quantization.error == pytest.approx(changed(session), abs=0.02)
    assert changed(session) > 0.1
    assert changed(quantize(model, "int8", FEEDS)[0]) <= 0.1


def test_one_loud_sample_does_not_hide_the_error_on_the_others(quantize):
    feeds = [{"x": np.abs(noise(1, 3, 16, 16, seed=i)) / 4 * (255 if i == 0 else 1)} for i in range(9)]
    model = trace(lambda x: op.Conv(op.Relu(op.Conv(x, weights(8, 3, 3, 3))), weights(8, 8, 3, 3)), feeds[0])
    session, report = quantize(model, "int8", feeds, max_error=100)
    assert report.quantization.error == pytest.approx(
        np.sqrt(np.mean(np.square(sample_errors(feeds, session, model)))), rel=0.02
    )
    assert report.quantization.error > 0.2
    assert max(sample_errors(feeds, quantize(model, "int8", feeds)[0], model)) < 0.12


def test_samples_of_zeros_are_refused(quantize):
    with pytest.raises(linnet.Error, match="all zeros"):
        quantize(mobile_net(), "int8", [{"x": np.zeros((1, 3, 16, 16), np.float32)}])


def test_a_stream_is_calibrated_on_the_state_that_it_reaches(quantize):
    steps = [{"x": np.abs(noise(1, 16, 4, 4, seed=i))} for i in range(40)]
    nodes = [node("Add", "x total", "next"), node("Conv", "next w", "y")]
    model = make_model(
        nodes, steps[0] | {"total": steps[0]["x"]}, ["y", "next"], constants={"w": weights(16, 16, 1, 1)}
    )
    session, _ = quantize(model, "int8", steps, state={"total": "next"})
    got = [session.run(None, step)[0] for step in steps][-1]
    want = oracle(model).run(None, {"x": steps[-1]["x"], "total": sum(step["x"] for step in steps[:-1])})[0]
    assert relative_error(got, want) < 0.02


def test_the_layers_of_a_branch_have_errors(quantize):
    branches = {f"{name}_branch": subgraph([node("MatMul", "x w", name)]) for name in ("then", "else")}
    feeds = [feed | {"flag": np.array(True)} for feed in FEEDS]
    model = make_model([node("If", "flag", **branches)], feeds[0], constants={"w": weights(64, 128)})
    layers = quantize(model, "dynamic", feeds)[1].quantization.layers
    assert [0 < layer.error < 0.02 for layer in layers] == [True, True]


def test_noise_that_the_model_draws_is_no_error(quantize):
    model = trace(lambda x: linear(x + op.RandomNormalLike(x), 64, 64), FEEDS[0])
    assert quantize(model, "dynamic", FEEDS)[1].quantization.error < 0.02


@pytest.mark.parametrize("mode", ["int8", "dynamic", "int4", "fp16"])
@pytest.mark.parametrize("spoiler", [np.nan, np.inf])
def test_an_input_that_is_not_finite_shows(quantize, mode, spoiler):
    session, _ = quantize(mobile_net(), mode, pictures(4))
    (feed,) = pictures(1)
    assert np.isfinite(session.run(None, feed)[0]).all()
    feed["x"][0, 1, 5, 5] = spoiler
    assert not np.isfinite(oracle(mobile_net()).run(None, feed)[0]).any()
    assert not np.isfinite(session.run(None, feed)[0]).any()


@pytest.mark.plain_build
def test_memory_does_not_grow_with_the_samples(tmp_path):
    onnx.save(trace(lambda x: conv(x, 3, 32, 1), {"x": noise(1, 3, 128, 128)}), tmp_path / "model.onnx")
    (tmp_path / "data").mkdir()
    peaks = []
    for count in 4, 60:
        for i in range(count):
            np.save(tmp_path / f"data/{i}.npy", noise(1, 3, 128, 128, seed=i))
        peaks.append(peak_megabytes("linnet", "quantize", tmp_path / "model.onnx", "--calibration", tmp_path / "data"))
    # The outputs of the other 56 would take 117 MB.
    assert peaks[1] < peaks[0] + 10
