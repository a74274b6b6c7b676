// Runs of elementwise steps over one shape, as one pass: each block goes through all of them while it is in L1.
#ifndef NNACL_DRIVERS_ELEMENTWISE_H_
#define NNACL_DRIVERS_ELEMENTWISE_H_

#include "nnacl/drivers/codes.h"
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

  // kMap is activation(function(a, b)), and kGradient is b times the activation's slope at a. The last two kinds
  // take the operands of their primitives.
  struct Instruction {
    enum class Kind : uint8_t { kMap, kActivate, kGradient, kLoop, kCopy, kQuantize, kDequantize };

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
    Codes codes;
  };

  // A float16 session's other types go to the float32 pass.
#ifdef NNACL_STANDALONE
  // A whole runtime has planned this, and so may copy.
  static constexpr bool kTakesAnyType = true;
#else
  static constexpr bool kTakesAnyType = kElementSize == 4 && kHasElementLoops;
#endif
  static constexpr bool kTakesCodes = kElementSize == 4 && kAnyEnabled<PrimType_Quantize, PrimType_Dequantize>;

  void Run(const Frame& frame) const {
    frame.ForRanges(grid.cells(), [&](Index begin, Index end, Element* scratch) {
      grid.ForEach(begin, end, [&](const Grid::Cell& cell) {
        for (const Instruction& instruction : program) {
          if (kTakesCodes && instruction.kind >= Instruction::Kind::kQuantize) {
            RunScaling(frame, instruction, cell, scratch);
          } else if (kTakesAnyType && instruction.kind >= Instruction::Kind::kLoop) {
            RunTyped(frame, instruction, cell, scratch);
          } else {
            RunOnElements(frame, instruction, cell, scratch);
          }
        }
      });
    });
  }

  TypedMatrix PlaceOf(const Frame& frame, int index, const Grid::Cell& cell, Element* scratch) const {
    const Value& value = values[index];
    return value.is_operand() ? cell.MatrixIn(frame.operands[value.operand], value.element_size, value.strides)
                              : TypedMatrix{scratch + value.scratch_offset, value.element_size, cell.columns, 1};
  }

  void RunScaling(const Frame& frame, const Instruction& instruction, const Grid::Cell& cell, Element* scratch) const {
    const auto place = [&](int index) { return PlaceOf(frame, index, cell, scratch); };
    const TypedMatrix x = place(instruction.operands[0]), scale = place(instruction.operands[1]),
                      y = place(instruction.y);
    const QuantizationParameters scales =
        instruction.codes.With(static_cast<const float*>(scale.data), static_cast<Index>(scale.column_stride),
                               instruction.operand_count > 2 ? place(instruction.operands[2]).data : nullptr);
    // The microkernels take rows that follow one another.
    const Index rows = x.row_stride == cell.columns && y.row_stride == cell.columns ? cell.rows : 1;
    for (Index row = 0; row < cell.rows; row += rows) {
      const void* from = static_cast<const std::byte*>(x.data) + row * x.row_stride * x.element_size;
      void* to = static_cast<std::byte*>(const_cast<void*>(y.data)) + row * y.row_stride * y.element_size;
      if (Enabled(PrimType_Quantize) && instruction.kind == Instruction::Kind::kQuantize) {
        frame.all_kernels.Quantize(static_cast<const float*>(from), scales, rows, cell.columns,
                                   static_cast<uint8_t*>(to));
      } else if (Enabled(PrimType_Dequantize)) {
        frame.all_kernels.Dequantize(static_cast<const uint8_t*>(from), scales, rows, cell.columns,
                                     static_cast<float*>(to));
      }
    }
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
