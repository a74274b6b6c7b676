// The attributes of the operators that reduce, search or scan along axes.
#ifndef NNACL_OPS_MATH_REDUCE_H_
#define NNACL_OPS_MATH_REDUCE_H_

#include "nnacl/core/strided.h"
#include "nnacl/ops/common/attributes.h"

namespace nnacl {

// These numbers are stored in files. A NaN among the elements makes every one of them NaN.
enum class ReduceMode { kSum, kMean, kProd, kMax, kMin, kLogSumExp, kSumSquares, kAbsSum };

inline constexpr Choice<ReduceMode> kReduceMode{"mode", "sum mean prod max min log_sum_exp sum_squares abs_sum"};
inline constexpr Flag kKeepDims{"keep_dims", false};

// ArgMaxFusion and ArgMinFusion: which of equal elements wins.
inline constexpr Flag kLastIndex{"last_index", false};
// TopKFusion.
inline constexpr Flag kSmallest{"smallest", false};
// CumSum and CumProd: leave each element out of its own total, and run from the end of the axis.
inline constexpr Flag kExclusive{"exclusive", false};
inline constexpr Flag kFromEnd{"from_end", false};

// Reduction, as Caffe numbers it.
enum class CaffeReduction { kSum = 1, kAbsSum, kSumSquares, kMean };
inline constexpr Int kCaffeReduction{"operation", 1};
inline constexpr Int kFirstReducedAxis{"axis", 0};
inline constexpr Float kCoefficient{"coeff", 1};
// ReduceStd and ReduceStdWithMean: divide by one less than the count.
inline constexpr Flag kUnbiased{"unbiased", true};
// ReduceStdWithMean: give 1 / sqrt(variance + epsilon).
inline constexpr Flag kInvert{"invert", false};

using AxisSet = std::array<bool, kMaxRank>;

// Which axes of input 0 a reduction takes. They are its last declared input.
Status ReducedAxes(const Call& call, AxisSet& reduced);

// The rule of a reduction, all of whose outputs have one shape.
Status InferReduced(const Call& call);

// The elements of a reduction's input, by the output that they go into.
class ReducedGroups {
 public:
  // For a node whose rule has run.
  explicit ReducedGroups(const Call& call);

  // Calls `visit(offset)` for each element of one output, in row-major order.
  template <typename Visit>
  void ForEachElement(int64_t output, const Visit& visit) const {
    int64_t first = 0;
    for (int axis = kept_.size() - 1; axis >= 0; output /= kept_[axis--])
      first += output % kept_[axis] * strides_[axis];
    ForEachIndex(rows_, [&](const Shape& row) {
      const int64_t start = first + OffsetOf(row, row_strides_), step = row_strides_.back();
      for (int64_t i = 0; i < length_; ++i) visit(start + i * step);
    });
  }

 private:
  Shape kept_, strides_, rows_, row_strides_;
  int64_t length_;
};

}  // namespace nnacl

#endif  // NNACL_OPS_MATH_REDUCE_H_
