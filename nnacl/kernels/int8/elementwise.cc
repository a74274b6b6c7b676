// Functions of each element, to, from and between bytes.
#include "nnacl/kernels/int8/rescale.h"

namespace nnacl::NNACL_TIER {
namespace {

// Calls `convert(index, part, scale)` for each vector.
template <typename Convert>
NNACL_INLINE void ForEachScaled(const QuantizationParameters& given, int64_t rows, int64_t columns,
                                const Convert& convert) {
  const float* scales = given.scales;
  if (given.stride == 0) {
    const Vec scale = Splat(*scales);
    return ForEachVector(rows * columns, [&](int64_t i, auto part) { convert(i, part, scale); });
  }
  for (int64_t start = 0; start < rows * columns; start += columns)
    ForEachVector(columns, [&](int64_t i, auto part) { convert(start + i, part, Load(scales + i, part)); });
}

// Unsigned codes of one scale, a tile's width at a time. Returns how many it has done.
int64_t QuantizeRun(const float* x, float step, int32_t zero_point, int64_t count, uint8_t* y) {
  // Within these, nothing on the way overflows, and only what rounds to 0 anyway underflows.
  if (!(step > 0x1p-60F && step < 0x1p60F)) return 0;
  const Vec scale = Splat(step), low = scale * static_cast<float>(-zero_point),
            high = scale * static_cast<float>(UINT8_MAX - zero_point);
  [[maybe_unused]] const Vec inverse = 1 / scale;
  constexpr int64_t kStep = kTileVectors * kLanes;
  int64_t i = 0;
  for (; i + kStep <= count; i += kStep) {
    Vec steps[kTileVectors];
    NNACL_UNROLL for (int v = 0; v < kTileVectors; ++v) {
      const Vec value = Load(x + i + v * kLanes), within = Min(high, value > low ? value : low);
#if defined(__aarch64__) || defined(__FMA__)
      // A division takes as long as 6 to 20 other operations. One correction by the exact remainder gives the same bits
      // (Brisebarre, Muller and Raina, 2004).
      const Vec estimate = within * inverse;
      steps[v] = Fma(Fma(-estimate, scale, within), inverse, estimate);
#else
      steps[v] = within / scale;
#endif
    }
    StoreRounded(y + i, steps, zero_point, kStep);
  }
  return i;
}

using Int16Lanes = int16_t __attribute__((vector_size(kLanes * sizeof(int16_t))));

template <typename Lanes>
NNACL_INLINE int64_t BytesOfInt16(Lanes /*part*/, int64_t left) {
  return (std::is_same_v<Lanes, Whole> ? kLanes : left % kLanes) * int64_t{sizeof(int16_t)};
}

// The codes have one scale in these two.
void QuantizeToInt16(const float* x, const QuantizationParameters& scales, int64_t count, uint8_t* y) {
  const Vec scale = Splat(*scales.scales), low = Splat(static_cast<float>(INT16_MIN - scales.zero_point));
  const Bits zero_point = SplatBits(scales.zero_point);
  ForEachVector(count, [&](int64_t i, auto part) {
    const Vec steps = Clamp(Load(x + i, part) / scale, low, low + UINT16_MAX);
    const auto codes = __builtin_convertvector(steps >= low ? RoundedLowBits(steps) + zero_point : Bits{}, Int16Lanes);
    __builtin_memcpy(y + i * sizeof(int16_t), &codes, BytesOfInt16(part, count - i));
  });
}

void DequantizeInt16(const uint8_t* x, const QuantizationParameters& scales, int64_t count, float* y) {
  const Vec scale = Splat(*scales.scales);
  const Bits zero_point = SplatBits(scales.zero_point);
  ForEachVector(count, [&](int64_t i, auto part) {
    Int16Lanes codes{};
    __builtin_memcpy(&codes, x + i * sizeof(int16_t), BytesOfInt16(part, count - i));
    Store(y + i, ToFloats(Bits(__builtin_convertvector(codes, SignedBits)) - zero_point) * scale, part);
  });
}

#if !defined(NNACL_SIMD_HAS_BYTE_TABLE) && !defined(NNACL_PORTABLE)
struct ByteTable {
  explicit ByteTable(const uint8_t* given) : entries(given) {}
  NNACL_INLINE Bits operator[](Bits bytes) const {
    auto indices = Octets(bytes);
    Bits picked{};
    NNACL_UNROLL for (int first = 0; first <= UINT8_MAX; first += 16, indices -= 16) picked |=
        PickBytes(entries + first, Bits(indices));
    return picked;
  }

