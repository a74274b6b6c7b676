#include "runtime/providers/native/conv/chain.h"

#include <string>

#include "runtime/providers/native/gemm/pairing.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

class Chain final : public Driven<drivers::Chain> {
 public:
  Chain(Layers layers, const Target& target)
      : Driven("", target, WorkOf(layers) + kMoveWork * static_cast<double>(WeightCount(layers[0]))) {
    steps = layers.size();
    const std::span stages = NewTable<drivers::Layer>(std::ssize(layers));
    for (size_t i = 0; i < steps; ++i) {
      const Layer& layer = layers[i];
      label_.append(i == 0 ? "" : "+").append(layer.name);
      flops += 2.0 * static_cast<double>(layer.depth()) * static_cast<double>(layer.step->outputs[0]->count());
      if (i + 1 < steps) unstored.push_back(layer.step->outputs[0]);
      stages[i] = {.geometry = layer.geometry, .epilogue = AddLayer(*this, *layer.step)};
    }
    name = label_.c_str();
    OfferResidual(*this, {layers[0].step, steps});
    int64_t layer_elements = 0;
    ForEachNeed(layers, CutIntoTasks(layers, target), false, [&](size_t i, int64_t rows) {
      drivers::Layer& stage = stages[i];
      stage.band_rows = rows;
      stage.ring_rows = i == 0 ? 0 : RingRows(layers[i], rows);
      stage.ring_offset = Reserve(stage.ring_rows * stage.geometry.strides.row);
      layer_elements = std::max(layer_elements, layers[i].prepare(*layers[i].step, *this, stage, target));
    });
    driver.layers = stages;
    driver.output_stride = PixelStrideOf(*layers.back().step->outputs[0]);
    driver.layer_scratch = Reserve(layer_elements);
  }

 private:
  // Returns the rows of the last layer's bands.
  int64_t CutIntoTasks(Layers layers, const Target& target) {
    const Layer& last = layers.back();
    const Geometry& geometry = last.geometry;
    const int64_t height = geometry.y.output, ways = CeilDiv(min_tasks_, geometry.batch);
    int64_t band_rows = std::max<int64_t>(BandRows(layers, target), 1), channel_parts = 1;
    if (steps > 1) {
      // Neighbouring parts both compute the rows where their windows overlap, so there are as few as can be.
      driver.rows = Partition(height, ways);
    } else {
      // A window by itself keeps nothing in cache for the next band, and its tiles take several rows.
      constexpr int64_t kMinWindowRows = 12;
      band_rows =
          std::max(band_rows, last.multiplies ? CeilDiv(kPixelsToRepayWeights, geometry.x.output) : kMinWindowRows);
      if (last.packs_weights) band_rows = std::max(band_rows, CeilDiv(kPairedBandRows, geometry.x.output));
      if (target.saves_memory) band_rows = CeilDiv(kPixelsOfSmallBand / kElementSize, geometry.x.output);
      // Each task packs all of the operand that is not shared out, so that had better be the smaller one.
      const bool packs_rows_faster =
          last.packs_weights && geometry.pixels() < std::min(geometry.out_channels, ways * kPairedBandRows);
      if (packs_rows_faster || SharesOutChannels(geometry, last.multiplies, ways)) channel_parts = ways;
      driver.rows = Partition(height, RoundUp(CeilDiv(height, band_rows), ways / channel_parts));
    }
    driver.channels = Partition(geometry.out_channels, channel_parts, kPanelWidth);
    return EvenBandRows(driver.rows, band_rows);
  }

  std::string label_;
};

}  // namespace

std::unique_ptr<Driven<drivers::Chain>> MakeChain(Layers layers, const Target& target) {
  return std::make_unique<Chain>(layers, target);
}

}  // namespace linnet::native::inline LINNET_ELEMENT
