// A trainer's settings, and how they move the weights. The formulas are PyTorch's.
#ifndef RUNTIME_TRAINING_OPTIMIZER_H_
#define RUNTIME_TRAINING_OPTIMIZER_H_

#include <array>
#include <string_view>

#include "runtime/training/floats.h"
#include "schema/container.h"

namespace linnet {

// Checkpoints store them in this order.
enum Setting : uint8_t {
  kLearningRate,
  kMomentum,
  kBeta2,
  kEpsilon,
  kWeightDecay,
  kMaxGradientNorm,
  kAccumulation,
  kSeed,
  kSettingCount
};
using Settings = std::array<double, kSettingCount>;

class Optimizer {
 public:
  // For that many numbers.
  Optimizer(schema::Optimizer kind, Allocator& allocator, size_t size);

  // Fails if this optimiser has none of that name.
  Result<Setting> Find(std::string_view name) const;
  static Status Check(Setting setting, double value);

  // Works out the next update, and changes nothing. `norm` is that of the gradients.
  Result<nnacl::Update> Plan(std::span<float> weights, std::span<const float> gradients, double norm);
  void Move(Context& context, const nnacl::Update& update) {
    Apply(context, update, size_);
    ++updates;
  }

  // Its running averages, one after the other.
  std::span<float> Moments() { return moments_.Get(); }

  Settings settings;
  uint64_t updates = 0;

 private:
  schema::Optimizer kind_;
  size_t size_;
  Floats moments_;
};

}  // namespace linnet

#endif  // RUNTIME_TRAINING_OPTIMIZER_H_
