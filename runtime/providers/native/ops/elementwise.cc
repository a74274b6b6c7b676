// Plans runs of elementwise steps over one shape, as one pass.
#include "nnacl/drivers/elementwise.h"

#include <optional>

#include "nnacl/core/strided.h"
#include "nnacl/ops/training/training.h"
#include "runtime/providers/native/driven.h"
#include "runtime/providers/native/grid.h"
#include "runtime/providers/native/int8/scaling.h"
#include "runtime/providers/native/ops/elementwise.h"
#include "runtime/providers/native/ops/resize.h"
#include "runtime/providers/native/typed/loops.h"

#if NNACL_TRAINING && !defined(NATIVE_FLOAT16)
#define LINNET_HAS_GRADIENTS 1
#else
#define LINNET_HAS_GRADIENTS 0
#endif

#define LINNET_EACH_BINARY_FUNCTION(X) \
  X(AddFusion, kAdd)                   \
  X(SubFusion, kSubtract)              \
  X(MulFusion, kMultiply)              \
  X(DivFusion, kDivide)                \
  X(Maximum, kMaximum)                 \
  X(Minimum, kMinimum)                 \
  X(PReLUFusion, kPRelu)               \
  X(AssignAdd, kAdd)                   \
  X(AssignSub, kSubtract)

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

using nnacl::Function;

// Bounds the operands of a pass, so that their blocks share L1.
constexpr size_t kMaxSteps = 16;
constexpr int64_t kElementsPerBlock = 1024;

