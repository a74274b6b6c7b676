// Weight-only quantised weights become floats in each run. A fully connected step takes them piece by piece, from the
// cache.
#include "runtime/providers/native/epilogue.h"
#include "runtime/providers/native/gemm/quantized_weights.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

class DequantizeWeights final : public NativeKernel {
 public:
  DequantizeWeights(const Step& step, const Target& target)
      : NativeKernel("dequantize", target, 2 * kMoveWork * static_cast<double>(step.inputs[0]->count())),
        weights_(step.call()),
        y_(*step.outputs[0]) {}

  nnacl::Status Run(const Workspace& workspace) override {
    const nnacl::QuantizedPanels panels = WeightsOf(weights_);
    const int64_t count = CeilDiv(y_.dim(0), kPanelWidth), size = panels.depth * kPanelWidth;
    std::fill_n(y_.data<float>() + count * size, kPanelWidth, 0.0F);
    return ForRanges(workspace, count, [&](int64_t begin, int64_t end, float*) {
      for (int64_t i = begin; i < end; ++i)
        kernels_.DequantizePanel(panels, i, 0, panels.depth, y_.data<float>() + i * size);
    });
  }

 private:
  const nnacl::QuantizedWeights weights_;
  Tensor& y_;
};

class DequantizeAndMultiply final : public NativeKernel {
 public:
  DequantizeAndMultiply(const Step& weights_step, const Step& layer, const Target& target)
      : NativeKernel("dequantize+gemm", target,
                     static_cast<double>(weights_step.inputs[0]->count()) * (kMoveWork + 0.5 * RowsOf(layer))),
        weights_(weights_step.call()),
        epilogue_(layer.call()),
        x_(*layer.inputs[0]),
        y_(*layer.outputs[0]),
        rows_(RowsOf(layer)) {
    steps = 2;
    unstored = {weights_step.outputs[0]};
    flops = 2 * static_cast<double>(y_.count()) * static_cast<double>(weights_.depth);
    // A few rows use each weight only once or twice, so a piece had better stay in L1.
    const int64_t room = rows_ <= 2 * int64_t{kernels_.tile_rows} ? target.caches.l1 / 2 : target.caches.l2 / 8;
    piece_depth_ = RoundUp(room / kElementSize / kStripWidth, nnacl::kBlockRun);
    Reserve(piece_depth_ * kStripWidth + kPanelWidth);
  }

  nnacl::Status Run(const Workspace& workspace) override {
    epilogue_.Begin(kernels_);
    const nnacl::QuantizedPanels panels = WeightsOf(weights_);
    const int64_t width = y_.dim(-1);
    return ForRanges(workspace, CeilDiv(width, kStripWidth), [&](int64_t begin, int64_t end, float* piece) {
      for (int64_t left = begin * kStripWidth; left < end * kStripWidth; left += kStripWidth)
        Multiply(panels, {y_.data<float>() + left, width, rows_, std::min(kStripWidth, width - left)}, left, piece);
    });
  }

 private:
  static constexpr int64_t kStripWidth = 4 * kPanelWidth;

  static int64_t RowsOf(const Step& layer) { return layer.inputs[0]->count(0, layer.inputs[0]->rank() - 1); }

  void Multiply(const nnacl::QuantizedPanels& panels, const Block& y, int64_t left, float* piece) const {
    const Epilogue epilogue = epilogue_.At(0, left);
    for (int64_t top = 0; top < panels.depth; top += piece_depth_) {
      const int64_t depth = std::min(piece_depth_, panels.depth - top);
      for (int64_t n = 0; n < y.columns; n += kPanelWidth)
        kernels_.DequantizePanel(panels, (left + n) / kPanelWidth, top, top + depth, piece + n * depth);
      Gemm(kernels_, {.c = y,
                      .depth = depth,
                      .a = ElementsOf(&x_) + top,
                      .a_stride = panels.depth,
                      .b = {piece, depth * kPanelWidth},
                      .epilogue = epilogue.OfPass(top == 0, top + depth == panels.depth, {y.data, y.row_stride}),
                      .upcoming = piece});
    }
  }

  const nnacl::QuantizedWeights weights_;
  const StepEpilogue epilogue_;
  const Tensor& x_;
  Tensor& y_;
  const int64_t rows_;
  int64_t piece_depth_;
};

std::unique_ptr<Kernel> BindDequantize(std::span<const Step> steps, const Target& target) {
  const Step& weights_step = steps.front();
  if (!IsAllInPanels(nnacl::QuantizedWeights(weights_step.call()))) return nullptr;
  if (steps.size() > 1 && weights_step.last_reader == steps[1].index && steps[1].op->type == PrimType_FullConnection &&
      steps[1].inputs[1] == weights_step.outputs[0] && nnacl::IsContiguous(*steps[1].inputs[0])) {
    return std::make_unique<DequantizeAndMultiply>(weights_step, steps[1], target);
  }
  return std::make_unique<DequantizeWeights>(weights_step, target);
}

LINNET_KERNEL(WidenPanels, nnacl::SetOf(DataType_Float16, DataType_UInt8, DataType_UInt4), Format_Panels,
              BindDequantize);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
