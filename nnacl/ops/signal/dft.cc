#include "nnacl/ops/signal/dft.h"

#include <bit>

#include "nnacl/core/operator.h"
#include "nnacl/ops/signal/fft.h"

namespace nnacl {
namespace {

Status ReadScalar(const Call& call, size_t input, int64_t& value) {
  const Tensor* tensor = call.optional_input(input);
  if (tensor && tensor->count() != 1) return call.Fail("it needs one length and one axis, not {}", *tensor);
  if (tensor) value = IndexAt(*tensor, 0);
  return NNACL_OK;
}

Status InferDft(const Call& call) {
  NNACL_TRY(call.NeedValues({1, 2}));
  int axis = 0;
  int64_t length = 0;
  NNACL_TRY(ReadDftAxisAndLength(call, axis, length));
  const bool inverse = call.Get(kInverse), one_sided = call.Get(kOneSided);
  Shape shape = ShapeOf(call.input(0));
  shape[axis] = one_sided && !inverse ? length / 2 + 1 : length;
  shape.back() = one_sided && inverse ? 1 : 2;
  NNACL_TRY(call.SetShape(shape));
  return Fft::Reserve(call, length);
}

Status Dft(const Call& call) {
  const Tensor& x = call.input(0);
  Tensor& y = call.output();
  int axis = 0;
  int64_t length = 0;
  NNACL_TRY(ReadDftAxisAndLength(call, axis, length));
  const bool inverse = call.Get(kInverse), mirrored = inverse && call.Get(kOneSided);
  // The inverse is the conjugate of the transform of the conjugate.
  const double sign = inverse ? -1 : 1, scale = inverse ? 1 / static_cast<double>(length) : 1;
  const int64_t inner = x.count(axis + 1, x.rank() - 1);
  const Fft fft(call, length);
  const bool settles_real_bins = SettlesRealBins(call, length);
  return WithType<kFloats>(x.dtype(), [&]<typename T>(T) {
    for (int64_t signal = 0; signal < x.count(0, axis) * inner && !call.Stopped(Fft::kOperationsEach * length);
         ++signal) {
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
      T largest = 0;
      for (int64_t k = 0; settles_real_bins && k < length; ++k)
        largest = std::max(largest, static_cast<T>(std::max(std::abs(fft[k].real()), std::abs(fft[k].imag()))));
      for (int64_t k = 0; k < y.dim(axis); ++k) {
        T* number = y.data<T>() + offset(y, k);
        number[0] = static_cast<T>(scale * fft[k].real());
        if (y.dim(-1) == 2) number[1] = static_cast<T>(sign * scale * fft[k].imag());
        if (settles_real_bins && (k == 0 || 2 * k == length)) number[1] = SettledImaginaryPart(number[0]);
        if (settles_real_bins && number[0] == 0 && number[1] == 0) number[0] = SettledZero(largest);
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

Status InferRfft(const Call& call) {
  Shape shape = ShapeOf(call.input(0));
  const int64_t length = call.Get(kFftLength);
  if (shape.empty() || length < 1) return call.Fail("cannot transform {} with length {}", shape, length);
  shape.back() = length / 2 + 1;
  shape.push_back(2);
  return call.SetShape(shape);
}

NNACL_LOWERED_OPERATOR(
    Rfft, InferRfft,
    .summary = "The spectrum of the real last axis, cut or padded to fft_length, as [fft_length / 2 + 1, 2].",
    .types = kFloats, .inputs = {{"x"}}, .outputs = {{"y"}}, .attributes = {kFftLength});

}  // namespace

Status ReadDftAxisAndLength(const Call& call, int& axis, int64_t& length) {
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

bool SettlesRealBins(const Call& call, int64_t length) {
  return !call.Get(kInverse) && call.input(0).dim(-1) == 1 && !std::has_single_bit(static_cast<uint64_t>(length));
}

}  // namespace nnacl
