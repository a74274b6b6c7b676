// Runs of elementwise steps over one shape, as one pass: each block goes through all of them while it is in L1.
#ifndef NNACL_DRIVERS_ELEMENTWISE_H_
#define NNACL_DRIVERS_ELEMENTWISE_H_

#include "nnacl/drivers/grid.h"

namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT {

struct Elementwise {
  // An operand, or else a block of scratch memory.
  struct Value {
    static constexpr int kScratch = -1;
    bool is_operand() const { return operand != kScratch; }

    int operand;
    Axes strides;
    Index scratch_offset, element_size;
  };

  // kMap is activation(function(a, b)), and kGradient is b times the activation's slope at a.
  struct Instruction {
    enum class Kind : uint8_t { kMap, kActivate, kGradient, kLoop, kCopy };

    Kind kind;
    // These count values.
    std::array<int, kMaxLoopInputs> operands;
    int y;
    Activation activation;
    Function function;
    int operand_count;
    LoopKey key;
    // If it is null, each block looks it up by the key.
    ElementLoop loop;
  };

  // A float16 session's other types go to the float32 pass.
#ifdef NNACL_STANDALONE
  // A whole runtime has planned this, and so may copy.
  static constexpr bool kTakesAnyType = true;
#else
  static constexpr bool kTakesAnyType = kElementSize == 4 && kHasElementLoops;
#endif

  void Run(const Frame& frame) const {
    frame.ForRanges(grid.cells(), [&](Index begin, Index end, Element* scratch) {
      grid.ForEach(begin, end, [&](const Grid::Cell& cell) {
        for (const Instruction& instruction : program) {
          const bool is_typed = kTakesAnyType && instruction.kind >= Instruction::Kind::kLoop;
          is_typed ? RunTyped(frame, instruction, cell, scratch) : RunOnElements(frame, instruction, cell, scratch);
        }
      });
    });
  }

  TypedMatrix PlaceOf(const Frame& frame, int index, const Grid::Cell& cell, Element* scratch) const {
    const Value& value = values[index];
    return value.is_operand() ? cell.MatrixIn(frame.operands[value.operand], value.element_size, value.strides)
                              : TypedMatrix{scratch + value.scratch_offset, value.element_size, cell.columns, 1};
  }

  void RunTyped(const Frame& frame, const Instruction& instruction, const Grid::Cell& cell, Element* scratch) const {
    TypedMatrix inputs[kMaxLoopInputs];
    for (int i = 0; i < std::max(instruction.operand_count, 1); ++i)
      inputs[i] = PlaceOf(frame, instruction.operands[i], cell, scratch);
    const TypedMatrix result = PlaceOf(frame, instruction.y, cell, scratch);
    const TypedBlock y{const_cast<void*>(result.data), result.element_size, result.row_stride, cell.rows, cell.columns};
    if (instruction.kind == Instruction::Kind::kCopy) return frame.all_kernels.CopyElements(inputs[0], y);
    if constexpr (kHasElementLoops) {
      ElementLoop loop = instruction.loop;
      if (!loop) frame.all_kernels.FindElementLoop(instruction.key, loop);
      frame.all_kernels.MapElements(loop, inputs, instruction.operand_count, y);
    }
  }

  void RunOnElements(const Frame& frame, const Instruction& instruction, const Grid::Cell& cell,
                     Element* scratch) const {
    const auto place = [&](int index) {
      const TypedMatrix x = PlaceOf(frame, index, cell, scratch);
      return Matrix{static_cast<const Element*>(x.data), x.row_stride, x.column_stride};
    };
    const Matrix a = place(instruction.operands[0]), result = place(instruction.y);
    const Block y{const_cast<Element*>(result.data), result.row_stride, cell.rows, cell.columns};
    if (instruction.kind == Instruction::Kind::kActivate) return frame.kernels.Activate(instruction.activation, a, y);
#if NNACL_TRAINING && !defined(NATIVE_FLOAT16)
    if (instruction.kind == Instruction::Kind::kGradient)
      return frame.kernels.ActivationGradient(instruction.activation, a, place(instruction.operands[1]), y);
#endif
    frame.kernels.Map(instruction.function, a, place(instruction.operands[1]), y);
    if (instruction.activation.kind != ActivationKind::kNone)
      frame.kernels.Activate(instruction.activation, {y.data, y.row_stride}, y);
  }

  Grid grid;
  std::span<const Value> values;
  std::span<const Instruction> program;
};

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_ELEMENTWISE_H_
