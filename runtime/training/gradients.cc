#include "runtime/training/gradients.h"

#include <algorithm>
#include <cmath>

namespace linnet {

Status Gradients::Accept(double labels) {
  Clear();
  norm_.reset();
  const auto refuse = [](const auto&... what) {
    return Error(Code::kNotFinite, what..., " is not finite, so the weights stay as they were");
  };
  if (!std::isfinite(loss())) return refuse("the loss");
  if (std::isfinite(Norm() + SumOfSquares(context_, statistics()))) {
    labels_ = labels;
    return {};
  }
  for (size_t i = 0; i < layout_.tensors(); ++i) {
    const Tensor tensor = layout_.TensorIn(numbers(), i);
    if (!std::isfinite(SumOfSquares(context_, {tensor.data<float>(), static_cast<size_t>(tensor.count())})))
      return refuse(i < layout_.trained_tensors() ? "the gradient of " : "the statistic ",
                    Quoted(context_.model.variables[i].name));
  }
  return refuse("the norm of the gradients");
}

void Gradients::Touch() {
  if (labels_ == 0) {
    std::ranges::fill(numbers(), 0.0F);
    labels_ = 1;
  }
  norm_.reset();
}

void Gradients::Merge(Gradients& earlier, Gradients& later) {
  const double total = earlier.labels_ + later.labels_;
  Blend(context_, numbers(), earlier.numbers(), earlier.labels_ / total, later.numbers(), later.labels_ / total);
  labels_ = total;
  norm_.reset();
}

Status Gradients::ShareWithOthers(bool has_failed) {
  const std::span all = numbers();
  if (labels_ == 0) std::ranges::fill(all, 0.0F);
  Blend(context_, all, all, labels_, all, 0);
  all.back() = has_failed ? NAN : static_cast<float>(labels_);
  Clear();
  const bool is_shared = context_.all_reduce_(&context_, all.data(), all.size()) == NNACL_OK;
  const double total = std::exchange(all.back(), 0);
  if (!is_shared)
    return Error(Code::kInvalidInput, "the application's collective failed, so the weights stay as they were");
  if (!(total >= 0 && std::isfinite(total)))
    return Error(Code::kNotFinite, "a step failed on one of the devices, so the weights stay as they were");
  if (total == 0) return {};
  Blend(context_, all, all, 1 / total, all, 0);
  return Accept(total);
}

double Gradients::Norm() {
  if (!norm_) norm_ = std::sqrt(SumOfSquares(context_, numbers().first(layout_.trained_size())));
  return *norm_;
}

}  // namespace linnet
