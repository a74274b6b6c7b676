// Functions of each element of a block.
#include "nnacl/kernels/tier.h"
#include "nnacl/simd/elementary.h"

namespace nnacl::NNACL_TIER {
namespace {

// Rows that follow one another in every operand are one long row.
Block Flattened(Block y, const Matrix& a, const Matrix& b) {
  const auto follows = [&](const Matrix& matrix) { return matrix.row_stride == y.columns * matrix.column_stride; };
  if (y.row_stride == y.columns && follows(a) && follows(b)) y = {y.data, 0, 1, y.rows * y.columns};
  return y;
}

template <typename Formula>
[[gnu::noinline]] void MapOne(const Matrix& x, const Block& whole, Formula formula) {
  if (x.column_stride == 0) {
    Copy(x, whole);
    return MapOne({whole.data, whole.row_stride}, whole, formula);
  }
  const Block y = Flattened(whole, x, x);
  const int64_t x_stride = x.row_stride;
  const float* from = x.data;
  for (int64_t row = 0; row < y.rows; ++row, from += x_stride) {
    float* to = y.data + row * y.row_stride;
    ForEachVector(y.columns, [&](int64_t i, auto part) { Store(to + i, formula(Load(from + i, part)), part); });
  }
}

// A formula of three takes the old `y` last.
template <bool kRepeatsA, bool kRepeatsB, typename Formula>
NNACL_INLINE void MapRows(Matrix a, Matrix b, Block y, Formula formula) {
  for (; y.rows > 0; --y.rows, a.data += a.row_stride, b.data += b.row_stride, y.data += y.row_stride) {
    const Vec first_a = Splat(*a.data), first_b = Splat(*b.data);
    ForEachVector(y.columns, [&](int64_t i, auto part) {
      const Vec left = kRepeatsA ? first_a : Load(a.data + i, part),
                right = kRepeatsB ? first_b : Load(b.data + i, part);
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
  if (a.column_stride != 0)
    return b.column_stride != 0 ? MapRows<false, false>(a, b, y, formula) : MapRows<false, true>(a, b, y, formula);
  b.column_stride != 0 ? MapRows<true, false>(a, b, y, formula) : MapRows<true, true>(a, b, y, formula);
}

// In a cropped build: by its own operator, or by the kernel of another.
constexpr bool IsNeeded(PrimType function) {
  if (function == PrimType_Neg) return kAnyEnabled<PrimType_Neg, PrimType_RotaryEmbedding>;
  if (function == PrimType_Reciprocal) return kAnyEnabled<PrimType_Reciprocal, PrimType_ScaledAttention>;
  const bool serves_softmax = function == PrimType_ExpFusion || function == PrimType_Log;
  return Enabled(function) || (serves_softmax && kAnyEnabled<PrimType_Softmax, PrimType_LogSoftmax>);
}

}  // namespace

#define NNACL_OF_ONE(x_operand, formula) return MapOne(x_operand, y, [=](Vec x) { return formula; })
#define NNACL_OF_TWO(formula) return MapTwo(left, right, y, [](Vec a, Vec b) { return formula; })

void Map(Function function, const Matrix& left, const Matrix& right, const Block& y) {
  // clang-format off
  switch (function) {
    case Function::kAdd:        NNACL_OF_TWO(a + b);
    case Function::kSubtract:   NNACL_OF_TWO(a - b);
    case Function::kMultiply:   NNACL_OF_TWO(a * b);
    case Function::kDivide:     NNACL_OF_TWO(a / b);
    case Function::kMaximum:    NNACL_OF_TWO(Larger(a, b));
    case Function::kMinimum:    NNACL_OF_TWO(Smaller(a, b));
    case Function::kPRelu:      NNACL_OF_TWO(a < 0 ? a * b : a);
    case Function::kAccumulate: return MapTwo(left, right, y, [](Vec a, Vec b, Vec sum) { return Fma(a, b, sum); });
#define NNACL_CASE(name, formula) case Function::k##name: if constexpr (IsNeeded(PrimType_##name)) NNACL_OF_ONE(left, formula); return;
    NNACL_EACH_UNARY_FUNCTION(NNACL_CASE)
  }
  // clang-format on
}

void Activate(const Activation& activation, const Matrix& input, const Block& y) {
  using enum ActivationKind;
  const Vec alpha = Splat(activation.alpha), beta = Splat(activation.beta);
  // clang-format off
  switch (Enabled(Variant::kActivations) || activation.kind == kNone ? activation.kind : kClamp) {
    case kNone:        return Copy(input, y);
    case kClamp:       NNACL_OF_ONE(input, Clamp(x, alpha, beta));
    case kLeakyRelu:   NNACL_OF_ONE(input, x < 0 ? alpha * x : x);
    case kHardSigmoid: NNACL_OF_ONE(input, Clamp(Fma(alpha, x, beta), 0, 1));
    case kHardSwish:   NNACL_OF_ONE(input, x * Clamp(Fma(alpha, x, beta), 0, 1));
    case kSigmoid:     NNACL_OF_ONE(input, Sigmoid(x));
    case kSwish:       NNACL_OF_ONE(input, TimesSigmoid(x, x * (alpha * kLog2E)));
    case kTanh:        NNACL_OF_ONE(input, Tanh(x));
    case kGelu:        NNACL_OF_ONE(input, Gelu(x));
    case kGeluTanh:    NNACL_OF_ONE(input, GeluTanh(x));
    case kElu:         NNACL_OF_ONE(input, beta * (x < 0 ? alpha * Expm1(Min(Vec{}, x)) : x));
    case kSoftplus:    NNACL_OF_ONE(input, Softplus(x));
    case kMish:        NNACL_OF_ONE(input, Mish(x));
  }
  // clang-format on
}

}  // namespace nnacl::NNACL_TIER
