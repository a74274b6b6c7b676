// NonMaxSuppression and NonZero, whose results have a length that depends on the data.
#include <cstring>

#include "nnacl/ops/vision/detection.h"
#include "nnacl/ops/vision/suppression.h"
#include "runtime/providers/native/provider.h"

namespace linnet::native {
namespace {

using nnacl::SuppressionCall;

constexpr int64_t kRowsOfBoxes = 5;

// The positions that are kept, then the candidates of one class, and the boxes that it keeps.
size_t SuppressionScratch(const nnacl::Call& call) {
  const Tensor& scores = call.input(SuppressionCall::kScores);
  return scores.count() * sizeof(int64_t) + scores.dim(2) * (2 * sizeof(nnacl::Ranked) + kRowsOfBoxes * sizeof(float));
}

// The candidates are sorted once, and each is held against a vector of kept boxes at a time.
nnacl::Status Suppress(const nnacl::Call& call, const nnacl::Kernels& kernels) {
  SuppressionCall suppression{call};
  NNACL_TRY(suppression.Read());
  const Tensor& scores = call.input(SuppressionCall::kScores);
  const int64_t count = scores.dim(2);
  const bool is_centred = call.Get(nnacl::kCentredBoxes);
  int64_t *const kept = call.scratch<int64_t>(), *kept_end = kept;
  auto* const candidates = reinterpret_cast<nnacl::Ranked*>(kept + scores.count());
  auto* const rows = reinterpret_cast<float*>(candidates + 2 * count);
  for (int64_t first = 0; first < scores.count() && !call.Stopped(count); first += count) {
    int64_t found = 0;
    kernels.Rank({.x = scores.data<float>() + first,
                  .size = count,
                  .count = count,
                  .leaves_out_nan = true,
                  .floor = suppression.min_score,
                  .items = candidates},
                 found);
    const float* boxes = suppression.BoxesOf(first);
    nnacl::Boxes better{rows, count, 0};
    for (int64_t i = 0; i < found && better.count < suppression.limit && !call.Stopped(1 + better.count); ++i) {
      const nnacl::BoxExtent box(boxes + int64_t{candidates[i].index} * 4, is_centred);
      float* column = rows + better.count;
      for (const float number : {box.low[0], box.low[1], box.high[0], box.high[1], box.area()})
        *std::exchange(column, column + count) = number;
      bool overlaps = false;
      kernels.FindOverlap(better, rows + better.count, suppression.max_overlap, overlaps);
      if (overlaps) continue;
      *kept_end++ = first + candidates[i].index;
      ++better.count;
    }
  }
  return suppression.Write({kept, kept_end});
}

size_t NonZeroScratch(const nnacl::Call& call) { return (call.input(0).count() + 1) * sizeof(uint32_t); }

// It lists the places without a branch for each flag, and skips eight zeros at once.
nnacl::Status FindNonZero(const nnacl::Call& call, const nnacl::Kernels& /*kernels*/) {
  const Tensor& x = call.input(0);
  const auto* flags = x.data<uint8_t>();
  uint32_t *const places = call.scratch<uint32_t>(), *end = places;
  for (uint32_t i = 0, count = x.count(); i < count;) {
    uint64_t eight = 1;
    if (count - i >= sizeof eight) std::memcpy(&eight, flags + i, sizeof eight);
    const uint32_t stop = std::min<uint32_t>(i + sizeof eight, count);
    for (i = eight == 0 ? stop : i; i < stop; end += flags[i++] != 0) *end = i;
  }
  NNACL_TRY(call.AllocateOutput(nnacl::Shape{x.rank(), end - places}));
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    int64_t* y = call.output().data<int64_t>() + axis * (end - places);
    const auto size = static_cast<uint32_t>(x.dim(axis));
    for (uint32_t& place : std::span(places, end)) *y++ = std::exchange(place, place / size) % size;
  }
  return NNACL_OK;
}

}  // namespace

constinit const EagerKernel kSuppression{"suppression", SuppressionScratch, Suppress, kName};
constinit const EagerKernel kNonZero{"non_zero", NonZeroScratch, FindNonZero, kName};

}  // namespace linnet::native
