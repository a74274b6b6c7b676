// The first stage of a schedule. Each node becomes a constant, a view or a step.
#include <algorithm>
#include <deque>
#include <unordered_map>

#include "nnacl/core/strided.h"
#include "nnacl/ops/tensor/panels.h"
#include "runtime/schedule/schedule.h"
#include "runtime/schedule/step_call.h"

namespace linnet {
namespace {

// A schedule keeps what it evaluates, so larger results that no shape needs are computed in each run instead.
constexpr size_t kMaxFoldedBytes = 128 << 10;
// What an evaluation counts for against a deadline, in operations.
constexpr int64_t kWorkOfFolding = 1 << 15;

class StepLister {
 public:
  StepLister(const ScheduleRequest& request, const KernelTraits& kernels)
      : request_(request), kernels_(kernels), folded_(request.allocator), scratch_(request.allocator) {}

  Result<Schedule> List() && {
    const Segment& segment = request_.segment;
    values_.reserve(segment.nodes.size() + segment.inputs.size());
    LINNET_TRY(AddInputs());
    schedule_.outputs.resize(segment.outputs.size());
    std::unordered_map<int32_t, size_t> outputs;
    for (const int32_t value : segment.outputs) outputs.emplace(value, outputs.size());
    for (node_ = 0; node_ < std::ssize(segment.nodes); ++node_) {
      LINNET_TRY(AddNode());
      // A view is copied out at once, so that what it looks at need not last until the end.
      for (const int32_t value : node().outputs) {
        if (const auto found = outputs.find(value); found != outputs.end()) AddOutput(value, found->second);
      }
    }
    KeepFolded();
    schedule_.operands.reserve(operands_.size());
    for (const Schedule::Operand& operand : operands_) schedule_.operands.emplace_back(operand).tensor.data_ = nullptr;
    return std::move(schedule_);
  }

 private:
  using Kind = Schedule::Memory::Kind;
  static constexpr int kNone = Schedule::kNone;

  struct Known {
    int operand;
    // The node that makes it.
    int node = 0;
    // A row-major copy, once something has needed one.
    int contiguous = kNone;
  };

  const Node& node() const { return request_.segment.nodes[node_]; }
  Tensor& TensorOf(int operand) { return operands_[operand].tensor; }
  Schedule::Memory& MemoryOf(int operand) { return schedule_.memories[operands_[operand].memory]; }

  // The current node's call. It lasts until the next.
  nnacl::Call CallOf(const Schedule::Step& step) {
    call_inputs_.clear();
    call_outputs_.clear();
    for (const int input : step.inputs) call_inputs_.push_back(input == kNone ? nullptr : &TensorOf(input));
    for (const int output : step.outputs) call_outputs_.push_back(output == kNone ? nullptr : &TensorOf(output));
    return {call_inputs_, call_outputs_, &parameter_};
  }

  Status AddInputs() {
    for (size_t i = 0; i < request_.inputs.size(); ++i) {
      const Segment::Input input = request_.segment.inputs[i];
      if (input.keyed && request_.graph.values[input.value].growing_axis)
        return Error(Code::kInvalidModel, "a shape depends on the elements of a variable that grows");
      const int operand = input.keyed ? FoldedCopy(*request_.inputs[i]) : AddOperand(*request_.inputs[i]);
      if (!input.keyed) GiveMemory(operand, Kind::kInput, i);
      schedule_.inputs.push_back({operand});
      values_[input.value] = {operand};
    }
    return {};
  }

  Status AddNode() {
    const nnacl::Operator& op = *node().op;
    Schedule::Step step{Schedule::Step::Kind::kNode, node_};
    bool inputs_known = CanEvaluateEarly(request_.graph, node());
    step.inputs.reserve(node().inputs.size());
    for (size_t i = 0; i < node().inputs.size(); ++i) {
      const int flags = op.input(i).flags;
      const int32_t value = node().inputs[i];
      const int input = value == kAbsent ? kNone : (flags & nnacl::kValue) ? Contiguous(value) : Find(value).operand;
      inputs_known = inputs_known && (input == kNone || (flags & nnacl::kShapeOnly) != 0 || MemoryOf(input).is_known());
      step.inputs.push_back(input);
    }
    for (const int32_t value : node().outputs) {
      step.outputs.push_back(value == kAbsent ? kNone : AddOperand({}));
      if (value == kAbsent) continue;
      values_[value] = {step.outputs.back(), node_};
      if (request_.observed && *request_.graph.values[value].name)
        schedule_.observed.push_back({value, step.outputs.back()});
    }
    parameter_ = node().Parameter(request_.message);
    const nnacl::Call call = CallOf(step);
    if (const nnacl::Status status = nnacl::Infer(op, call); status != NNACL_OK)
      return node().Failure(status, request_.message);
    LINNET_TRY(CheckOutputTypes(request_.graph, node(), call.outputs));
    step.scratch_size = parameter_.scratch_size_;

    size_t elements = 0, bytes = 0;
    for (const Tensor* output : call.outputs) {
      elements += output ? output->count() : 0;
      bytes += output ? nnacl::ByteSize(*output) : 0;
    }
    // Kernels make tables in proportion to their operands, before the arena is asked for.
    request_.allocator.CheckLimit(bytes);
    if (op.grows_in_place()) {
      AddInPlaceGrowth(std::move(step));
      return {};
    }
    const bool is_empty = elements == 0 && !op.impure;
    const size_t max_folded = op.type == PrimType_PackPanels ? nnacl::kMaxPackedByPlan : kMaxFoldedBytes;
    const bool is_known = inputs_known && (request_.segment.feeds_shape[node_] || bytes <= max_folded);
    for (const int input : step.inputs) {
      if (input != kNone && (is_empty || is_known || op.view)) MemoryOf(input).has_fixed_shape = true;
    }
    if (is_empty) {
      GiveOutputsMemory(step, Kind::kFolded);
    } else if (op.view) {
      AddViews(step);
    } else if (is_known) {
      return Evaluate(step);
    } else {
      LayOutInputs(step);
      GiveOutputsMemory(step, Kind::kArena);
      schedule_.steps.push_back(std::move(step));
    }
    return {};
  }

