// Keeps the best of each cluster of overlapping boxes.
#ifndef NNACL_OPS_VISION_SUPPRESSION_H_
#define NNACL_OPS_VISION_SUPPRESSION_H_

#include "nnacl/core/call.h"

namespace nnacl {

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
