#include "nnacl/ops/vision/suppression.h"

#include <cmath>

#include "nnacl/core/operator.h"
#include "nnacl/ops/common/sort.h"
#include "nnacl/ops/vision/detection.h"

namespace nnacl {
namespace {

enum Input : size_t { kBoxes, kScores, kLimit, kMaxOverlap, kMinScore };

// The extent of a box along its two axes.
struct Extent {
  Extent(const float* box, bool centred) {
    for (int axis = 0; axis < 2; ++axis) {
      low[axis] = centred ? box[axis] - box[axis + 2] / 2 : std::min(box[axis], box[axis + 2]);
      high[axis] = centred ? box[axis] + box[axis + 2] / 2 : std::max(box[axis], box[axis + 2]);
    }
  }

  float area() const { return (high[0] - low[0]) * (high[1] - low[1]); }
  // Intersection over union.
  float Overlap(const Extent& other) const {
    float shared = 1;
    for (int axis = 0; axis < 2; ++axis) {
      shared *= std::max(std::min(high[axis], other.high[axis]) - std::max(low[axis], other.low[axis]), 0.0F);
    }
    return shared > 0 ? shared / (area() + other.area() - shared) : 0;
  }

  std::array<float, 2> low, high;
};

Status InferSuppression(const Call& call) {
  call.SetType(DataType_Int64);
  const Tensor &boxes = call.input(kBoxes), &scores = call.input(kScores);
  if (scores.rank() != 3 || Shape{scores.dim(0), scores.dim(2), 4} != ShapeOf(boxes)) {
    return call.Fail("boxes {} and scores {} must be [batch,count,4] and [batch,classes,count]", boxes, scores);
  }
  for (const Tensor* setting : call.inputs.subspan(kLimit)) {
    if (setting && setting->count() != 1) return call.Fail("a limit or threshold has shape {}", *setting);
  }
  NNACL_TRY(call.ReserveScratch({scores.count() + scores.dim(2), sizeof(int64_t)}));
  return NNACL_INFER_INVALID;
}

Status Suppress(const Call& call) {
  const Tensor &scores = call.input(kScores), *min_score = call.optional_input(kMinScore);
  const int64_t limit = call.optional_input(kLimit) ? IndexAt(call.input(kLimit), 0) : 0;
  const float max_overlap = call.optional_input(kMaxOverlap) ? *call.input(kMaxOverlap).data<float>() : 0;
  if (!(max_overlap >= 0 && max_overlap <= 1)) return call.Fail("iou_threshold is {}, not from 0 to 1", max_overlap);
  const int64_t classes = scores.dim(1), count = scores.dim(2);
  // `kept` ends up with positions within the scores.
  int64_t *const candidates = call.scratch<int64_t>(), *const kept = candidates + count, *kept_end = kept;
  for (int64_t first = 0; first < scores.count() && !call.Stopped(count); first += count) {
    const float *boxes = call.input(kBoxes).data<float>() + first / (classes * count) * count * 4,
                *score = scores.data<float>() + first;
    int64_t* end = candidates;
    for (int64_t i = 0; i < count; ++i) {
      if (min_score ? score[i] > *min_score->data<float>() : !std::isnan(score[i])) *end++ = i;
    }
    end = Suppression{boxes, call.Get(kCentredBoxes), score, 1, max_overlap, limit}.Run(call, {candidates, end},
                                                                                        kept_end);
    for (; kept_end != end; ++kept_end) *kept_end += first;
  }
  NNACL_TRY(call.AllocateOutput(Shape{kept_end - kept, 3}));
  auto* y = call.output().data<int64_t>();
  for (const int64_t position : std::span(kept, kept_end)) {
    *y++ = position / count / classes;
    *y++ = position / count % classes;
    *y++ = position % count;
  }
  return NNACL_OK;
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
    const Extent best(boxes + *end * 4, centred);
    const auto covers = [&](int64_t rival) { return best.Overlap({boxes + rival * 4, centred}) > max_overlap; };
    if (std::none_of(kept, kept_end, covers)) *kept_end++ = *end;
  }
  return kept_end;
}

}  // namespace nnacl
