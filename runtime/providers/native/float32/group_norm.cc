// Group normalisation. Its sums for each channel lie in memory, and would not fit in float16.
//
//   for each chunk of an item's rows      the mean of each column, and while it is in cache, the deviations from that
//   for each group                        combine those in float64
//   for each chunk                        normalise, and apply an activation that follows
#include <cmath>
#include <numeric>

#include "nnacl/core/strided.h"
#include "nnacl/ops/math/activation.h"
#include "runtime/providers/native/ops/norm.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

bool IsActivatedNext(std::span<const Step> steps) {
  return steps.size() > 1 && steps[1].op->type == PrimType_Activation && steps[0].last_reader == steps[1].index &&
         steps[1].inputs[0] == steps[0].outputs[0] && nnacl::IsContiguous(*steps[1].outputs[0]);
}

class GroupNorm final : public NativeKernel {
 public:
  GroupNorm(std::span<const Step> run, const Target& target)
      : NativeKernel("group_norm", target, WorkOfNorm(run[0])),
        call_(run[0].call()),
        y_(*run.back().outputs[0]),
        activation_(run.size() > 1 ? nnacl::ActivationOf(run[1].call()) : nnacl::Activation()),
        shares_items_(x_.dim(0) >= min_tasks_) {
    steps = run.size();
    if (steps > 1) unstored = {run[0].outputs[0]};
    OfferInput(*this, run[0]);
    const int64_t statistics = (chunks_ + 1) * kRowsOfStatistics * width_;
    shares_items_ ? Reserve(statistics) : ReserveShared(statistics);
  }

  nnacl::Status Run(const Workspace& workspace) override {
    if (shares_items_) {
      return ForEach(workspace, x_.dim(0), [&](int64_t item, float* scratch) {
        Normalize(item, scratch, [&](const auto& visit) {
          for (int64_t chunk = 0; chunk < chunks_; ++chunk) visit(chunk);
        });
      });
    }
    for (int64_t item = 0; item < x_.dim(0); ++item) {
      Normalize(item, reinterpret_cast<float*>(workspace.scratch), [&](const auto& visit) {
        ForRanges(workspace, chunks_, [&](int64_t begin, int64_t end, float* /*scratch*/) {
          while (begin < end) visit(begin++);
        });
      });
    }
    return NNACL_OK;
  }

 private:
  // For each chunk: means, sums of deviations, and sums of their squares. After those: means, gains and shifts.
  static constexpr int64_t kRowsOfStatistics = 3;

  // Enough to repay the scalar work on each column, and few enough for sums in float32. Threads have no say in it, so
  // they do not change the order of any sum.
  static constexpr int64_t kRowsPerChunk = 256;

  struct Chunk {
    int64_t start, rows, columns;
  };

  // A row is as many pixels as fill whole vectors, where that stays short.
  static int64_t WidthOf(int64_t channels, int64_t places) {
    constexpr int64_t kMaxWidth = 256;
    const int64_t width = std::lcm(channels, kFloatsPerLine);
    return width <= std::min(kMaxWidth, channels * places) ? width : channels;
  }

  // The pixels that fill no whole row are the last chunk.
  Chunk ChunkAt(int64_t index) const {
    const int64_t row = index * kRowsPerChunk;
    return row < rows_ ? Chunk{row * width_, std::min(kRowsPerChunk, rows_ - row), width_}
                       : Chunk{rows_ * width_, 1, size_ % width_};
  }

  template <typename ForEachChunk>
  void Normalize(int64_t item, float* statistics, const ForEachChunk& for_each_chunk) const {
    const float* x = ElementsOf(&x_) + item * size_;
    for_each_chunk([&](int64_t index) {
      const auto [start, rows, columns] = ChunkAt(index);
      float* means = statistics + index * kRowsOfStatistics * width_;
      kernels_.ReduceEachColumn(nnacl::Reduction::kSum, {x + start, width_}, rows, columns,
                                1 / static_cast<float>(rows), means);
      kernels_.SumDeviations({x + start, width_}, rows, columns, means, means + width_, means + 2 * width_);
    });
    float* means = statistics + chunks_ * kRowsOfStatistics * width_;
    for (int64_t first = 0; first < channels_; first += group_) Combine(statistics, first, means);
    for_each_chunk([&](int64_t index) {
      const auto [start, rows, columns] = ChunkAt(index);
      const Block y{y_.data<float>() + item * size_ + start, width_, rows, columns};
      kernels_.StandardizeColumns({x + start, width_}, means, means + width_, means + 2 * width_, y);
      if (activation_.kind != nnacl::ActivationKind::kNone) kernels_.Activate(activation_, {y.data, width_}, y);
    });
  }

  // For the group that starts at a channel.
  void Combine(const float* statistics, int64_t first, float* results) const {
    // Offsets from a mean within the group are small, so that the squares cancel little.
    const double origin = statistics[first];
    double sum = 0, squares = 0;
    for (int64_t index = 0; index < chunks_; ++index, statistics += kRowsOfStatistics * width_) {
      const Chunk chunk = ChunkAt(index);
      const auto rows = static_cast<double>(chunk.rows);
      for (int64_t pixel = first; pixel < chunk.columns; pixel += channels_) {
        for (const float* column = statistics + pixel; column < statistics + pixel + group_; ++column) {
          const double offset = *column - origin, deviations = column[width_];
          sum += rows * offset + deviations;
          squares += column[2 * width_] + (2 * deviations + rows * offset) * offset;
        }
      }
    }
    const double count = static_cast<double>(size_) / static_cast<double>(channels_) * static_cast<double>(group_),
                 offset = sum / count,
                 inverse = 1 / std::sqrt(std::max(squares / count - offset * offset, 0.0) + epsilon_);
    const auto mean = static_cast<float>(origin + offset);
    // What rounding has taken from the mean.
    const double rest = origin - mean + offset;
    for (int64_t c = first; c < first + group_; ++c) {
      const auto gain = static_cast<float>((scale_ ? ElementsOf(scale_)[c] : 1) * inverse),
                 shift = static_cast<float>((bias_ ? ElementsOf(bias_)[c] : 0) - (std::isinf(gain) ? 0 : gain * rest));
      for (float* column = results + c; column < results + width_; column += channels_) {
        *column = mean;
        column[width_] = gain;
        column[2 * width_] = shift;
      }
    }
  }

  const nnacl::Call call_;
  const Tensor &x_ = call_.input(0), *scale_ = call_.optional_input(1), *bias_ = call_.optional_input(2);
  Tensor& y_;
  const nnacl::Activation activation_;
  const bool shares_items_;
  const float epsilon_ = call_.Get(nnacl::kEpsilon);
  const int64_t channels_ = x_.dim(-1), group_ = channels_ / call_.Get(nnacl::kGroups), size_ = x_.count(1, x_.rank()),
                width_ = WidthOf(channels_, size_ / channels_), rows_ = size_ / width_;
  const int64_t chunks_ = CeilDiv(rows_, kRowsPerChunk) + (size_ % width_ > 0);
};

std::unique_ptr<Kernel> BindGroupNorm(std::span<const Step> steps, const Target& target) {
  return std::make_unique<GroupNorm>(steps.first(IsActivatedNext(steps) ? 2 : 1), target);
}

LINNET_KERNEL(GroupNormFusion, DataType_Float32, Format_Plain, BindGroupNorm);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
