#include "runtime/providers/xnnpack/subgraph.h"

#include "runtime/dispatch/cost_model.h"
#include "runtime/dispatch/extremes.h"

namespace linnet::xnnpack {
namespace {

// An input and its product, a residual and its sum, and the three nodes of the longest activation.
constexpr uint32_t kMaxExternals = 7;

// XNNPACK clamps every result, which turns NaN into a bound, and it takes subnormal numbers as zero. So it gets no NaN,
// and nothing from which one could come. Only a layer may lose subnormal numbers, as it does on the native provider.
bool IsSafeOperand(const Step& step, const Tensor& operand, const nnacl::Kernels& kernels, ThreadPool& pool,
                   int threads) {
  const Tensor* second = step.call().optional_input(1);
  if (step.op->type == PrimType_DivFusion && &operand == second &&
      std::count(operand.data<float>(), operand.data<float>() + operand.count(), 0.0F) > 0)
    return false;
  const bool is_layer = second && second->format_ == Format_Panels;
  return (FindExtremes(operand, kernels, pool, threads) & (is_layer ? kHasHuge : kHasHuge | kHasSubnormal)) == 0;
}

bool HasFloats(const Tensor* operand) { return operand && operand->dtype() == DataType_Float32; }

}  // namespace

class Subgraph::Runtime final : public Kernel {
 public:
  Runtime(const Step& step, std::vector<Place> places, std::vector<SharedFloats> constants, const char* own_name,
          const Target& target)
      : step_(step),
        kernels_(*target.kernels),
        own_name_(own_name),
        places_(std::move(places)),
        constants_(std::move(constants)) {
    name = own_name;
    for (const Place& place : places_) {
      externals_.push_back({static_cast<Id>(externals_.size()), nullptr});
      scratch_size += ScratchOf(place);
    }
    std::ranges::copy_if(step.inputs, std::back_inserter(variables_),
                         [](const Tensor* input) { return HasFloats(input) && !input->data_; });
    fallback_ = target.fallback->Bind({&step, 1});
    scratch_size = std::max(scratch_size, fallback_->scratch_size);
  }

  bool Create(xnn_subgraph_t subgraph, pthreadpool_t pool) {
    xnn_runtime_t runtime = nullptr;
    const xnn_status status = xnn_create_runtime_v2(subgraph, pool, 0, &runtime);
    runtime_.reset(runtime);
    return status == xnn_status_success;
  }

  nnacl::Status Run(const Workspace& workspace) override {
    std::byte* scratch = workspace.scratch;
    for (xnn_external_value& external : externals_) {
      const Place& place = places_[external.id];
      if (place.in_scratch && place.tensor) std::copy_n(place.tensor->data<std::byte>(), place.size, scratch);
      void* data = place.in_scratch ? scratch : place.tensor->data_;
      if (std::exchange(external.data, data) != data) set_up_ = false;
      scratch += ScratchOf(place);
    }
    // The runtime has the pool already, but the pool must know that its workers were woken.
    if (threads > 1) workspace.pool.LendWorkers();
    set_up_ = set_up_ || xnn_setup_runtime(runtime_.get(), externals_.size(), externals_.data()) == xnn_status_success;
    // This comes after the set-up, which allocates, so that a warm-up on any data leaves none for later.
    const bool is_safe = std::ranges::all_of(variables_, [&](const Tensor* input) {
      return IsSafeOperand(step_, *input, kernels_, workspace.pool, threads);
    });
    if (!own_provider_) own_provider_ = provider;
    provider = is_safe ? own_provider_ : fallback_->provider;
    name = is_safe ? own_name_ : fallback_->name;
    if (!is_safe) return fallback_->Run(workspace);
    if (set_up_ && xnn_invoke_runtime(runtime_.get()) == xnn_status_success) return NNACL_OK;
    return step_.call().Fail("XNNPACK could not prepare or run it; the native provider needs less memory");
  }

 private:
  static size_t ScratchOf(const Place& place) {
    return place.in_scratch ? nnacl::RoundUp(place.size + XNN_EXTRA_BYTES, kBufferAlignment) : 0;
  }

  const Step& step_;
  const nnacl::Kernels& kernels_;
  const char* const own_name_;
  const Provider* own_provider_ = nullptr;
  // The inputs that are no constants.
  std::vector<const Tensor*> variables_;
  std::unique_ptr<Kernel> fallback_;
  std::vector<Place> places_;
  std::vector<SharedFloats> constants_;
  std::vector<xnn_external_value> externals_;
  bool set_up_ = false;
  std::unique_ptr<xnn_runtime, decltype(&xnn_delete_runtime)> runtime_{nullptr, xnn_delete_runtime};
};

Subgraph::Subgraph(const Step& step, nnacl::Dims shape) : step_(step), shape_(shape) {
  xnn_subgraph_t subgraph = nullptr;
  Check(xnn_initialize(nullptr));
  if (ok_) Check(xnn_create_subgraph(kMaxExternals, 0, &subgraph));
  subgraph_.reset(subgraph);
}

Id Subgraph::Input(size_t index, nnacl::Dims shape) {
  const Tensor& tensor = *step_.inputs[index];
  if (!nnacl::IsContiguous(tensor)) Refuse();
  const Id id = External(&tensor, shape, XNN_VALUE_FLAG_EXTERNAL_INPUT);
  // XNNPACK reads past the end, which is only known to be safe in memory that a step has written.
  places_.back().in_scratch = step_.writers[index] == Step::kNone;
  return id;
}

Id Subgraph::Constant(size_t index, nnacl::Dims shape) {
  const Tensor* tensor = step_.call().optional_input(index);
  if (tensor && !tensor->data_) Refuse();
  return tensor && ok_ ? Static(RowMajor(*tensor), shape) : XNN_INVALID_VALUE_ID;
}

Id Subgraph::Scalar(float value) {
  return Static(std::make_shared<std::vector<float>>(1 + XNN_EXTRA_BYTES / sizeof(float), value), {});
}

std::unique_ptr<Kernel> Subgraph::Finish(const char* name, double work, const Target& target) {
  const auto is_unsafe_constant = [&](const Tensor* input) {
    return HasFloats(input) && input->data_ && !IsSafeOperand(step_, *input, *target.kernels, *target.pool, 1);
  };
  if (!ok_ || work > kMaxWork || std::ranges::any_of(step_.inputs, is_unsafe_constant)) return nullptr;
  places_.back() = {step_.outputs[0], false};
  auto kernel = std::make_unique<Runtime>(step_, std::move(places_), std::move(constants_), name, target);
  // XNNPACK takes all of a pool or none of it.
  kernel->threads = ThreadsFor(work, target) > 1 ? target.threads : 1;
  if (!kernel->Create(subgraph_.get(), kernel->threads > 1 ? target.pool->LendWorkers() : nullptr)) return nullptr;
  return kernel;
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
  places_.push_back({tensor, true, nnacl::ByteSize(tensor ? *tensor : *step_.outputs[0])});
  return Define(shape, nullptr, places_.size() - 1, flags);
}

Id Subgraph::Static(SharedFloats data, nnacl::Dims shape) {
  return Define(shape, constants_.emplace_back(std::move(data))->data(), XNN_INVALID_VALUE_ID, 0);
}

}  // namespace linnet::xnnpack
