// What the reference kernels with weights share: products with rows of a matrix, and the steps that follow them.
#ifndef NNACL_OPS_NN_LINEAR_H_
#define NNACL_OPS_NN_LINEAR_H_

#include "nnacl/ops/math/activation.h"
#include "nnacl/ops/nn/window.h"

namespace nnacl {

// The operands that follow the input of a convolution or a fully connected layer.
// Only Conv2DFusion has a slope: that of a PReLU after its activation, for each channel.
enum LayerOperand : size_t { kLayerWeight = 1, kLayerBias, kLayerResidual, kLayerSlope };

// The residual has the result's shape but for fewer channels, and is added to the first ones.
inline constexpr Flag kPadsResidual{"pads_residual", false};
// A hint that much of the input is zero, and a promise that the weights are finite, so that a kernel may skip the
// zeros.
inline constexpr Flag kSparseInput{"sparse_input", false};

inline const Tensor* SlopeOf(const Call& call) {
  return call.type() == PrimType_Conv2DFusion ? call.optional_input(kLayerSlope) : nullptr;
}

// These check the input against the weight, and give the shape of the result.
Status FullyConnectedShape(const Call& call, Shape& shape);
Status ConvolvedShape(const Call& call, const Window& window, Shape& shape);

// An element of an int8 or uint8 tensor; 0 for one that is left out.
inline int ByteAt(const Tensor* tensor, int64_t offset) {
  if (!tensor) return 0;
  return tensor->dtype() == DataType_Int8 ? int{tensor->data<int8_t>()[offset]} : int{tensor->data<uint8_t>()[offset]};
}

struct IndexRange {
  int64_t first, size;
};

// Adds the product of x with weight[n, columns] to sums[n], for each n in `rows`. The weight is a matrix [N, K...] of T
// in either format.
template <typename T>
void AddProducts(const T* x, const Tensor& weight, IndexRange rows, IndexRange columns, double* sums);

// Turns sums into activation(sum + bias + residual), row by row of the output's last axis.
class Epilogue {
 public:
  // The end of a rule: checks the bias and the residual, sets the shape, and reserves a row of sums.
  static Status Infer(const Call& call, Dims shape);

  explicit Epilogue(const Call& call);

  // Cleared, and ready for the next row.
  double* sums() const { return sums_; }
  template <typename T>
  void WriteRow();

 private:
  const Tensor *bias_, *residual_, *slope_;
  Tensor& y_;
  int64_t residual_channels_;
  Activation activation_;
  double* sums_;
  Shape residual_strides_, index_;
};

}  // namespace nnacl

#endif  // NNACL_OPS_NN_LINEAR_H_
