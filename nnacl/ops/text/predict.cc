// CustomPredict: the last step of TensorFlow Lite's smart-reply models.
#include "nnacl/core/operator.h"

namespace nnacl {
namespace {

constexpr Int kReplyCount{"output_num", kRequired};
constexpr Float kMinWeight{"weight_threshold", 0};

struct Vote {
  int32_t label;
  float weight;
};

Status InferPrediction(const Call& call) {
  call.SetType(DataType_Float32, 1);
  const Tensor &keys = call.input(1), &labels = call.input(2), &weights = call.input(3);
  if (labels.rank() != 2 || keys.count() != labels.dim(0) || !SameShape(labels, weights)) {
    return call.Fail("the keys {}, labels {} and weights {} must be [n], [n,m] and [n,m]", keys, labels, weights);
  }
  NNACL_TRY(call.ReserveScratch({call.input(0).count(), labels.dim(1), sizeof(Vote)}));
  NNACL_TRY(call.SetShape({call.Get(kReplyCount)}));
  return call.SetShape({call.Get(kReplyCount)}, 1);
}

Status Predict(const Call& call) {
  const std::span features(call.input(0).data<int32_t>(), call.input(0).count()),
      keys(call.input(1).data<int32_t>(), call.input(1).count());
  const int64_t each = call.input(2).dim(1);
  Vote *const votes = call.scratch<Vote>(), *end = votes;
  for (const int32_t feature : features) {
    const int64_t row = std::ranges::lower_bound(keys, feature) - keys.begin();
    if (row == std::ssize(keys) || keys[row] != feature) continue;
    for (int64_t i = row * each; i < (row + 1) * each; ++i) {
      *end++ = {call.input(2).data<int32_t>()[i], call.input(3).data<float>()[i] / static_cast<float>(features.size())};
    }
  }
  std::ranges::sort(votes, end, {}, &Vote::label);
  Vote* totals_end = votes;
  for (const Vote* vote = votes; vote != end;) {
    Vote total{vote->label, 0};
    for (; vote != end && vote->label == total.label; ++vote) total.weight += vote->weight;
    if (total.weight >= call.Get(kMinWeight)) *totals_end++ = total;
  }
  std::ranges::sort(votes, totals_end, {}, [](const Vote& total) { return std::pair(-total.weight, total.label); });
  for (int64_t i = 0; i < call.output().count(); ++i) {
    const Vote reply = i < totals_end - votes ? votes[i] : Vote{-1, 0};
    call.output().data<int32_t>()[i] = reply.label;
    call.output(1).data<float>()[i] = reply.weight;
  }
  return NNACL_OK;
}

NNACL_OPERATOR(
    CustomPredict, InferPrediction, Predict,
    .summary = "Looks features up among ascending keys, and gives the labels of the highest mean weight, then -1s.",
    .types = DataType_Int32, .inputs = {{"features"}, {"keys"}, {"labels"}, {"weights", 0, DataType_Float32}},
    .outputs = {{"labels"}, {"weights"}}, .attributes = {kReplyCount, kMinWeight}, .cycles = 256);

}  // namespace
}  // namespace nnacl
