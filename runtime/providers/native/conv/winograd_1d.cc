// Winograd's F(4, 3) for any window over a sequence. Outputs `spacing` apart and taps `tap_step` apart step through the
// input alike, so the window falls into chunks of up to three taps, and those lie side by side like more channels.
#include <numeric>

#include "runtime/providers/native/conv/winograd.h"
#include "runtime/providers/native/conv/winograd_guard.h"
#include "runtime/providers/native/epilogue.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

using nnacl::kWinogradInputs, nnacl::kWinogradOutputs;

constexpr int64_t kTapsPerChunk = 3, kMaxStrip = 4 * kPanelWidth;

// The first point needs the first of the three taps, and the last point the last. So a lone tap goes in the middle, and
// then no chunk takes more multiplications than it would without the transform.
struct Chunk {
  int64_t SlotOfFirstTap() const { return taps == 1 ? 1 : 0; }
  bool Reaches(int64_t point) const {
    return point == 0 ? taps > 1 : point < kWinogradInputs - 1 || taps == kTapsPerChunk;
  }

  int64_t first_tap, taps;
};

struct Decomposition {
  explicit Decomposition(const WindowAxis& axis)
      : spacing(axis.dilation / std::gcd(axis.stride, axis.dilation)),
        tap_step(axis.stride / std::gcd(axis.stride, axis.dilation)),
        tiles(CeilDiv(axis.output, kWinogradOutputs * spacing) * spacing) {
    for (int64_t phase = 0; phase < std::min(tap_step, axis.kernel); ++phase) {
      for (int64_t tap = phase; tap < axis.kernel; tap += kTapsPerChunk * tap_step) {
        chunks.push_back({tap, std::min(kTapsPerChunk, CeilDiv(axis.kernel - tap, tap_step))});
      }
    }
    std::ranges::stable_sort(chunks, std::greater(), &Chunk::taps);
    for (int64_t point = 0; point < kWinogradInputs; ++point) {
      chunks_at[point] = std::ranges::count_if(chunks, [&](const Chunk& chunk) { return chunk.Reaches(point); });
    }
  }

  int64_t spacing, tap_step, tiles;
  std::vector<Chunk> chunks;
  // How many of the first chunks reach each point.
  std::array<int64_t, kWinogradInputs> chunks_at;
};

// Few tiles stay in cache, and many repay the transform of the weights, which a wide layer does again for each block.
int64_t BlocksOf(const Decomposition& parts, const Geometry& geometry) {
  return CeilDiv(parts.tiles, geometry.out_channels > kMaxStrip ? WinogradGuard::kMaxTiles : 48);
}

// For one sequence, in the units of ThreadsFor.
double Winograd1dWork(const Geometry& geometry, const Target& target) {
  // Measured cycles for one vector.
  constexpr double kTileTransform = 16, kWeightTransform = 40, kProduct = 0.53;
  const Decomposition parts(geometry.y);
  const auto tiles = static_cast<double>(parts.tiles), chunks = static_cast<double>(parts.chunks.size());
  const auto inputs = static_cast<double>(geometry.in_channels),
             outputs = static_cast<double>(RoundUp(geometry.out_channels, KernelsOf(target).lanes));
  const double products = tiles * std::accumulate(parts.chunks_at.begin(), parts.chunks_at.end(), 0.0);
  const auto blocks = static_cast<double>(geometry.out_channels > kMaxStrip ? BlocksOf(parts, geometry) : 1);
  return (kProduct * products + kWeightTransform * blocks * chunks) * inputs * outputs +
         kTileTransform * tiles * (chunks * inputs + outputs);
}

class Winograd1d final : public NativeKernel {
 public:
  Winograd1d(const Step& step, const Geometry& geometry, const Target& target)
      : NativeKernel("winograd_1d", target, static_cast<double>(geometry.batch) * Winograd1dWork(geometry, target)),
        step_(step),
        geometry_(geometry),
        epilogue_(step.call()),
        parts_(geometry.y),
        guard_(geometry, parts_.spacing, kernels_) {
    flops = 2.0 * static_cast<double>(geometry.taps() * geometry.in_channels) *
            static_cast<double>(step.outputs[0]->count());
    epilogue_.OfferResidual({&step, 1}, *this);

    const int64_t ways = CeilDiv(min_tasks_, geometry.batch), blocks = BlocksOf(parts_, geometry);
    strip_ = std::min(kMaxStrip, RoundUp(geometry.out_channels, kPanelWidth));
    // A block of weights takes a third of L2.
    depth_ = CeilDiv(whole_depth_,
                     CeilDiv(whole_depth_, CeilDiv(target.caches.l2 / 3 / kElementSize / kWinogradInputs, strip_)));
    const bool cuts_columns = blocks < ways && geometry.out_channels >= ways * strip_;
    tiles_ = Partition(parts_.tiles, cuts_columns ? blocks : RoundUp(blocks, ways));
    columns_ = Partition(geometry.out_channels, cuts_columns ? ways : 1, strip_);

    tile_stride_ = SpreadStride(whole_depth_);
    input_stride_ = SpreadStride(tiles_.largest() * tile_stride_);
    weight_stride_ = SpreadStride(depth_ * strip_);
    product_stride_ = SpreadStride(tiles_.largest() * strip_);
    inputs_ = Reserve(kWinogradInputs * input_stride_);
    weights_ = Reserve(kWinogradInputs * weight_stride_);
    products_ = Reserve(std::max(kWinogradInputs * product_stride_, guard_.scratch_elements()));
  }