  // The result lies where the variable does.
  void AddInPlaceGrowth(Schedule::Step step) {
    const Schedule::Operand& variable = operands_[step.inputs[0]];
    Schedule::Operand& result = operands_[step.outputs[0]];
    std::ranges::copy(nnacl::StridesOf(variable.tensor), result.tensor.strides_);
    result.memory = variable.memory;
    schedule_.inputs[MemoryOf(step.inputs[0]).place].appended = TensorOf(step.inputs[1]).count();
    schedule_.steps.push_back(std::move(step));
  }

  void AddViews(Schedule::Step& step) {
    nnacl::Call call = CallOf(step);
    for (size_t i = 0; i < step.outputs.size(); ++i) {
      Schedule::Operand& output = operands_[step.outputs[i]];
      if (output.tensor.count() == 0) {
        GiveMemory(step.outputs[i], Kind::kFolded);
        continue;
      }
      nnacl::View view;
      if (!node().op->view(call, i, view)) {
        step.inputs[0] = Contiguous(node().inputs[0]);
        call = CallOf(step);
        node().op->view(call, i, view);
      }
      const Schedule::Operand& source = operands_[step.inputs[0]];
      const ptrdiff_t offset = view.offset * static_cast<ptrdiff_t>(nnacl::SizeOf(source.tensor.dtype()));
      // A contiguous view keeps the plain strides, which may differ on axes of size 1.
      Tensor strided = output.tensor;
      std::ranges::copy(view.strides, strided.strides_);
      output = {nnacl::IsContiguous(strided) ? output.tensor : strided, source.memory, source.offset + offset};
      if (source.tensor.data_) output.tensor.data_ = static_cast<std::byte*>(source.tensor.data_) + offset;
    }
  }

  Status Evaluate(Schedule::Step& step) {
    MakeContiguous(step, nullptr);
    GiveOutputsMemory(step, Kind::kFolded);
    request_.context.scratch_ = scratch_.Reserve(step.scratch_size);
    nnacl::Call call = CallOf(step);
    call.context = &request_.context;
    const nnacl::Status status = nnacl::RunReference(*node().op, call);
    return status == NNACL_OK && !call.Stopped(kWorkOfFolding) ? Status() : node().Failure(status, request_.message);
  }

  // An output that fills a memory moves that out of the arena. Any other is copied.
  void AddOutput(int32_t value, size_t index) {
    int operand = node().op->grows_in_place() ? Find(value).operand : Contiguous(value);
    if (!node().op->grows_in_place() && !MemoryOf(operand).is_known()) {
      if (MemoryOf(operand).kind != Kind::kArena || MemoryOf(operand).size != nnacl::ByteSize(TensorOf(operand)))
        operand = Copy(Find(value));
      MemoryOf(operand).kind = Kind::kOutput;
      MemoryOf(operand).place = index;
    }
    schedule_.outputs[index] = operand;
  }

  // A fully connected layer shares a call with the widening of its weights, if that comes just before it and its input
  // is row-major.
  void LayOutInputs(Schedule::Step& step) {
    auto& steps = schedule_.steps;
    const auto count = std::ssize(steps);
    const bool follows_widening = node().op->type == PrimType_FullConnection && count > 0 &&
                                  OperatorOf(steps.back(), request_.segment).type == PrimType_WidenPanels;
    MakeContiguous(step, follows_widening ? nullptr : &kernels_);
    if (follows_widening) std::rotate(steps.begin() + count - 1, steps.begin() + count, steps.end());
  }

