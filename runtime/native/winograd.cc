#include "runtime/native/winograd.h"

#include "runtime/native/epilogue.h"

namespace linnet::native {
namespace {

using nnacl::kWinogradOutputs, nnacl::kWinogradPoints;

constexpr int64_t kTaps = 9;

int64_t Knob(const char* name, int64_t value) {
  const char* v = getenv(name);
  return v ? atoi(v) : value;
}

int64_t TileCount(const Geometry& geometry) {
  return CeilDiv(geometry.y.output, kWinogradOutputs) * CeilDiv(geometry.x.output, kWinogradOutputs);
}

// For one image, in the units of ThreadsFor. The transforms are bound by their 36 loads or stores.
double WorkOf(const Geometry& geometry, const Target& target) {
  const auto tiles = static_cast<double>(TileCount(geometry)), inputs = static_cast<double>(geometry.in_channels);
  const auto outputs = static_cast<double>(RoundUp(geometry.out_channels, target.kernels->lanes));
  constexpr double kTileTransform = 120, kWeightTransform = 50;
  return tiles * (kWinogradPoints * inputs * outputs / 2 + kTileTransform * (inputs + outputs)) +
         kWeightTransform * inputs * outputs;
}

class Winograd final : public NativeKernel {
 public:
  Winograd(const Step& step, const Geometry& geometry, const Target& target)
      : NativeKernel("winograd", target, static_cast<double>(geometry.batch) * WorkOf(geometry, target)),
        step_(step),
        geometry_(geometry),
        epilogue_(step.call()) {
    flops = 2.0 * kTaps * static_cast<double>(geometry.in_channels) * static_cast<double>(step.outputs[0]->count());
    epilogue_.OfferResidual({&step, 1}, *this);

    strip_ = std::min(Knob("WS", 64), RoundUp(geometry.out_channels, kPanelWidth));
    depth_ = CeilDiv(geometry.in_channels, CeilDiv(geometry.in_channels, Knob("WK", 32)));
    const int64_t tiles = TileCount(geometry), ways = CeilDiv<int64_t>(threads, geometry.batch);
    const int64_t blocks = CeilDiv(tiles, Knob("WT", 32));
    const bool cuts_columns = blocks % ways != 0 && blocks < 2 * ways && geometry.out_channels >= ways * strip_;
    tiles_ = Partition(tiles, cuts_columns ? blocks : RoundUp(blocks, ways));
    columns_ = Partition(geometry.out_channels, cuts_columns ? ways : 1, strip_);

    // An odd number of lines apart, the 36 points fall into different sets of the cache.
    const auto spread = [](int64_t floats) { return (CeilDiv(floats, kFloatsALine) | 1) * kFloatsALine; };
    tile_stride_ = spread(geometry.in_channels);
    input_stride_ = spread(tiles_.largest() * tile_stride_);
    weight_stride_ = spread(depth_ * strip_);
    product_stride_ = spread(tiles_.largest() * strip_);
    inputs_ = Reserve(kWinogradPoints * input_stride_);
    weights_ = Reserve(kWinogradPoints * weight_stride_);
    products_ = Reserve(kWinogradPoints * product_stride_);
  }

  nnacl::Status Run(const Workspace& workspace) override {
    epilogue_.Begin(kernels_);
    const int64_t blocks = tiles_.parts(), tasks_an_image = blocks * columns_.parts();
    return ForEach(workspace, geometry_.batch * tasks_an_image, [&](int64_t task, float* scratch) {
      RunBlock(task / tasks_an_image, task % blocks, task % tasks_an_image / blocks, scratch);
    });
  }

 private:
  void RunBlock(int64_t image, int64_t block, int64_t column_part, float* scratch) const {
    const auto& [batch, y, x, channels, out_channels, groups, batch_stride, strides] = geometry_;
    const int64_t first = tiles_.begin(block), count = tiles_.end(block) - first,
                  tiles_a_row = CeilDiv(x.output, kWinogradOutputs);
    kernels_.winograd_input(FloatsOf(step_.inputs[0]) + image * batch_stride,
                            {first, count, tiles_a_row, y.input, x.input, channels, channels, y.pad_begin, x.pad_begin,
                             scratch + inputs_, input_stride_, tile_stride_});
    const int64_t pixel = image * geometry_.pixels();
    for (int64_t column = columns_.begin(column_part); column < columns_.end(column_part); column += strip_) {
      const int64_t width = std::min(strip_, out_channels - column);
      for (int64_t k = 0; k < channels; k += depth_) Multiply(count, column, width, k, scratch);
      kernels_.winograd_output({first, count, tiles_a_row, y.output, x.output, out_channels, width, 0, 0,
                                scratch + products_, product_stride_, strip_},
                               epilogue_.At(pixel, column),
                               step_.outputs[0]->data<float>() + pixel * out_channels + column);
    }
  }

  // Adds the share of the input channels from `k` on to the products of a strip.
  void Multiply(int64_t tiles, int64_t column, int64_t width, int64_t k, float* scratch) const {
    const int64_t channels = geometry_.in_channels, depth = std::min(depth_, channels - k);
    const Panels all = PanelsOf(*step_.inputs[1]);
    kernels_.winograd_weights({all.data + k * kPanelWidth, all.panel_stride, column}, channels, depth, width,
                              scratch + weights_, weight_stride_);

    // Each product fetches one tap of one panel of the weights that come next.
    const bool ends_strip = k + depth == channels;
    const int64_t next_column = ends_strip ? column + strip_ : column, next_k = ends_strip ? 0 : k + depth;
    for (int64_t point = 0; point < kWinogradPoints; ++point) {
      float* products = scratch + products_ + point * product_stride_;
      const int64_t panel = next_column / kPanelWidth + point / kTaps % (strip_ / kPanelWidth);
      const bool has_next = panel * kPanelWidth < geometry_.out_channels;
      kernels_.gemm({.c = {products, strip_, tiles, width},
                     .depth = depth,
                     .a = scratch + inputs_ + point * input_stride_ + k,
                     .a_stride = tile_stride_,
                     .b = {scratch + weights_ + point * weight_stride_, depth * kPanelWidth},
                     .finish = {.residual = {k > 0 ? products : nullptr, strip_}},
                     .upcoming = has_next ? all.data + panel * all.panel_stride +
                                                (point % kTaps * channels + next_k) * kPanelWidth
                                          : nullptr});
    }
  }

  const Step& step_;
  const Geometry geometry_;
  const Epilogue epilogue_;
  // The output and input channels of a block of weights.
  int64_t strip_, depth_;
  Partition tiles_, columns_;
  // In scratch memory: where the three transformed blocks start, and the strides between their points.
  int64_t inputs_, weights_, products_, input_stride_, weight_stride_, product_stride_, tile_stride_;
};

}  // namespace

bool FitsWinograd(const Geometry& geometry) {
  const auto fits = [](const WindowAxis& axis) { return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1; };
  return geometry.groups == 1 && fits(geometry.y) && fits(geometry.x);
}

bool PaysToUseWinograd(const Geometry& geometry, const Target& target) {
  const int64_t products =
      geometry.pixels() * kTaps * geometry.in_channels * RoundUp(geometry.out_channels, target.kernels->lanes);
  constexpr double kEfficiency = 0.8;
  return FitsWinograd(geometry) && WorkOf(geometry, target) < kEfficiency * static_cast<double>(products) / 2;
}

std::unique_ptr<Kernel> MakeWinograd(const Step& step, const Geometry& geometry, const Target& target) {
  return std::make_unique<Winograd>(step, geometry, target);
}

}  // namespace linnet::native
