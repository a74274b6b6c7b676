#include "runtime/extras/text/audio.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

namespace linnet::text {
namespace {

constexpr double kPi = std::numbers::pi;
constexpr int kWindow = 400, kBins = kWindow / 2 + 1;

// Several frames are transformed side by side.
constexpr int kFramesAtOnce = 4;
using Frames = float __attribute__((vector_size(kFramesAtOnce * sizeof(float))));

struct Spectral {
  Frames real, imaginary;
};

class Fft {
 public:
  Fft() {
    for (int i = 0; i < kWindow; ++i)
      std::tie(cosines_[i], sines_[i]) = std::pair(std::cos(2 * kPi * i / kWindow), -std::sin(2 * kPi * i / kWindow));
  }

  // Cooley and Tukey's, of the `size` samples that lie kWindow / size apart. 400 is 2 * 2 * 2 * 2 * 5 * 5.
  void Transform(const Frames* x, Spectral* y, int size = kWindow) const {
    if (size == 1) {
      *y = {*x, Frames{}};
      return;
    }
    const int radix = size % 2 == 0 ? 2 : 5, part = size / radix, step = kWindow / size;
    for (int r = 0; r < radix; ++r) Transform(x + r * step, y + r * part, part);
    for (int k = 0; k < part; ++k) {
      std::array<Spectral, 5> terms;
      for (int r = 0; r < radix; ++r) terms[r] = y[k + r * part];
      for (int bin = k; bin < size; bin += part) {
        y[bin] = terms[0];
        for (int r = 1; r < radix; ++r) {
          const int angle = r * bin * step % kWindow;
          y[bin].real += terms[r].real * cosines_[angle] - terms[r].imaginary * sines_[angle];
          y[bin].imaginary += terms[r].real * sines_[angle] + terms[r].imaginary * cosines_[angle];
        }
      }
    }
  }

  float Hann(int i) const { return (1 - cosines_[i]) / 2; }

 private:
  std::array<float, kWindow> cosines_, sines_;
};

// A triangle over some bins.
struct MelFilter {
  int first_bin = 0;
  std::vector<float> weights;
};

// Slaney's: evenly spaced up to 1 kHz and logarithmic above, and each with the same area.
std::vector<MelFilter> MelFilters(size_t count) {
  constexpr double kKnee = 1000, kKneeMel = 15;
  const double log_step = std::log(6.4) / 27, top = kKneeMel + std::log(kSampleRate / 2.0 / kKnee) / log_step;
  const auto edge = [&](size_t i) {
    const double mel = top * static_cast<double>(i) / static_cast<double>(count + 1);
    return mel < kKneeMel ? mel * kKnee / kKneeMel : kKnee * std::exp(log_step * (mel - kKneeMel));
  };
  std::vector<MelFilter> filters(count);
  for (size_t i = 0; i < count; ++i) {
    const double low = edge(i), peak = edge(i + 1), high = edge(i + 2);
    for (int bin = 0; bin < kBins; ++bin) {
      const double hertz = static_cast<double>(bin) * kSampleRate / kWindow;
      const double height = std::min((hertz - low) / (peak - low), (high - hertz) / (high - peak));
      if (height <= 0) continue;
      if (filters[i].weights.empty()) filters[i].first_bin = bin;
      filters[i].weights.push_back(static_cast<float>(height * 2 / (high - low)));
    }
  }
  return filters;
}

}  // namespace

std::vector<float> Resampled(std::span<const float> samples, int sample_rate) {
  if (sample_rate == kSampleRate) return {samples.begin(), samples.end()};
  // A Blackman window over so many zeros of the sinc on each side, which starts to fall a little below the limit.
  constexpr double kZeros = 24, kPassband = 0.96;
  constexpr int64_t kMaxPhases = 1024;
  const double cutoff = kPassband * std::min(1.0, static_cast<double>(kSampleRate) / sample_rate);
  const auto reach = static_cast<int64_t>(std::ceil(kZeros / cutoff));
  const int64_t phases = std::min<int64_t>(kSampleRate / std::gcd(kSampleRate, sample_rate), kMaxPhases),
                taps = 2 * reach;
  std::vector<float> filters(phases * taps);
  for (int64_t i = 0; i < std::ssize(filters); ++i) {
    const int64_t phase = i / taps;
    const double distance =
        static_cast<double>(i % taps + 1 - reach) - static_cast<double>(phase) / static_cast<double>(phases);
    const double angle = kPi * distance / static_cast<double>(reach);
    const double sinc = distance == 0 ? cutoff : std::sin(kPi * cutoff * distance) / (kPi * distance);
    filters[i] = static_cast<float>(sinc * (0.42 + 0.5 * std::cos(angle) + 0.08 * std::cos(2 * angle)));
  }
  const auto size = static_cast<int64_t>(samples.size());
  std::vector<float> result((size * kSampleRate + sample_rate - 1) / sample_rate);
  for (int64_t i = 0; i < std::ssize(result); ++i) {
    const int64_t first = i * sample_rate / kSampleRate + 1 - reach;
    const float* filter = &filters[i * sample_rate % kSampleRate * phases / kSampleRate * taps];
    const int64_t begin = std::max<int64_t>(-first, 0), end = std::min(taps, size - first);
    result[i] = std::transform_reduce(filter + begin, filter + end, &samples[first + begin], 0.0F);
  }
  return result;
}

std::vector<float> LogMelSpectrogram(std::span<const float> samples, size_t mel_count) {
  constexpr float kSilence = 1e-10F, kDecades = 8;
  const int64_t size = std::ssize(samples), frames = size / kSamplesPerFrame;
  const Fft fft;
  const std::vector<MelFilter> filters = MelFilters(mel_count);
  std::vector<float> result(mel_count * frames, std::log10(kSilence));
  std::vector<Frames> windows(kWindow);
  std::vector<Spectral> spectra(kWindow);
  for (int64_t first = 0; first < frames; first += kFramesAtOnce) {
    const int count = static_cast<int>(std::min<int64_t>(kFramesAtOnce, frames - first));
    bool is_silent = true;
    for (int frame = 0; frame < count; ++frame) {
      for (int i = 0; i < kWindow; ++i) {
        // A window is centred on its frame, and the signal is mirrored at both ends.
        const int64_t at = std::abs((first + frame) * kSamplesPerFrame + i - kWindow / 2);
        windows[i][frame] = samples[at < size ? at : 2 * (size - 1) - at] * fft.Hann(i);
        is_silent = is_silent && windows[i][frame] == 0;
      }
    }
    if (is_silent) continue;
    fft.Transform(windows.data(), spectra.data());
    for (size_t mel = 0; mel < mel_count; ++mel) {
      Frames power{};
      const Spectral* bin = &spectra[filters[mel].first_bin];
      for (const float weight : filters[mel].weights) {
        power += (bin->real * bin->real + bin->imaginary * bin->imaginary) * weight;
        ++bin;
      }
      for (int frame = 0; frame < count; ++frame)
        result[mel * frames + first + frame] = std::log10(std::max(power[frame], kSilence));
    }
  }
  const float lowest = std::ranges::max(result) - kDecades;
  for (float& level : result) level = (std::max(level, lowest) + 4) / 4;
  return result;
}

}  // namespace linnet::text
