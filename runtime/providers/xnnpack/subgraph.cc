#include "runtime/providers/xnnpack/subgraph.h"

#include <bit>

#include "runtime/dispatch/extremes.h"

namespace linnet::xnnpack {
namespace {

// An input and its product, a residual and its sum, and the three nodes of the longest activation.
constexpr uint32_t kMaxValuesPerStep = 7;

}  // namespace

bool IsSafeOperand(const Step& step, const Tensor& operand, const nnacl::Kernels& kernels, ThreadPool& pool,
                   int threads) {
  const Tensor* second = step.call().optional_input(1);
  if (step.op->type == PrimType_DivFusion && &operand == second &&
      std::count(operand.data<float>(), operand.data<float>() + operand.count(), 0.0F) > 0)
    return false;
  const bool is_layer = second && second->format_ == Format_Panels;
  return (FindExtremes(operand, kernels, pool, threads) & (is_layer ? kHasHuge : kHasHuge | kHasSubnormal)) == 0;
}

Subgraph::Subgraph(const Target& target) : target_(target) {
  xnn_subgraph_t subgraph = nullptr;
  Check(xnn_initialize(nullptr));
  if (ok_) Check(xnn_create_subgraph(kMaxSteps * kMaxValuesPerStep, 0, &subgraph));
  subgraph_.reset(subgraph);
}

bool Subgraph::Add(const Step& step) {
  const PrimType type = step.op->type;
  if (summaries_.size() == kMaxSteps || !descriptions[type] ||
      !KernelRegistry::NextCandidate(registry.First(type), *step.op, step.call()))
    return false;
  step_ = &step;
  SetShape(nnacl::ShapeOf(*step.outputs[0]));
  const std::optional<Summary> summary = descriptions[type](step, *this);
  const auto is_unsafe_constant = [&](const Tensor* input) {
    return input && input->dtype() == DataType_Float32 && input->data_ &&
           !IsSafeOperand(step, *input, *target_.kernels, *target_.pool, 1);
  };
  if (!summary || !ok_ || work_ + summary->work > kMaxWork || std::ranges::any_of(step.inputs, is_unsafe_constant))
    return false;
  if (position() > 0 && summary->bound == kUnbounded) return false;
  // XNNPACK may flush a subnormal weight, which is harmless only beside an ordinary input.
  const Tensor* weights = step.call().optional_input(1);
  if (position() > 0 && weights && weights->format_ == Format_Panels && Bound(0) > kMaxOrdinary &&
      (FindExtremes(*weights, *target_.kernels, *target_.pool) & kHasSubnormal))
    return false;
  values_.back().tensor = step.outputs[0];
  work_ += summaries_.emplace_back(*summary).work;
  return true;
}

Id Subgraph::Input(size_t index, nnacl::Dims shape) {
  const Tensor& tensor = *step_->inputs[index];
  if (!nnacl::IsContiguous(tensor)) Refuse();
  const auto known = std::ranges::find_if(
      values_, [&](const Value& value) { return value.tensor == &tensor && value.shape == shape; });
  const int writer = WriterOf(index);
  if (writer >= 0 && (known == values_.end() || summaries_[writer].bound == kUnbounded)) Refuse();
  if (known != values_.end()) {
    known->last = position();
    return known - values_.begin();
  }
  const Id id = External(&tensor, shape, XNN_VALUE_FLAG_EXTERNAL_INPUT);
  values_.back().is_copy = step_->writers[index] == Step::kNone;
  return id;
}

Id Subgraph::Constant(size_t index, nnacl::Dims shape) {
  const Tensor* tensor = step_->call().optional_input(index);
  if (tensor && !tensor->data_) Refuse();
  return tensor && ok_ ? Static(RowMajor(*tensor), shape) : XNN_INVALID_VALUE_ID;
}

Id Subgraph::Scalar(float value) {
  return Static(std::make_shared<std::vector<float>>(1 + XNN_EXTRA_BYTES / sizeof(float), value), {});
}

double Subgraph::Bound(size_t index) const {
  const Tensor* tensor = step_->call().optional_input(index);
  if (!tensor) return 0;
  if (WriterOf(index) >= 0) return summaries_[WriterOf(index)].bound;
  if (!tensor->data_ || !nnacl::IsContiguous(*tensor)) return kMaxOrdinary;
  nnacl::MagnitudeRange range;
  target_.kernels->FindMagnitudes(tensor->data<float>(), nnacl::ByteSize(*tensor) / sizeof(float), range);
  return std::bit_cast<float>(range.max);
}

Id Subgraph::Define(nnacl::Dims shape, const float* data, Id external_id, uint32_t flags) {
  Id id = XNN_INVALID_VALUE_ID;
  if (shape.size() > XNN_MAX_TENSOR_DIMS) Refuse();
  if (!ok_) return id;
  // A scalar is a vector of one, since many nodes look at the last axis.
  std::array<size_t, XNN_MAX_TENSOR_DIMS> dims{1};
  std::ranges::copy(shape, dims.begin());
  Check(xnn_define_tensor_value(subgraph_.get(), xnn_datatype_fp32, std::max<size_t>(shape.size(), 1), dims.data(),
                                data, external_id, flags, &id));
  return id;
}

Id Subgraph::External(const Tensor* tensor, nnacl::Dims shape, uint32_t flags) {
  values_.push_back({.tensor = tensor,
                     .shape = shape,
                     .size = nnacl::ByteSize(tensor ? *tensor : *step_->outputs[0]),
                     .first = tensor ? 0 : position(),
                     .last = position(),
                     .is_input = tensor != nullptr});
  return Define(shape, nullptr, values_.size() - 1, flags);
}

Id Subgraph::Static(SharedFloats data, nnacl::Dims shape) {
  return Define(shape, constants_.emplace_back(std::move(data))->data(), XNN_INVALID_VALUE_ID, 0);
}

}  // namespace linnet::xnnpack
