// Spectrograms and mel-frequency cepstral coefficients, as TensorFlow defines them.
#include <bit>
#include <numbers>
#include <numeric>

#include "nnacl/ops/common/indices.h"
#include "nnacl/ops/signal/fft.h"

namespace nnacl {
namespace {

using std::numbers::pi;

constexpr Int kWindowSize{"window_size", kRequired};
constexpr Int kHop{"stride", kRequired};
constexpr Flag kSquared{"mag_square", false};

int64_t TransformLength(const Call& call) {
  return static_cast<int64_t>(std::bit_ceil<uint64_t>(call.Get(kWindowSize)));
}

Status InferSpectrogram(const Call& call) {
  const Tensor& x = call.input(0);
  const int64_t window = call.Get(kWindowSize), hop = call.Get(kHop);
  if (x.rank() != 2) return call.Fail("the waveform {} is not [samples,channels]", x);
  if (window < 2 || window > kMaxElements || hop < 1)
    return call.Fail("cannot take windows of {} samples, {} apart", window, hop);
  NNACL_TRY(Fft::Reserve(call, TransformLength(call)));
  return call.SetShape(
      {x.dim(1), x.dim(0) < window ? 0 : (x.dim(0) - window) / hop + 1, TransformLength(call) / 2 + 1});
}

Status Spectrogram(const Call& call) {
  const Tensor& x = call.input(0);
  Tensor& y = call.output();
  const int64_t window = call.Get(kWindowSize), hop = call.Get(kHop), length = TransformLength(call);
  const bool squared = call.Get(kSquared);
  const Fft fft(call, length);
  const Complex turn = std::polar(1.0, 2 * pi / static_cast<double>(window));
  float* next = y.data<float>();
  for (int64_t frame = 0; frame < y.count(0, 2) && !call.Stopped(Fft::kOperationsEach * length); ++frame) {
    const float* samples = x.data<float>() + frame % y.dim(1) * hop * x.dim(1) + frame / y.dim(1);
    // Its real part is the cosine of the periodic Hann window.
    Complex phase = 1;
    for (int64_t k = 0; k < length; ++k, phase *= turn)
      fft[k] = k < window ? samples[k * x.dim(1)] * (1 - phase.real()) / 2 : 0;
    fft.Transform();
    for (int64_t k = 0; k < y.dim(2); ++k)
      *next++ = static_cast<float>(squared ? std::norm(fft[k]) : std::sqrt(std::norm(fft[k])));
  }
  return NNACL_OK;
}

NNACL_OPERATOR(
    AudioSpectrogram, InferSpectrogram, Spectrogram,
    .summary = "The magnitudes of Hann-windowed frames of x [samples, channels], as [channels, frames, frequencies].",
    .types = DataType_Float32, .inputs = {{"x"}}, .outputs = {{"y"}}, .attributes = {kWindowSize, kHop, kSquared},
    .cycles = 64);

constexpr Float kHighestFrequency{"freq_upper_limit", 4000};
constexpr Float kLowestFrequency{"freq_lower_limit", 20};
constexpr Int kFilterCount{"filter_bank_channel_num", 40};
constexpr Int kCoefficientCount{"dct_coeff_num", 13};

double Mel(double hertz) { return 1127 * std::log1p(hertz / 700); }

Status InferMfcc(const Call& call) {
  const Tensor& x = call.input(0);
  const int64_t filters = call.Get(kFilterCount), coefficients = call.Get(kCoefficientCount);
  const float lowest = call.Get(kLowestFrequency), highest = call.Get(kHighestFrequency);
  NNACL_TRY(CheckSingle(call, {1}));
  if (x.rank() != 3 || x.dim(2) < 2) return call.Fail("the spectrogram {} is not [channels,frames,frequencies]", x);
  if (coefficients < 1 || filters < coefficients || !IsValidShape(Shape{filters, coefficients}) ||
      !(lowest >= 0 && lowest < highest)) {
    return call.Fail("cannot take {} coefficients from {} filters between {} and {} Hz", coefficients, filters, lowest,
                     highest);
  }
  NNACL_TRY(call.ReserveScratch({x.dim(2) + filters * (coefficients + 1) + 3, sizeof(double)}));
  return call.SetShape({x.dim(0), x.dim(1), coefficients});
}

Status Mfcc(const Call& call) {
  const Tensor& x = call.input(0);
  Tensor& y = call.output();
  const int64_t bins = x.dim(2), filters = call.Get(kFilterCount), coefficients = y.dim(2),
                rate = IndexAt(call.input(1), 0);
  const double lowest = call.Get(kLowestFrequency), highest = call.Get(kHighestFrequency);
  const double bin_width = static_cast<double>(rate) / static_cast<double>(2 * (bins - 1));
  if (rate < 1 || !(highest / bin_width < static_cast<double>(bins)))
    return call.Fail("a sample rate of {} cannot hold frequencies of {} Hz", rate, highest);
  const auto first_bin = static_cast<int64_t>(1.5 + lowest / bin_width),
             last_bin = static_cast<int64_t>(highest / bin_width);

  // Filter f is a triangle that peaks at place f + 1, and the limits lie at 0 and filters + 1.
  double *places = call.scratch<double>(), *cosines = places + bins, *energies = cosines + filters * coefficients;
  const auto count = static_cast<double>(filters);
  for (int64_t bin = first_bin; bin <= last_bin; ++bin) {
    const double share = (Mel(static_cast<double>(bin) * bin_width) - Mel(lowest)) / (Mel(highest) - Mel(lowest));
    places[bin] = std::clamp(share, 0.0, 1.0) * (count + 1);
  }
  for (int64_t i = 0; i < filters * coefficients; ++i) {
    const int64_t coefficient = i / filters;
    cosines[i] = std::sqrt(2 / count) *
                 std::cos(pi / count * static_cast<double>(coefficient) * (static_cast<double>(i % filters) + 0.5));
  }
  for (int64_t frame = 0; frame < x.count(0, 2) && !call.Stopped(filters * coefficients); ++frame) {
    std::fill_n(energies, filters + 3, 0.0);
    for (int64_t bin = first_bin; bin <= last_bin; ++bin) {
      const double magnitude = std::sqrt(double{x.data<float>()[frame * bins + bin]}), below = std::floor(places[bin]);
      energies[static_cast<int64_t>(below)] += magnitude * (1 - (places[bin] - below));
      energies[static_cast<int64_t>(below) + 1] += magnitude * (places[bin] - below);
    }
    constexpr double kSilence = 1e-12;
    for (double& energy : std::span(energies + 1, filters)) energy = std::log(std::max(energy, kSilence));
    for (int64_t i = 0; i < coefficients; ++i) {
      y.data<float>()[frame * coefficients + i] =
          static_cast<float>(std::inner_product(energies + 1, energies + 1 + filters, cosines + i * filters, 0.0));
    }
  }
  return NNACL_OK;
}

NNACL_OPERATOR(Mfcc, InferMfcc, Mfcc,
               .summary = "Mel-frequency cepstral coefficients of a spectrogram of squared magnitudes.",
               .types = DataType_Float32, .inputs = {{"spectrogram"}, {"sample_rate", 0, kIndices}}, .outputs = {{"y"}},
               .attributes = {kHighestFrequency, kLowestFrequency, kFilterCount, kCoefficientCount}, .cycles = 256);

}  // namespace
}  // namespace nnacl
