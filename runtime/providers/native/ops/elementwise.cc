// Runs of elementwise steps over one shape, as one pass: each block goes through all of them while it is in L1.
#include <optional>

#include "nnacl/core/strided.h"
#include "nnacl/ops/training/training.h"
#include "runtime/providers/native/grid.h"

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

std::optional<Function> FunctionOf(PrimType type) {
#define LINNET_MATCH(name, function) \
  if (type == PrimType_##name) return Function::function;
#define LINNET_MATCH_UNARY(name, formula) LINNET_MATCH(name, k##name)
  LINNET_EACH_BINARY_FUNCTION(LINNET_MATCH)
  NNACL_EACH_UNARY_FUNCTION(LINNET_MATCH_UNARY)
  return std::nullopt;
}

bool IsGradient(const Step& step) { return LINNET_HAS_GRADIENTS && step.op->type == PrimType_ActivationGrad; }

bool Joins(const Step& step, std::span<const Step> run) {
  if (step.op->fusion != nnacl::Fusion::kElementwise || step.inputs[0]->dtype() != kElementType) return false;
  if (step.op->type != PrimType_Activation && !IsGradient(step) && !FunctionOf(step.op->type)) return false;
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

class ElementwisePass final : public NativeKernel {
 public:
  ElementwisePass(std::span<const Step> run, const Target& target) : NativeKernel("elementwise", target, WorkOf(run)) {
    steps = run.size();
    const Tensor& y = *run.back().outputs[0];
    flops = static_cast<double>(y.count()) * static_cast<double>(steps);
    LayOut(run);
    for (const Step& step : run) Compile(step);
    // The partial store that ends a row would hold up the load that starts the next.
    if (grid_.rows() > 1 && grid_.columns() % kernels_.lanes != 0) return;
    for (const Value& value : values_) {
      const Tensor* x = value.tensor;
      if (x && x != &y && x->count() == y.count() && nnacl::IsContiguous(*x)) overwritable.push_back(x);
    }
  }

  nnacl::Status Run(const Workspace& workspace) override {
    return ForRanges(workspace, grid_.cells(), [&](int64_t begin, int64_t end, Element* scratch) {
      grid_.ForEach(begin, end, [&](const Grid::Cell& cell) { RunBlock(cell, scratch); });
    });
  }

 private:
  // A tensor in memory, or else a block of scratch memory.
  struct Value {
    const Tensor* tensor;
    Shape strides;
    int64_t scratch_offset;
  };
  // y = activation(function(a, b)), or without a function activation(a), or else b times its slope at a.
  struct Instruction {
    std::optional<Function> function;
    nnacl::Activation activation;
    size_t a, b, y;
    bool is_gradient = false;
  };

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
      if (std::ranges::count(tensors, tensor) + std::ranges::count(unstored, tensor) == 0) tensors.push_back(tensor);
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
      values_.push_back({tensors[i], strides[i], 0});
      names_.push_back(tensors[i]);
      gathers = gathers || NeedsGathering(values_.back());
    }
    grid_ = Grid(shape, kElementsPerBlock, gathers ? kElementsPerLine : 1);
  }

  static bool NeedsGathering(const Value& value) {
    return value.tensor && value.strides.back() != 0 && value.strides.back() != 1;
  }

  size_t AddScratch(const Tensor* name) {
    values_.push_back({nullptr, {}, Reserve(grid_.rows() * grid_.columns())});
    names_.push_back(name);
    return values_.size() - 1;
  }

  size_t Find(const Tensor* tensor) {
    const auto found = std::ranges::find(names_, tensor);
    if (found == names_.end()) return AddScratch(tensor);
    const size_t index = found - names_.begin();
    if (!NeedsGathering(values_[index])) return index;
    *found = nullptr;
    const size_t gathered = AddScratch(tensor);
    program_.push_back({std::nullopt, {}, index, index, gathered});
    return gathered;
  }

  void Compile(const Step& step) {
    const size_t a = Find(step.inputs.front()), b = Find(step.inputs.back()), y = Find(step.outputs[0]);
    Instruction instruction{FunctionOf(step.op->type), nnacl::ActivationOf(step.call()), a, b, y, IsGradient(step)};
    if (instruction.is_gradient && nnacl::ForwardOperand(instruction.activation.kind) == 1)
      std::swap(instruction.a, instruction.b);
    program_.push_back(instruction);
  }

  void RunBlock(const Grid::Cell& cell, Element* scratch) const {
    const auto place = [&](size_t index) {
      const Value& value = values_[index];
      return value.tensor ? cell.MatrixIn(ElementsOf(value.tensor), value.strides)
                          : Matrix{scratch + value.scratch_offset, cell.columns};
    };
    for (const Instruction& instruction : program_) {
      const Matrix a = place(instruction.a), result = place(instruction.y);
      const Block y{const_cast<Element*>(result.data), result.row_stride, cell.rows, cell.columns};
      if (instruction.function) {
        kernels_.Map(*instruction.function, a, place(instruction.b), y);
        ActivateInPlace(kernels_, instruction.activation, y);
#if LINNET_HAS_GRADIENTS
      } else if (instruction.is_gradient) {
        kernels_.ActivationGradient(instruction.activation, a, place(instruction.b), y);
#endif
      } else {
        kernels_.Activate(instruction.activation, a, y);
      }
    }
  }

  Grid grid_;
  std::vector<Value> values_;
  // The tensor that each value stands for.
  std::vector<const Tensor*> names_;
  std::vector<Instruction> program_;
};

std::unique_ptr<Kernel> BindElementwise(std::span<const Step> steps, const Target& target) {
  size_t count = 1;
  while (count < std::min(steps.size(), kMaxSteps) && Joins(steps[count], steps.first(count))) ++count;
  return std::make_unique<ElementwisePass>(steps.first(count), target);
}

bool Always(const nnacl::Call& /*call*/, size_t /*input*/) { return true; }

#define LINNET_REGISTER(name, function) LINNET_KERNEL(name, kElementType, Format_Plain, BindElementwise, Always);
LINNET_EACH_BINARY_FUNCTION(LINNET_REGISTER)
NNACL_EACH_UNARY_FUNCTION(LINNET_REGISTER)
LINNET_REGISTER(Activation, )
#if LINNET_HAS_GRADIENTS
LINNET_KERNEL(ActivationGrad, kElementType, Format_Plain, BindElementwise);
#endif

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
