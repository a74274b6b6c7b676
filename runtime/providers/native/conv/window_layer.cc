// Pools and convolutions of narrow groups, which read their rows where they lie and need no padded copy.
#include "runtime/providers/native/conv/layer.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

using Kind = nnacl::WindowKind;

Kind KindOf(const Step& step) {
  if (step.op->type == PrimType_Conv2DFusion) return Kind::kDepthwise;
  return step.op->type == PrimType_MaxPoolFusion ? Kind::kMax : Kind::kSum;
}

// For each output, one over the taps that its average counts.
std::vector<Element> Shares(const WindowAxis& axis, bool count_padding) {
  std::vector<Element> shares;
  shares.reserve(axis.output);
  for (int64_t output = 0; output < axis.output; ++output) {
    const auto taps = static_cast<float>(std::max<int64_t>(axis.CountedTaps(output, count_padding), 1));
    shares.push_back(static_cast<Element>(1 / taps));
  }
  return shares;
}

class WindowLayer final : public Layer {
 public:
  WindowLayer(const Step& step, const Geometry& geometry, const Target& target) : Layer(step, geometry, target) {
    name = kind_ != Kind::kDepthwise ? "pool" : group_ == 1 ? "depthwise" : "grouped";
    can_read_ring = !is_sequence_;
    if (kind_ != Kind::kSum) return;
    row_shares_ = Shares(geometry.y, step.call().Get(nnacl::kCountPadding));
    column_shares_ = Shares(geometry.x, step.call().Get(nnacl::kCountPadding));
  }

  int64_t Prepare(int64_t /*rows*/, bool /*from_ring*/) override {
    return std::min(geometry.y.kernel, geometry.y.input) * static_cast<int64_t>(sizeof(void*)) / kElementSize;
  }

  void Compute(const Band& band) const override {
    const auto** rows = reinterpret_cast<const Element**>(band.scratch);
    const WindowAxis &y = geometry.y, &along = is_sequence_ ? y : geometry.x;
    const Element* weights = kind_ == Kind::kDepthwise ? ElementsOf(step.inputs[1]) : nullptr;
    WindowArgs window{.kind = kind_,
                      .y = {band.output, geometry.out_channels, along.output, band.end_channel - band.first_channel},
                      .rows = rows,
                      .row_count = 1,
                      .input_width = along.input,
                      .pixel_stride = is_sequence_ ? band.input.strides.row : band.input.strides.pixel,
                      .kernel_width = along.kernel,
                      .stride = along.stride,
                      .dilation = along.dilation,
                      .first_pixel = FirstInput(along, is_sequence_ ? band.begin : 0),
                      .weights = {weights, geometry.taps() * group_ * kPanelWidth, band.first_channel},
                      .epilogue = band.epilogue,
                      .group = group_};
    if (is_sequence_) {
      rows[0] = band.input[0] + band.first_channel;
      window.y.rows = band.end - band.begin;
      kernels_.DepthwiseOrPool(window);
      if (kind_ == Kind::kSum) Scale(window.y, {&row_shares_[band.begin], 1, 0});
      return;
    }
    for (int64_t row = band.begin; row < band.end; ++row) {
      const int64_t first_tap = y.FirstTapFrom(row, 0);
      window.row_count = y.FirstTapFrom(row, y.input) - first_tap;
      for (int64_t i = 0; i < window.row_count; ++i) {
        rows[i] = band.input[FirstInput(y, row) + (first_tap + i) * y.dilation] + band.first_channel;
      }
      window.first_weight = first_tap * along.kernel * group_;
      kernels_.DepthwiseOrPool(window);
      if (kind_ == Kind::kSum) {
        Scale(window.y, {column_shares_.data(), 1, 0});
        Scale(window.y, {&row_shares_[row], 0, 0});
      }
      window.y.data += geometry.out_row_size();
      if (window.epilogue.residual.data) window.epilogue.residual.data += geometry.out_row_size();
    }
  }

 private:
  void Scale(const Block& y, const Matrix& shares) const {
    kernels_.Map(nnacl::Function::kMultiply, {y.data, y.row_stride}, shares, y);
  }

  const Kind kind_ = KindOf(step);
  const int64_t group_ = geometry.group_channels();
  // Then the window slides down the rows, as if they were the pixels of one row.
  const bool is_sequence_ = geometry.is_sequence();
  std::vector<Element> row_shares_, column_shares_;
};

}  // namespace

std::unique_ptr<Layer> MakeWindowLayer(const Step& step, const Geometry& geometry, const Target& target) {
  return std::make_unique<WindowLayer>(step, geometry, target);
}

}  // namespace linnet::native::inline LINNET_ELEMENT
