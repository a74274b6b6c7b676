// The operators that reach beyond a training graph, or hold its gradients back.
#include <cmath>

#include "nnacl/core/strided.h"
#include "nnacl/ops/common/indices.h"
#include "nnacl/ops/training/training.h"

namespace nnacl {
namespace {

NNACL_OPERATOR(StopGradient, InferLikeInput, CopyInput, .summary = "Passes x on, and no gradient back.",
               .types = kFloats, .inputs = {{"x"}}, .outputs = {{"y", kLikeInput}}, .trains = true);

Status AllReduce(const Call& call) {
  NNACL_TRY(CopyInput(call));
  Tensor& y = call.output();
  const auto all_reduce = call.context->all_reduce_;
  if (!all_reduce || all_reduce(call.context, y.data<float>(), y.count()) == NNACL_OK) return NNACL_OK;
  return call.Fail("the application's collective failed");
}

NNACL_OPERATOR(AllReduce, InferLikeInput, AllReduce,
               .summary = "The sum of x over all devices, by the application's collective.", .types = DataType_Float32,
               .inputs = {{"x"}}, .outputs = {{"y", kLikeInput}}, .impure = true, .trains = true);

constexpr Int kBuckets{"buckets", 30};
// A bucket is its lower edge, its upper edge and its count.
using Bucket = std::array<float, 3>;

Status InferSummary(const Call& call) {
  if (call.type() == PrimType_ScalarSummary) NNACL_TRY(CheckSingle(call, {0}));
  if (call.Get(kBuckets) < 1) return call.Fail("it has {} buckets", call.Get(kBuckets));
  NNACL_TRY(call.ReserveScratch({call.Get(kBuckets), sizeof(Bucket) + sizeof(int64_t)}));
  return InferLikeInput(call);
}

Tensor Histogram(const Call& call) {
  const std::span x(call.input(0).data<float>(), call.input(0).count());
  const std::span counts(call.scratch<int64_t>(), call.Get(kBuckets));
  auto* buckets = reinterpret_cast<Bucket*>(counts.data() + counts.size());
  const auto size = static_cast<double>(counts.size());
  double low = INFINITY, high = -INFINITY;
  for (const double value : x) {
    if (std::isfinite(value)) low = std::min(low, value), high = std::max(high, value);
  }
  if (low > high) low = high = 0;
  std::ranges::fill(counts, 0);
  for (const double value : x) {
    if (std::isfinite(value))
      ++counts[value == high ? counts.size() - 1
                             : static_cast<size_t>(std::min((value - low) / (high - low) * size, size - 1))];
  }
  const auto edge = [&](size_t index) {
    return static_cast<float>(low + (high - low) * static_cast<double>(index) / size);
  };
  for (size_t i = 0; i < counts.size(); ++i) buckets[i] = {edge(i), edge(i + 1), static_cast<float>(counts[i])};
  return MakeTensor(DataType_Float32, Shape{std::ssize(counts), 3}, buckets);
}

Status Summarize(const Call& call) {
  NNACL_TRY(CopyInput(call));
  if (!call.context->summarize_) return NNACL_OK;
  const Tensor summary = call.type() == PrimType_HistogramSummary ? Histogram(call)
                         : call.type() == PrimType_ScalarSummary ? MakeTensor(DataType_Float32, {}, call.input(0).data_)
                                                                 : call.input(0);
  const std::string_view tag = call.Get(kTag);
  return static_cast<Status>(call.context->summarize_(call.context, {tag.data(), tag.size()}, &summary));
}

#define NNACL_SUMMARY(name, sentence, ...)                                                                           \
  NNACL_OPERATOR(name, InferSummary, Summarize, .summary = (sentence), .types = DataType_Float32, .inputs = {{"x"}}, \
                 .outputs = {{"y", kLikeInput}}, .attributes = {kTag, __VA_ARGS__}, .impure = true,                  \
                 .has_effect = true, .trains = true)

NNACL_SUMMARY(ScalarSummary, "Shows one number to the application, as a scalar, and passes it on.");
NNACL_SUMMARY(TensorSummary, "The same for a tensor.");
NNACL_SUMMARY(HistogramSummary,
              "Shows rows of (from, to, count) for even buckets over the finite elements, and passes x on.", kBuckets);

}  // namespace
}  // namespace nnacl
