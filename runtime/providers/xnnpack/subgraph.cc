#include "runtime/providers/xnnpack/subgraph.h"

#include "runtime/dispatch/cost_model.h"

namespace linnet::xnnpack {
namespace {

// An input and its product, a residual and its sum, and the three nodes of the longest activation.
constexpr uint32_t kMaxExternals = 7;

}  // namespace

class Subgraph::Runtime final : public Kernel {
 public:
  Runtime(const Step& step, std::vector<Place> places, std::vector<SharedFloats> constants)
      : step_(step), places_(std::move(places)), constants_(std::move(constants)) {
    for (const Place& place : places_) {
      externals_.push_back({static_cast<Id>(externals_.size()), nullptr});
      scratch_size += ScratchOf(place);
    }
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
    if (threads > 1) workspace.pool.Lend();
    set_up_ = set_up_ || xnn_setup_runtime(runtime_.get(), externals_.size(), externals_.data()) == xnn_status_success;
    if (set_up_ && xnn_invoke_runtime(runtime_.get()) == xnn_status_success) return NNACL_OK;
    return step_.call().Fail("XNNPACK could not prepare or run it; the native provider needs less memory");
  }

 private:
  static size_t ScratchOf(const Place& place) {
    return place.in_scratch ? nnacl::RoundUp(place.size + XNN_EXTRA_BYTES, kBufferAlignment) : 0;
  }

  const Step& step_;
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
  if (!ok_) return nullptr;
  places_.back() = {step_.outputs[0], false};
  auto kernel = std::make_unique<Runtime>(step_, std::move(places_), std::move(constants_));
  kernel->name = name;
  // XNNPACK takes all of a pool or none of it.
  kernel->threads = ThreadsFor(work, target) > 1 ? target.threads : 1;
  if (!kernel->Create(subgraph_.get(), kernel->threads > 1 ? target.pool->Lend() : nullptr)) return nullptr;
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
