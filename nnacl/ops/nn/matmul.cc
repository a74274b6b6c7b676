// Matrix products.
#include "nnacl/core/strided.h"
#include "nnacl/ops/common/indices.h"
#include "nnacl/ops/nn/linear.h"

namespace nnacl {
namespace {

Status InferFullConnection(const Call& call) {
  Shape shape;
  NNACL_TRY(FullyConnectedShape(call, shape));
  return Epilogue::Infer(call, shape);
}

Status FullyConnect(const Call& call) {
  const Tensor &x = call.input(0), &weight = call.input(1);
  Epilogue epilogue(call);
  return WithType<kFloats>(x.dtype(), [&]<typename T>(T) {
    for (int64_t row = 0; row < x.count(0, x.rank() - 1) && !call.Stopped(weight.count()); ++row) {
      AddProducts(x.data<T>() + row * x.dim(-1), weight, {0, weight.dim(0)}, {0, x.dim(-1)}, epilogue.sums());
      epilogue.WriteRow<T>();
    }
    return NNACL_OK;
  });
}

// A vector becomes one row on the left of a product, and one column on the right.
Tensor AsMatrices(Tensor tensor, bool left) {
  if (tensor.rank() != 1) return tensor;
  tensor.shape_size_ = 2;
  tensor.shape_[1] = tensor.shape_[0];
  tensor.strides_[1] = tensor.strides_[0];
  tensor.shape_[left ? 0 : 1] = 1;
  return tensor;
}

// The broadcast batch axes and then the rows. False if the operands do not fit.
bool RowsOfProduct(const Tensor& a, const Tensor& b, Shape& rows) {
  if (a.rank() < 2 || b.rank() < 2 || a.dim(-1) != b.dim(-2)) return false;
  rows = ShapeOf(a).first(a.rank() - 2);
  if (!BroadcastWith(rows, ShapeOf(b).first(b.rank() - 2))) return false;
  rows.push_back(a.dim(-2));
  return true;
}

Status InferMatMul(const Call& call) {
  const Tensor a = AsMatrices(call.input(0), true), b = AsMatrices(call.input(1), false);
  Shape shape;
  if (!RowsOfProduct(a, b, shape)) return call.Fail("cannot multiply {} by {}", call.input(0), call.input(1));
  if (call.input(0).rank() == 1) shape.erase(shape.size() - 1);
  if (call.input(1).rank() > 1) shape.push_back(b.dim(-1));
  NNACL_TRY(call.SetShape(shape));
  return call.ReserveScratch({b.dim(-1), sizeof(double)});
}

// `read(operand, offset)` gives an element as a Sum.
template <typename T, typename Sum>
Status MultiplyMatrices(const Call& call, const auto& read) {
  const Tensor a = AsMatrices(call.input(0), true), b = AsMatrices(call.input(1), false);
  Shape rows;
  RowsOfProduct(a, b, rows);
  const Shape a_strides = BroadcastStrides(a, rows.size() + 1);
  Shape b_strides = BroadcastStrides(b, rows.size() + 1);
  b_strides[rows.size() - 1] = 0;
  const int64_t depth = a.dim(-1), width = b.dim(-1), step = b.stride(-1);
  Sum* sums = call.scratch<Sum>();
  T* y = call.output().data<T>();
  ForEachIndex(rows, [&](const Shape& index) {
    if (call.Stopped(depth * width)) return;
    const int64_t a_row = OffsetOf(index, a_strides), b_matrix = OffsetOf(index, b_strides);
    std::fill_n(sums, width, 0);
    for (int64_t k = 0; k < depth; ++k) {
      const Sum factor = read(0, a_row + k * a.stride(-1));
      for (int64_t n = 0, b_row = b_matrix + k * b.stride(-2); n < width; ++n)
        sums[n] += factor * read(1, b_row + n * step);
    }
    y = std::transform(sums, sums + width, y, [](Sum sum) { return static_cast<T>(sum); });
  });
  return NNACL_OK;
}

Status MatMul(const Call& call) {
  return WithType<kNumbers>(call.input(0).dtype(), [&]<typename T>(T) {
    // Unsigned sums wrap, where signed ones would overflow.
    using Sum = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;
    const T* const data[]{call.input(0).data<T>(), call.input(1).data<T>()};
    return MultiplyMatrices<T, Sum>(
        call, [&](int operand, int64_t offset) { return static_cast<Sum>(data[operand][offset]); });
  });
}

Status InferIntegerMatMul(const Call& call) {
  call.SetType(DataType_Int32);
  NNACL_TRY(CheckSingle(call, {2, 3}));
  return InferMatMul(call);
}

Status IntegerMatMul(const Call& call) {
  const int zero_points[]{ByteAt(call.optional_input(2), 0), ByteAt(call.optional_input(3), 0)};
  return MultiplyMatrices<int32_t, uint32_t>(call, [&](int operand, int64_t offset) {
    return static_cast<uint32_t>(ByteAt(call.inputs[operand], offset) - zero_points[operand]);
  });
}

NNACL_OPERATOR(IntegerMatMul, InferIntegerMatMul, IntegerMatMul,
               .summary = "The int32 product of two matrices of bytes, each less its zero point.", .types = kInt8Types,
               .inputs = {{"a", kStrided},
                          {"b", kStrided, kInt8Types},
                          {"a_zero_point", kOptional},
                          {"b_zero_point", kOptional, kInt8Types}},
               .outputs = {{"y"}});

NNACL_OPERATOR(
    FullConnection, InferFullConnection, FullyConnect,
    .summary =
        "Multiplies x [..., K] by the transpose of weight [N, K], adds the bias and the residual, "
        "and applies an activation.",
    .types = kFloats,
    .inputs = {{"x", kMultiplicand}, {"weight", kPanels | kMultiplier}, {"bias", kOptional}, {"residual", kOptional}},
    .outputs = {{"y"}}, .attributes = {kActivation, kAlpha, kBeta, kSparseInput});

NNACL_OPERATOR(MatMulFusion, InferMatMul, MatMul, .summary = "Multiplies matrices, as NumPy's matmul does.",
               .types = kNumbers,
               .inputs = {{"a", kStrided | kMultiplicand | kMultiplier}, {"b", kStrided | kMultiplicand | kMultiplier}},
               .outputs = {{"y"}});

}  // namespace
}  // namespace nnacl
