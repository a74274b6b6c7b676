// What calibration learns of a tensor, and the range of bytes that it chooses from that.
#ifndef CONVERTER_QUANTIZE_STATISTICS_H_
#define CONVERTER_QUANTIZE_STATISTICS_H_

#include <span>
#include <vector>

#include "nnacl/core/tensor.h"

namespace linnet::converter {

// Of each index of the last axis. Elements that are not finite are left out.
class ChannelStatistics {
 public:
  void Add(const nnacl::Tensor& x);

  size_t size() const { return lows_.size(); }
  // Whether no tensor had more than one element in each channel, as after a global pool.
  bool is_one_row() const { return rows_ <= tensors_; }
  // These two include zero.
  float low(size_t channel) const { return lows_[channel]; }
  float high(size_t channel) const { return highs_[channel]; }
  double mean(size_t channel) const { return sums_[channel] / std::max(rows_, 1.0); }
  double mean_square(size_t channel) const { return squares_[channel] / std::max(rows_, 1.0); }

 private:
  std::vector<float> lows_, highs_;
  std::vector<double> sums_, squares_;
  double rows_ = 0, tensors_ = 0;
};

// real = (byte - zero_point) * step
struct Int8Range {
  float step = 1;
  int zero_point = 0;
};

// Of a tensor whose channels are divided by `divisors`.
class Histogram {
 public:
  Histogram(const ChannelStatistics& channels, std::vector<float> divisors);

  const std::vector<float>& divisors() const { return divisors_; }
  void Add(const nnacl::Tensor& x);
  // The range with the least squared error, from rounding within it and clipping beyond it.
  Int8Range BestRange() const;

 private:
  double ErrorOf(const Int8Range& range) const;

  std::vector<float> divisors_;
  float low_ = 0, high_ = 0;
  std::vector<double> counts_;
};

}  // namespace linnet::converter

#endif  // CONVERTER_QUANTIZE_STATISTICS_H_
