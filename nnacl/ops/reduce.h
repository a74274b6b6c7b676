// The attributes of the operators that reduce, search or scan along axes.
#ifndef NNACL_OPS_REDUCE_H_
#define NNACL_OPS_REDUCE_H_

#include "nnacl/call.h"
#include "nnacl/ops/attributes.h"

namespace nnacl {

// These numbers are stored in files. A NaN among the elements makes every one of them NaN.
enum class ReduceMode { kSum, kMean, kProd, kMax, kMin, kLogSumExp };

inline constexpr Choice<ReduceMode> kReduceMode{"mode", "sum mean prod max min log_sum_exp"};
inline constexpr Flag kKeepDims{"keep_dims", false};

// ArgMaxFusion and ArgMinFusion: which of equal elements wins.
inline constexpr Flag kLastIndex{"last_index", false};
// TopKFusion.
inline constexpr Flag kSmallest{"smallest", false};
// CumSum and CumProd: leave each element out of its own total, and run from the end of the axis.
inline constexpr Flag kExclusive{"exclusive", false};
inline constexpr Flag kFromEnd{"from_end", false};

using AxisSet = std::array<bool, kMaxRank>;

// Which axes of its input a ReduceFusion node reduces.
Status ReducedAxes(const Call& call, AxisSet& reduced);

}  // namespace nnacl

#endif  // NNACL_OPS_REDUCE_H_
