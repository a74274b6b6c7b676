#include "runtime/dispatch/extremes.h"

#include <bit>

#include "runtime/dispatch/cost_model.h"

namespace linnet {
namespace {

struct ExtremesFinder {
  Extremes InRange(const float* data, int64_t count) const {
    // Fewer are read before another thread has heard of them.
    constexpr int64_t kMinPerThread = 16 << 10;
    const Partition parts(count, std::min<int64_t>(threads, count / kMinPerThread));
    std::atomic<Extremes> found = 0;
    pool.For(parts.parts(), threads, [&](int64_t part, int /*thread*/) {
      nnacl::MagnitudeRange range;
      kernels.FindMagnitudes(data + parts.begin(part), parts.end(part) - parts.begin(part), range);
      if (range.min < std::bit_cast<uint32_t>(0x1p-126F)) found |= kHasSubnormal;
      if (range.max > std::bit_cast<uint32_t>(kMaxOrdinary)) found |= kHasHuge;
    });
    return found;
  }

  // Over the axes from `first` on. Elements that fill a range, in whatever order, are read as that range.
  Extremes InAxes(const Tensor& tensor, int first, const float* data) const {
    int64_t low = 0, high = 0, count = 1;
    for (int axis = first; axis < tensor.rank(); ++axis) {
      if (tensor.stride(axis) == 0) continue;
      (tensor.stride(axis) < 0 ? low : high) += (tensor.dim(axis) - 1) * tensor.stride(axis);
      count *= tensor.dim(axis);
    }
    if (high - low < count) return InRange(data + low, high - low + 1);
    Extremes found = 0;
    for (int64_t i = 0; i < tensor.dim(first); ++i) found |= InAxes(tensor, first + 1, data + i * tensor.stride(first));
    return found;
  }

  const nnacl::Kernels& kernels;
  ThreadPool& pool;
  int threads;
};

}  // namespace

Extremes FindExtremes(const Tensor& tensor, const nnacl::Kernels& kernels, ThreadPool& pool, int threads) {
  if (tensor.count() == 0) return 0;
  const ExtremesFinder finder{kernels, pool, threads};
  if (tensor.format_ == Format_Plain) return finder.InAxes(tensor, 0, tensor.data<float>());
  return finder.InRange(tensor.data<float>(),
                        nnacl::RoundUp(tensor.dim(0), nnacl::kPanelWidth) * tensor.count(1, tensor.rank()));
}

}  // namespace linnet
