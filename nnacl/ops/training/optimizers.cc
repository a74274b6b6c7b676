#include "nnacl/ops/training/optimizers.h"

#include <cmath>
#include <utility>

#include "nnacl/core/operator.h"
#include "nnacl/ops/common/indices.h"

namespace nnacl {
namespace {

constexpr size_t kNone = 16;
// SGD's flag.
constexpr size_t kIsFirst = 5;

// Where the operands are. The outputs are the next values of the first four, in that order.
struct Operands {
  size_t weight, velocity, squares, mean, gradient, rate;
};

Operands OperandsOf(PrimType type) {
  // clang-format off
  switch (type) {
    case PrimType_SGD:             return {0, 3, kNone, kNone, 1, 2};
    case PrimType_ApplyMomentum:   return {0, 1, kNone, kNone, 3, 2};
    case PrimType_Adam:            return {0, 1, 2,     kNone, 9, 5};
    case PrimType_AdamWeightDecay: return {0, 1, 2,     kNone, 8, 3};
    default:                       return {0, 1, 2,     3,     4, 5};
  }
  // clang-format on
}

Status InferUpdate(const Call& call) {
  const Operands at = OperandsOf(call.type());
  const std::array arrays{at.weight, at.velocity, at.squares, at.mean, at.gradient};
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    // MindSpore gives the flag the shape of the weight.
    if (call.type() == PrimType_SGD && i == kIsFirst && call.input(i).count() > 0) continue;
    if (std::ranges::count(arrays, i) == 0) {
      NNACL_TRY(CheckSingle(call, {i}));
    } else if (!SameShape(call.input(i), call.input(0))) {
      return call.Fail("{} is {}, but the weight is {}", FindOperator(call.type())->input(i).name, call.input(i),
                       call.input(0));
    }
  }
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    const bool is_flag = call.type() == PrimType_SGD && i == 2;
    NNACL_TRY(call.SetShape(ShapeOf(call.input(is_flag ? kIsFirst : 0)), i));
  }
  return NNACL_OK;
}

Status Optimize(const Call& call) {
  const Update u = BeginUpdate(call);
  for (int64_t i = 0; i < call.input(0).count(); ++i) {
    const auto blend = [i](const OptimizerState& kept, double keep, double fresh) -> double {
      return kept.after[i] = static_cast<float>(keep * kept.before[i] + fresh);
    };
    const double weight = u.weight.before[i];
    double g = double{u.gain} * u.gradient[i] + u.penalty * weight, spread = 1;
    if (u.squares.after) {
      const double share = g * (1 - u.smoothing), mean = u.mean.after ? blend(u.mean, u.smoothing, share) : 0;
      spread = std::sqrt(std::max(blend(u.squares, u.smoothing, share * g) - mean * mean, 0.0)) + u.epsilon;
    }
    if (u.mean.after) g /= std::exchange(spread, 1);
    g = u.ahead * blend(u.velocity, u.keep, u.admit * g) + u.now * g;
    u.weight.after[i] = static_cast<float>(u.shrink * weight - u.rate * g / spread);
  }
  return NNACL_OK;
}

#define NNACL_OPTIMIZER(name, sentence, ...)                                                                 \
  NNACL_OPERATOR(name, InferUpdate, Optimize, .summary = (sentence), .types = DataType_Float32, __VA_ARGS__, \
                 .cycles = 8, .trains = true)

NNACL_OPTIMIZER(SGD,
                "Gradient descent with momentum. While is_first starts with a number above 0, the accumulator starts "
                "as the gradient.",
                .inputs = {{"weight", kUpdated},
                           {"gradient"},
                           {"rate"},
                           {"accumulator", kUpdated},
                           {"momentum"},
                           {"is_first", kUpdated}},
                .outputs = {{"weight", kUpdated}, {"accumulator", kUpdated}, {"is_first", kUpdated}},
                .attributes = {kNesterov, kDampening, kWeightDecay});
