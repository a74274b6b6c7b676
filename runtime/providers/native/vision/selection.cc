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
  const uint64_t size =
      scores.count() * sizeof(int64_t) + scores.dim(2) * (2 * sizeof(nnacl::Ranked) + kRowsOfBoxes * sizeof(float));
  return std::min<uint64_t>(size, PTRDIFF_MAX);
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

size_t NoScratch(const nnacl::Call& /*call*/) { return 0; }

// It lists the places in the first row without a branch for each flag, and skips eight zeros at once.
nnacl::Status FindNonZero(const nnacl::Call& call, const nnacl::Kernels& /*kernels*/) {
  const Tensor& x = call.input(0);
  const auto* flags = x.data<uint8_t>();
  const auto count = static_cast<uint32_t>(x.count());
  const auto eight_at = [&](uint32_t i) {
    uint64_t eight = 0;
    count - i >= sizeof eight ? std::memcpy(&eight, flags + i, sizeof eight)
                              : std::memcpy(&eight, flags + i, count - i);
    return eight;
  };
  // A one in each byte that is not zero. The product then adds the bytes up in its highest.
  constexpr uint64_t kOnes = 0x0101010101010101, kLowBits = 0x7F * kOnes;
  int64_t found = 0;
  for (uint32_t i = 0; i < count; i += 8) {
    const uint64_t eight = eight_at(i), ones = (eight | ((eight & kLowBits) + kLowBits)) >> 7 & kOnes;
    found += static_cast<int64_t>(ones * kOnes >> 56);
  }
  NNACL_TRY(call.AllocateOutput(nnacl::Shape{x.rank(), found}));
  if (x.rank() == 0) return NNACL_OK;
  const std::span places(call.output().data<int64_t>(), static_cast<size_t>(found));
  for (uint32_t i = 0, listed = 0; listed < found;) {
    const uint32_t stop = i + 8;
    for (i = eight_at(i) == 0 ? stop : i; i < stop && listed < found; listed += flags[i++] != 0) places[listed] = i;
  }
  for (int axis = x.rank() - 1; axis > 0; --axis) {
    int64_t* y = places.data() + axis * found;
    const auto size = static_cast<uint32_t>(x.dim(axis));
    for (int64_t& place : places) {
      const auto flat = static_cast<uint32_t>(place);
      *y++ = flat % size;
      place = flat / size;
    }
  }
  return NNACL_OK;
}

}  // namespace

constinit const EagerKernel kSuppression{"suppression", SuppressionScratch, Suppress, kName};
constinit const EagerKernel kNonZero{"non_zero", NoScratch, FindNonZero, kName};

}  // namespace linnet::native
