// The gates of recurrent cells.
#include "nnacl/kernels/tier.h"
#include "nnacl/simd/math.h"

namespace nnacl::NNACL_TIER {
namespace {

struct UsualGates {
  NNACL_INLINE static Vec Apply(const CellStep& /*step*/, int index, Vec x) {
    return index == 0 ? Sigmoid(x) : Tanh(x);
  }
};

struct AnyGates {
  [[gnu::noinline]] static Vec Apply(const CellStep& step, int index, Vec x) {
    using enum GateFunction;
    const auto [function, clip, alpha, beta] = step.functions[index];
    // The last, of an LSTM's cell, is not clipped.
    if (index < 2) x = Clamp(x, -clip, clip);
    // clang-format off
    switch (function) {
      case kSigmoid:         return Sigmoid(x);
      case kTanh:
      case kScaledTanh:      return function == kTanh ? Tanh(x) : alpha * Tanh(beta * x);
      case kRelu:            return Max(Vec{}, x);
      case kAffine:          return alpha * x + beta;
      case kLeakyRelu:       return x < 0 ? alpha * x : x;
      case kThresholdedRelu: return x > alpha ? x : Vec{};
      case kHardSigmoid:     return Clamp(alpha * x + beta, 0, 1);
      case kElu:             return x < 0 ? alpha * Expm1(Min(Vec{}, x)) : x;
      case kSoftsign:        return x / (1 + Abs(x));
      case kSoftplus:        return Softplus(x);
    }
    // clang-format on
    return x;
  }
};

// One vector of units.
template <typename Gates>
struct Units {
  static constexpr bool kIsUsual = std::is_same_v<Gates, UsualGates>;

  NNACL_INLINE Vec Of(const float* gates, int gate = 0) const { return Load(gates + gate * step.size + at, part); }
  NNACL_INLINE Vec Sum(int gate) const { return Of(step.from_input, gate) + Of(step.from_state, gate); }
  NNACL_INLINE Vec Function(int index, Vec x) const { return Gates::Apply(step, index, x); }
  NNACL_INLINE Vec LstmGate(int gate, Vec c) const {
    return Function(0, kIsUsual || !step.peepholes ? Sum(gate) : Fma(Of(step.peepholes, gate), c, Sum(gate)));
  }

  NNACL_INLINE Vec Lstm() const {
    const Vec before = Of(step.c), input = LstmGate(0, before);
    const Vec forget = !kIsUsual && step.couples_gates ? 1 - input : LstmGate(2, before);
    const Vec c = Clamp(Fma(forget, before, input * Function(1, Sum(3))), -step.cell_clip, step.cell_clip);
    Store(step.c + at, c, part);
    return LstmGate(1, c) * Function(2, c);
  }

  NNACL_INLINE Vec Gru() const {
    const Vec hidden = kIsUsual || step.kind == CellKind::kGru
                           ? Fma(Function(0, Sum(1)), Of(step.from_state, 2), Of(step.from_input, 2))
                           : Sum(2);
    const Vec candidate = Function(1, hidden);
    return Fma(Function(0, Sum(0)), Of(step.h) - candidate, candidate);
  }

  NNACL_INLINE void Step() const {
    if (!kIsUsual && step.kind == CellKind::kGruReset)
      return Store(step.c + at, Function(0, Sum(1)) * Of(step.h), part);
    const Vec h = step.kind == CellKind::kLstm               ? Lstm()
                  : !kIsUsual && step.kind == CellKind::kRnn ? Function(0, Sum(0))
                                                             : Gru();
    Store(step.h + at, h, part);
    Store(step.y + at, h, part);
  }

  const CellStep& step;
  int64_t at;
  Part part;
};

template <typename Gates>
NNACL_INLINE void StepSequences(CellStep step) {
  for (; step.sequences > 0; --step.sequences) {
    for (int64_t i = 0; i < step.size; i += kLanes) Units<Gates>{step, i, Part(step.size - i)}.Step();
    step.from_input += step.gates;
    step.from_state += step.gates;
    step.h += step.size;
    step.c += step.size;
    step.y += step.size;
  }
}

}  // namespace

void StepCell(const CellStep& step) {
  step.functions ? StepSequences<AnyGates>(step) : StepSequences<UsualGates>(step);
}

}  // namespace nnacl::NNACL_TIER
