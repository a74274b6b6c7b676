// Chooses the next token from its logits.
#ifndef RUNTIME_EXTRAS_TEXT_SAMPLER_H_
#define RUNTIME_EXTRAS_TEXT_SAMPLER_H_

#include <random>

#include "runtime/extras/text/vocabulary.h"

namespace linnet::text {

struct Sampling {
  double temperature = 0, top_k = 0, top_p = 1, min_p = 0, repetition_penalty = 1;
};

// In the order of `transformers`: the penalty on the tokens of `earlier`, the temperature, top-k, top-p and min-p. It
// changes the logits.
int32_t Sample(std::span<float> logits, const Sampling& sampling, std::span<const int32_t> earlier,
               std::mt19937_64& random);

}  // namespace linnet::text

#endif  // RUNTIME_EXTRAS_TEXT_SAMPLER_H_
