#include "runtime/training/optimizer.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "nnacl/ops/training/optimizers.h"
#include "schema/optimizers.h"

namespace linnet {
namespace {

struct Description {
  size_t moments;
  Settings defaults;
};

// A setting that an optimiser lacks stays 0.
constexpr double kLacks = -1;
// By schema::Optimizer.
// clang-format off
constexpr Description kOptimizers[]{
    {0, {0.001, kLacks, kLacks, kLacks, 0,    0, 1, 0}},
    {1, {0.001, 0.9,    kLacks, kLacks, 0,    0, 1, 0}},
    {2, {0.001, 0.9,    0.999,  1e-8,   0,    0, 1, 0}},
    {2, {0.001, 0.9,    0.999,  1e-8,   0.01, 0, 1, 0}},
    {3, {0.01,  0,      0.99,   1e-8,   0,    0, 1, 0}},
};
// clang-format on

constexpr std::array<std::string_view, kSettingCount> kSettingNames{
    "learning_rate", "momentum", "beta2", "epsilon", "weight_decay", "max_gradient_norm", "accumulation", "seed"};

const Description& Describe(schema::Optimizer kind) { return kOptimizers[static_cast<size_t>(kind)]; }

}  // namespace

Optimizer::Optimizer(schema::Optimizer kind, Allocator& allocator, size_t size)
    : settings(Describe(kind).defaults), kind_(kind), size_(size), moments_(allocator, Describe(kind).moments * size) {
  std::ranges::replace(settings, kLacks, 0);
}

Result<Setting> Optimizer::Find(std::string_view name) const {
  std::string known;
  for (size_t i = 0; i < kSettingCount; ++i) {
    if (Describe(kind_).defaults[i] == kLacks) continue;
    if (kSettingNames[i] == name) return static_cast<Setting>(i);
    known += StrCat(known.empty() ? "" : ", ", kSettingNames[i]);
  }
  return Error(Code::kInvalidArgument, "the optimizer ", schema::kOptimizerNames[static_cast<size_t>(kind_)],
               " has no setting ", Quoted(name), "; it has ", known);
}

Status Optimizer::Check(Setting setting, double value) {
  const auto unless = [&](bool fits, const char* range) {
    return fits ? Status() : Error(Code::kInvalidArgument, kSettingNames[setting], " must be ", range);
  };
  const bool is_count = value >= 0 && value <= 0x1p53 && value == std::floor(value);
  if (setting == kAccumulation) return unless(is_count && value >= 1, "a whole number from 1 on");
  if (setting == kSeed) return unless(is_count, "a whole number from 0 to 2^53");
  if (setting == kMomentum || setting == kBeta2) return unless(value >= 0 && value < 1, "from 0 up to less than 1");
  return unless(value >= 0 && value <= FLT_MAX, "finite and not negative");
}

Result<nnacl::Update> Optimizer::Plan(std::span<float> weights, std::span<const float> gradients, double norm) {
  using enum schema::Optimizer;
  const auto setting = [&](Setting which) { return static_cast<float>(settings[which]); };
  const auto moment = [&, all = Moments()](size_t index) {
    float* data = index < Describe(kind_).moments ? all.data() + index * size_ : nullptr;
    return nnacl::OptimizerState{data, data};
  };
  // With no epsilon at all, a weight without a gradient would get 0 / 0.
  nnacl::Update update{.gradient = gradients.data(),
                       .weight = {weights.data(), weights.data()},
                       .velocity = moment(0),
                       .squares = moment(1),
                       .mean = moment(2),
                       .rate = setting(kLearningRate),
                       .penalty = setting(kWeightDecay),
                       .keep = setting(kMomentum),
                       .smoothing = setting(kBeta2),
                       .epsilon = std::max(setting(kEpsilon), 0x1p-80F)};
  if (const double most = settings[kMaxGradientNorm]; most > 0)
    update.gain = static_cast<float>(std::min(most / (norm + 1e-6), 1.0));
  if (kind_ == AdamW) update.shrink = 1 - update.rate * std::exchange(update.penalty, 0);
  if (kind_ == Adam || kind_ == AdamW) {
    const auto warmed_up = [&](Setting decay) {
      return 1 - std::pow(settings[decay], static_cast<double>(updates) + 1);
    };
    nnacl::UseAdam(setting(kMomentum), setting(kBeta2), update);
    update.epsilon *= static_cast<float>(std::sqrt(warmed_up(kBeta2)));
    update.rate *= static_cast<float>(std::sqrt(warmed_up(kBeta2)) / warmed_up(kMomentum));
  }
  if (!(norm * update.gain * update.rate <= FLT_MAX))
    return Error(Code::kNotFinite, "the update would not be finite; lower the learning rate");
  return update;
}

}  // namespace linnet
