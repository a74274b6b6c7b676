// The weights of a trainer, and all that goes with each of their numbers, lie end to end in arrays of one layout.
#ifndef RUNTIME_TRAINING_FLOATS_H_
#define RUNTIME_TRAINING_FLOATS_H_

#include <span>
#include <vector>

#include "runtime/session/context.h"

namespace linnet {

// The trained weights, and then the statistics. Each begins a cache line, and the gaps are zeros.
class Layout {
 public:
  explicit Layout(const Model& model);

  size_t tensors() const { return firsts_.size(); }
  size_t trained_tensors() const { return trained_tensors_; }
  // These two count floats.
  size_t size() const { return starts_.back(); }
  size_t trained_size() const { return starts_[trained_tensors_]; }

  // The value in the file.
  const Tensor& First(size_t index) const { return *firsts_[index]; }
  Tensor TensorIn(std::span<const float> all, size_t index) const;

 private:
  size_t trained_tensors_;
  std::vector<const Tensor*> firsts_;
  std::vector<size_t> starts_{0};
};

// It takes no memory until it is first asked for, and is zeros then.
class Floats {
 public:
  Floats(Allocator& allocator, size_t size) : buffer_(allocator), size_(size) {}

  std::span<float> Get();
  // Empty until then.
  std::span<float> span() const { return {reinterpret_cast<float*>(buffer_.data()), buffer_.data() ? size_ : 0}; }
  void Release() { buffer_.Release(); }

 private:
  Buffer buffer_;
  size_t size_;
};

// These use the context's threads, outside of a run.

// It is finite only if all the numbers are.
double SumOfSquares(Context& context, std::span<const float> numbers);
void Apply(Context& context, const nnacl::Update& update, size_t size);
// target = a * a_weight + b * b_weight. The target may be either.
void Blend(Context& context, std::span<float> target, std::span<const float> a, double a_weight,
           std::span<const float> b, double b_weight);

}  // namespace linnet

#endif  // RUNTIME_TRAINING_FLOATS_H_
