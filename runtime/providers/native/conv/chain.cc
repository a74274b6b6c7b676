#include "runtime/providers/native/conv/chain.h"

#include <string>

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

// Calls `visit(layer's index, its rows)` from the last layer back, for the rows that `rows` of the last one need.
template <typename Visit>
void ForEachNeed(Layers layers, int64_t rows, bool with_overlap, const Visit& visit) {
  for (size_t i = layers.size(); i-- > 0;) {
    const WindowAxis& y = layers[i].geometry.y;
    rows = std::min(rows, y.output);
    visit(i, rows);
    rows = with_overlap ? InputsUnder(y, rows) : rows * y.stride;
  }
}

double WorkOf(Layers layers, int64_t rows = INT64_MAX) {
  double work = 0;
  ForEachNeed(layers, rows, true, [&](size_t i, int64_t needed) {
    const Geometry& geometry = layers[i].geometry;
    // A sliding window loads about as often as it multiplies, and a narrow layer leaves lanes idle.
    const double depth = static_cast<double>(layers[i].depth()) * (layers[i].multiplies ? 0.5 : 1);
    const int64_t elements = geometry.batch * needed * geometry.x.output * RoundUp(geometry.out_channels, kPanelWidth);
    work += static_cast<double>(elements) * (depth + kMoveWork);
  });
  return work;
}

int64_t WeightCount(const Layer& layer) { return layer.depth() * layer.geometry.out_channels; }

// The rows of the ring that feeds bands of `rows`.
int64_t RingRows(const Layer& reader, int64_t rows) {
  return std::min(InputsUnder(reader.geometry.y, rows), reader.geometry.y.input);
}

// The tallest band of the last layer whose rows, in every layer, fit in a part of L2 together. The rest is for weights.
int64_t BandRows(Layers layers, const Target& target) {
  const auto footprint = [&](int64_t rows) {
    int64_t elements = 0;
    ForEachNeed(layers, rows, false, [&](size_t i, int64_t needed) {
      const Geometry& geometry = layers[i].geometry;
      // A matrix product reads its input in passes.
      constexpr int64_t kPassChannels = 512;
      const int64_t channels = i == 0 ? std::min(geometry.in_channels, kPassChannels) : geometry.in_channels;
      elements += RingRows(layers[i], needed) * geometry.x.input * channels;
    });
    constexpr int64_t kChannelsInFlight = 128;
    const Geometry& last = layers.back().geometry;
    return kElementSize * (elements + rows * last.x.output * std::min(last.out_channels, kChannelsInFlight));
  };
  int64_t low = 0, high = layers.back().geometry.y.output;
  while (low < high) {
    const int64_t middle = (low + high + 1) / 2;
    if (footprint(middle) <= target.caches.l2 / 2) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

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
      layer_elements = std::max(layer_elements, layers[i].prepare(*layers[i].step, *this, stage));
    });
    driver.layers = stages;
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
      if (last.multiplies) band_rows = std::max(band_rows, CeilDiv(kPixelsToRepayWeights, geometry.x.output));
      if (target.saves_memory) band_rows = CeilDiv(kPixelsOfSmallBand / kElementSize, geometry.x.output);
      if (SharesOutChannels(geometry, last.multiplies, ways)) channel_parts = ways;
      driver.rows = Partition(height, RoundUp(CeilDiv(height, band_rows), ways / channel_parts));
    }
    driver.channels = Partition(geometry.out_channels, channel_parts, kPanelWidth);
    return CeilDiv(driver.rows.largest(), CeilDiv(driver.rows.largest(), band_rows));
  }

  std::string label_;
};

}  // namespace

bool ChainsWell(Layers layers, const Target& target) {
  const int64_t band_rows = BandRows(layers, target);
  if (band_rows == 0 || target.saves_memory) return false;
  int64_t weights = 0;
  for (const Layer& layer : layers) weights += WeightCount(layer);
  const int64_t min_pixels =
      weights * kElementSize <= target.caches.l2 / 4 ? 2 * KernelsOf(target).tile_rows : kPixelsToRepayWeights;
  bool repays = true;
  ForEachNeed(layers, band_rows, false, [&](size_t i, int64_t rows) {
    repays = repays && (!layers[i].multiplies || rows * layers[i].geometry.x.output >= min_pixels);
  });

  const Geometry& last = layers.back().geometry;
  const double work = WorkOf(layers);
  const int64_t ways = CeilDiv(MinTasks(ThreadsFor(work, target), target), last.batch);
  constexpr double kMaxRepeatedWork = 1.12;
  return repays && static_cast<double>(ways) * WorkOf(layers, CeilDiv(last.y.output, ways)) <= kMaxRepeatedWork * work;
}

std::unique_ptr<Kernel> MakeChain(Layers layers, const Target& target) {
  return std::make_unique<Chain>(layers, target);
}

}  // namespace linnet::native::inline LINNET_ELEMENT