NNACL_OPTIMIZER(ApplyMomentum, "Gradient descent with momentum.",
                .inputs = {{"weight", kUpdated}, {"accumulator", kUpdated}, {"rate"}, {"gradient"}, {"momentum"}},
                .outputs = {{"weight", kUpdated}, {"accumulator", kUpdated}}, .attributes = {kNesterov});
NNACL_OPTIMIZER(Adam,
                "Adam, with its corrections in the rate: weight -= rate * sqrt(1 - beta2_power) / (1 - beta1_power) * "
                "m / (sqrt(v) + epsilon).",
                .inputs = {{"weight", kUpdated},
                           {"m", kUpdated},
                           {"v", kUpdated},
                           {"beta1_power"},
                           {"beta2_power"},
                           {"rate"},
                           {"beta1"},
                           {"beta2"},
                           {"epsilon"},
                           {"gradient"}},
                .outputs = {{"weight", kUpdated}, {"m", kUpdated}, {"v", kUpdated}}, .attributes = {kNesterov});
NNACL_OPTIMIZER(AdamWeightDecay,
                "Adam without corrections: weight -= rate * (m / (sqrt(v) + epsilon) + decay * weight).",
                .inputs = {{"weight", kUpdated},
                           {"m", kUpdated},
                           {"v", kUpdated},
                           {"rate"},
                           {"beta1"},
                           {"beta2"},
                           {"epsilon"},
                           {"decay"},
                           {"gradient"}},
                .outputs = {{"weight", kUpdated}, {"m", kUpdated}, {"v", kUpdated}});
NNACL_OPTIMIZER(CenteredRMSProp, "Momentum on the gradient over (its running deviation + epsilon), as in PyTorch.",
                .inputs = {{"weight", kUpdated},
                           {"accumulator", kUpdated},
                           {"mean_square", kUpdated},
                           {"mean", kUpdated},
                           {"gradient"},
                           {"rate"},
                           {"rho"},
                           {"momentum"},
                           {"epsilon"}},
                .outputs = {
                    {"weight", kUpdated}, {"accumulator", kUpdated}, {"mean_square", kUpdated}, {"mean", kUpdated}});

}  // namespace

void UseAdam(float beta1, float beta2, Update& update) {
  update.keep = beta1;
  update.admit = 1 - beta1;
  update.smoothing = beta2;
}

Update BeginUpdate(const Call& call) {
  const Operands at = OperandsOf(call.type());
  const auto number = [&](size_t input) { return *call.input(input).data<float>(); };
  const auto kept = [&](size_t input, size_t output) {
    return input == kNone ? OptimizerState()
                          : OptimizerState{call.input(input).data<float>(), call.output(output).data<float>()};
  };
  Update update{call.input(at.gradient).data<float>(),
                kept(at.weight, 0),
                kept(at.velocity, 1),
                kept(at.squares, 2),
                kept(at.mean, 3),
                number(at.rate)};
  if (call.type() == PrimType_Adam) {
    UseAdam(number(6), number(7), update);
    update.rate *= std::sqrt(1 - number(4)) / (1 - number(3));
    update.epsilon = number(8);
  } else if (call.type() == PrimType_AdamWeightDecay) {
    UseAdam(number(4), number(5), update);
    update.epsilon = number(6);
    update.shrink = 1 - update.rate * number(7);
  } else if (call.type() == PrimType_CenteredRMSProp) {
    update.smoothing = number(6);
    update.keep = number(7);
    update.epsilon = number(8);
  } else {
    update.keep = number(4);
  }
  if (call.Get(kNesterov)) {
    update.ahead = update.keep;
    update.now = update.admit;
  }
  if (call.type() == PrimType_SGD) {
    update.penalty = call.Get(kWeightDecay);
    if (number(kIsFirst) > 0) update.keep = 0;
    if (update.keep != 0) update.admit = 1 - call.Get(kDampening);
    std::fill_n(call.output(2).data<float>(), call.output(2).count(), 0.0F);
  }
  return update;
}

}  // namespace nnacl
