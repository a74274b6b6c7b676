#include "runtime/training/floats.h"

#include <algorithm>
#include <numeric>

#include "runtime/dispatch/cost_model.h"
#include "schema/container.h"

namespace linnet {
namespace {

// A fixed cut, so that sums do not depend on the threads.
constexpr int64_t kParts = 64;

// Calls `task(part, begin, end)`.
template <typename Task>
void ForEachPart(Context& context, size_t size, const Task& task) {
  constexpr double kWorkPerNumber = 8;
  const double work = kWorkPerNumber * static_cast<double>(size);
  const Partition parts(static_cast<int64_t>(size), kParts, kFloatsPerLine);
  const int threads = RepaysWaking(work, context.target) ? ThreadsFor(work, context.target) : 1;
  context.pool.Run(false, [&] {
    context.pool.For(parts.parts(), threads,
                     [&](int64_t part, int) { task(part, parts.begin(part), parts.end(part)); });
  });
}

}  // namespace

Layout::Layout(const Model& model) : trained_tensors_(model.training->trained()) {
  const Graph& main = model.graphs[0];
  for (const int32_t index : main.inputs.last(model.variables.size())) {
    firsts_.push_back(&main.values[index].tensor);
    const uint64_t end = starts_.back() + nnacl::RoundUp(firsts_.back()->count(), kFloatsPerLine);
    if (end > SIZE_MAX / 16) throw std::bad_alloc();
    starts_.push_back(end);
  }
}

Tensor Layout::TensorIn(std::span<const float> all, size_t index) const {
  return nnacl::MakeTensor(DataType_Float32, nnacl::ShapeOf(First(index)), all.data() + starts_[index]);
}

std::span<float> Floats::Get() {
  if (!buffer_.data()) std::fill_n(reinterpret_cast<float*>(buffer_.Reserve(size_ * sizeof(float))), size_, 0.0F);
  return span();
}

double SumOfSquares(Context& context, std::span<const float> numbers) {
  std::array<float, kParts> sums{};
  ForEachPart(context, numbers.size(), [&](int64_t part, int64_t begin, int64_t end) {
    context.target.kernels->ReduceEachRow(nnacl::Reduction::kSumSquares, {numbers.data() + begin}, 1, end - begin, 1,
                                          &sums[part]);
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

void Apply(Context& context, const nnacl::Update& update, size_t size) {
  ForEachPart(context, size,
              [&](int64_t, int64_t begin, int64_t end) { context.target.kernels->UpdateWeights(update, begin, end); });
}

void Blend(Context& context, std::span<float> target, std::span<const float> a, double a_weight,
           std::span<const float> b, double b_weight) {
  Apply(context,
        {.gradient = b.data(),
         .weight = {a.data(), target.data()},
         .rate = static_cast<float>(-b_weight),
         .shrink = static_cast<float>(a_weight)},
        target.size());
}

}  // namespace linnet
