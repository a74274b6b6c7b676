// The planner's first stage. Each node becomes a constant, a view or a step.
#include <cstring>

#include "nnacl/core/strided.h"
#include "nnacl/ops/tensor/transpose.h"
#include "runtime/dispatch/registry.h"
#include "runtime/schedule/schedule.h"

namespace linnet {
namespace {

// A plan keeps what it evaluates, so larger results that no shape needs are computed in each run instead.
constexpr size_t kMaxFoldedBytes = 128 << 10;

// A copy into row-major order is a Transpose that leaves the axes as they are.
constexpr std::array<int64_t, nnacl::kMaxRank> kAxesInOrder{0, 1, 2, 3, 4, 5, 6, 7};
constexpr auto kIdentityPerms = [] {
  std::array<NnaclAttribute, nnacl::kMaxRank + 1> perms{};
  for (size_t rank = 0; rank < perms.size(); ++rank)
    perms[rank] = {nnacl::kPerm.key, NNACL_INTS, kAxesInOrder.data(), rank};
  return perms;
}();

class StepLister {
 public:
  explicit StepLister(Draft& draft)
      : draft_(draft), request_(draft.request), plan_(draft.plan), scratch_(request_.allocator) {}

  Status List() {
    const Segment& segment = request_.segment;
    values_.reserve(segment.nodes.size() + segment.inputs.size());
    LINNET_TRY(AddInputs());
    plan_.outputs.resize(segment.outputs.size());
    std::unordered_map<int32_t, size_t> outputs;
    for (const int32_t value : segment.outputs) outputs.emplace(value, outputs.size());
    for (size_t i = 0; i < segment.nodes.size(); ++i) {
      const Node& node = segment.nodes[i];
      LINNET_TRY(AddNode(node, segment.feeds_shape[i]));
      // A view is copied out at once, so that what it looks at need not last until the end.
      for (const int32_t value : node.outputs) {
        if (const auto found = outputs.find(value); found != outputs.end())
          AddOutput(value, plan_.outputs[found->second]);
      }
    }
    return {};
  }

 private:
  struct Known {
    const Tensor* tensor;
    const Node* producer;
    // A row-major copy, once something has needed one.
    const Tensor* contiguous = nullptr;
  };

  Status AddInputs() {
    plan_.inputs.resize(request_.inputs.size());
    for (size_t i = 0; i < plan_.inputs.size(); ++i) {
      const Tensor& given = *request_.inputs[i];
      const Segment::Input input = request_.segment.inputs[i];
      if (input.keyed && request_.graph.values[input.value].growing_axis)
        return Error(Code::kInvalidModel, "a shape depends on the elements of a variable that grows");
      Tensor& tensor = input.keyed ? KeptCopy(given) : plan_.tensors.emplace_back(given);
      if (!input.keyed) GiveBlock(tensor, {.region = &plan_.inputs[i].region});
      plan_.inputs[i].tensor = &tensor;
      values_[input.value] = {&tensor, request_.segment.nodes.data()};
    }
    return {};
  }

  Status AddNode(const Node& node, bool feeds_shape) {
    Step step{node.op, {}, {}, node.Parameter(request_.message)};
    bool inputs_known = CanEvaluateEarly(request_.graph, node);
    step.inputs.reserve(node.inputs.size());
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const int flags = node.op->input(i).flags;
      const int32_t value = node.inputs[i];
      const Tensor* input = value == kAbsent          ? nullptr
                            : (flags & nnacl::kValue) ? Contiguous(value)
                                                      : Find(value).tensor;
      inputs_known = inputs_known && (!input || (flags & nnacl::kShapeOnly) != 0 || !draft_.BlockOf(input));
      step.inputs.push_back(input);
    }
    for (const int32_t value : node.outputs) {
      step.outputs.push_back(value == kAbsent ? nullptr : &plan_.tensors.emplace_back());
      if (value == kAbsent) continue;
      values_[value] = {step.outputs.back(), &node};
      const char* name = request_.graph.values[value].name;
      if (request_.observed && *name) plan_.sights.push_back({0, name, step.outputs.back()});
    }
    if (const nnacl::Status status = nnacl::Infer(*node.op, step.call()); status != NNACL_OK) {
      return node.Failure(status, request_.message);
    }
    LINNET_TRY(CheckOutputTypes(request_.graph, node, step.outputs));

    size_t elements = 0, bytes = 0;
    for (const Tensor* output : step.outputs) {
      elements += output ? output->count() : 0;
      bytes += output ? nnacl::ByteSize(*output) : 0;
    }
    // Kernels make tables in proportion to their operands, before the arena is asked for.
    request_.allocator.CheckLimit(bytes);
    if (node.op->type == PrimType_Append) {
      AddAppend(node, std::move(step));
      return {};
    }
    const bool is_empty = elements == 0 && !node.op->impure;
    const bool is_known = inputs_known && (feeds_shape || bytes <= kMaxFoldedBytes);
    for (const Tensor* input : step.inputs) {
      if (Block* block = is_empty || is_known || node.op->view ? draft_.BlockOf(input) : nullptr)
        block->has_fixed_shape = true;
    }
    if (is_empty) {
      KeepOutputs(step);
    } else if (node.op->view) {
      AddViews(node, step);
    } else if (is_known) {
      return Evaluate(node, step);
    } else {
      MakeContiguous(node, step, request_.target);
      AddStep(node, std::move(step));
    }
    return {};
  }

  // The result lies where the variable does.
  void AddAppend(const Node& node, Step step) {
    const Tensor* variable = step.inputs[0];
    Tensor* result = step.outputs[0];
    std::ranges::copy(nnacl::StridesOf(*variable), result->strides_);
    std::ranges::find(plan_.inputs, variable, &Plan::Input::tensor)->appended = step.inputs[1]->count();
    const Place place = draft_.places.at(variable);
    draft_.places[result] = place;
    place.block->writer = static_cast<int>(plan_.steps.size());
    step.outputs.clear();
    AddStep(node, std::move(step));
    plan_.steps.back().outputs = {result};
  }

