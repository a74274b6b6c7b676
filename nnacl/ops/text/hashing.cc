// Operators on FarmHash's fingerprints, as TensorFlow Lite defines them.
#include <farmhash.h>

#include <cstring>

#include "nnacl/core/operator.h"
#include "nnacl/ops/common/strings.h"

namespace nnacl {
namespace {

enum class Projection { kUnset, kSparse, kDense };
// Sparse packs the bits of each row of seeds into a number, in a range of its own. Dense gives each bit.
constexpr Choice<Projection> kProjection{"type", "unset sparse dense"};

Status InferProjection(const Call& call) {
  call.SetType(DataType_Int32);
  const Tensor &seeds = call.input(0), &features = call.input(1), *weights = call.optional_input(2);
  if (call.Get(kProjection) == Projection::kUnset) return call.Fail("attribute type must be sparse or dense");
  if (seeds.rank() != 2 || seeds.dim(1) > 32 || features.rank() == 0 ||
      (weights && weights->count() != features.dim(0))) {
    return call.Fail("the seeds {} must be [hashes, at most 32 bits], and each row of the features {} has one weight",
                     seeds, features);
  }
  return call.SetShape({call.Get(kProjection) == Projection::kSparse ? seeds.dim(0) : seeds.count()});
}

Status Project(const Call& call) {
  const Tensor &seeds = call.input(0), &features = call.input(1), *weights = call.optional_input(2);
  const size_t row_size = features.count(1, features.rank()) * SizeOf(features.dtype());
  char* key = nullptr;
  NNACL_TRY(call.AllocateBytes(sizeof(float) + row_size, key));
  const auto bit_of = [&](float seed) {
    if (call.Stopped(features.count(0, 1) + features.count())) return 0;
    std::memcpy(key, &seed, sizeof seed);
    double score = 0;
    for (int64_t row = 0; row < features.dim(0); ++row) {
      std::copy_n(features.data<char>() + row * row_size, row_size, key + sizeof seed);
      const auto fingerprint = static_cast<int64_t>(util::Fingerprint64(key, sizeof seed + row_size));
      score += (weights ? weights->data<float>()[row] : 1) * static_cast<double>(fingerprint);
    }
    return score > 0 ? 1 : 0;
  };
  auto* y = call.output().data<int32_t>();
  if (call.Get(kProjection) == Projection::kDense) {
    std::transform(seeds.data<float>(), seeds.data<float>() + seeds.count(), y, bit_of);
    return NNACL_OK;
  }
  for (int64_t hash = 0; hash < seeds.dim(0); ++hash) {
    auto number = static_cast<uint64_t>(hash);
    for (const float seed : std::span(seeds.data<float>() + hash * seeds.dim(1), seeds.dim(1)))
      number = 2 * number + bit_of(seed);
    y[hash] = static_cast<int32_t>(number);
  }
  return NNACL_OK;
}

NNACL_OPERATOR(
    LshProjection, InferProjection, Project,
    .summary = "For each seed, whether the weighted sum of the fingerprints of (seed, row of features) is positive.",
    .types = kNumbers | DataType_UInt8,
    .inputs = {{"seeds", 0, DataType_Float32}, {"features"}, {"weights", kOptional, DataType_Float32}},
    .outputs = {{"y"}}, .attributes = {kProjection}, .cycles = 4096);

// As in TensorFlow Lite, no grams give one feature of no weight.
Status InferFeatures(const Call& call) {
  call.SetType(DataType_Int32);
  call.SetType(DataType_Float32, 1);
  const int64_t count = std::max<int64_t>(call.input(0).count(), 1);
  NNACL_TRY(call.SetShape({count}));
  return call.SetShape({count}, 1);
}

Status ExtractFeatures(const Call& call) {
  constexpr uint64_t kFeatureCount = 1'000'000;
  for (int64_t i = 0; i < call.output().count(); ++i) {
    const std::string_view gram = i < call.input(0).count() ? TextAt(call.input(0), i) : "<S>";
    if (call.Stopped(1 + std::ssize(gram))) break;
    const bool has_words = gram != "<S>" && gram != "<E>" && gram != "<S> <E>";
    call.output().data<int32_t>()[i] = has_words ? static_cast<int32_t>(util::Fingerprint64(gram) % kFeatureCount) : 0;
    call.output(1).data<float>()[i] = has_words ? static_cast<float>(std::ranges::count(gram, ' ') + 1) : 0;
  }
  return NNACL_OK;
}

NNACL_OPERATOR(CustomExtractFeatures, InferFeatures, ExtractFeatures,
               .summary =
                   "Each n-gram's fingerprint modulo a million, and its number of words. Both are 0 for "
                   "CustomNormalize's marks alone.",
               .types = DataType_String, .inputs = {{"grams"}}, .outputs = {{"features"}, {"weights"}}, .cycles = 256);

}  // namespace
}  // namespace nnacl
