#include "runtime/schedule/float16.h"

#include <algorithm>

#include "nnacl/ops/nn/linear.h"
#include "runtime/schedule/step_call.h"

namespace linnet {
namespace {

class Float16Rewriter {
 public:
  Float16Rewriter(Schedule& schedule, const ScheduleRequest& request, const KernelTraits& kernels,
                  const MagnitudeFinder& find_magnitude)
      : schedule_(schedule),
        request_(request),
        kernels_(kernels),
        find_magnitude_(find_magnitude),
        copies_(schedule.memories.size()),
        narrow_operands_(schedule.operands.size(), kNone) {
    FindSmallNumbersThatMatter();
  }

  void Rewrite() {
    for (Step& step : std::exchange(schedule_.steps, {})) {
      if (OnlyWidens(step)) {
        Copies& weights = CopiesOf(step.outputs[0]);
        const int narrow = AsFloat16(step.inputs[0]);
        weights = {.narrow = narrow, .has_wide = false, .has_narrow = narrow != kNone, .widening = std::move(step)};
        continue;
      }
      const std::optional<Step> narrow = Narrowed(step);
      for (size_t i = 0; i < step.inputs.size(); ++i) {
        if (step.inputs[i] != kNone) Provide(step.inputs[i], narrow && narrow->inputs[i] != step.inputs[i], step.node);
      }
      schedule_.steps.push_back(narrow.value_or(step));
      if (!narrow) continue;
      Copies& result = CopiesOf(step.outputs[0]);
      result.has_wide = false;
      result.has_narrow = true;
      if (request_.observed || schedule_.MemoryOf(step.outputs[0]).kind == Kind::kOutput)
        Provide(step.outputs[0], false, step.node);
    }
  }

 private:
  using Step = Schedule::Step;
  using Kind = Schedule::Memory::Kind;
  static constexpr int kNone = Schedule::kNone;

  // Of a float32 memory: its float16 counterpart, and which of the two hold the data so far.
  struct Copies {
    int narrow = kNone;
    bool has_wide = true, has_narrow = false;
    // For weights that the file has in 16 bits: the step that makes the float32 ones.
    std::optional<Step> widening;
    bool needs_full_range = false;
  };

  Copies& CopiesOf(int operand) { return copies_[schedule_.operands[operand].memory]; }

  // float16 makes 0 of anything below 3e-8, such as the epsilon that guards a logarithm or a division, and no flag
  // shows that. So the operand of such a step is computed in float32, back to and with the last layer before it.
  void FindSmallNumbersThatMatter() {
    for (size_t i = schedule_.steps.size(); i-- > 0;) {
      const Step& step = schedule_.steps[i];
      if (IsSingular(step)) CopiesOf(step.inputs.back()).needs_full_range = true;
      const auto is_panels = [&](int input) {
        return input != kNone && schedule_.operands[input].tensor.format_ == Format_Panels;
      };
      if (!NeedsFullRange(step) || std::ranges::any_of(step.inputs, is_panels)) continue;
      for (const int input : step.inputs) {
        if (input != kNone) CopiesOf(input).needs_full_range = true;
      }
    }
  }

  // A constant divisor of one element is checked as weights are.
  bool IsSingular(const Step& step) const {
    return OperatorOf(step, request_.segment).is_singular &&
           !(schedule_.MemoryOf(step.inputs.back()).is_known() &&
             schedule_.operands[step.inputs.back()].tensor.count() == 1);
  }

  bool NeedsFullRange(const Step& step) {
    return std::ranges::any_of(step.outputs,
                               [&](int output) { return output != kNone && CopiesOf(output).needs_full_range; });
  }

  bool OnlyWidens(const Step& step) const {
    return OperatorOf(step, request_.segment).type == PrimType_WidenPanels && step.inputs.size() == 1 &&
           nnacl::k16BitFloats.contains(schedule_.operands[step.inputs[0]].tensor.dtype()) &&
           schedule_.operands[step.inputs[0]].tensor.format_ == Format_Panels &&
           schedule_.MemoryOf(step.inputs[0]).kind == Kind::kConstant &&
           schedule_.MemoryOf(step.outputs[0]).kind == Kind::kArena;
  }

  // The memory with a constant's 16-bit floats as float16, if that can hold them.
  int AsFloat16(int operand) {
    const int stored = schedule_.operands[operand].memory;
    if (schedule_.operands[operand].tensor.dtype() == DataType_Float16) return stored;
    Schedule::Memory copy = schedule_.memories[stored];
    if (!FitsFloat16(copy, DataType_BFloat16, nnacl::kLayerWeight)) return kNone;
    copy.is_narrowed = true;
    schedule_.memories.push_back(copy);
    return static_cast<int>(schedule_.memories.size()) - 1;
  }

  bool FitsFloat16(const Schedule::Memory& known, DataType dtype, size_t input) const {
    // Below 2^-14 float16 loses bits. That does no harm to a bias, or beside weights that are a few times larger.
    constexpr float kMax = 65504, kMinOfLargest = 0x1p-12F;
    const float largest = find_magnitude_(
        {KnownData(schedule_, known, request_.graph), static_cast<int64_t>(known.size / nnacl::SizeOf(dtype)), dtype},
        known.kind == Kind::kConstant);
    return largest <= kMax && (largest == 0 || largest >= kMinOfLargest || input >= nnacl::kLayerBias);
  }

