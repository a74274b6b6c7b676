#include "converter/ir/constants/cost.h"

#include <numeric>

#include "converter/ir/invocation.h"
#include "nnacl/ops/nn/window.h"

namespace linnet::converter {
namespace {

// Allocating, writing and comparing one element of a result.
constexpr double kWorkOfElement = 10;

// The multiplications, or the like, that go into one element of the first output.
double DepthOf(const nnacl::Call& call) {
  const auto size = [&](size_t input, int axis) { return static_cast<double>(call.input(input).dim(axis)); };
  const auto share = [&](size_t input, int64_t parts) {
    return static_cast<double>(call.input(input).count()) / std::max<int64_t>(parts, 1);
  };
  switch (call.type()) {
    case PrimType_Conv2DFusion:
    case PrimType_Conv2dTransposeFusion:
    case PrimType_FullConnection:
    case PrimType_QuantizedConv:
    case PrimType_QuantizedFullConnection:
    case PrimType_BlockedFullConnection:
    case PrimType_RNN:
    case PrimType_GRU:
    case PrimType_LSTM:
      return share(1, call.output().dim(-1));
    case PrimType_MatMulFusion:
      return size(0, -1);
    case PrimType_ScaledAttention:
      return 2 * size(1, 2);
    case PrimType_MaxPoolFusion:
    case PrimType_AvgPoolFusion:
      return std::reduce(call.Get(nnacl::kKernel).begin(), call.Get(nnacl::kKernel).end(), 1.0,
                         std::multiplies<double>());
    default:
      const nnacl::Operator& op = OperatorOf(call.type());
      return op.fusion == nnacl::Fusion::kReduction ? 2 * share(0, call.output().count()) : op.cycles;
  }
}

}  // namespace

double WorkOf(const nnacl::Call& call) {
  double work = kWorkOfCall;
  if (OperatorOf(call.type()).data_dependent_shape) {
    for (const nnacl::Tensor* input : call.inputs) work += input ? kWorkOfElement * input->count() : 0;
    return work;
  }
  for (const nnacl::Tensor* output : call.outputs) work += kWorkOfElement * output->count();
  return work + DepthOf(call) * call.output().count();
}

}  // namespace linnet::converter
