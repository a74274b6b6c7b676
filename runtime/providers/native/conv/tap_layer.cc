// A convolution tap by tap, each over just the outputs for which it lies within the input. On small maps and with wide
// dilations, that leaves out a good part of the arithmetic, and of the weights.
#include "runtime/providers/native/conv/layer.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

double ShareInside(const WindowAxis& axis) {
  int64_t inside = 0;
  for (int64_t tap = 0; tap < axis.kernel; ++tap) inside += OutputsOfTap(axis, tap).size();
  return static_cast<double>(inside) / static_cast<double>(axis.kernel * axis.output);
}

class TapLayer final : public Layer {
 public:
  TapLayer(const Step& step, const Geometry& geometry, const Target& target) : Layer(step, geometry, target) {
    name = "conv_taps";
    multiplies = true;
    can_read_ring = false;
  }

  int64_t Prepare(int64_t rows, bool /*from_ring*/) override {
    offsets_.resize(geometry.x.kernel);
    for (int64_t kx = 0; kx < geometry.x.kernel; ++kx) {
      for (int64_t row = 0; row < rows; ++row) {
        for (int64_t column = 0; column < OutputsOfTap(geometry.x, kx).size(); ++column) {
          offsets_[kx].push_back(static_cast<int32_t>(row * geometry.y.stride * geometry.strides.row +
                                                      column * geometry.x.stride * geometry.strides.pixel));
        }
      }
    }
    return rows * geometry.out_row_size();
  }

  void Compute(const Band& band) const override {
    const Block y{band.output, geometry.out_channels, (band.end - band.begin) * geometry.x.output,
                  band.end_channel - band.first_channel};
    const Epilogue& epilogue = band.epilogue;
    static constexpr Element kZero = 0;
    const Matrix bias = epilogue.bias ? Matrix{epilogue.bias, 0} : Matrix{&kZero, 0, 0};
    epilogue.residual.data ? kernels_.Map(nnacl::Function::kAdd, epilogue.residual, bias, y) : kernels_.Copy(bias, y);
    for (int64_t tap = 0; tap < geometry.taps(); ++tap) AddTap(band, tap / geometry.x.kernel, tap % geometry.x.kernel);
    ActivateInPlace(kernels_, epilogue.activation, y);
  }

 private:
  void AddTap(const Band& band, int64_t ky, int64_t kx) const {
    const WindowAxis &y = geometry.y, &x = geometry.x;
    const Range all_rows = OutputsOfTap(y, ky), columns = OutputsOfTap(x, kx);
    const Range rows{std::max(all_rows.begin, band.begin), std::min(all_rows.end, band.end)};
    if (rows.size() == 0 || columns.size() == 0) return;
    const int64_t width = band.end_channel - band.first_channel, channels = geometry.out_channels;
    Panels weights = WeightsOf(*step.inputs[1], band.first_channel);
    weights.data += (ky * x.kernel + kx) * geometry.in_channels * kPanelWidth;
    const Element* input = band.input[FirstInput(y, rows.begin) + ky * y.dilation];
    Gemm(kernels_, {.c = {band.scratch, width, rows.size() * columns.size(), width},
                    .depth = geometry.in_channels,
                    .a = input + (FirstInput(x, columns.begin) + kx * x.dilation) * geometry.strides.pixel,
                    .b = weights,
                    .row_offsets = offsets_[kx].data()});
    for (int64_t row = 0; row < rows.size(); ++row) {
      Element* output = band.output + ((rows.begin - band.begin + row) * x.output + columns.begin) * channels;
      kernels_.Map(nnacl::Function::kAdd, {output, channels}, {band.scratch + row * columns.size() * width, width},
                   {output, channels, columns.size(), width});
    }
  }

  // For each column of taps, where the pixels of its rectangle lie.
  std::vector<std::vector<int32_t>> offsets_;
};

}  // namespace

bool IsMostlyPadding(const Geometry& geometry) {
  // Each tap's products are stored and added apart, which costs as much as this many more input channels.
  constexpr double kChannelsToAdd = 16, kMinGain = 0.85;
  const double overhead = 1 + kChannelsToAdd / static_cast<double>(geometry.in_channels);
  return geometry.groups == 1 && ShareInside(geometry.y) * ShareInside(geometry.x) * overhead < kMinGain;
}

std::unique_ptr<Layer> MakeTapLayer(const Step& step, const Geometry& geometry, const Target& target) {
  return std::make_unique<TapLayer>(step, geometry, target);
}

}  // namespace linnet::native::inline LINNET_ELEMENT
