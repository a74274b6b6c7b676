#include "nnacl/ops/nn/linear.h"

#include "nnacl/core/strided.h"

namespace nnacl {
namespace {

template <typename T>
double Dot(const T* a, const T* b, int64_t size) {
  // Separate sums, so that no addition waits for the one before it.
  constexpr int kLanes = 4;
  std::array<double, kLanes> sums{};
  int64_t k = 0;
  for (; k + kLanes <= size; k += kLanes) {
    for (int lane = 0; lane < kLanes; ++lane) sums[lane] += double{a[k + lane]} * b[k + lane];
  }
  for (; k < size; ++k) sums[0] += double{a[k]} * b[k];
  return sums[0] + sums[1] + sums[2] + sums[3];
}

template <typename T>
std::array<double, kPanelWidth> DotPanel(const T* x, const T* panel, int64_t size) {
  std::array<double, kPanelWidth> sums{};
  for (int64_t k = 0; k < size; ++k) {
    for (int lane = 0; lane < kPanelWidth; ++lane) sums[lane] += double{x[k]} * panel[k * kPanelWidth + lane];
  }
  return sums;
}

}  // namespace

Status FullyConnectedShape(const Call& call, Shape& shape) {
  const Tensor &x = call.input(0), &weight = call.input(1);
  if (x.rank() < 1 || weight.rank() != 2 || x.dim(-1) != weight.dim(1)) {
    return call.Fail("cannot multiply {} by the transpose of {}", x, weight);
  }
  shape = ShapeOf(x);
  shape.back() = weight.dim(0);
  return NNACL_OK;
}

Status ConvolvedShape(const Call& call, const Window& window, Shape& shape) {
  const Tensor &x = call.input(0), &weight = call.input(1);
  const int64_t groups = call.Get(kGroups);
  if (groups < 1 || weight.dim(0) % groups != 0 || x.dim(-1) % groups != 0 || x.dim(-1) / groups != weight.dim(-1)) {
    return call.Fail("the channels-last input {} and weight {} do not agree on the channels of {} group(s)", x, weight,
                     groups);
  }
  shape = WindowedShape(x, window, weight.dim(0));
  return NNACL_OK;
}

template <typename T>
void AddProducts(const T* x, const Tensor& weight, IndexRange rows, IndexRange columns, double* sums) {
  const int64_t depth = weight.count(1, weight.rank()), end = rows.first + rows.size;
  const auto row = [&](int64_t n) { return weight.data<T>() + MatrixOffset(weight.format_, depth, n, columns.first); };
  if (weight.format_ == Format_Plain) {
    for (int64_t n = rows.first; n < end; ++n) sums[n] += Dot(x, row(n), columns.size);
    return;
  }
  for (int64_t n = rows.first; n < end;) {
    const int64_t top = n - n % kPanelWidth;
    const auto products = DotPanel(x, row(top), columns.size);
    for (; n < std::min(end, top + kPanelWidth); ++n) sums[n] += products[n - top];
  }
}

template void AddProducts(const float*, const Tensor&, IndexRange, IndexRange, double*);
template void AddProducts(const double*, const Tensor&, IndexRange, IndexRange, double*);

Status Epilogue::Infer(const Call& call, Dims shape) {
  for (const auto& [name, operand] : {std::pair("bias", call.optional_input(kLayerBias)), {"slope", SlopeOf(call)}}) {
    if (operand && (operand->rank() != 1 || operand->dim(0) != shape.back()))
      return call.Fail("the {} has shape {}, not [{}]", name, *operand, shape.back());
  }
  if (const Tensor* residual = call.optional_input(kLayerResidual)) {
    Shape padded = ShapeOf(*residual);
    if (!padded.empty()) padded.back() = std::max(padded.back(), shape.back());
    if (call.Get(kPadsResidual) ? padded != shape : !BroadcastsTo(ShapeOf(*residual), shape))
      return call.Fail("cannot add {} to a result of shape {}", *residual, shape);
  }
  NNACL_TRY(call.SetShape(shape));
  return call.ReserveScratch({shape.back(), sizeof(double)});
}

Epilogue::Epilogue(const Call& call)
    : bias_(call.optional_input(kLayerBias)),
      residual_(call.optional_input(kLayerResidual)),
      slope_(SlopeOf(call)),
      y_(call.output()),
      residual_channels_(!residual_ ? 0 : (call.Get(kPadsResidual) ? *residual_ : y_).dim(-1)),
      activation_(ActivationOf(call)),
      sums_(call.scratch<double>()),
      residual_strides_(residual_ ? BroadcastStrides(*residual_, y_.rank()) : Shape::Filled(y_.rank(), 0)),
      index_(Shape::Filled(y_.rank() - 1, 0)) {
  std::fill_n(sums_, y_.dim(-1), 0.0);
}

template <typename T>
void Epilogue::WriteRow() {
  T* row = y_.data<T>() + OffsetOf(index_, StridesOf(y_));
  const int64_t residual_row = OffsetOf(index_, residual_strides_);
  for (int64_t n = 0; n < y_.dim(-1); ++n) {
    if (bias_) sums_[n] += bias_->data<T>()[n];
    if (n < residual_channels_) sums_[n] += residual_->data<T>()[residual_row + n * residual_strides_.back()];
    const double activated = Activate(activation_, sums_[n]);
    row[n] = static_cast<T>(slope_ && activated < 0 ? activated * slope_->data<T>()[n] : activated);
    sums_[n] = 0;
  }
  NextIndex(index_, ShapeOf(y_));
}

template void Epilogue::WriteRow<float>();
template void Epilogue::WriteRow<double>();

}  // namespace nnacl
