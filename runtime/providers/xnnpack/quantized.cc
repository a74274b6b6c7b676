// Layers from bytes to bytes. This XNNPACK has a scale for each filter only in signed convolutions, so a fully
// connected step is a convolution too, and the top bit of each byte is flipped on the way in and out.
#include <xnnpack.h>

#include <cmath>

#include "nnacl/core/panels.h"
#include "nnacl/ops/nn/linear.h"
#include "nnacl/ops/quantized/integer_layers.h"
#include "runtime/dispatch/cost_model.h"
#include "runtime/providers/xnnpack/image.h"
#include "runtime/providers/xnnpack/provider.h"
#include "runtime/providers/xnnpack/subgraph.h"

namespace linnet::xnnpack {
namespace {

constexpr int kSignedOrigin = 128;

void Flip(const uint8_t* from, int64_t count, uint8_t* to) {
  std::transform(from, from + count, to, [](uint8_t byte) { return byte ^ kSignedOrigin; });
}

class QuantizedLayer final : public Kernel {
 public:
  explicit QuantizedLayer(const nnacl::Call& call) : call_(call), rescale_(nnacl::RescaleOf(call)) {
    nnacl::ReadOperands(call, rescale_);
    scratch_size = call.input(0).count() + XNN_EXTRA_BYTES;
  }

  // False if a scale or a bias is beyond what XNNPACK's integers hold.
  bool ReadConstants() {
    const Tensor& weight = call_.input(1);
    const nnacl::MatrixReader reader(weight);
    for (int64_t n = 0, depth = nnacl::DepthOf(weight); n < weight.dim(0); ++n) {
      const float scale = rescale_.scales[n], bias = rescale_.bias ? std::rint(rescale_.bias[n] / scale) : 0;
      // The bias becomes a whole number of products, which must be far finer than a step of the result.
      if (!(scale >= 0x1p-32F && scale < 0.25F && std::abs(bias) < 0x1p30F)) return false;
      biases_.push_back(static_cast<int32_t>(bias));
      for (int64_t k = 0; k < depth; ++k) weights_.push_back(static_cast<int8_t>(reader.Code(n, k)));
    }
    weights_.resize(weights_.size() + XNN_EXTRA_BYTES);
    return true;
  }

  // The shapes have four axes. Both activations count in steps, so their scales are 1.
  bool Create(const ImageWindow& image, nnacl::Dims x, nnacl::Dims weight, nnacl::Dims y, pthreadpool_t pool) {
    xnn_subgraph_t graph = nullptr;
    if (xnn_initialize(nullptr) != xnn_status_success || xnn_create_subgraph(2, 0, &graph) != xnn_status_success)
      return false;
    const std::unique_ptr<xnn_subgraph, decltype(&xnn_delete_subgraph)> owner(graph, xnn_delete_subgraph);
    bool ok = true;
    const auto activation = [&](nnacl::Dims shape, int32_t zero_point, uint32_t id, uint32_t flags) {
      const std::vector<size_t> dims(shape.begin(), shape.end());
      ok =
          ok && xnn_define_quantized_tensor_value(graph, xnn_datatype_qint8, zero_point - kSignedOrigin, 1, dims.size(),
                                                  dims.data(), nullptr, id, flags, &id) == xnn_status_success;
      return id;
    };
    const auto constant = [&](xnn_datatype type, nnacl::Dims shape, const void* data) {
      const std::vector<size_t> dims(shape.begin(), shape.end());
      uint32_t id = XNN_INVALID_VALUE_ID;
      ok = ok && xnn_define_channelwise_quantized_tensor_value(graph, type, rescale_.scales, dims.size(), 0,
                                                               dims.data(), data, id, 0, &id) == xnn_status_success;
      return id;
    };
    const uint32_t input = activation(x, rescale_.input_zero_point, 0, XNN_VALUE_FLAG_EXTERNAL_INPUT),
                   output = activation(y, rescale_.zero_point, 1, XNN_VALUE_FLAG_EXTERNAL_OUTPUT),
                   filter = constant(xnn_datatype_qcint8, weight, weights_.data()),
                   bias = constant(xnn_datatype_qcint32, weight.first(1), biases_.data());
    const nnacl::WindowAxis &rows = image.rows, &columns = image.columns;
    const int64_t groups = call_.Get(nnacl::kGroups);
    xnn_runtime_t runtime = nullptr;
    ok = ok &&
         xnn_define_convolution_2d(graph, rows.pad_begin, columns.pad_end, rows.pad_end, columns.pad_begin, rows.kernel,
                                   columns.kernel, rows.stride, columns.stride, rows.dilation, columns.dilation, groups,
                                   weight.back(), y.back() / groups, rescale_.activation.alpha,
                                   rescale_.activation.beta, input, filter, bias, output, 0) == xnn_status_success &&
         xnn_create_runtime_v2(graph, pool, 0, &runtime) == xnn_status_success;
    runtime_.reset(runtime);
    return ok;
  }

