// Finds the loop of an elementwise primitive, and runs it over a block.
#include "nnacl/kernels/typed/float64.h"
#include "nnacl/kernels/typed/loop.h"

namespace nnacl::baseline {
void FindElementLoop(const LoopKey& key, ElementLoop& loop);  // NOLINT(readability-redundant-declaration)
}

namespace nnacl::NNACL_TIER {
namespace {

template <typename T>
NNACL_INLINE T Magnitude(T x) {
  if constexpr (std::is_floating_point_v<T>) return __builtin_fabs(x);
  return x > 0 ? x : static_cast<T>(-Wrapping<T>(x));
}

// In a cropped build: by its own primitive, or by one that is made of it.
constexpr bool KeepsLoop(PrimType type) {
  return Enabled(type) || (type == PrimType_Less && Enabled(PrimType_Greater)) ||
         (type == PrimType_LessEqual && Enabled(PrimType_GreaterEqual)) ||
         (type == PrimType_MulFusion && Enabled(PrimType_Square)) ||
         (type == PrimType_NotEqual && Enabled(PrimType_Cast)) ||
         ((type == PrimType_Maximum || type == PrimType_Minimum) && Enabled(PrimType_Clip));
}

template <TypeSet kTypes, typename Formula>
NNACL_INLINE void FindForType(DataType dtype, ElementLoop& loop) {
  WithType<kTypes>(dtype, [&]<typename T>(T) {
    loop = LoopOf<T, Formula>;
    return NNACL_OK;
  });
}

#define NNACL_DEFINE_FORMULA(name, types, formula)                  \
  struct name##Formula {                                            \
    template <typename T, typename U = Wrapping<T>>                 \
    NNACL_INLINE auto operator()(T a, [[maybe_unused]] T b) const { \
      return formula;                                               \
    }                                                               \
  };
NNACL_EACH_ELEMENT_LOOP(NNACL_DEFINE_FORMULA)

template <typename T>
void SelectLoop(const Chunks& chunks) {
  ForEachChunk<uint8_t, T, T>(chunks, [](const uint8_t* condition, const T* a, const T* b, T* y) {
    NNACL_VECTORIZE for (int i = 0; i < kChunk; ++i) {
      const T chosen = a[i], other = b[i];
      y[i] = condition[i] != 0 ? chosen : other;
    }
  });
}

NNACL_INLINE void FillChunk(const uint8_t* element, int64_t size, uint8_t* chunk) {
  const auto repeated = [&]<typename T>(T value) {
    __builtin_memcpy(&value, element, sizeof value);
    return UINT64_MAX / T(-1) * value;
  };
  using Words = uint64_t __attribute__((vector_size(kChunk < 8 ? 8 : kChunk)));
  const Words words = Words{} + (size == 1   ? repeated(uint8_t{})
                                 : size == 2 ? repeated(uint16_t{})
                                 : size == 4 ? repeated(uint32_t{})
                                             : repeated(uint64_t{}));
  for (int64_t at = 0; at < size * kChunk; at += sizeof words) __builtin_memcpy(chunk + at, &words, sizeof words);
}

// Rows that follow one another in every operand are one long row.
TypedBlock Joined(TypedBlock y, const TypedMatrix* inputs, int input_count) {
  for (int i = 0; i < input_count; ++i) {
    if (inputs[i].row_stride != y.columns * inputs[i].column_stride) return y;
  }
  return y.row_stride == y.columns ? TypedBlock{y.data, y.element_size, 0, 1, y.rows * y.columns} : y;
}

}  // namespace

void FindElementLoop(const LoopKey& key, ElementLoop& loop) {
#if defined(NNACL_SIMD_FLUSHES_SUBNORMALS) && !defined(NNACL_STANDALONE)
  // A subnormal number must compare and convert as what it is, so these go to the scalar unit.
  if (key.operands == DataType_Float32 || key.result == DataType_Float32) return baseline::FindElementLoop(key, loop);
#endif
#define NNACL_FIND_LOOP(name, types, formula)                                 \
  if constexpr (KeepsLoop(PrimType_##name)) {                                 \
    if (key.type == PrimType_##name && TypeSet(types).contains(key.operands)) \
      return FindForType<TypeSet(types), name##Formula>(key.operands, loop);  \
  }
  NNACL_EACH_ELEMENT_LOOP(NNACL_FIND_LOOP)
  if (Enabled(PrimType_Select) && key.type == PrimType_Select) {
    const size_t size = SizeOf(key.operands);
    loop = size == 1   ? SelectLoop<uint8_t>
           : size == 2 ? SelectLoop<uint16_t>
           : size == 4 ? SelectLoop<uint32_t>
                       : SelectLoop<uint64_t>;
  } else if (Enabled(PrimType_Cast) && key.type == PrimType_Cast) {
    loop = CastLoop(key.operands, key.result);
  } else {
    loop = PowerOrQuotientLoop(key.type, key.operands);
  }
}

void MapElements(ElementLoop loop, const TypedMatrix* inputs, int input_count, const TypedBlock& block) {
  const TypedBlock y = Joined(block, inputs, input_count);
  const int64_t whole = y.columns / kChunk, rest = y.columns % kChunk;
  // A chunk of a repeated element, or the end of a row. The first element fills what that leaves.
  alignas(Vec) uint8_t spare[kMaxLoopInputs + 1][kChunk * sizeof(uint64_t)];
  for (int64_t row = 0; row < y.rows; ++row) {
    Chunks chunks{.y = static_cast<uint8_t*>(y.data) + row * y.row_stride * y.element_size, .count = whole};
    for (int i = 0; i < kMaxLoopInputs; ++i) {
      if (i >= input_count) {
        chunks.inputs[i] = chunks.inputs[0];
        continue;
      }
      const auto& [data, size, row_stride, column_stride] = inputs[i];
      const uint8_t* start = static_cast<const uint8_t*>(data) + row * row_stride * size;
      if (column_stride == 0 ? row == 0 || row_stride != 0 : row == 0 && rest > 0) FillChunk(start, size, spare[i]);
      chunks.inputs[i] = column_stride == 0 ? spare[i] : start;
      chunks.steps[i] = column_stride * kChunk * size;
    }
    loop(chunks);
    if (rest == 0) continue;
    for (int i = 0; i < input_count; ++i) {
      if (chunks.steps[i] != 0)
        __builtin_memcpy(spare[i], chunks.inputs[i] + whole * chunks.steps[i], rest * inputs[i].element_size);
    }
    loop({{spare[0], spare[input_count > 1], spare[input_count - 1]}, {}, spare[kMaxLoopInputs], 1});
    __builtin_memcpy(chunks.y + whole * kChunk * y.element_size, spare[kMaxLoopInputs], rest * y.element_size);
  }
}

}  // namespace nnacl::NNACL_TIER
