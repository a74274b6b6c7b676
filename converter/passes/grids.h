// Finds the integers behind dequantised weights again, after other passes have transposed, joined and scaled them as
// floats. Each result is checked against the floats, so the provenance is only a hint.
#ifndef CONVERTER_PASSES_GRIDS_H_
#define CONVERTER_PASSES_GRIDS_H_

#include "converter/ir/compact.h"

namespace linnet::converter {

// weight[n, ...] = (codes[n, ...] - zero_points[n]) * scales[n]
struct ByteWeight {
  // The zero points are left out if they are all 0.
  Value codes, zero_points;
  std::vector<double> scales;
  bool is_narrow = true;
};

// Both are empty unless the constant came from narrower numbers, and still fits them.
std::optional<ByteWeight> FindByteWeight(const Value& weight);
std::optional<CompactWeight> FindCompactWeight(const Value& weight);

}  // namespace linnet::converter

#endif  // CONVERTER_PASSES_GRIDS_H_
