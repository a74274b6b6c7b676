// Copies, fills and transposes of elements of any size.
#include "nnacl/kernels/typed/loop.h"

namespace nnacl::NNACL_TIER {
namespace {

template <typename T>
[[gnu::noinline]] void CopyOfSize(const TypedMatrix x, const TypedBlock y) {
  typedef T Unit __attribute__((may_alias, aligned(1)));
  const auto* source = static_cast<const Unit*>(x.data);
  auto* target = static_cast<Unit*>(y.data);
  if (x.column_stride != 0) {
    // A band uses the whole of each line that it reads, while that is in L1.
    constexpr int64_t kBand = 8;
    int64_t left = 0;
    for (; left + kBand <= y.columns; left += kBand) {
      const Unit* from = source + left * x.column_stride;
      Unit* to = target + left;
      for (int64_t row = 0; row < y.rows; ++row, from += x.row_stride, to += y.row_stride) {
        NNACL_UNROLL for (int i = 0; i < kBand; ++i) to[i] = from[i * x.column_stride];
      }
    }
    for (; left < y.columns; ++left) {
      for (int64_t row = 0; row < y.rows; ++row)
        target[row * y.row_stride + left] = source[row * x.row_stride + left * x.column_stride];
    }
    return;
  }
  constexpr int64_t kPerVector = sizeof(Vec) / sizeof(T);
  for (int64_t row = 0; row < y.rows; ++row, source += x.row_stride, target += y.row_stride) {
    const T value = *source;
    int64_t i = 0;
    for (; i + kPerVector <= y.columns; i += kPerVector) {
      for (int lane = 0; lane < kPerVector; ++lane) target[i + lane] = value;
      // Keeps the loop from becoming a call of memset, which costs more than a short row.
      asm("" ::: "memory");
    }
    for (; i < y.columns; ++i) target[i] = value;
  }
}

#if defined(__AVX2__) || defined(__aarch64__) || defined(__wasm_simd128__)
constexpr bool kShufflesBytes = Enabled(DataType_UInt8);
#else
constexpr bool kShufflesBytes = false;
#endif

using Sixteen = uint8_t __attribute__((vector_size(16)));

// That part of three planes' 48 bytes, as pixels.
template <int kPart, int... kByte>
NNACL_INLINE Sixteen PixelsOf(const Sixteen (&planes)[3], std::integer_sequence<int, kByte...> /*bytes*/) {
  constexpr int kAt = 16 * kPart;
  const Sixteen two =
      __builtin_shufflevector(planes[0], planes[1], ((kAt + kByte) / 3 + (kAt + kByte) % 3 % 2 * 16)...);
  return __builtin_shufflevector(two, planes[2], ((kAt + kByte) % 3 == 2 ? 16 + (kAt + kByte) / 3 : kByte)...);
}

// Turns the planes of a colour image into pixels, and returns how many it has done.
int64_t InterleaveThreePlanes(const uint8_t* x, int64_t plane_stride, int64_t pixels, uint8_t* y) {
  int64_t done = 0;
  for (; done + 16 <= pixels; done += 16) {
    Sixteen planes[3];
    NNACL_UNROLL for (int i = 0; i < 3; ++i) __builtin_memcpy(&planes[i], x + i * plane_stride + done, 16);
    Unrolled<3>(NNACL_WITH_INDEX(part) {
      const Sixteen bytes = PixelsOf<part>(planes, std::make_integer_sequence<int, 16>());
      __builtin_memcpy(y + 3 * done + 16 * part, &bytes, 16);
    });
  }
  return done;
}

}  // namespace

void CopyElements(const TypedMatrix& x, const TypedBlock& y) {
  const int64_t size = y.element_size;
  if (size == sizeof(float)) {
    return Copy({static_cast<const float*>(x.data), x.row_stride, x.column_stride},
                {static_cast<float*>(y.data), y.row_stride, y.rows, y.columns});
  }
  if (x.column_stride == 1 && y.columns * size >= 16) {
    for (int64_t row = 0; row < y.rows; ++row) {
      __builtin_memcpy(static_cast<uint8_t*>(y.data) + row * y.row_stride * size,
                       static_cast<const uint8_t*>(x.data) + row * x.row_stride * size, y.columns * size);
    }
    return;
  }
  if (kShufflesBytes && size == 1 && x.row_stride == 1 && y.columns == 3 && y.row_stride == 3) {
    const auto* from = static_cast<const uint8_t*>(x.data);
    auto* to = static_cast<uint8_t*>(y.data);
    const int64_t done = InterleaveThreePlanes(from, x.column_stride, y.rows, to);
    return CopyOfSize<uint8_t>({from + done, 1, 1, x.column_stride}, {to + 3 * done, 1, 3, y.rows - done, 3});
  }
  (size == 1 ? CopyOfSize<uint8_t> : size == 2 ? CopyOfSize<uint16_t> : CopyOfSize<uint64_t>)(x, y);
}

}  // namespace nnacl::NNACL_TIER
