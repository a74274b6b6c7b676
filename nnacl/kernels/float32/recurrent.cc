// The gates of recurrent cells.
#include "nnacl/kernels/tier.h"
#include "nnacl/simd/math.h"

namespace nnacl::NNACL_TIER {
namespace {

// One vector of units of one sequence.
struct Units {
  Vec FromInput(int gate) const { return Load(step.from_input + first_gate + gate * step.h.columns, part); }
  Vec FromState(int gate) const { return Load(step.from_state + first_gate + gate * step.h.columns, part); }
  Vec Gate(int gate) const { return FromInput(gate) + FromState(gate); }

  const CellStep& step;
  int64_t first_gate, at;
  Part part;
};

template <typename NextState>
NNACL_INLINE void StepCells(const CellStep& step, int64_t gates, const NextState& next_state) {
  const int64_t size = step.h.columns;
  for (int64_t row = 0; row < step.h.rows; ++row) {
    for (int64_t i = 0; i < size; i += kLanes) {
      const Units units{step, row * gates * size + i, row * size + i, Part(size - i)};
      Store(step.h.data + row * step.h.row_stride + i, next_state(units), units.part);
    }
  }
}

}  // namespace

void LstmStep(const CellStep& step) {
  StepCells(step, 4, [&](const Units& units) {
    const Vec input = Sigmoid(units.Gate(0)), output = Sigmoid(units.Gate(1)), forget = Sigmoid(units.Gate(2));
    const Vec c = Fma(forget, Load(step.c + units.at, units.part), input * Tanh(units.Gate(3)));
    Store(step.c + units.at, c, units.part);
    return output * Tanh(c);
  });
}

void GruStep(const CellStep& step) {
  StepCells(step, 3, [&](const Units& units) {
    const Vec update = Sigmoid(units.Gate(0)), reset = Sigmoid(units.Gate(1));
    const Vec candidate = Tanh(Fma(reset, units.FromState(2), units.FromInput(2)));
    return Fma(update, Load(step.previous_h + units.at, units.part) - candidate, candidate);
  });
}

}  // namespace nnacl::NNACL_TIER
