#include "nnacl/ops/vision/suppression.h"

#include <cmath>

#include "nnacl/core/operator.h"
#include "nnacl/ops/common/sort.h"
#include "nnacl/ops/vision/detection.h"

namespace nnacl {
namespace {

constexpr size_t kBoxes = SuppressionCall::kBoxes, kScores = SuppressionCall::kScores;

Status InferSuppression(const Call& call) {
  call.SetType(DataType_Int64);
  const Tensor &boxes = call.input(kBoxes), &scores = call.input(kScores);
  if (scores.rank() != 3 || Shape{scores.dim(0), scores.dim(2), 4} != ShapeOf(boxes)) {
    return call.Fail("boxes {} and scores {} must be [batch,count,4] and [batch,classes,count]", boxes, scores);
  }
  for (const Tensor* setting : call.inputs.subspan(SuppressionCall::kLimit)) {
    if (setting && setting->count() != 1) return call.Fail("a limit or threshold has shape {}", *setting);
  }
  NNACL_TRY(call.ReserveScratch({scores.count() + scores.dim(2), sizeof(int64_t)}));
  return NNACL_INFER_INVALID;
}

Status Suppress(const Call& call) {
  SuppressionCall suppression{call};
  NNACL_TRY(suppression.Read());
  const Tensor& scores = call.input(kScores);
  const int64_t count = scores.dim(2);
  int64_t *const candidates = call.scratch<int64_t>(), *const kept = candidates + count, *kept_end = kept;
  for (int64_t first = 0; first < scores.count() && !call.Stopped(count); first += count) {
    const float* score = scores.data<float>() + first;
    int64_t* end = candidates;
    for (int64_t i = 0; i < count; ++i) {
      if (suppression.min_score ? score[i] > *suppression.min_score : !std::isnan(score[i])) *end++ = i;
    }
    end = Suppression{suppression.BoxesOf(first), call.Get(kCentredBoxes), score, 1,
                      suppression.max_overlap,    suppression.limit}
              .Run(call, {candidates, end}, kept_end);
    for (; kept_end != end; ++kept_end) *kept_end += first;
  }
  return suppression.Write({kept, kept_end});
}

NNACL_OPERATOR(NonMaxSuppression, InferSuppression, Suppress,
               .summary = "Gives (image, class, box) for the best boxes that overlap no better one too much.",
               .types = DataType_Float32,
               .inputs = {{"boxes"},
                          {"scores"},
                          {"limit", kOptional, kIndices},
                          {"iou_threshold", kOptional},
                          {"score_threshold", kOptional}},
               .outputs = {{"kept"}}, .attributes = {kCentredBoxes}, .data_dependent_shape = true);

}  // namespace

Status SuppressionCall::Read() {
  if (const Tensor* given = call.optional_input(kLimit)) limit = IndexAt(*given, 0);
  if (const Tensor* given = call.optional_input(kMaxOverlap)) max_overlap = *given->data<float>();
  if (const Tensor* given = call.optional_input(kMinScore)) min_score = given->data<float>();
  return max_overlap >= 0 && max_overlap <= 1 ? NNACL_OK
                                              : call.Fail("iou_threshold is {}, not from 0 to 1", max_overlap);
}

Status SuppressionCall::Write(std::span<const int64_t> kept) const {
  NNACL_TRY(call.AllocateOutput(Shape{std::ssize(kept), 3}));
  const int64_t classes = call.input(kScores).dim(1), count = call.input(kScores).dim(2);
  auto* y = call.output().data<int64_t>();
  for (const int64_t position : kept) {
    *y++ = position / count / classes;
    *y++ = position / count % classes;
    *y++ = position % count;
  }
  return NNACL_OK;
}

int64_t* Suppression::Run(const Call& call, std::span<int64_t> candidates, int64_t* kept) const {
  const auto is_worse = [&](int64_t a, int64_t b) {
    const float first = scores[a * score_stride], second = scores[b * score_stride];
    return first < second || (first == second && a > b);
  };
  std::ranges::make_heap(candidates, is_worse);
  int64_t* kept_end = kept;
  for (auto end = candidates.end();
       end != candidates.begin() && kept_end - kept < limit && !call.Stopped(kHeapOperations + (kept_end - kept));) {
    std::pop_heap(candidates.begin(), end--, is_worse);
    const BoxExtent best(boxes + *end * 4, centred);
    const auto covers = [&](int64_t rival) { return best.Overlap({boxes + rival * 4, centred}) > max_overlap; };
    if (std::none_of(kept, kept_end, covers)) *kept_end++ = *end;
  }
  return kept_end;
}

}  // namespace nnacl