  nnacl::Status Run(const Workspace& workspace) override {
    const Tensor& x = call_.input(0);
    auto *input = reinterpret_cast<uint8_t*>(workspace.scratch), *y = call_.output().data<uint8_t>();
    Flip(x.data<uint8_t>(), x.count(), input);
    // The runtime has the pool already, but the pool must know that its workers were woken.
    if (threads > 1) workspace.pool.LendWorkers();
    if (externals_[0].data != input || externals_[1].data != y) {
      const std::array<xnn_external_value, 2> externals{{{0, input}, {1, y}}};
      if (xnn_setup_runtime(runtime_.get(), externals.size(), externals.data()) != xnn_status_success)
        return call_.Fail("XNNPACK could not prepare it; the native provider needs less memory");
      externals_ = externals;
    }
    if (xnn_invoke_runtime(runtime_.get()) != xnn_status_success) return call_.Fail("XNNPACK could not run it");
    Flip(y, call_.output().count(), y);
    return NNACL_OK;
  }

 private:
  const nnacl::Call call_;
  nnacl::Rescale rescale_;
  std::vector<int8_t> weights_;
  std::vector<int32_t> biases_;
  std::array<xnn_external_value, 2> externals_{};
  std::unique_ptr<xnn_runtime, decltype(&xnn_delete_runtime)> runtime_{nullptr, xnn_delete_runtime};
};

std::unique_ptr<Kernel> BindQuantized(std::span<const Step> steps, const Target& target) {
  const nnacl::Call call = steps.front().call();
  const Tensor &x = call.input(0), &weight = call.input(1), &y = call.output();
  const auto is_constant = [](const Tensor* input) { return !input || input->data_; };
  if (y.dtype() != DataType_UInt8 || !nnacl::IsContiguous(x) ||
      !std::ranges::all_of(call.inputs.subspan(1), is_constant) || call.optional_input(nnacl::kLayerResidual) ||
      call.optional_input(nnacl::kInputScaleOperand) || call.optional_input(nnacl::kWeightZeroOperand) ||
      call.Get(nnacl::kStep) != 0) {
    return nullptr;
  }
  const bool is_conv = call.type() == PrimType_QuantizedConv;
  const int64_t pixels = y.count(0, y.rank() - 1);
  nnacl::Window window{1, {{{pixels, pixels, 1, 1, 1, 0, 0}}}};
  if (is_conv && (nnacl::ConvWindow(call, window) != NNACL_OK || window.rank > 2)) return nullptr;
  const ImageWindow image(window);
  const auto as_image = [&](const Tensor& tensor) {
    return is_conv ? image.ShapeOf(tensor) : nnacl::Shape{1, 1, pixels, tensor.dim(-1)};
  };
  auto kernel = std::make_unique<QuantizedLayer>(call);
  kernel->name = is_conv ? "int8 convolution" : "int8 fully connected";
  kernel->flops = 2 * static_cast<double>(pixels) * static_cast<double>(weight.count());
  // XNNPACK takes all of a pool or none of it.
  kernel->threads = ThreadsFor(kernel->flops / 2, target) > 1 ? target.threads : 1;
  const nnacl::Shape filter = is_conv ? image.ShapeOf(weight) : nnacl::Shape{weight.dim(0), 1, 1, weight.dim(1)};
  if (kernel->flops / 2 > kMaxWork || !kernel->ReadConstants() ||
      !kernel->Create(image, as_image(x), filter, as_image(y),
                      kernel->threads > 1 ? target.pool->LendWorkers() : nullptr)) {
    return nullptr;
  }
  return kernel;
}

LINNET_KERNEL(QuantizedConv, DataType_Float32, Format_Panels, BindQuantized);
LINNET_KERNEL(QuantizedFullConnection, DataType_Float32, Format_Panels, BindQuantized);

}  // namespace
}  // namespace linnet::xnnpack