  bool CanNarrow(int operand, size_t input) {
    const Schedule::Memory& memory = schedule_.MemoryOf(operand);
    if (CopiesOf(operand).widening) return CopiesOf(operand).has_narrow;
    // A KV cache would be converted whole for each token.
    if (memory.kind == Kind::kInput)
      return !request_.graph.values[request_.segment.inputs[memory.place].value].growing_axis;
    return !memory.is_known() || FitsFloat16(memory, DataType_Float32, input);
  }

  // A first layer takes differences of neighbouring pixels, which float16 would round before they cancel. Up to a
  // window of 3 x 3 x 4, it costs a network a few percent to keep that in float32.
  bool IsSmallStem(const Step& step, double flops_per_output) const {
    constexpr double kMaxFlops = 2 * 36;
    const auto has_window = [&](int input) {
      return input != kNone && schedule_.operands[input].tensor.format_ == Format_Panels &&
             schedule_.operands[input].tensor.rank() > 2;
    };
    return flops_per_output <= kMaxFlops && schedule_.MemoryOf(step.inputs[0]).kind == Kind::kInput &&
           std::ranges::any_of(step.inputs, has_window);
  }

  std::optional<Step> Narrowed(const Step& step) {
    const nnacl::Operator& op = OperatorOf(step, request_.segment);
    const auto is_float32 = [&](int operand) {
      return operand != kNone && schedule_.operands[operand].tensor.dtype() == DataType_Float32;
    };
    if (step.outputs.size() != 1 || step.inputs.empty() || !is_float32(step.outputs[0]) || !is_float32(step.inputs[0]))
      return std::nullopt;
    if (IsSingular(step) || NeedsFullRange(step)) return std::nullopt;
    Step narrow = step;
    narrow.is_narrowed = true;
    narrow.outputs[0] = NarrowOperand(step.outputs[0]);
    bool follows = true;
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const int input = step.inputs[i];
      if (!is_float32(input) || !op.input(i).types.empty() || (op.input(i).flags & nnacl::kFullRange) != 0) continue;
      follows = follows && (schedule_.MemoryOf(input).is_known() || CopiesOf(input).has_narrow);
      narrow.inputs[i] = NarrowOperand(input);
    }
    const std::optional<double> flops = kernels_.Float16Flops(op, StepCall(schedule_, narrow, request_).call());
    // Converting an element costs about as much as float16 saves on four operations.
    const auto count = [&](int operand) { return static_cast<double>(schedule_.operands[operand].tensor.count()); };
    if (!flops || (!follows && *flops < 4 * (count(step.inputs[0]) + count(step.outputs[0])))) return std::nullopt;
    if (IsSmallStem(step, *flops / count(step.outputs[0]))) return std::nullopt;
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      if (narrow.inputs[i] != step.inputs[i] && !CanNarrow(step.inputs[i], i)) return std::nullopt;
    }
    return narrow;
  }

  int NarrowMemory(int wide) {
    if (copies_[wide].narrow != kNone) return copies_[wide].narrow;
    Schedule::Memory memory = schedule_.memories[wide];
    memory.size /= 2;
    memory.is_narrowed = memory.is_known();
    if (!memory.is_known()) memory = {Kind::kArena, memory.size};
    schedule_.memories.push_back(memory);
    return copies_[wide].narrow = static_cast<int>(schedule_.memories.size()) - 1;
  }

  int Add(const Schedule::Operand& operand) {
    schedule_.operands.push_back(operand);
    return static_cast<int>(schedule_.operands.size()) - 1;
  }

  // The same view of the float16 counterpart.
  int NarrowOperand(int wide) {
    if (narrow_operands_[wide] != kNone) return narrow_operands_[wide];
    Tensor tensor = schedule_.operands[wide].tensor;
    tensor.data_type_ = DataType_Float16;
    return narrow_operands_[wide] =
               Add({tensor, NarrowMemory(schedule_.operands[wide].memory), schedule_.operands[wide].offset / 2});
  }

  // Sees to it that an operand's memory is there in one of the two types.
  void Provide(int operand, bool narrow, int node) {
    const int wide = schedule_.operands[operand].memory;
    Copies& copies = copies_[wide];
    if (schedule_.memories[wide].is_known() || std::exchange(narrow ? copies.has_narrow : copies.has_wide, true))
      return;
    if (copies.widening) return schedule_.steps.push_back(*copies.widening);
    const nnacl::Shape flat{static_cast<int64_t>(schedule_.memories[wide].size / sizeof(float))};
    const int as_wide = Add({nnacl::MakeTensor(DataType_Float32, flat), wide}),
              as_narrow = Add({nnacl::MakeTensor(DataType_Float16, flat), NarrowMemory(wide)});
    schedule_.steps.push_back({.kind = Step::Kind::kConversion,
                               .node = node,
                               .inputs = {narrow ? as_wide : as_narrow},
                               .outputs = {narrow ? as_narrow : as_wide},
                               .is_narrowed = narrow});
  }

  Schedule& schedule_;
  const ScheduleRequest& request_;
  const KernelTraits& kernels_;
  const MagnitudeFinder& find_magnitude_;
  // By the memories and the operands that the schedule came with.
  std::vector<Copies> copies_;
  std::vector<int> narrow_operands_;
};

}  // namespace

void NarrowToFloat16(Schedule& schedule, const ScheduleRequest& request, const KernelTraits& kernels,
                     const MagnitudeFinder& find_magnitude) {
  Float16Rewriter(schedule, request, kernels, find_magnitude).Rewrite();
}

}  // namespace linnet
