"""TFLite's Fourier transform, complex tensors and audio features. In Linnet a complex tensor is a real [..., 2]."""

import pytest
from numpy import complex64, complex128, float32, float64, int32
from tflite_cases import Case, check_cases, sample, uniform
from tflite_writer import Model, check, options

from harness import noise


@check_cases
def test_rfft2d_crops_or_pads_to_its_lengths(n):
    for shape, lengths in [((4, 8), [4, 8]), ((n, 1, 16), [1, 16]), ((2, 3, n + 1), [4, 4]), ((n, 2, 5, 9), [2, 16])]:
        yield Case("RFFT2D", noise(*shape), lengths, out=complex64)


@check_cases
def test_complex_numbers_have_parts_and_a_magnitude(n):
    for name in ("REAL", "IMAG", "COMPLEX_ABS"):
        yield Case(name, sample(complex64, n, 3), out=float32)
        yield Case(name, sample(complex128, 2), out=float64)
        yield Case(name, sample(complex64), out=float32)


@check_cases
def test_complex_numbers_are_multiplied(n):
    for shape in [(n, 3), (3,), ()]:
        yield Case("MUL", sample(complex64, n, 3), sample(complex64, *shape, seed=1))


@check_cases
def test_a_complex_tensor_is_reshaped_by_its_own_axes(n):
    x = sample(complex64, n, 1, 6)
    yield Case("RESHAPE", x, [-1, 3])
    yield Case("RESHAPE", x, newShape=[2, -1])
    yield Case("SQUEEZE", x, squeezeDims=[-2])
    yield Case("EXPAND_DIMS", x, -1)
    yield Case("SHAPE", x, out=int32, outType=2)
    yield Case("RANK", x, out=int32)
    yield Case("TRANSPOSE", x, [2, 0, 1])
    yield Case("BROADCAST_TO", x, [n, 3, 6], version=2)
    yield Case("SLICE", x, [1, 0, 2], [-1, 1, 3])
    yield Case("STRIDED_SLICE", x, [0, 1], [0, 5], [1, 2], ellipsisMask=1)


@pytest.mark.parametrize("part", ["COMPLEX_ABS", "REAL", "IMAG"])
def test_a_spectrum_is_computed_as_tensorflow_exports_it(part):
    model = Model()
    main = model.main
    frames = main.op("EXPAND_DIMS", main.input(noise(1, 12), shapeSignature=[-1, 12]), int32(-2))
    spectrum = main.op("RFFT2D", frames, int32([1, 16]), out=main.tensor(complex64))
    squeezed = main.op("SQUEEZE", spectrum, out=main.tensor(complex64), options=options("Squeeze", squeezeDims=[-2]))
    (name,) = main.feed
    check(model.returning(main.op(part, squeezed)), {name: noise(3, 12)}, {name: noise(5, 12)})


@check_cases
def test_a_spectrogram_pads_its_window_to_a_power_of_two(n):
    for size, stride, squared in [(16, 8, True), (10, 3, False), (8, 11, True), (200, 4, False)]:
        settings = {"window_size": size, "stride": stride, "magnitude_squared": squared}
        yield Case("AudioSpectrogram", noise(20 * n, 2), custom=settings)


@check_cases
def test_mfcc_follows_its_filter_bank(n):
    for rate, low, high, channels, coefficients in [(16000, 20, 4000, 20, 13), (8000, 300, 3400, 8, 8)]:
        settings = {"lower_frequency_limit": low, "upper_frequency_limit": high}
        settings |= {"filterbank_channel_count": channels, "dct_coefficient_count": coefficients}
        yield Case("Mfcc", uniform(0, 4, 2, n, 129), [rate], custom=settings)


@check_cases
def test_a_hadamard_rotation_transforms_each_block_and_ignores_its_signs():
    for shape, size in [((3, 8), 8), ((2, 3, 16), 4), ((1, 128), 128)]:
        settings = {"hadamard_size": size, "random_binary_vector": [(-1) ** (i % 3) for i in range(size)]}
        yield Case("aeq.hadamard_rotation", noise(*shape), out_shape=shape, custom=settings)