  const uint8_t* entries;
};
#endif

// `of_vector` may be null.
template <typename OfVector, typename OfByte>
NNACL_INLINE void MapBytes(const uint8_t* x, int64_t x_stride, const TypedBlock& block, OfVector of_vector,
                           [[maybe_unused]] OfByte of_byte) {
  const int64_t rows = block.rows, count = block.columns, y_stride = block.row_stride;
  for (int64_t row = 0; row < rows; ++row) {
    const uint8_t* from = x + row * x_stride;
    uint8_t* to = static_cast<uint8_t*>(block.data) + row * y_stride;
    int64_t i = 0;
    if constexpr (!std::is_null_pointer_v<OfVector>) {
      for (; i + int64_t{sizeof(Bits)} <= count; i += sizeof(Bits)) StoreBits(to + i, of_vector(LoadBits(from + i)));
    }
#ifdef NNACL_SIMD_HAS_MASKED_OCTETS
    const uint64_t rest = (uint64_t{1} << (count - i)) - 1;
    if (rest != 0) StoreOctets(to + i, of_vector(LoadOctets(from + i, rest, Bits{})), rest);
#else
    for (; i < count; ++i) to[i] = of_byte(from[i]);
#endif
  }
}

}  // namespace

void Quantize(const float* x, const QuantizationParameters& scales, int64_t rows, int64_t columns, uint8_t* y) {
  if (Enabled(DataType_Int16) && scales.is_int16) return QuantizeToInt16(x, scales, rows * columns, y);
  if (scales.stride == 0 && !scales.is_signed) {
    const int64_t done = QuantizeRun(x, *scales.scales, scales.zero_point, rows * columns, y);
    columns = rows * columns - done;
    rows = 1;
    x += done;
    y += done;
  }
  const Bits zero_point = SplatBits(scales.zero_point);
  const Vec low = Splat(static_cast<float>((scales.is_signed ? INT8_MIN : 0) - scales.zero_point));
  ForEachScaled(scales, rows, columns, [=](int64_t i, auto part, Vec scale) {
    const Vec steps = Clamp(Load(x + i, part) / scale, low, low + UINT8_MAX);
    StoreBytes(y + i, steps >= low ? RoundedLowBits(steps) + zero_point : Bits{}, part);
  });
}

void Dequantize(const uint8_t* x, const QuantizationParameters& scales, int64_t rows, int64_t columns, float* y) {
  if (Enabled(DataType_Int16) && scales.is_int16) return DequantizeInt16(x, scales, rows * columns, y);
  // With its top bit flipped, a signed byte counts from -128.
  const uint32_t flip = scales.is_signed ? 0x80 : 0, zero_point = scales.zero_point + flip;
  ForEachScaled(scales, rows, columns, [=](int64_t i, auto part, Vec scale) {
    Store(y + i, ToFloats((LoadBytes(x + i, part) ^ flip) - zero_point) * scale, part);
  });
}

void Int8Add(const uint8_t* x, const Rescale& given, int64_t count, uint8_t* y) {
  const Rescale rescale = given;
  const Bounds bounds(rescale.activation);
  ForEachVector(count, [&](int64_t i, auto part) {
    const Vec sum =
        LoadCentred(x + i, part, SplatBits(rescale.input_zero_point)) * rescale.input_scale +
        LoadCentred(rescale.byte_residual + i, part, SplatBits(rescale.residual_zero_point)) * rescale.residual_scale;
    StoreBytes(y + i, RoundedLowBits(bounds.Apply(sum)) + rescale.zero_point, part);
  });
}

void LookUp(const uint8_t* x, int64_t x_stride, const uint8_t* table, const TypedBlock& y) {
  if (!table) {
    return MapBytes(
        x, x_stride, y, [](Bits bytes) { return bytes ^ 0x8080'8080; }, [](uint8_t byte) { return byte ^ 0x80; });
  }
  const auto entry = [table](uint8_t byte) { return table[byte]; };
#ifdef NNACL_PORTABLE
  MapBytes(x, x_stride, y, nullptr, entry);
#else
  const ByteTable entries(table);
  MapBytes(
      x, x_stride, y, [&](Bits bytes) { return entries[bytes]; }, entry);
#endif
}

}  // namespace nnacl::NNACL_TIER
