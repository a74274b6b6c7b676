"""Fourier transforms against NumPy, and the windows and filter banks that go with them."""

import numpy as np
import pytest
from forms import by_onnx, check_forms, single_node

import linnet
from harness import check, convert, noise, run


def as_complex(x):
    return x[..., 0].astype(np.complex128) + (1j * x[..., 1] if x.shape[-1] == 2 else 0)


def as_pairs(z, dtype=np.float32):
    return np.stack([z.real, z.imag], -1).astype(dtype)


@pytest.mark.parametrize("length", [1, 2, 7, 12, 64, 97, 400])
@pytest.mark.parametrize("parts", [1, 2])
@pytest.mark.parametrize("inverse", [0, 1])
def test_dft_pads_or_cuts_to_any_length(length, parts, inverse):
    x = noise(2, 60, 3, parts)
    want = as_pairs((np.fft.ifft if inverse else np.fft.fft)(as_complex(x), length, axis=1))
    check_forms("DFT", [x, np.array(length), np.array(-3)], inverse=inverse, judge=lambda *_: [want])


@pytest.mark.parametrize("length", [8, 9])
def test_one_sided_transforms_are_real_ffts(length):
    x = noise(2, length, 1)
    spectrum = as_pairs(np.fft.rfft(x[..., 0]))
    check_forms("DFT", [x], onesided=1, judge=lambda *_: [spectrum])
    check_forms("DFT", [spectrum, np.array(length)], onesided=1, inverse=1, judge=lambda *_: [x])


@pytest.mark.parametrize(("opset", "axis"), [(17, 1), (20, 2)])
def test_the_default_axis_changed_with_the_opset(opset, axis):
    x = noise(2, 3, 5, 2)
    check_forms("DFT", [x], opset=opset, judge=lambda *_: [as_pairs(np.fft.fft(as_complex(x), axis=axis))])


def test_float64_keeps_its_precision():
    x = noise(1, 211, 2, dtype=np.float64)
    check(*single_node("DFT", [x]), [as_pairs(np.fft.fft(as_complex(x)), np.float64)], rtol=0, atol=1e-11)


@pytest.mark.parametrize("onesided", [0, 1])
@pytest.mark.parametrize(("window", "length"), [(noise(20), None), (None, np.array(20)), (noise(20), np.array(20))])
def test_stft_transforms_each_frame(window, length, onesided):
    x = noise(2, 75, 1)
    frames = np.lib.stride_tricks.sliding_window_view(x[..., 0], 20, axis=1)[:, ::8]
    want = as_pairs((np.fft.rfft if onesided else np.fft.fft)(frames * (1 if window is None else window)))
    check_forms("STFT", [x, np.array(8), window, length], onesided=onesided, judge=lambda *_: [want])


@pytest.mark.parametrize("op", ["BlackmanWindow", "HammingWindow", "HannWindow"])
@pytest.mark.parametrize("periodic", [0, 1])
def test_windows(op, periodic):
    check_forms(op, [np.array(13, np.int32)], periodic=periodic)


@pytest.mark.parametrize(("bands", "length", "rate"), [(8, 16, 8192), (40, 400, 16000), (80, 512, 22050)])
def test_mel_weights(bands, length, rate):
    operands = [np.array(bands), np.array(length), np.array(rate), np.float32(20), np.float32(rate / 2 - 100)]
    check_forms("MelWeightMatrix", operands, judge=by_onnx)


def test_the_last_axis_holds_one_or_two_parts():
    with pytest.raises(linnet.Error, match=r"\[2,4,3\]"):
        run(*single_node("DFT", [noise(2, 4, 3)]))


@pytest.mark.parametrize("length", [20, 21, 400])
def test_a_negative_real_bin_has_the_phase_pi_in_every_frame(length):
    signal = noise(1, 50 * length, 1)
    (spectrum,) = run(*single_node("STFT", [signal, np.int64(length), None, np.int64(length)], constant=(1, 3)))
    bins = [0] if length % 2 else [0, length // 2]
    want = np.fft.rfft(signal.reshape(50, length))[:, bins].real
    real, imaginary = spectrum[0][:, bins].transpose(2, 0, 1)
    # As PyTorch exports atan2.
    phase = np.arctan(imaginary / real) + np.where(real < 0, np.where(imaginary > 0, np.pi, -np.pi), 0)
    np.testing.assert_allclose(phase, np.angle(want), atol=1e-6)


@pytest.mark.parametrize("provider", ["native", "reference"])
@pytest.mark.parametrize("length", [12, 20, 400])
def test_every_bin_of_a_steady_signal_has_a_phase(length, provider):
    signal = np.repeat(noise(1, 50, 1), length, axis=1)
    model, feed = single_node("STFT", [signal, np.int64(length), None, np.int64(length)], constant=(1, 3))
    (spectrum,) = linnet.Session(convert(model), provider=provider).run(None, feed)
    want = np.fft.rfft(signal.reshape(50, length))
    np.testing.assert_allclose(spectrum[0, ..., 0] + 1j * spectrum[0, ..., 1], want, atol=1e-6 * length)
    assert spectrum.any(axis=-1).all()