  // Without `kernels`, for the reference kernel.
  void MakeContiguous(Schedule::Step& step, const KernelTraits* kernels) {
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      if (step.inputs[i] == kNone || nnacl::IsContiguous(TensorOf(step.inputs[i]))) continue;
      const bool stays = Find(node().inputs[i]).contiguous == kNone &&
                         ((node().op->input(i).flags & (nnacl::kStrided | nnacl::kShapeOnly)) != 0 ||
                          (kernels && kernels->TakesStrided(*node().op, CallOf(step), i)));
      if (!stays) step.inputs[i] = Contiguous(node().inputs[i]);
    }
  }

  int Contiguous(int32_t value) {
    Known& known = Find(value);
    if (known.contiguous == kNone) {
      known.contiguous = nnacl::IsContiguous(TensorOf(known.operand)) ? known.operand
                         : MemoryOf(known.operand).is_known()         ? FoldedCopy(TensorOf(known.operand))
                                                                      : Copy(known);
    }
    return known.contiguous;
  }

  int AddRowMajorLike(const Tensor& source, Kind kind) {
    const int operand = AddOperand(nnacl::MakeTensor(source.dtype(), nnacl::ShapeOf(source)));
    GiveMemory(operand, kind);
    return operand;
  }

  int Copy(const Known& known) {
    const int copy = AddRowMajorLike(TensorOf(known.operand), Kind::kArena);
    schedule_.steps.push_back({Schedule::Step::Kind::kCopy, known.node, {known.operand}, {copy}});
    return copy;
  }

  int FoldedCopy(const Tensor& source) {
    const int copy = AddRowMajorLike(source, Kind::kFolded);
    nnacl::CopyStrided(source.dtype(), nnacl::ShapeOf(source), source.data_, nnacl::StridesOf(source),
                       TensorOf(copy).data_, nnacl::StridesOf(TensorOf(copy)));
    return copy;
  }

  int AddOperand(const Tensor& tensor) {
    operands_.push_back({tensor, kNone});
    return static_cast<int>(operands_.size()) - 1;
  }

  void GiveOutputsMemory(const Schedule::Step& step, Kind kind) {
    for (const int output : step.outputs) {
      if (output != kNone) GiveMemory(output, kind);
    }
  }

  void GiveMemory(int operand, Kind kind, size_t place = 0) {
    Tensor& tensor = TensorOf(operand);
    operands_[operand].memory = static_cast<int>(schedule_.memories.size());
    schedule_.memories.push_back({kind, nnacl::ByteSize(tensor), place});
    if (kind != Kind::kConstant)
      tensor.data_ = kind == Kind::kFolded ? folded_.Allocate(nnacl::ByteSize(tensor)) : nullptr;
  }

  // What no node or input has defined is a constant of the model.
  Known& Find(int32_t value) {
    const auto [entry, is_new] = values_.try_emplace(value);
    if (is_new)
      GiveMemory(entry->second.operand = AddOperand(request_.graph.values[value].tensor), Kind::kConstant, value);
    return entry->second;
  }

  // Most of what was evaluated only served shapes, and is dropped.
  void KeepFolded() {
    std::vector<bool> is_kept(schedule_.memories.size());
    const auto keep = [&](int operand) {
      if (operand == kNone || MemoryOf(operand).kind != Kind::kFolded || is_kept[operands_[operand].memory]) return;
      is_kept[operands_[operand].memory] = true;
      Schedule::Memory& memory = MemoryOf(operand);
      memory.place = nnacl::RoundUp(schedule_.folded.size(), kBufferAlignment);
      schedule_.folded.resize(memory.place + memory.size);
      std::copy_n(TensorOf(operand).data<std::byte>() - operands_[operand].offset, memory.size,
                  schedule_.folded.data() + memory.place);
    };
    for (const Schedule::Step& step : schedule_.steps) std::ranges::for_each(step.inputs, keep);
    for (const Schedule::Input& input : schedule_.inputs) keep(input.operand);
    for (const Schedule::Observed& observed : schedule_.observed) keep(observed.operand);
    std::ranges::for_each(schedule_.outputs, keep);
    for (size_t i = 0; i < is_kept.size(); ++i) {
      if (schedule_.memories[i].kind == Kind::kFolded && !is_kept[i]) schedule_.memories[i].kind = Kind::kUnstored;
    }
  }

  const ScheduleRequest& request_;
  const KernelTraits& kernels_;
  Schedule schedule_;
  // The schedule's, but with the data that is known, and at addresses that last.
  std::deque<Schedule::Operand> operands_;
  std::unordered_map<int32_t, Known> values_;
  Pool folded_;
  Buffer scratch_;
  // The current node, and its call.
  int node_ = 0;
  OpParameter parameter_{};
  std::vector<const Tensor*> call_inputs_;
  std::vector<Tensor*> call_outputs_;
};

}  // namespace

Result<Schedule> ListSteps(const ScheduleRequest& request, const KernelTraits& kernels) {
  return StepLister(request, kernels).List();
}

}  // namespace linnet
