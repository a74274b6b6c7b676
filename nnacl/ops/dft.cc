#include "nnacl/ops/dft.h"

#include <bit>
#include <complex>
#include <numbers>

#include "nnacl/operator.h"

namespace nnacl {
namespace {

using Complex = std::complex<double>;

// The operator of std::complex calls into the compiler's library, to sort out infinities.
Complex Times(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

// exp(-2 pi i numerator / denominator)
Complex Root(int64_t numerator, int64_t denominator) {
  return std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(numerator) / static_cast<double>(denominator));
}

// The forward transform of any length in O(n log n). A length that is no power of two becomes a convolution with a
// chirp, of a length that is one (Bluestein's algorithm).
class Fft {
 public:
  static int64_t PaddedLength(int64_t length) {
    const auto n = static_cast<uint64_t>(length);
    return static_cast<int64_t>(std::has_single_bit(n) ? n : std::bit_ceil(2 * n));
  }
  // Of the padded length each.
  static constexpr int64_t kBuffers = 3;

  Fft(int64_t length, Complex* memory)
      : length_(length),
        padded_(PaddedLength(length)),
        data_(memory),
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

  // The signal before Transform, and the spectrum after it.
  Complex& operator[](int64_t k) const { return data_[k]; }

  void Transform() const {
    if (padded_ == length_) return Radix2(data_);
    for (int64_t k = 0; k < padded_; ++k) data_[k] = k < length_ ? Times(data_[k], chirp_[k]) : Complex();
    Radix2(data_);
    for (int64_t k = 0; k < padded_; ++k) data_[k] = std::conj(Times(data_[k], filter_[k]));
    Radix2(data_);
    for (int64_t k = 0; k < length_; ++k) data_[k] = Times(std::conj(data_[k]), chirp_[k]);
  }

 private:
  void Radix2(Complex* x) const {
    for (int64_t i = 1, reversed = 0; i < padded_; ++i) {
      int64_t bit = padded_ / 2;
      for (; (reversed & bit) != 0; bit /= 2) reversed ^= bit;
      reversed |= bit;
      if (i < reversed) std::swap(x[i], x[reversed]);
    }
    for (int64_t half = 1, step = padded_ / 2; half < padded_; half *= 2, step /= 2) {
      for (Complex* block = x; block < x + padded_; block += 2 * half) {
        for (int64_t k = 0; k < half; ++k) {
          const Complex odd = Times(block[half + k], roots_[k * step]);
          block[half + k] = block[k] - odd;
          block[k] += odd;
        }
      }
    }
  }

  int64_t length_, padded_;
  Complex *data_, *filter_, *roots_, *chirp_;
};

Status ReadScalar(const Call& call, size_t input, int64_t& value) {
  const Tensor* tensor = call.optional_input(input);
  if (tensor && tensor->count() != 1) return call.Fail("it needs one length and one axis, not {}", *tensor);
  if (tensor) value = IndexAt(*tensor, 0);
  return NNACL_OK;
}

Status ReadAxisAndLength(const Call& call, int& axis, int64_t& length) {
  const Tensor& x = call.input(0);
  int64_t given_axis = -2;
  NNACL_TRY(ReadScalar(call, 2, given_axis));
  NNACL_TRY(call.ResolveAxis(given_axis, x.rank(), axis));
  if (axis == x.rank() - 1 || (x.dim(-1) != 1 && x.dim(-1) != 2)) {
    return call.Fail("the last axis of {} must hold a real or a complex number, and cannot be transformed", x);
  }
  length = call.Get(kInverse) && call.Get(kOneSided) ? 2 * (x.dim(axis) - 1) : x.dim(axis);
  NNACL_TRY(ReadScalar(call, 1, length));
  return length < 1 || length > kMaxElements ? call.Fail("the length {} is out of range", length) : NNACL_OK;
}

Status InferDft(const Call& call) {
  NNACL_TRY(call.NeedValues({1, 2}));
  int axis = 0;
  int64_t length = 0;
  NNACL_TRY(ReadAxisAndLength(call, axis, length));
  const bool inverse = call.Get(kInverse), one_sided = call.Get(kOneSided);
  Shape shape = ShapeOf(call.input(0));
  shape[axis] = one_sided && !inverse ? length / 2 + 1 : length;
  shape.back() = one_sided && inverse ? 1 : 2;
  NNACL_TRY(call.SetShape(shape));
  return call.ReserveScratch({Fft::kBuffers, Fft::PaddedLength(length), sizeof(Complex)});
}

Status Dft(const Call& call) {
  const Tensor& x = call.input(0);
  Tensor& y = call.output();
  int axis = 0;
  int64_t length = 0;
  NNACL_TRY(ReadAxisAndLength(call, axis, length));
  const bool inverse = call.Get(kInverse), mirrored = inverse && call.Get(kOneSided);
  // The inverse is the conjugate of the transform of the conjugate.
  const double sign = inverse ? -1 : 1, scale = inverse ? 1 / static_cast<double>(length) : 1;
  const int64_t inner = x.count(axis + 1, x.rank() - 1);
  const Fft fft(length, call.scratch<Complex>());
  return WithType<kFloats>(x.dtype(), [&]<typename T>(T) {
    for (int64_t signal = 0; signal < x.count(0, axis) * inner; ++signal) {
      const auto offset = [&](const Tensor& tensor, int64_t k) {
        return ((signal / inner * tensor.dim(axis) + k) * inner + signal % inner) * tensor.dim(-1);
      };
      for (int64_t k = 0; k < length; ++k) {
        if (mirrored && k > length / 2) {
          fft[k] = std::conj(fft[length - k]);
        } else if (k < x.dim(axis)) {
          const T* number = x.data<T>() + offset(x, k);
          fft[k] = {number[0], x.dim(-1) == 2 ? sign * number[1] : 0};
        } else {
          fft[k] = 0;
        }
      }
      fft.Transform();
      for (int64_t k = 0; k < y.dim(axis); ++k) {
        T* number = y.data<T>() + offset(y, k);
        number[0] = static_cast<T>(scale * fft[k].real());
        if (y.dim(-1) == 2) number[1] = static_cast<T>(sign * scale * fft[k].imag());
      }
    }
    return NNACL_OK;
  });
}

NNACL_OPERATOR(Dft, InferDft, Dft,
               .summary =
                   "Computes the discrete Fourier transform along an axis. The last axis holds real numbers, or "
                   "real and imaginary parts.",
               .types = kFloats,
               .inputs = {{"x"}, {"length", kOptional | kValue, kIndices}, {"axis", kOptional | kValue, kIndices}},
               .outputs = {{"y"}}, .attributes = {kInverse, kOneSided}, .cycles = 16);

}  // namespace
}  // namespace nnacl
