// Which neighbouring layers run as a chain, and how tall its bands are. It serves floats and bytes alike.
#ifndef RUNTIME_PROVIDERS_NATIVE_CONV_BANDS_H_
#define RUNTIME_PROVIDERS_NATIVE_CONV_BANDS_H_

#include "runtime/providers/native/conv/layer.h"

namespace linnet::native::inline LINNET_ELEMENT {

// Each feeds only the next.
using Layers = std::span<const Layer>;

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

// In the units of ThreadsFor, for that many rows of the last layer.
double WorkOf(Layers layers, int64_t rows = INT64_MAX);

inline int64_t WeightCount(const Layer& layer) { return layer.depth() * layer.geometry.out_channels; }

// The rows of its input that bands of `rows` read.
inline int64_t RingRows(const Layer& reader, int64_t rows) {
  return std::min(InputsUnder(reader.geometry.y, rows), reader.geometry.y.input);
}

// The tallest band of the last layer whose rows, in every layer, fit in a part of L2 together. The rest is for weights.
int64_t BandRows(Layers layers, const Target& target);

// The same or lower, so that the bands of the largest part are equally tall.
inline int64_t EvenBandRows(const Partition& rows, int64_t band_rows) {
  return CeilDiv(rows.largest(), CeilDiv(rows.largest(), band_rows));
}

// Adds a step that reads the last layer's output, if it can be a layer of this chain.
using Extender = bool (*)(std::vector<Layer>& layers, const Step& step, const Target& target);

// `first`, and those of the steps after it that run better in one chain with it than one by one.
std::vector<Layer> ChooseChain(const Layer& first, std::span<const Step> steps, const Target& target, Extender extend);

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_CONV_BANDS_H_
