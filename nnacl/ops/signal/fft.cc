#include "nnacl/ops/signal/fft.h"

#include <bit>
#include <numbers>

namespace nnacl {
namespace {

// The operator of std::complex calls into the compiler's library, to sort out infinities.
Complex Times(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

// exp(-2 pi i numerator / denominator)
Complex Root(int64_t numerator, int64_t denominator) {
  return std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(numerator) / static_cast<double>(denominator));
}

int64_t PaddedLength(int64_t length) {
  const auto n = static_cast<uint64_t>(length);
  return static_cast<int64_t>(std::has_single_bit(n) ? n : std::bit_ceil(2 * n));
}

}  // namespace

Status Fft::Reserve(const Call& call, int64_t length) {
  return call.ReserveScratch({3, PaddedLength(length), sizeof(Complex)});
}

Fft::Fft(const Call& call, int64_t length)
    : call_(call),
      length_(length),
      padded_(PaddedLength(length)),
      data_(call.scratch<Complex>()),
      filter_(data_ + padded_),
      roots_(filter_ + padded_),
      chirp_(roots_ + padded_ / 2) {
  for (int64_t k = 0; k < padded_ / 2; ++k) roots_[k] = Root(k, padded_);
  if (padded_ == length_) return;
  std::fill_n(filter_, padded_, Complex());
  for (int64_t k = 0, square = 0; k < length_; square = (square + 2 * k++ + 1) % (2 * length_)) {
    chirp_[k] = Root(square, 2 * length_);
    filter_[k] = filter_[(padded_ - k) % padded_] = std::conj(chirp_[k]) / static_cast<double>(padded_);
  }
  Radix2(filter_);
}

void Fft::Transform() const {
  if (padded_ == length_) return Radix2(data_);
  for (int64_t k = 0; k < padded_; ++k) data_[k] = k < length_ ? Times(data_[k], chirp_[k]) : Complex();
  Radix2(data_);
  for (int64_t k = 0; k < padded_; ++k) data_[k] = std::conj(Times(data_[k], filter_[k]));
  Radix2(data_);
  for (int64_t k = 0; k < length_; ++k) data_[k] = Times(std::conj(data_[k]), chirp_[k]);
}

void Fft::Radix2(Complex* x) const {
  for (int64_t i = 1, reversed = 0; i < padded_; ++i) {
    int64_t bit = padded_ / 2;
    for (; (reversed & bit) != 0; bit /= 2) reversed ^= bit;
    reversed |= bit;
    if (i < reversed) std::swap(x[i], x[reversed]);
  }
  for (int64_t half = 1, step = padded_ / 2; half < padded_ && !call_.Stopped(padded_); half *= 2, step /= 2) {
    for (Complex* block = x; block < x + padded_; block += 2 * half) {
      for (int64_t k = 0; k < half; ++k) {
        const Complex odd = Times(block[half + k], roots_[k * step]);
        block[half + k] = block[k] - odd;
        block[k] += odd;
      }
    }
  }
}

}  // namespace nnacl
