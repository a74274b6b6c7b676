// Norms and dropout as they train, and the gradients of those and of LSTM. The converter lowers them all.
#include "nnacl/ops/compat/layers.h"

#include "nnacl/ops/control/effects.h"
#include "nnacl/ops/math/random.h"
#include "nnacl/ops/nn/recurrent.h"
#include "nnacl/ops/training/training.h"

namespace nnacl {
namespace {

Status InferNorm(const Call& call) {
  if (call.input(0).rank() < 2) return call.Fail("the input {} needs a batch axis and a channel axis", call.input(0));
  return InferLikeInput(call);
}

#define NNACL_TRAINING_NORM(name, sentence, ...)                                   \
  NNACL_LOWERED_OPERATOR(name, InferNorm, .summary = (sentence), .types = kFloats, \
                         .inputs = {{"x"},                                         \
                                    {"scale", kOptional},                          \
                                    {"offset", kOptional},                         \
                                    {"running_mean", kOptional | kUpdated},        \
                                    {"running_variance", kOptional | kUpdated}},   \
                         .outputs = {{"y"},                                        \
                                     {"next_mean", kOptional | kUpdated},          \
                                     {"next_variance", kOptional | kUpdated},      \
                                     {"mean", kOptional},                          \
                                     {"variance", kOptional}},                     \
                         .attributes = {kEpsilon, kRunningMomentum, __VA_ARGS__})

NNACL_TRAINING_NORM(BatchNormTraining,
                    "Normalises each channel of x [N, ..., C] by the batch's statistics, and moves the running ones "
                    "towards their unbiased estimates.");
NNACL_TRAINING_NORM(InstanceNormTraining,
                    "The same for each item apart. The running statistics follow the mean over the items.");
NNACL_TRAINING_NORM(GroupNormTraining, "The same for each group of channels of each item.", kGroups);

Status InferNormGradient(const Call& call) {
  if (!SameShape(call.input(0), call.input(1)))
    return call.Fail("the shapes {} and {} differ", call.input(0), call.input(1));
  return call.type() == PrimType_LayerNormGrad ? InferLikeInput(call) : InferNorm(call);
}

#define NNACL_NORM_GRADIENT(sentence, ...)                          \
  .summary = (sentence), .types = kFloats, .inputs = {__VA_ARGS__}, \
  .outputs = {{"dx"}, {"dscale", kOptional}, {"doffset", kOptional}}

NNACL_LOWERED_OPERATOR(
    BatchNormGrad, InferNormGradient,
    NNACL_NORM_GRADIENT("The gradients of BatchNormTraining, or without is_training of FusedBatchNorm.", {"dy"}, {"x"},
                        {"scale"}, {"mean"}, {"variance"}, {"reserve", kOptional}),
    .attributes = {kEpsilon, kIsTraining});
NNACL_LOWERED_OPERATOR(InstanceNormGrad, InferNormGradient,
                       NNACL_NORM_GRADIENT("The gradients of InstanceNorm.", {"dy"}, {"x"}, {"scale", kOptional}),
                       .attributes = {kEpsilon});
NNACL_LOWERED_OPERATOR(GroupNormGrad, InferNormGradient,
                       NNACL_NORM_GRADIENT("The gradients of GroupNormFusion.", {"dy"}, {"x"}, {"scale", kOptional}),
                       .attributes = {kGroups, kEpsilon});
NNACL_LOWERED_OPERATOR(
    LayerNormGrad, InferNormGradient,
    NNACL_NORM_GRADIENT("The gradients of LayerNormFusion. Statistics that are left out are computed again.", {"x"},
                        {"dy"}, {"variance", kOptional}, {"mean", kOptional}, {"scale", kOptional}),
    .attributes = {kLastAxis, kEpsilon});

NNACL_LOWERED_OPERATOR(DropoutTraining, InferLikeInput,
                       .summary = "Draws a mask of 0s and 1s, and gives x * mask / keep_prob.", .types = kFloats,
                       .inputs = {{"x"}}, .outputs = {{"y"}, {"mask", kOptional}},
                       .attributes = {kKeepProbability, kSeed});
NNACL_LOWERED_OPERATOR(DropoutGrad, InferSameShapes, .summary = "dy * mask / keep_prob.", .types = kFloats,
                       .inputs = {{"dy"}, {"mask"}}, .outputs = {{"dx"}}, .attributes = {kKeepProbability});

constexpr auto kLikeLstmInputs = InferLikeInputs<0, 1, 2, 3, 5>;

NNACL_LOWERED_OPERATOR(
    LSTMGrad, kLikeLstmInputs,
    .summary = "The gradients of LSTM, from its inputs, its y, and the gradients of its outputs.", .types = kFloats,
    .inputs = {{"gates"},
               {"r"},
               {"h0", kOptional},
               {"c0", kOptional},
               {"lengths", kOptional, DataType_Int32},
               {"peepholes", kOptional},
               {"y"},
               {"dy", kOptional},
               {"dh", kOptional},
               {"dc", kOptional}},
    .outputs = {{"dgates"}, {"dr", kOptional}, {"dh0", kOptional}, {"dc0", kOptional}, {"dpeepholes", kOptional}},
    .attributes = {kReverse, kGateFunctions, kGateParameters, kGateClip, kCoupledGates});

}  // namespace
}  // namespace nnacl
