// The microkernels of one tier. They never allocate, start threads or fail, and touch nothing beyond their operands. No
// result depends on how a caller cuts its work into calls. table.inc lists them.
#ifndef NNACL_KERNELS_KERNELS_H_
#define NNACL_KERNELS_KERNELS_H_

#include "nnacl/kernels/arguments.h"

namespace nnacl {

#ifdef __aarch64__
#define NNACL_HAS_FLOAT16 1
using Float16 = __fp16;
#else
#define NNACL_HAS_FLOAT16 0
enum class Float16 : uint16_t {};
#endif

// What callers size their work by.
struct Tuning {
  int lanes;
  // The widest GEMM tile. Work is best cut at multiples of these.
  int tile_rows, tile_columns;
  // The tiles that WinogradFusedGemm takes at once.
  int winograd_tiles_per_group;

  // In cycles for one vector: a multiply-add in a GEMM, and in one that is a single vector wide.
  double multiply_add, narrow_multiply_add;
  // Winograd's transforms of a tile and of a filter, a tile's 36 multiply-adds, and a fused group's.
  int winograd_tile_transform, winograd_weight_transform, winograd_tile_gemm, winograd_group_gemm;
};

template <typename Type>
struct FloatKernels : Tuning {
  NNACL_USE_ELEMENT(Type);

#define FLOAT_KERNEL(Name, is_kept, ...) void (*Name)(__VA_ARGS__);
#define WIDE_KERNEL(Name, is_kept, ...) void (*Name)(__VA_ARGS__);
#define SHARED_KERNEL(Name, is_kept, ...)
#define DOT_KERNEL(Name, is_kept, ...)
#include "nnacl/kernels/table.inc"
};

struct Kernels : FloatKernels<float> {
  const char* name;
  // Null unless the CPU computes in that type.
  const FloatKernels<Float16>* float16;
  // In bytes, for Int8Gemm.
  int int8_scratch_per_depth;

#define FLOAT_KERNEL(Name, is_kept, ...)
#define WIDE_KERNEL(Name, is_kept, ...)
#define SHARED_KERNEL(Name, is_kept, ...) void (*Name)(__VA_ARGS__);
#define DOT_KERNEL(Name, is_kept, ...) void (*Name)(__VA_ARGS__);
#include "nnacl/kernels/table.inc"
};

// A build has the tiers of its architecture.
#define NNACL_DECLARE_TIER(tier) \
  namespace tier {               \
  extern const Kernels kKernels; \
  }
NNACL_DECLARE_TIER(baseline)
NNACL_DECLARE_TIER(avx2)
NNACL_DECLARE_TIER(avx512)
NNACL_DECLARE_TIER(vnni)
NNACL_DECLARE_TIER(neon)
NNACL_DECLARE_TIER(dotprod)
NNACL_DECLARE_TIER(i8mm)
NNACL_DECLARE_TIER(simd128)

}  // namespace nnacl

#endif  // NNACL_KERNELS_KERNELS_H_
