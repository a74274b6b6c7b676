#include "converter/quantize/statistics.h"

#include <cmath>
#include <tuple>

namespace linnet::converter {
namespace {

// Several for each step of the narrowest range that is tried.
constexpr int kBins = 2048;

template <typename Visit>
void ForEachFinite(const nnacl::Tensor& x, const Visit& visit) {
  const int64_t channels = x.dim(-1);
  for (const float *row = x.data<float>(), *end = row + x.count(); row != end; row += channels) {
    for (int64_t c = 0; c < channels; ++c) {
      if (std::isfinite(row[c])) visit(c, row[c]);
    }
  }
}

Int8Range Spanning(double low, double high) {
  const auto step = static_cast<float>((high - low) / UINT8_MAX);
  return std::isnormal(step) ? Int8Range{step, static_cast<int>(std::lrint(-low / step))} : Int8Range();
}

}  // namespace

void ChannelStatistics::Add(const nnacl::Tensor& x) {
  const int64_t channels = x.dim(-1);
  lows_.resize(channels);
  highs_.resize(channels);
  sums_.resize(channels);
  squares_.resize(channels);
  rows_ += static_cast<double>(x.count(0, x.rank() - 1));
  ++tensors_;
  ForEachFinite(x, [&](int64_t c, float value) {
    lows_[c] = std::min(lows_[c], value);
    highs_[c] = std::max(highs_[c], value);
    sums_[c] += value;
    squares_[c] += double{value} * value;
  });
}

Histogram::Histogram(const ChannelStatistics& channels, std::vector<float> divisors)
    : divisors_(std::move(divisors)), counts_(kBins) {
  for (size_t c = 0; c < channels.size(); ++c) {
    low_ = std::min(low_, channels.low(c) / divisors_[c]);
    high_ = std::max(high_, channels.high(c) / divisors_[c]);
  }
}

void Histogram::Add(const nnacl::Tensor& x) {
  if (high_ == low_) return;
  const double bins_per_unit = kBins / (double{high_} - low_);
  ForEachFinite(x, [&](int64_t c, float value) {
    // Every range holds zero exactly.
    if (value != 0)
      ++counts_[static_cast<size_t>(
          std::clamp((double{value / divisors_[c]} - low_) * bins_per_unit, 0.0, kBins - 1.0))];
  });
}

double Histogram::ErrorOf(const Int8Range& range) const {
  // Other inputs will reach further than the samples did, and a rare large element tends to matter more than its share.
  constexpr double kWeightOfClipping = 32;
  const double step = range.step, low = -range.zero_point * step, high = low + UINT8_MAX * step;
  double error = 0;
  for (int bin = 0; bin < kBins; ++bin) {
    const double value = low_ + (bin + 0.5) * (double{high_} - low_) / kBins,
                 clipped = value - std::clamp(value, low, high);
    error += counts_[bin] * (step * step / 12 + kWeightOfClipping * clipped * clipped);
  }
  return error;
}

Int8Range Histogram::BestRange() const {
  constexpr int kTries = 32, kMinParts = 8;
  Int8Range best = Spanning(low_, high_);
  double least = ErrorOf(best);
  for (int below = kTries; below >= (low_ < 0 ? kMinParts : kTries); --below) {
    for (int above = kTries; above >= (high_ > 0 ? kMinParts : kTries); --above) {
      const Int8Range range = Spanning(double{low_} * below / kTries, double{high_} * above / kTries);
      if (const double error = ErrorOf(range); error < least) std::tie(best, least) = std::pair(range, error);
    }
  }
  return best;
}

}  // namespace linnet::converter
