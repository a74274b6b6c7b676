#include "runtime/providers/native/conv/bands.h"

#include "runtime/providers/native/gemm/pairing.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

int64_t ElementSizeOf(Layers layers) { return static_cast<int64_t>(nnacl::SizeOf(layers[0].step->inputs[0]->dtype())); }

// Whether `step` alone reads the output of `writer`, pixel for pixel, and that is too large to stay in L2 anyway.
bool TakesOver(const Layer& writer, const Step& step, const Target& target) {
  if (writer.step->last_reader != step.index || step.writers[0] != writer.step->index) return false;
  const Tensor &written = *writer.step->outputs[0], &read = *step.inputs[0];
  return std::ranges::count(step.writers, writer.step->index) == 1 && read.count() == written.count() &&
         read.dim(-1) == written.dim(-1) && nnacl::IsContiguous(read) && !SpreadsResidual(*writer.step) &&
         std::cmp_greater(nnacl::ByteSize(written), target.caches.l2 / 4);
}

bool ChainsWell(Layers layers, const Target& target) {
  const int64_t band_rows = BandRows(layers, target);
  if (band_rows == 0 || target.saves_memory) return false;
  int64_t weights = 0;
  for (const Layer& layer : layers) weights += WeightCount(layer);
  const int64_t min_pixels =
      weights * ElementSizeOf(layers) <= target.caches.l2 / 4 ? 2 * KernelsOf(target).tile_rows : kPixelsToRepayWeights;
  const Geometry& last = layers.back().geometry;
  const double work = WorkOf(layers);
  const int64_t ways = CeilDiv(MinTasks(ThreadsFor(work, target), target), last.batch);
  bool repays = true;
  ForEachNeed(layers, band_rows, false, [&](size_t i, int64_t rows) {
    const Geometry& geometry = layers[i].geometry;
    repays = repays && (!layers[i].multiplies || rows * geometry.x.output >= min_pixels) &&
             (!nnacl::kHasPairedGemm || !layers[i].packs_weights ||
              std::min(rows * geometry.x.output, geometry.pixels() / ways) >= kPixelsToRepayPacking);
  });

  constexpr double kMaxRepeatedWork = 1.12;
  return repays && static_cast<double>(ways) * WorkOf(layers, CeilDiv(last.y.output, ways)) <= kMaxRepeatedWork * work;
}

}  // namespace

double WorkOf(Layers layers, int64_t rows) {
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
    return ElementSizeOf(layers) * (elements + rows * last.x.output * std::min(last.out_channels, kChannelsInFlight));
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

std::vector<Layer> ChooseChain(const Layer& first, std::span<const Step> steps, const Target& target, Extender extend) {
  std::vector<Layer> layers;
  layers.push_back(first);
  size_t narrowest = 0;
  while (layers.size() < steps.size() && TakesOver(layers.back(), steps[layers.size()], target) &&
         extend(layers, steps[layers.size()], target)) {
    if (layers.size() > drivers::kMaxChainLength || !ChainsWell(layers, target)) {
      // The chain has to be cut somewhere, and the tensor at the cut goes to memory.
      layers.resize(narrowest + 1);
      break;
    }
    if (steps[layers.size() - 1].outputs[0]->count() <= steps[narrowest].outputs[0]->count())
      narrowest = layers.size() - 1;
  }
  return layers;
}

}  // namespace linnet::native::inline LINNET_ELEMENT
