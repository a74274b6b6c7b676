// LSTM, GRU and RNN. A task takes some of the sequences through all their steps.
#ifndef NNACL_DRIVERS_RECURRENT_H_
#define NNACL_DRIVERS_RECURRENT_H_

#include "nnacl/drivers/floats.h"

namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT {

struct Recurrent {
  enum Operand { kGates, kWeight, kRecurrentBias, kFirstH, kFirstC, kLengths, kPeepholes, kY, kLastH, kLastC };

  // It fails on a length beyond the steps.
  NnaclStatus Run(const Frame& frame) const {
    for (Index sequence = 0; sequence < sequences.size(); ++sequence) {
      if (const Index length = LengthOf(frame, sequence); length < 0 || length > steps) return NNACL_ERR;
    }
    frame.ForEach(sequences.parts(), [&](Index part, float* scratch) {
      Recur(frame, sequences.begin(part), sequences.end(part) - sequences.begin(part), scratch);
    });
    return NNACL_OK;
  }

  Index LengthOf(const Frame& frame, Index sequence) const {
    const int32_t* lengths = frame.data<int32_t>(kLengths);
    return lengths ? lengths[sequence] : steps;
  }

  void Start(const Frame& frame, Operand operand, Index first, Index count, float* state) const {
    const float* given = frame.data(operand);
    for (Index sequence = first; sequence < first + count; ++sequence, state += size) {
      const bool is_given = given && LengthOf(frame, sequence) > 0;
      is_given ? std::copy_n(given + sequence * size, size, state) : std::fill_n(state, size, 0.0F);
    }
  }

  // Some of the gates of so many states. A step may take as little time as filling in `product` anew.
  void Project(const Frame& frame, GemmArgs& product, const float* from, Index rows, Range columns, const float* bias,
               bool backwards, float* to) const {
    const Index strips = columns.size() > strip ? CeilDiv(columns.size(), strip) : 1;
    product.a = from;
    for (Index i = 0; i < strips; ++i) {
      const Index column = columns.begin + (backwards ? strips - 1 - i : i) * strip;
      product.c = {to + column, gates, rows, Min(strip, columns.end - column)};
      product.b.first_column = column;
      product.epilogue.bias = bias ? bias + column : nullptr;
      Gemm(frame, product);
    }
  }

  void StepCells(const Frame& frame, CellKind stage, Index step, Index first, Index count, float* scratch) const {
    for (Index i = 0, run = 0; i < count; i += run) {
      const Index length = LengthOf(frame, first + i),
                  row = (reverse && step < length ? length - 1 - step : step) * sequences.size() + first + i;
      // Sequences of one length go together.
      run = frame.data<int32_t>(kLengths) ? 1 : count;
      while (i + run < count && LengthOf(frame, first + i + run) == length) ++run;
      float* y = frame.data(kY) + row * size;
      if (step >= length) {
        std::fill_n(y, run * size, 0.0F);
        continue;
      }
      frame.kernels.StepCell({.kind = stage,
                              .sequences = run,
                              .size = size,
                              .gates = gates,
                              .functions = functions.data(),
                              .peepholes = frame.data(kPeepholes),
                              .couples_gates = couples_gates,
                              .cell_clip = cell_clip,
                              .from_input = frame.data(kGates) + row * gates,
                              .from_state = scratch + i * gates,
                              .h = scratch + h_place + i * size,
                              .c = scratch + c_place + i * size,
                              .y = y});
    }
  }

  void Recur(const Frame& frame, Index first, Index count, float* scratch) const {
    float *states = scratch + h_place, *cells = scratch + c_place, *bias = nullptr;
    Start(frame, kFirstH, first, count, states);
    Start(frame, kFirstC, first, count, cells);
    if (const float* hidden_bias = frame.data(kRecurrentBias)) {
      bias = scratch + bias_place;
      std::copy_n(hidden_bias, size, std::fill_n(bias, 2 * size, 0.0F));
    }
    GemmArgs product{.depth = size, .a_stride = size, .b = {frame.data(kWeight), size * kPanel}};
    const bool resets_first = kind == CellKind::kGruAfterReset;
    // Sequences mostly come with the longest first, and those that have ended at the back are left out.
    for (Index step = 0, active = count; step < steps && !frame.Stopped(int64_t{count} * gates * size); ++step) {
      while (active > 0 && LengthOf(frame, first + active - 1) <= step) --active;
      if (active > 0)
        Project(frame, product, states, active, {0, resets_first ? 2 * size : gates}, bias, step % 2 != 0, scratch);
      if (active > 0 && resets_first) {
        StepCells(frame, CellKind::kGruReset, step, first, active, scratch);
        Project(frame, product, cells, active, {2 * size, gates}, bias, false, scratch);
      }
      StepCells(frame, kind, step, first, count, scratch);
    }
    if (float* h = frame.data(kLastH)) std::copy_n(states, count * size, h + first * size);
    if (float* c = frame.data(kLastC)) std::copy_n(cells, count * size, c + first * size);
  }

  CellKind kind;
  Index steps, gates, size;
  Partition sequences;
  bool reverse, couples_gates;
  float cell_clip;
  // Empty for the usual cell.
  std::span<const Gate> functions;
  // The columns of one product.
  Index strip;
  // In scratch memory, after the projected state.
  Index h_place, c_place, bias_place;
};

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_RECURRENT_H_