  void AddViews(const Node& node, Step& step) {
    for (size_t i = 0; i < step.outputs.size(); ++i) {
      Tensor& output = *step.outputs[i];
      if (output.count() == 0) {
        output.data_ = plan_.constants.Allocate(0);
        continue;
      }
      nnacl::View view;
      if (!node.op->view(step.call(), i, view)) {
        step.inputs[0] = Contiguous(node.inputs[0]);
        node.op->view(step.call(), i, view);
      }
      const Tensor& source = *step.inputs[0];
      const ptrdiff_t offset = view.offset * static_cast<ptrdiff_t>(nnacl::SizeOf(source.dtype()));
      // A contiguous view keeps the plain strides, which may differ on axes of size 1.
      Tensor strided = output;
      std::ranges::copy(view.strides, strided.strides_);
      if (!nnacl::IsContiguous(strided)) output = strided;
      if (const auto found = draft_.places.find(&source); found != draft_.places.end()) {
        const Place place{found->second.block, found->second.offset + offset};
        draft_.places[&output] = place;
      } else {
        output.data_ = static_cast<std::byte*>(source.data_) + offset;
      }
    }
  }

  Status Evaluate(const Node& node, Step& step) {
    Target reference = request_.target;
    reference.provider = Provider::kReference;
    MakeContiguous(node, step, reference);
    KeepOutputs(step);
    request_.context.scratch_ = scratch_.Reserve(step.parameter.scratch_size_);
    const nnacl::Call call = step.call(&request_.context);
    const nnacl::Status status = nnacl::RunReference(*node.op, call);
    return status == NNACL_OK && !call.Stopped(Cancellation::kUnmeasured) ? Status() : node.Failure(status, request_.message);
  }

  void AddStep(const Node& node, Step step) {
    step.index = static_cast<int>(plan_.steps.size());
    for (const Tensor* input : step.inputs) {
      if (Block* block = draft_.BlockOf(input)) block->last_reader = step.index;
    }
    for (Tensor* output : step.outputs) {
      if (output) GiveBlock(*output, {.writer = step.index, .last_reader = step.index});
    }
    plan_.steps.push_back(std::move(step));
    draft_.step_nodes.push_back(&node);
  }

  // An output that fills a block moves that block out of the arena. Any other is copied.
  void AddOutput(int32_t value, Plan::Output& output) {
    if (Find(value).producer->op->type == PrimType_Append) {
      output.tensor = Find(value).tensor;
      return;
    }
    const Tensor* tensor = Contiguous(value);
    if (const Block* block = draft_.BlockOf(tensor)) {
      if (block->region || block->size != nnacl::ByteSize(*tensor)) tensor = Copy(Find(value));
      draft_.BlockOf(tensor)->region = &output.region;
      output.region.size = nnacl::ByteSize(*tensor);
    }
    output.tensor = tensor;
  }

  void MakeContiguous(const Node& node, Step& step, const Target& target) {
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      if (!step.inputs[i] || nnacl::IsContiguous(*step.inputs[i])) continue;
      if (Find(node.inputs[i]).contiguous || !TakesStrided(step, i, target))
        step.inputs[i] = Contiguous(node.inputs[i]);
    }
  }

  const Tensor* Contiguous(int32_t value) {
    Known& known = Find(value);
    if (!known.contiguous) {
      known.contiguous = nnacl::IsContiguous(*known.tensor) ? known.tensor
                         : draft_.BlockOf(known.tensor)     ? Copy(known)
                                                            : &KeptCopy(*known.tensor);
    }
    return known.contiguous;
  }

  const Tensor* Copy(const Known& known) {
    const Tensor& source = *known.tensor;
    Tensor& copy = plan_.tensors.emplace_back(nnacl::MakeTensor(source.dtype(), nnacl::ShapeOf(source)));
    const OpParameter parameter{PrimType_Transpose, &kIdentityPerms[source.rank()], 1, 0, request_.message};
    AddStep(*known.producer, {nnacl::FindOperator(PrimType_Transpose), {&source}, {&copy}, parameter});
    return &copy;
  }

  Tensor& KeptCopy(const Tensor& source) {
    Tensor& copy = plan_.tensors.emplace_back(nnacl::MakeTensor(source.dtype(), nnacl::ShapeOf(source)));
    copy.data_ = plan_.constants.Allocate(nnacl::ByteSize(copy));
    nnacl::CopyStrided(copy.dtype(), nnacl::ShapeOf(copy), source.data_, nnacl::StridesOf(source), copy.data_,
                       nnacl::StridesOf(copy));
    return copy;
  }

  void KeepOutputs(const Step& step) {
    for (Tensor* output : step.outputs) {
      if (output) output->data_ = plan_.constants.Allocate(nnacl::ByteSize(*output));
    }
  }

  void GiveBlock(Tensor& tensor, Block block) {
    block.size = nnacl::ByteSize(tensor);
    tensor.data_ = nullptr;
    draft_.places[&tensor] = {&draft_.blocks.emplace_back(block), 0};
  }

  // What no node or input has defined is a constant of the model.
  Known& Find(int32_t value) {
    return values_.try_emplace(value, Known{&request_.graph.values[value].tensor}).first->second;
  }

  Draft& draft_;
  const PlanRequest& request_;
  Plan& plan_;
  Buffer scratch_;
  std::unordered_map<int32_t, Known> values_;
};

}  // namespace

Status ListSteps(Draft& draft) { return StepLister(draft).List(); }

}  // namespace linnet
