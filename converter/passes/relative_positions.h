// Recognises the relative positions of VITS's attention (Shaw et al., 2018). It pads a short table of embeddings to a
// row for each of the 2 L - 1 offsets between L tokens, and turns offsets into keys and back by padding and reshaping.
#ifndef CONVERTER_PASSES_RELATIVE_POSITIONS_H_
#define CONVERTER_PASSES_RELATIVE_POSITIONS_H_

#include "converter/ir/graph.h"

namespace linnet::converter {

// Tables of [offsets, width], with the offset 0 in the middle.
struct RelativeTables {
  Value keys, values;
};

// The table, if `term` is the product of each query with the embedding of each key's offset.
Value RelativeKeysOf(const Value& term, const Value& q);

// The table, if `term` sums the embedding of each key's offset by `weights`.
Value RelativeValuesOf(const Value& term, const Value& weights);

// Without the rows of zeros around both. Empty if they differ in length, or stay too long to gain from fusing.
std::optional<RelativeTables> Trimmed(const RelativeTables& tables);

}  // namespace linnet::converter

#endif  // CONVERTER_PASSES_RELATIVE_POSITIONS_H_
