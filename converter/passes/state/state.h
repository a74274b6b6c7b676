// Turns pairs of an input and an output into state that stays in the session.
#ifndef CONVERTER_PASSES_STATE_STATE_H_
#define CONVERTER_PASSES_STATE_STATE_H_

#include "converter/ir/model.h"
#include "converter/options.h"
#include "converter/report.h"

namespace linnet::converter {

struct StatePair {
  size_t input, output;
  // Zeros of this shape are its first value.
  Integers first_shape;
};

// Fails if the options name something that the imported model lacks, or that does not make a pair.
std::vector<StatePair> FindStatePairs(const Model& model, const Options& options);

// The cached branch of a merged decoder gives an empty placeholder for a cache that it leaves alone. This makes it give
// the cache.
void KeepUntouchedCaches(Model& model, const std::vector<StatePair>& pairs);

// The last step for a finished model. A state that only gets longer is appended to in place.
void KeepState(Model& model, const std::vector<StatePair>& pairs);

}  // namespace linnet::converter

#endif  // CONVERTER_PASSES_STATE_STATE_H_
