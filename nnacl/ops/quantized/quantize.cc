// Linear quantisation: real = (stored - zero_point) * scale.
#include "nnacl/ops/quantized/quantize.h"

#include <cmath>
#include <limits>

#include "nnacl/core/operator.h"
#include "nnacl/ops/common/lines.h"
#include "nnacl/ops/common/number.h"

namespace nnacl {
namespace {

constexpr TypeSet kStored =
    kFloat8s | SetOf(DataType_Float4E2M1, DataType_Int2, DataType_UInt2, DataType_Int4, DataType_UInt4, DataType_Int8,
                     DataType_UInt8, DataType_Int16, DataType_UInt16, DataType_Int32);

Status InferScaled(const Call& call, DataType stored) {
  const Tensor &x = call.input(0), &scale = call.input(1), *zero_point = call.optional_input(2);
  if (zero_point && zero_point->dtype() != stored) {
    return call.Fail("the zero point is {}, but the quantised data is {}", zero_point->dtype(), stored);
  }
  if (zero_point && zero_point->count() != scale.count()) {
    return call.Fail("the zero point has shape {}, but the scale has shape {}", *zero_point, scale);
  }
  const int64_t block = call.Get(kScaleBlock);
  if (block < 0 || block > kMaxElements) return call.Fail("the block size cannot be {}", block);
  if (scale.count() != 1) {
    int axis = 0;
    NNACL_TRY(call.ResolveAxis(call.Get(kAxis), x.rank(), axis));
    Shape expected = block > 0 ? Shape(ShapeOf(x)) : Shape{x.dim(axis)};
    if (block > 0) expected[axis] = CeilDiv(x.dim(axis), block);
    if (expected != ShapeOf(scale)) {
      return call.Fail("the scale has shape {}, but axis {} of {} needs {}", scale, axis, x, expected);
    }
  }
  return InferLikeInput(call);
}

// Calls `visit(start, length, scale, zero_point)` for each run of elements that share those two.
template <typename Visit>
void ForEachScale(const Call& call, Visit visit) {
  const Tensor &x = call.input(0), &scales = call.input(1), *zero_points = call.optional_input(2);
  const auto run = [&](int64_t start, int64_t length, int64_t which) {
    visit(start, length, scales.data<float>()[which], zero_points ? LoadReal(*zero_points, which) : 0);
  };
  if (scales.count() == 1) return run(0, x.count(), 0);
  const Lines lines(x, call.Get(kAxis));
  const int64_t block = call.Get(kScaleBlock);
  for (int64_t row = 0; row < x.count() / lines.step; ++row) {
    const int64_t outer = row / lines.length, along = row % lines.length;
    if (block == 0) {
      run(row * lines.step, lines.step, along);
    } else {
      const int64_t scale_row = outer * CeilDiv(lines.length, block) + along / block;
      for (int64_t i = 0; i < lines.step; ++i) run(row * lines.step + i, 1, scale_row * lines.step + i);
    }
  }
}

Status InferQuantize(const Call& call) {
  NNACL_TRY(SetTargetType(call, kStored));
  return InferScaled(call, call.output().dtype());
}

template <typename T>
Status QuantizeToBytes(const Call& call) {
  // Adding this leaves no bits for a fraction, which rounds to even without a call.
  constexpr float kRounder = 0x1.8p23F, kBeyondAnyByte = 512;
  const float* x = call.input(0).data<float>();
  T* y = call.output().data<T>();
  ForEachScale(call, [&](int64_t start, int64_t length, float scale, double zero_point) {
    std::transform(x + start, x + start + length, y + start, [=, zero = static_cast<int>(zero_point)](float value) {
      const float steps = value / scale;
      if (std::isnan(steps)) return 0;
      const auto rounded = static_cast<int>(std::clamp(steps, -kBeyondAnyByte, kBeyondAnyByte) + kRounder - kRounder);
      return std::clamp<int>(rounded + zero, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
    });
  });
  return NNACL_OK;
}

Status Quantize(const Call& call) {
  if (const DataType dtype = call.output().dtype(); kInt8Types.contains(dtype)) {
    return WithType<kInt8Types>(dtype, [&]<typename T>(T) { return QuantizeToBytes<T>(call); });
  }
  const float* x = call.input(0).data<float>();
  Tensor& y = call.output();
  const bool integer = kIntegers.contains(y.dtype());
  const auto lowest = static_cast<double>(LowestInteger(y.dtype()));
  const auto highest = static_cast<double>(HighestInteger(y.dtype()));
  const Narrowing narrowing{.saturate = call.Get(kSaturate)};
  ForEachScale(call, [&](int64_t start, int64_t length, float scale, double zero_point) {
    for (int64_t i = start; i < start + length; ++i) {
      const float steps = x[i] / scale;
      StoreNumber(y, i, integer ? std::clamp(std::rint(steps) + zero_point, lowest, highest) : steps + zero_point,
                  narrowing);
    }
  });
  return NNACL_OK;
}

NNACL_OPERATOR(Quantize, InferQuantize, Quantize,
               .summary = "x / scale + zero_point, in a narrow type. Ties round to even, and integers saturate.",
               .types = DataType_Float32, .inputs = {{"x"}, {"scale"}, {"zero_point", kOptional, kStored}},
               .outputs = {{"y", kLikeInput}}, .attributes = {kTo, kAxis, kScaleBlock, kSaturate}, .cycles = 4);

Status InferDequantize(const Call& call) { return InferScaled(call, call.input(0).dtype()); }

Status Dequantize(const Call& call) {
  const Tensor& x = call.input(0);
  float* y = call.output().data<float>();
  const auto rescale = [&](auto load) {
    ForEachScale(call, [&](int64_t start, int64_t length, float scale, double zero_point) {
      for (int64_t i = start; i < start + length; ++i) y[i] = static_cast<float>(load(i) - zero_point) * scale;
    });
    return NNACL_OK;
  };
  if (x.dtype() == DataType_Int32) return rescale([&](int64_t i) { return x.data<int32_t>()[i]; });
  if (!kInt8Types.contains(x.dtype())) return rescale([&](int64_t i) { return LoadReal(x, i); });
  return WithType<kInt8Types>(x.dtype(),
                              [&]<typename T>(T) { return rescale([&](int64_t i) { return x.data<T>()[i]; }); });
}

NNACL_OPERATOR(Dequantize, InferDequantize, Dequantize, .summary = "(x - zero_point) * scale.",
               .types = DataType_Float32, .inputs = {{"x", 0, kStored}, {"scale"}, {"zero_point", kOptional, kStored}},
               .outputs = {{"y", kLikeInput}}, .attributes = {kAxis, kScaleBlock}, .cycles = 2);

}  // namespace
}  // namespace nnacl
