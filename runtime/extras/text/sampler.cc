#include "runtime/extras/text/sampler.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace linnet::text {
namespace {

void Penalize(std::span<float> logits, float penalty, std::span<const int32_t> earlier) {
  std::vector<bool> is_done(logits.size());
  for (const int32_t id : earlier) {
    if (id < 0 || id >= std::ssize(logits) || is_done[id]) continue;
    is_done[id] = true;
    logits[id] = logits[id] < 0 ? logits[id] * penalty : logits[id] / penalty;
  }
}

// The first of equal ones. NaN counts only if there is nothing else.
int32_t Likeliest(std::span<const float> logits) {
  int32_t best = -1;
  float highest = -INFINITY;
  for (size_t id = 0; id < logits.size(); ++id) {
    if (logits[id] > highest) [[unlikely]]
      std::tie(best, highest) = std::pair(static_cast<int32_t>(id), logits[id]);
  }
  if (best < 0) throw Failure(LINNET_NOT_FINITE, "the model gives no token a finite score");
  return best;
}

}  // namespace

int32_t Sample(std::span<float> logits, const Sampling& sampling, std::span<const int32_t> earlier,
               std::mt19937_64& random) {
  if (sampling.repetition_penalty != 1) Penalize(logits, static_cast<float>(sampling.repetition_penalty), earlier);
  const int32_t best = Likeliest(logits);
  if (sampling.temperature == 0 || std::isinf(logits[best])) return best;

  // A million tokens that are so much less likely than the best would not be drawn once in a million times.
  constexpr double kNegligible = -28;
  std::vector<std::pair<double, int32_t>> weights;
  for (size_t id = 0; id < logits.size(); ++id) {
    const double exponent = (double{logits[id]} - logits[best]) / sampling.temperature;
    if (exponent > kNegligible) weights.emplace_back(exponent, id);
  }
  if (sampling.top_k > 0 && sampling.top_k < static_cast<double>(weights.size())) {
    const auto last = weights.begin() + static_cast<ptrdiff_t>(sampling.top_k);
    std::ranges::nth_element(weights, last, std::greater());
    weights.erase(last, weights.end());
  }
  std::ranges::sort(weights, std::greater());
  double total = 0, kept = 0;
  for (auto& [weight, id] : weights) total += weight = std::exp(weight);
  size_t count = 0;
  do {
    kept += weights[count++].first;
  } while (count < weights.size() && kept < sampling.top_p * total && weights[count].first >= sampling.min_p);
  // The standard's distributions differ between libraries, and a seed should not.
  double left = static_cast<double>(random() >> 11) * 0x1p-53 * kept;
  for (const auto& [weight, id] : std::span(weights).first(count)) {
    if ((left -= weight) < 0) return id;
  }
  return best;
}

}  // namespace linnet::text
