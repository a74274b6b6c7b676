#include "converter/ir/constants/cost.h"

#include <numeric>

#include "converter/ir/invocation.h"
#include "converter/ir/operator_rules.h"

namespace linnet::converter {
namespace {

// Allocating, writing and comparing one element of a result.
constexpr double kWorkOfElement = 10;

}  // namespace

double WorkOf(const nnacl::Call& call) {
  double work = kWorkOfCall;
  if (OperatorOf(call.type()).data_dependent_shape) {
    for (const nnacl::Tensor* input : call.inputs) work += input ? kWorkOfElement * input->count() : 0;
    return work;
  }
  for (const nnacl::Tensor* output : call.outputs) work += kWorkOfElement * output->count();
  const auto depth = RulesOf(call.type()).depth;
  return work + (depth ? depth(call) : OperatorOf(call.type()).cycles) * call.output().count();
}

}  // namespace linnet::converter