  nnacl::Status Run(const Workspace& workspace) override {
    epilogue_.Begin(kernels_);
    const int64_t blocks = tiles_.parts(), tasks_per_item = blocks * columns_.parts();
    const bool weights_are_one_block = depth_ == whole_depth_ && geometry_.out_channels <= strip_;
    return ForRanges(workspace, geometry_.batch * tasks_per_item, [&](int64_t begin, int64_t end, Element* scratch) {
      for (int64_t task = begin; task < end; ++task) {
        RunBlock(task / tasks_per_item, task % blocks, task % tasks_per_item / blocks,
                 weights_are_one_block && task > begin, scratch);
      }
    });
  }

 private:
  void RunBlock(int64_t item, int64_t block, int64_t column_part, bool has_weights, Element* scratch) const {
    const WindowAxis& axis = geometry_.y;
    const int64_t first = tiles_.begin(block), count = tiles_.end(block) - first, channels = geometry_.in_channels;
    const Element* input = ElementsOf(step_.inputs[0]) + item * geometry_.batch_stride;
    const WinogradGuard::Tiles tiles = guard_.Inspect(input, first, count, scratch + products_);
    Element* points = scratch + inputs_;
    for (const Chunk& chunk : parts_.chunks) {
      const int64_t origin =
          (chunk.first_tap - chunk.SlotOfFirstTap() * parts_.tap_step) * axis.dilation - axis.pad_begin;
      kernels_.Winograd1dInput(input, {first, count, parts_.spacing, axis.stride, origin, axis.input,
                                       geometry_.strides.row, channels, points, input_stride_, tile_stride_});
      points += channels;
    }
    const int64_t pixel = item * axis.output, out_channels = geometry_.out_channels;
    for (int64_t column = columns_.begin(column_part); column < columns_.end(column_part); column += strip_) {
      const Block products{scratch + products_, strip_, count, std::min(strip_, out_channels - column)};
      for (int64_t k = 0; k < whole_depth_; k += depth_) {
        if (!has_weights) TransformWeights(column, products.columns, k, scratch + weights_);
        Multiply(products, k, scratch);
      }
      const Epilogue epilogue = epilogue_.At(pixel, column);
      const Block output{step_.outputs[0]->data<Element>() + pixel * out_channels + column, out_channels, axis.output,
                         products.columns};
      const auto transform = [&](int64_t index, int64_t run_length) {
        kernels_.Winograd1dOutput({first + index, run_length, parts_.spacing, 1, 0, axis.output, out_channels,
                                   products.columns, products.data + index * strip_, product_stride_, strip_},
                                  epilogue, output.data);
      };
      guard_.WriteOutputs(tiles, WeightsOf(*step_.inputs[1], column), epilogue, output, products.data, transform);
    }
  }

  // `first` counts through the channels of one chunk after another.
  void TransformWeights(int64_t column, int64_t width, int64_t first, Element* points) const {
    const Panels all = WeightsOf(*step_.inputs[1]);
    const int64_t channels = geometry_.in_channels, end = std::min(first + depth_, whole_depth_);
    for (int64_t n = 0; n < width; n += kPanelWidth) {
      const Element* panel = all.data + (column + n) / kPanelWidth * all.panel_stride;
      for (int64_t k = first, count = 0; k < end; k += count) {
        const Chunk& chunk = parts_.chunks[k / channels];
        count = std::min(channels - k % channels, end - k);
        std::array<const Element*, kTapsPerChunk> taps{};
        for (int64_t i = 0; i < chunk.taps; ++i) {
          taps[chunk.SlotOfFirstTap() + i] =
              panel + ((chunk.first_tap + i * parts_.tap_step) * channels + k % channels) * kPanelWidth;
        }
        kernels_.Winograd1dWeights(taps.data(), count * kPanelWidth, points + n * depth_ + (k - first) * kPanelWidth,
                                   weight_stride_);
      }
    }
  }

  void Multiply(Block products, int64_t k, Element* scratch) const {
    for (int64_t point = 0; point < kWinogradInputs; ++point, products.data += product_stride_) {
      const int64_t depth = std::min(depth_, parts_.chunks_at[point] * geometry_.in_channels - k);
      if (depth > 0) {
        Gemm(kernels_, {.c = products,
                        .depth = depth,
                        .a = scratch + inputs_ + point * input_stride_ + k,
                        .a_stride = tile_stride_,
                        .b = {scratch + weights_ + point * weight_stride_, depth_ * kPanelWidth},
                        .epilogue = {.residual = {k > 0 ? products.data : nullptr, strip_}}});
      } else if (k == 0) {
        Fill(kernels_, 0, products);
      }
    }
  }

  const Step& step_;
  const Geometry geometry_;
  const StepEpilogue epilogue_;
  const Decomposition parts_;
  const WinogradGuard guard_;
  const int64_t whole_depth_ = std::ssize(parts_.chunks) * geometry_.in_channels;
  // The output channels and the depth of a block of weights.
  int64_t strip_, depth_;
  Partition tiles_, columns_;
  // In scratch memory: where the three transformed blocks start, and the strides between their points.
  int64_t inputs_, weights_, products_, input_stride_, weight_stride_, product_stride_, tile_stride_;
};

}  // namespace

bool FitsWinograd1d(const Geometry& geometry) {
  // With few channels the transforms cost more than the products, and their partial vectors more still.
  return geometry.is_sequence() && geometry.taps() > 1 && geometry.groups == 1 && geometry.strides.channel == 1 &&
         geometry.in_channels >= kPanelWidth;
}

bool PaysToUseWinograd1d(const Geometry& geometry, const Target& target) {
  return FitsWinograd1d(geometry) && PaysOverDirect(Winograd1dWork(geometry, target), geometry, target);
}

std::unique_ptr<Kernel> MakeWinograd1d(const Step& step, const Geometry& geometry, const Target& target) {
  return std::make_unique<Winograd1d>(step, geometry, target);
}

}  // namespace linnet::native::inline LINNET_ELEMENT