constexpr std::optional<Function> FunctionOf(PrimType type) {
#define LINNET_MATCH(name, function) \
  if (type == PrimType_##name) return Function::function;
#define LINNET_MATCH_UNARY(name, formula) LINNET_MATCH(name, k##name)
  LINNET_EACH_BINARY_FUNCTION(LINNET_MATCH)
  NNACL_EACH_UNARY_FUNCTION(LINNET_MATCH_UNARY)
  return std::nullopt;
}

bool IsGradient(const Step& step) { return LINNET_HAS_GRADIENTS && step.op->type == PrimType_ActivationGrad; }

constexpr bool kTakesAnyType = drivers::Elementwise::kTakesAnyType, kTakesCodes = drivers::Elementwise::kTakesCodes;

bool IsOfElements(const Step& step) {
  return step.inputs[0]->dtype() == kElementType &&
         (step.op->type == PrimType_Activation || IsGradient(step) || FunctionOf(step.op->type));
}

bool HasLoops(const nnacl::Call& call, size_t /*input*/ = 0) { return kTakesAnyType && !LoopsOf(call).empty(); }

bool Dequantizes(const Step& step) { return kTakesCodes && step.op->type == PrimType_Dequantize; }

// A Quantize or a Dequantize whose operands all broadcast to its result.
bool IsScaling(const Step& step) {
  const auto broadcasts = [&](const Tensor* x) { return !x || x->rank() <= step.outputs[0]->rank(); };
  return kTakesCodes && CodesOf(step) && std::ranges::all_of(step.inputs, broadcasts);
}

bool Joins(const Step& step, std::span<const Step> run) {
  const bool computes = step.op->fusion == nnacl::Fusion::kElementwise && (IsOfElements(step) || HasLoops(step.call()));
  // After a Quantize, the next operator of a quantised model starts a pass that has room for all its steps.
  if (!(computes || IsScaling(step)) || (kTakesCodes && run.back().op->type == PrimType_Quantize)) return false;
  if (!nnacl::SameShape(*step.outputs[0], *run.front().outputs[0])) return false;
  // A result within the run is there only block by block, so it cannot be read through a view.
  bool follows = false;
  for (size_t i = 0; i < step.inputs.size(); ++i) {
    const int writer = step.writers[i] - run.front().index;
    if (writer >= 0 && step.inputs[i] != run[writer].outputs[0]) return false;
    follows = follows || writer >= 0;
  }
  // A step that starts afresh may still meet the others later, as the two sides of a gate do.
  return follows || run.back().last_reader != Step::kBeyond;
}

class ElementwisePass final : public Driven<drivers::Elementwise> {
 public:
  ElementwisePass(std::span<const Step> run, const Target& target)
      : Driven(Dequantizes(run.front()) ? "quantized_elementwise" : "elementwise", target, WorkOf(run)) {
    steps = run.size();
    while (Dequantizes(run[reported_step])) ++reported_step;
    const Tensor& y = *run.back().outputs[0];
    flops = static_cast<double>(y.count()) * static_cast<double>(steps);
    LayOut(run);
    for (const Step& step : run) {
      if (IsScaling(step)) {
        CompileScaling(step);
      } else {
        !kTakesAnyType || IsOfElements(step) ? Compile(step) : CompileLoops(step);
      }
    }
    driver.values = values_;
    driver.program = program_;
    // The partial store that ends a row would hold up the load that starts the next.
    if (grid_.rows() > 1 && grid_.columns() % kernels_.lanes != 0) return;
    for (const Tensor* x : operands()) {
      if (x != &y && x->count() == y.count() && nnacl::IsContiguous(*x)) overwritable.push_back(x);
    }
  }

 private:
  using Value = drivers::Elementwise::Value;
  using Instruction = drivers::Elementwise::Instruction;
  using Kind = Instruction::Kind;

  static double WorkOf(std::span<const Step> run) {
    double cycles = kMoveWork;
    for (const Step& step : run) cycles += step.op->cycles;
    return cycles * static_cast<double>(run.front().outputs[0]->count());
  }

  // Lists the tensors in memory, the last output first, and cuts their common shape into blocks.
  void LayOut(std::span<const Step> run) {
    const Tensor& y = *run.back().outputs[0];
    std::vector<const Tensor*> tensors{&y};
    const auto add = [&](const Tensor* tensor) {
      if (tensor && std::ranges::count(tensors, tensor) + std::ranges::count(unstored, tensor) == 0)
        tensors.push_back(tensor);
    };
    for (const Step& step : run) {
      std::ranges::for_each(step.inputs, add);
      if (&step != &run.back() && step.last_reader <= run.back().index) unstored.push_back(step.outputs[0]);
      add(step.outputs[0]);
    }
    std::vector<Shape> strides;
    strides.reserve(tensors.size());
    for (const Tensor* tensor : tensors) strides.push_back(nnacl::BroadcastStrides(*tensor, y.rank()));
    Shape shape = nnacl::ShapeOf(y);
    ToMatrices(shape, strides);
    bool gathers = false;
    for (size_t i = 0; i < tensors.size(); ++i) {
      values_.push_back(
          {AddOperands({tensors[i]}), AxesOf(strides[i]), 0, static_cast<int64_t>(nnacl::SizeOf(tensors[i]->dtype()))});
      names_.push_back(tensors[i]);
      gathers = gathers || NeedsGathering(values_.back());
    }
    // Each block costs as much as a few hundred elements, so it is as large as the run's own results let it be.
    int64_t bytes = 1;
    for (const Step& step : run.first(run.size() - 1))
      bytes += static_cast<int64_t>(nnacl::SizeOf(step.outputs[0]->dtype()));
    const int64_t scale = gathers ? 1 : bytes <= 2 ? 8 : bytes <= 9 ? 2 : 1;
    grid_ = MakeGrid(shape, scale * kElementsPerBlock, gathers ? kElementsPerLine : 1);
  }

  static bool NeedsGathering(const Value& value) {
    return value.is_operand() && value.strides.back() != 0 && value.strides.back() != 1;
  }

  // A loop takes whole chunks, so it wants short rows as one long one.
  bool HasShortRows(const Value& value) const {
    constexpr int64_t kShortRow = 256;
    return value.is_operand() && grid_.rows() > 1 && grid_.columns() < kShortRow &&
           value.strides[value.strides.size() - 2] != grid_.columns() * value.strides.back();
  }

  int AddScratch(const Tensor* name, DataType dtype) {
    const auto size = static_cast<int64_t>(nnacl::SizeOf(dtype));
    values_.push_back(
        {Value::kScratch, {}, Reserve(CeilDiv(grid_.rows() * grid_.columns() * size, kElementSize)), size});
    names_.push_back(name);
    return static_cast<int>(values_.size()) - 1;
  }

  int Find(const Tensor* tensor, bool for_loop = false) {
    const auto found = std::ranges::find(names_, tensor);
    if (found == names_.end()) return AddScratch(tensor, tensor->dtype());
    const auto index = static_cast<int>(found - names_.begin());
    if (!NeedsGathering(values_[index]) && !(for_loop && HasShortRows(values_[index]))) return index;
    *found = nullptr;
    const int gathered = AddScratch(tensor, tensor->dtype());
    program_.push_back(
        {.kind = kTakesAnyType ? Kind::kCopy : Kind::kActivate, .operands = {index, index}, .y = gathered});
    return gathered;
  }

  void Compile(const Step& step) {
    const int a = Find(step.inputs.front()), b = Find(step.inputs.back());
    const std::optional<Function> function = FunctionOf(step.op->type);
    Instruction instruction{.kind = function           ? Kind::kMap
                                    : IsGradient(step) ? Kind::kGradient
                                                       : Kind::kActivate,
                            .operands = {a, b},
                            .y = Find(step.outputs[0]),
                            .activation = nnacl::ActivationOf(step.call()),
                            .function = function.value_or(Function::kAdd)};
    if (IsGradient(step) && nnacl::ForwardOperand(instruction.activation.kind) == 1) instruction.operands = {b, a};
    program_.push_back(instruction);
  }

  void CompileScaling(const Step& step) {
    const Tensor* zero_point = step.call().optional_input(2);
    program_.push_back({.kind = Dequantizes(step) ? Kind::kDequantize : Kind::kQuantize,
                        .operands = {Find(step.inputs[0]), Find(step.inputs[1]), zero_point ? Find(zero_point) : 0},
                        .y = Find(step.outputs[0]),
                        .operand_count = zero_point ? 3 : 2,
                        .codes = CodesOf(step).value_or(drivers::Codes())});
  }

  void CompileLoops(const Step& step) {
    const std::vector<Loop> loops = LoopsOf(step.call());
    int previous = 0;
    for (const Loop& loop : loops) {
      Instruction instruction{.kind = Kind::kLoop, .operand_count = loop.operand_count, .key = loop.key};
      microkernels_.all_kernels.FindElementLoop(loop.key, instruction.loop);
      for (int i = 0; i < loop.operand_count; ++i)
        instruction.operands[i] =
            loop.operands[i] == Loop::kPrevious ? previous : Find(step.inputs[loop.operands[i]], true);
      previous = instruction.y = &loop == &loops.back() ? Find(step.outputs[0]) : AddScratch(nullptr, loop.key.result);
      program_.push_back(instruction);
    }
  }

  Grid& grid_ = driver.grid;
  std::vector<Value> values_;
  // The tensor that each value stands for.
  std::vector<const Tensor*> names_;
  std::vector<Instruction> program_;
};

std::span<const Step> RunFrom(std::span<const Step> steps) {
  size_t count = 1;
  while (count < std::min(steps.size(), kMaxSteps) && Joins(steps[count], steps.first(count))) ++count;
  // A Dequantize belongs with its reader.
  while (count > 1 && Dequantizes(steps[count - 1])) --count;
  return steps.first(count);
}

std::unique_ptr<Kernel> BindElementwise(std::span<const Step> steps, const Target& target) {
  if (!IsOfElements(steps[0]) && !HasLoops(steps[0].call())) return nullptr;
  if (kTakesAnyType && nnacl::Enabled(PrimType_Resize) && steps[0].op->type == PrimType_Cast) {
    if (std::unique_ptr<Kernel> kernel = BindResizeOfBytes(steps, target)) return kernel;
  }
  return std::make_unique<ElementwisePass>(RunFrom(steps), target);
}

bool Always(const nnacl::Call& /*call*/, size_t /*input*/) { return true; }

// Then the columns of a result stay neighbours, in any step of a pass.
bool HasChannels(const nnacl::Call& call) { return call.output().count() > 1 && call.output().dim(-1) > 1; }

#define LINNET_REGISTER(name, function) \
  LINNET_KERNEL(name, kElementType, Format_Plain, BindElementwise, Always, HasChannels);
LINNET_EACH_BINARY_FUNCTION(LINNET_REGISTER)
NNACL_EACH_UNARY_FUNCTION(LINNET_REGISTER)
LINNET_REGISTER(Activation, )
#ifndef NATIVE_FLOAT16
// Those of Map have their float32 entries already.
constexpr nnacl::TypeSet BeyondMap(PrimType type, nnacl::TypeSet types) {
  return FunctionOf(type) ? types.without(DataType_Float32) : types;
}
using nnacl::kNumbers, nnacl::kOtherNumbers, nnacl::kIndices;
#define LINNET_REGISTER_LOOP(name, types, ...) \
  LINNET_KERNEL_IF(kTakesAnyType, name, BeyondMap(PrimType_##name, types), Format_Plain, BindElementwise, HasLoops);
NNACL_EACH_ELEMENT_LOOP(LINNET_REGISTER_LOOP)
LINNET_REGISTER_LOOP(Greater, kNumbers)
LINNET_REGISTER_LOOP(GreaterEqual, kNumbers)
LINNET_REGISTER_LOOP(Square, kNumbers)
LINNET_REGISTER_LOOP(Clip, kNumbers)
LINNET_REGISTER_LOOP(Select, kFixedSizeTypes)
LINNET_REGISTER_LOOP(Cast, nnacl::kCastTypes | DataType_UInt32)
LINNET_REGISTER_LOOP(PowFusion, DataType_Float32)
LINNET_REGISTER_LOOP(DivFusion, kIndices)
LINNET_REGISTER_LOOP(FloorDiv, kIndices)
LINNET_REGISTER_LOOP(Mod, kIndices | DataType_Float32)
LINNET_REGISTER_LOOP(FloorMod, kIndices | DataType_Float32)
#endif
#if LINNET_HAS_GRADIENTS
LINNET_KERNEL(ActivationGrad, kElementType, Format_Plain, BindElementwise);
#endif

}  // namespace

std::unique_ptr<Kernel> BindElementwiseOfCodes(std::span<const Step> steps, const Target& target) {
  const std::span<const Step> run = RunFrom(steps);
  return run.size() > 1 && IsScaling(run[0]) ? std::make_unique<ElementwisePass>(run, target) : nullptr;
}

}  // namespace linnet::native::inline LINNET_ELEMENT
