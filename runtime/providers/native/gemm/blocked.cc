// A fully connected step on blocks of codes: the threads round a band of rows, and then share the weights.
#include "runtime/providers/native/epilogue.h"
#include "runtime/providers/native/gemm/quantized_weights.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

class Blocked final : public NativeKernel {
 public:
  static bool Accepts(const nnacl::Call& call) {
    const nnacl::QuantizedWeights weights(call);
    return IsAllInPanels(weights) &&
           (weights.block_size % nnacl::kBlockRun == 0 || weights.block_size >= weights.depth);
  }

  Blocked(const Step& step, const Target& target)
      : NativeKernel(step.inputs[1]->dtype() == DataType_UInt4 ? "int4_blocks" : "int8_blocks", target, WorkOf(step)),
        weights_(step.call()),
        epilogue_(step.call()),
        x_(*step.inputs[0]),
        y_(*step.outputs[0]),
        narrow_weights_(step.call().Get(nnacl::kNarrowWeights)),
        columns_(Partition::ForThreads(y_.dim(-1), threads, kPanelWidth)) {
    const int64_t depth = weights_.depth, rows = x_.count() / depth;
    flops = 2 * static_cast<double>(y_.count()) * static_cast<double>(depth);
    layout_ = {.code_stride = RoundUp(depth, nnacl::kBlockRun), .blocks = CeilDiv(depth, weights_.block_size)};
    // A band passes each panel, so it has to stay in L2.
    bands_ = Partition(rows, CeilDiv(rows * depth, target.caches.l2 / 2), kRowsPerTask);
    scratch_size = bands_.largest() * (layout_.code_stride + layout_.blocks * sizeof(nnacl::QuantizedRows::Summary));
    epilogue_.OfferResidual({&step, 1}, *this);
  }

  nnacl::Status Run(const Workspace& workspace) override {
    epilogue_.Begin(kernels_);
    const nnacl::QuantizedPanels panels = WeightsOf(weights_, narrow_weights_);
    const auto rounded_from = [&](int64_t row) {
      nnacl::QuantizedRows rows = layout_;
      std::byte* summaries = workspace.scratch + bands_.largest() * rows.code_stride;
      rows.codes = reinterpret_cast<int8_t*>(workspace.scratch) + row * rows.code_stride;
      rows.summaries = reinterpret_cast<nnacl::QuantizedRows::Summary*>(summaries) + row * rows.blocks;
      return rows;
    };
    for (int64_t band = 0; band < bands_.parts(); ++band) {
      const int64_t top = bands_.begin(band), rows = bands_.end(band) - top, width = y_.dim(-1);
      ForEach(workspace, CeilDiv(rows, kRowsPerTask), [&](int64_t task, float*) {
        const int64_t row = task * kRowsPerTask;
        kernels_.QuantizeRows({ElementsOf(&x_) + (top + row) * panels.depth, panels.depth},
                              std::min(kRowsPerTask, rows - row), panels, rounded_from(row));
      });
      ForEach(workspace, columns_.parts(), [&](int64_t part, float*) {
        const int64_t left = columns_.begin(part);
        kernels_.BlockedGemm(rounded_from(0), panels, left, epilogue_.At(top, left),
                             {y_.data<float>() + top * width + left, width, rows, columns_.end(part) - left});
      });
    }
    return NNACL_OK;
  }

 private:
  static constexpr int64_t kRowsPerTask = 8;

  // With few rows, the time goes to fetching the weights.
  static double WorkOf(const Step& step) {
    const Tensor& x = *step.inputs[0];
    return static_cast<double>(step.inputs[1]->count()) * (2 + 0.4 * static_cast<double>(x.count(0, x.rank() - 1)));
  }

  const nnacl::QuantizedWeights weights_;
  const StepEpilogue epilogue_;
  const Tensor& x_;
  Tensor& y_;
  const bool narrow_weights_;
  Partition columns_, bands_;
  nnacl::QuantizedRows layout_{};
};

LINNET_KERNEL(BlockedFullConnection, DataType_Float32, Format_Panels, BindIfAccepted<Blocked>);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
