// The mean of what some batches have given: gradients, next statistics and a loss.
#ifndef RUNTIME_TRAINING_GRADIENTS_H_
#define RUNTIME_TRAINING_GRADIENTS_H_

#include <optional>

#include "runtime/training/floats.h"

namespace linnet {

class Gradients {
 public:
  Gradients(Context& context, const Layout& layout)
      : context_(context), layout_(layout), numbers_(context.allocator, layout.size() + 2) {}

  // In the layout, and then the loss, and room for the count of labels on its way to other devices.
  std::span<float> numbers() { return numbers_.Get(); }
  float& loss() { return numbers()[layout_.size()]; }
  std::span<float> statistics() { return numbers().first(layout_.size()).subspan(layout_.trained_size()); }

  // The labels that it is the mean of. Without any, the numbers are stale.
  double labels() const { return labels_; }
  void Clear() { labels_ = 0; }
  // Once the numbers have been written. Fails, and clears it, unless they are finite.
  Status Accept(double labels);
  // The same, unchecked. An update still refuses gradients that are not finite.
  void Restore(double labels) {
    labels_ = labels;
    norm_.reset();
  }
  // Before a change of single gradients.
  void Touch();

  // Becomes the mean over the labels of both. It may be either.
  void Merge(Gradients& earlier, Gradients& later);
  // Becomes the mean over all devices. One that has failed makes all fail.
  Status ShareWithOthers(bool has_failed);

  // Of the gradients alone.
  double Norm();

  void Release() { numbers_.Release(); }

 private:
  Context& context_;
  const Layout& layout_;
  Floats numbers_;
  double labels_ = 0;
  std::optional<double> norm_;
};

}  // namespace linnet

#endif  // RUNTIME_TRAINING_GRADIENTS_H_
