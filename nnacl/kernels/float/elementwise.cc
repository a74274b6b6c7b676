// Arithmetic and piecewise linear activations, element by element.
#include "nnacl/kernels/float/map.h"

namespace nnacl::NNACL_TIER {
namespace {

// A formula of three takes the old `y` last.
template <typename RepeatsA, typename RepeatsB, typename Formula>
NNACL_INLINE void MapRows(RepeatsA repeats_a, RepeatsB repeats_b, Matrix a, Matrix b, Block y, Formula formula) {
  for (; y.rows > 0; --y.rows, a.data += a.row_stride, b.data += b.row_stride, y.data += y.row_stride) {
    const Vec first_a = Splat(*a.data), first_b = Splat(*b.data);
    int64_t done = 0;
#if defined(__aarch64__) && !defined(NNACL_SMALL)
    // With one operation for each vector, the loop itself would take half of the time.
    if constexpr (!RepeatsA() && !RepeatsB() && std::is_invocable_v<Formula, Vec, Vec>) {
      ReadsMemory();
      for (; done + 4 * kLanes <= y.columns; done += 4 * kLanes) {
        Vec left[4], right[4];
        LoadRow(left, a.data + done);
        LoadRow(right, b.data + done);
        NNACL_UNROLL for (int v = 0; v < 4; ++v) left[v] = formula(left[v], right[v]);
        StoreRow(y.data + done, left);
      }
      ReadsMemory();
    }
#endif
    ForEachVector(y.columns - done, [&](int64_t index, auto part) {
      const int64_t i = done + index;
      const Vec left = repeats_a ? first_a : Load(a.data + i, part),
                right = repeats_b ? first_b : Load(b.data + i, part);
      if constexpr (std::is_invocable_v<Formula, Vec, Vec>) {
        Store(y.data + i, formula(left, right), part);
      } else {
        Store(y.data + i, formula(left, right, Load(y.data + i, part)), part);
      }
    });
  }
}

template <typename Formula>
[[gnu::noinline]] void MapTwo(const Matrix& a, const Matrix& b, const Block& whole, Formula formula) {
  const Block y = Flattened(whole, a, b);
  const auto map = [&](auto repeats_a, auto repeats_b) __attribute__((always_inline)) {
    MapRows(repeats_a, repeats_b, a, b, y, formula);
  };
  constexpr std::false_type kNo;
  if (a.column_stride != 0 && b.column_stride != 0) return map(kNo, kNo);
#ifdef NNACL_SMALL
  map(a.column_stride == 0, b.column_stride == 0);
#else
  constexpr std::true_type kYes;
  if (a.column_stride != 0) return map(kNo, kYes);
  b.column_stride != 0 ? map(kYes, kNo) : map(kYes, kYes);
#endif
}

}  // namespace

#define NNACL_OF_TWO(is_kept, formula)                                                 \
  if constexpr (is_kept) MapTwo(left, right, y, [](Vec a, Vec b) { return formula; }); \
  return

void Map(Function function, const Matrix& left, const Matrix& right, const Block& y) {
  // With the operators whose tuned kernels call them.
  constexpr bool kSubtracts =
      kAnyEnabled<PrimType_SubFusion, PrimType_AssignSub, PrimType_Softmax, PrimType_LogSoftmax>;
  constexpr bool kDivides = kAnyEnabled<PrimType_DivFusion, PrimType_Softmax, PrimType_LRN>;
  // clang-format off
  switch (function) {
    case Function::kAdd:        NNACL_OF_TWO(true, a + b);
    case Function::kSubtract:   NNACL_OF_TWO(kSubtracts, a - b);
    case Function::kMultiply:   NNACL_OF_TWO(true, a * b);
    case Function::kDivide:     NNACL_OF_TWO(kDivides, a / b);
    case Function::kMaximum:    NNACL_OF_TWO(Enabled(PrimType_Maximum), Larger(a, b));
    case Function::kMinimum:    NNACL_OF_TWO(Enabled(PrimType_Minimum), Smaller(a, b));
    case Function::kPRelu:      NNACL_OF_TWO(true, a < Vec{} ? a * b : a);
    case Function::kAccumulate: return MapTwo(left, right, y, [](Vec a, Vec b, Vec sum) { return Fma(a, b, sum); });
    default:                    return MapElementary(function, left, y);
  }
  // clang-format on
}

void Activate(const Activation& activation, const Matrix& input, const Block& y) {
  using enum ActivationKind;
  const Bounds bounds(activation);
  const Vec alpha = Splat(IsClamp(activation) ? 0 : activation.alpha),
            beta = Splat(IsClamp(activation) ? 0 : activation.beta);
  // clang-format off
  switch (Enabled(Variant::kActivations) || activation.kind == kNone ? activation.kind : kClamp) {
    case kNone:        return Copy(input, y);
    case kClamp:       NNACL_OF_ONE(bounds.Apply(x));
    case kLeakyRelu:   NNACL_OF_ONE(x < Vec{} ? alpha * x : x);
    case kHardSigmoid: NNACL_OF_ONE(Clamp(Fma(alpha, x, beta), 0, 1));
    case kHardSwish:   NNACL_OF_ONE(HardSwish(x, alpha, beta));
    default:           return ActivateSmoothly(activation, input, y);
  }
  // clang-format on
}

}  // namespace nnacl::NNACL_TIER
