// Keeps the best of each cluster of overlapping boxes.
#ifndef NNACL_OPS_VISION_SUPPRESSION_H_
#define NNACL_OPS_VISION_SUPPRESSION_H_

#include "nnacl/core/call.h"

namespace nnacl {

// The extent of a box along its two axes.
struct BoxExtent {
  BoxExtent(const float* box, bool centred) {
    for (int axis = 0; axis < 2; ++axis) {
      low[axis] = centred ? box[axis] - box[axis + 2] / 2 : std::min(box[axis], box[axis + 2]);
      high[axis] = centred ? box[axis] + box[axis + 2] / 2 : std::max(box[axis], box[axis + 2]);
    }
  }

  float area() const { return (high[0] - low[0]) * (high[1] - low[1]); }
  // Intersection over union.
  float Overlap(const BoxExtent& other) const {
    float shared = 1;
    for (int axis = 0; axis < 2; ++axis) {
      shared *= std::max(std::min(high[axis], other.high[axis]) - std::max(low[axis], other.low[axis]), 0.0F);
    }
    return shared > 0 ? shared / (area() + other.area() - shared) : 0;
  }

  std::array<float, 2> low, high;
};

// A call of NonMaxSuppression. A position counts through all its scores.
struct SuppressionCall {
  enum Input : size_t { kBoxes, kScores, kLimit, kMaxOverlap, kMinScore };

  Status Read();
  const float* BoxesOf(int64_t position) const {
    const Tensor& scores = call.input(kScores);
    return call.input(kBoxes).data<float>() + position / scores.count(1, 3) * scores.dim(2) * 4;
  }
  Status Write(std::span<const int64_t> kept) const;

  const Call& call;
  int64_t limit = 0;
  float max_overlap = 0;
  const float* min_score = nullptr;
};

struct Suppression {
  // Stores the indices of the boxes that are kept, the best first, and returns the end of those. `candidates` lists
  // the boxes that take part, and is reordered.
  int64_t* Run(const Call& call, std::span<int64_t> candidates, int64_t* kept) const;

  // Four numbers each: two opposite corners, or a centre and a size.
  const float* boxes;
  bool centred;
  const float* scores;
  int64_t score_stride;
  // A box goes if its intersection over union with a better one is above this.
  float max_overlap;
  int64_t limit;
};

}  // namespace nnacl

#endif  // NNACL_OPS_VISION_SUPPRESSION_H_
