// Rounds floats to the levels that a quantised tensor would have, as TensorFlow's operators of these names do.
#include <cmath>

#include "nnacl/ops/common/indices.h"

namespace nnacl {
namespace {

constexpr Int kBits{"num_bits", 8};
// Leaves the lowest level out.
constexpr Flag kNarrowRange{"narrow_range", false};

Status InferFakeQuantize(const Call& call) {
  const Tensor& x = call.input(0);
  if (call.Get(kBits) < 2 || call.Get(kBits) > 16)
    return call.Fail("num_bits is {}, not from 2 to 16", call.Get(kBits));
  const int64_t ranges = call.type() == PrimType_FakeQuantWithMinMaxVars || x.rank() == 0 ? 1 : x.dim(-1);
  if (call.input(1).count() != ranges || call.input(2).count() != ranges) {
    return call.Fail("min {} and max {} must have {} element(s)", call.input(1), call.input(2), ranges);
  }
  return InferLikeInput(call);
}

Status FakeQuantize(const Call& call) {
  const float lowest = call.Get(kNarrowRange) ? 1 : 0, highest = static_cast<float>((1 << call.Get(kBits)) - 1);
  const int64_t ranges = call.input(1).count(), count = call.output().count();
  const float* x = call.input(0).data<float>();
  float* y = call.output().data<float>();
  for (int64_t range = 0; range < ranges; ++range) {
    const float min = call.input(1).data<float>()[range], max = call.input(2).data<float>()[range];
    const bool is_unset = min == 0 && max == 0;
    if (!(min < max) && !is_unset) return call.Fail("min is {}, which is not below max, {}", min, max);
    // The range shifts until zero falls on a level.
    const float step = (max - min) / (highest - lowest),
                zero = std::round(std::clamp(lowest - min / step, lowest, highest));
    const float low = (lowest - zero) * step, high = (highest - zero) * step, inverse = 1 / step;
    for (int64_t i = range; i < count; i += ranges) {
      y[i] = is_unset ? 0 : std::floor((std::min(std::max(x[i], low), high) - low) * inverse + 0.5F) * step + low;
    }
  }
  return NNACL_OK;
}

#define NNACL_FAKE_QUANTIZE(name, sentence)                                                               \
  NNACL_OPERATOR(name, InferFakeQuantize, FakeQuantize, .summary = (sentence), .types = DataType_Float32, \
                 .inputs = {{"x"}, {"min"}, {"max"}}, .outputs = {{"y", kLikeInput}},                     \
                 .attributes = {kBits, kNarrowRange}, .cycles = 8)

NNACL_FAKE_QUANTIZE(FakeQuantWithMinMaxVars,
                    "Rounds to evenly spaced levels from min to max, shifted so that one is zero.");
NNACL_FAKE_QUANTIZE(FakeQuantWithMinMaxVarsPerChannel, "The same with a range for each index of the last axis.");

}  // namespace
}  // namespace nnacl
