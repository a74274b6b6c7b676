#include "nnacl/ops/common/number.h"

#include <cmath>
#include <limits>

namespace nnacl {
namespace {

constexpr TypeSet kSigned =
    SetOf(DataType_Int2, DataType_Int4, DataType_Int8, DataType_Int16, DataType_Int32, DataType_Int64);

template <typename T>
T As(Number number) {
  return std::visit([](auto value) { return static_cast<T>(value); }, number);
}

uint64_t LoadBits(const Tensor& tensor, int64_t index, int width) {
  if (width <= 8) return tensor.data<uint8_t>()[index];
  if (width == 16) return tensor.data<uint16_t>()[index];
  return width == 32 ? tensor.data<uint32_t>()[index] : tensor.data<uint64_t>()[index];
}

void StoreBits(Tensor& tensor, int64_t index, int width, uint64_t bits) {
  if (width <= 8) {
    tensor.data<uint8_t>()[index] = static_cast<uint8_t>(bits & ((1U << width) - 1));
  } else if (width == 16) {
    tensor.data<uint16_t>()[index] = static_cast<uint16_t>(bits);
  } else if (width == 32) {
    tensor.data<uint32_t>()[index] = static_cast<uint32_t>(bits);
  } else {
    tensor.data<uint64_t>()[index] = bits;
  }
}

template <typename T>
uint64_t Saturated(double real) {
  using Limits = std::numeric_limits<T>;
  if (real <= static_cast<double>(Limits::lowest())) return static_cast<uint64_t>(Limits::lowest());
  return static_cast<uint64_t>(real >= static_cast<double>(Limits::max()) ? Limits::max() : static_cast<T>(real));
}

uint64_t IntegerBits(double real, DataType dtype, int width) {
  if (std::isnan(real)) return 0;
  if (dtype == DataType_UInt64) return Saturated<uint64_t>(real);
  if (dtype == DataType_UInt32) return Saturated<uint32_t>(real);
  if (dtype == DataType_Int64) return Saturated<int64_t>(real);
  // ONNX rounds to the integers that are narrower than a byte, and truncates to the others.
  return Saturated<int32_t>(width < 8 ? std::rint(real) : real);
}

// A double that rounds to any minifloat as `number` itself would. Of a long integer, the bits that a double cannot hold
// leave a mark in the last one that it can, so that they still break a tie.
double WithoutDoubleRounding(Number number) {
  const double real = As<double>(number);
  if (std::holds_alternative<double>(number) || std::abs(real) < 0x1p53) return real;
  constexpr uint64_t kLost = (uint64_t{1} << 11) - 1;
  const uint64_t magnitude = real < 0 ? -As<uint64_t>(number) : As<uint64_t>(number);
  return std::copysign(static_cast<double>((magnitude | ((magnitude & kLost) + kLost)) & ~kLost), real);
}

}  // namespace

int BitWidth(DataType dtype) {
  if (SetOf(DataType_Int2, DataType_UInt2).contains(dtype)) return 2;
  if (SetOf(DataType_Int4, DataType_UInt4, DataType_Float4E2M1).contains(dtype)) return 4;
  return static_cast<int>(8 * SizeOf(dtype));
}

int64_t LowestInteger(DataType dtype) {
  return kSigned.contains(dtype) ? -static_cast<int64_t>(HighestInteger(dtype)) - 1 : 0;
}

uint64_t HighestInteger(DataType dtype) {
  return ~uint64_t{0} >> (64 - BitWidth(dtype) + (kSigned.contains(dtype) ? 1 : 0));
}

Number LoadNumber(const Tensor& tensor, int64_t index) {
  const DataType dtype = tensor.dtype();
  if (dtype == DataType_Float32) return double{tensor.data<float>()[index]};
  if (dtype == DataType_Float64) return tensor.data<double>()[index];
  const int width = BitWidth(dtype);
  const uint64_t bits = LoadBits(tensor, index, width);
  if (kMinifloats.contains(dtype)) return DecodeMinifloat(dtype, static_cast<uint32_t>(bits));
  if (kSigned.contains(dtype)) return static_cast<int64_t>(bits << (64 - width)) >> (64 - width);
  return dtype == DataType_Bool ? uint64_t{bits != 0} : bits;
}

double LoadReal(const Tensor& tensor, int64_t index) { return As<double>(LoadNumber(tensor, index)); }

void StoreNumber(Tensor& tensor, int64_t index, Number number, Narrowing narrowing) {
  const DataType dtype = tensor.dtype();
  if (dtype == DataType_Float32) {
    tensor.data<float>()[index] = As<float>(number);
  } else if (dtype == DataType_Float64) {
    tensor.data<double>()[index] = As<double>(number);
  } else if (dtype == DataType_Bool) {
    tensor.data<uint8_t>()[index] = As<bool>(number);
  } else if (const int width = BitWidth(dtype); kMinifloats.contains(dtype)) {
    StoreBits(tensor, index, width, EncodeMinifloat(dtype, WithoutDoubleRounding(number), narrowing));
  } else {
    const double* real = std::get_if<double>(&number);
    StoreBits(tensor, index, width, real ? IntegerBits(*real, dtype, width) : As<uint64_t>(number));
  }
}

void ConvertNumbers(const Tensor& x, Tensor& y, Narrowing narrowing) {
  // Masks, indices and quantised activations are cast in every run, so their types have loops of their own.
  constexpr TypeSet kCommon = kIndices | SetOf(DataType_Float32, DataType_Int8, DataType_UInt8, DataType_Bool);
  const int64_t count = x.count();
  const auto convert = [&]<typename From, typename To>(const From* from, To* to) {
    if (x.dtype() == DataType_Bool || y.dtype() == DataType_Bool) {
      std::transform(from, from + count, to, [](From value) { return value != 0; });
    } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
      using Wide = std::common_type_t<To, int32_t>;
      std::transform(from, from + count, to, [](From value) { return std::isnan(value) ? 0 : Saturated<Wide>(value); });
    } else {
      std::copy_n(from, count, to);
    }
    return NNACL_OK;
  };
  const NnaclStatus converted = WithType<kCommon>(x.dtype(), [&]<typename From>(From) {
    return WithType<kCommon>(y.dtype(), [&]<typename To>(To) { return convert(x.data<From>(), y.data<To>()); });
  });
  if (converted == NNACL_OK) return;
  for (int64_t i = 0; i < count; ++i) StoreNumber(y, i, LoadNumber(x, i), narrowing);
}

}  // namespace nnacl
