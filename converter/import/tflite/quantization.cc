#include "converter/import/tflite/quantization.h"

#include <cmath>

#include "converter/import/tflite/constants.h"
#include "converter/ir/formulas.h"
#include "converter/ir/operands.h"
#include "nnacl/ops/math/cast.h"
#include "nnacl/ops/quantized/quantize.h"

namespace linnet::converter::tflite {
namespace {

constexpr int kUnsignedOffset = 128;

// Adding or taking away 128 flips the highest bit.
Value Flipped(const Value& x, DataType to) {
  std::array<uint8_t, UINT8_MAX + 1> table{};
  for (size_t byte = 0; byte < table.size(); ++byte) table[byte] = byte ^ kUnsignedOffset;
  const Node* earlier = x->producer;
  const Value flipped = Constant(to, {std::ssize(table)}, table.data());
  // An import makes no other tables.
  if (earlier && earlier->type == PrimType_TableLookup && earlier->input(0).dtype() == to) return earlier->input(0);
  return Emit(PrimType_TableLookup, {x, flipped});
}

Attributes AxisOf(const Declared& declared, const Value& x, const Value& scales) {
  if (scales.tensor().count() == 1) return {{nnacl::kAxis, 0}};
  // Some writers give a depthwise bias the axis of its weights.
  const int axis = x.rank() == 1 ? 0 : declared.tensor.quantization()->axis();
  if (axis < 0 || axis >= x.rank() || x.static_dim(axis).value_or(scales.tensor().count()) != scales.tensor().count())
    Fail("tensor ", Quoted(TextOf(declared.tensor.name())), " has ", scales.tensor().count(),
         " scales, which do not match its axis ", axis);
  return {{nnacl::kAxis, axis}};
}

// `axes` have scales of their own. The last of those has one for each block.
template <typename Details>
Value DequantizedInBlocks(const Declared& declared, const Value& x, const Details& details, const Integers& axes) {
  Integers shape(x.rank(), 1);
  for (const int64_t axis : axes) shape[x.axis(axis)] = x.static_dim(axis).value_or(1);
  const int64_t block = details.block_size(), blocked = axes.empty() ? 0 : x.axis(axes.back());
  if (block < 0 || x.rank() == 0) Fail("its block size is ", block);
  Integers whole = x.static_shape().value_or(shape);
  whole[blocked] = nnacl::CeilDiv(whole[blocked], std::max<int64_t>(block, 1));
  if (!axes.empty()) shape[blocked] = whole[blocked];
  const auto parameter = [&](int32_t index, DataType dtype) {
    const Value stored = ConstantOf(declared.file, TensorOf(declared.graph, index));
    if (!stored) Fail("the scales and zero points of its blocks are not constant");
    if (dtype == DataType_Float32 && !IsFloat(stored.dtype())) Fail("its scales are no floats");
    if (stored.tensor().count() != nnacl::MakeTensor(dtype, shape).count())
      Fail("it lacks a scale for each of its blocks");
    // A copy, since an encoding of the scales is of no use.
    return Expand(ReshapeExactly(Value(*Cast(stored, dtype)->constant), shape), whole);
  };
  return Emit(PrimType_Dequantize,
              {x, parameter(details.scales(), DataType_Float32),
               details.zero_points() < 0 ? Value() : parameter(details.zero_points(), x.dtype())},
              {{nnacl::kAxis, blocked}, {nnacl::kScaleBlock, std::max<int64_t>(block, 1)}});
}

}  // namespace

bool Declared::has_scale() const {
  const format::Quantization* quantization = tensor.quantization();
  if (!quantization || IsFloat(dtype()) || dtype() == DataType_Bool || dtype() == DataType_String) return false;
  if (quantization->details_type() != format::Details::NONE) return true;
  const size_t count = flatbuffers::VectorLength(quantization->scales());
  return count > 1 || (count == 1 && quantization->scales()->Get(0) != 0);
}

bool Declared::is_quantized() const { return has_scale() && nnacl::SizeOf(dtype()) <= 2; }

bool Declared::has_same_scale(const Declared& other) const {
  return !is_quantized() || !other.is_quantized() ||
         (scales().numbers() == other.scales().numbers() && zero_points().integers() == other.zero_points().integers());
}

Value Declared::scales() const {
  const std::vector<float> scales =
      has_scale() ? file.Read<float>(tensor.quantization()->scales()) : std::vector<float>();
  // A channel of zeros may have the scale 0.
  if (scales.empty() || !std::ranges::all_of(scales, [](float scale) { return std::isfinite(scale) && scale >= 0; }))
    Fail("tensor ", Quoted(TextOf(tensor.name())), " needs a scale that is finite and not negative");
  return Constant(scales);
}

Value Declared::zero_points() const {
  const size_t count = scales().tensor().count();
  Integers zeros = file.Read<int64_t>(tensor.quantization()->zero_points());
  if (zeros.size() <= 1) zeros.resize(count, zeros.empty() ? 0 : zeros[0]);
  if (zeros.size() != count)
    Fail("tensor ", Quoted(TextOf(tensor.name())), " has ", count, " scales and ", zeros.size(), " zero points");
  return Constant(zeros);
}

Value Declared::ZeroPointsAs(DataType form) const {
  const bool is_offset = dtype() == DataType_Int8 && form == DataType_UInt8;
  const Value wide = zero_points() + (is_offset ? kUnsignedOffset : 0), narrow = Cast(wide, form);
  if (narrow.integers() != wide.integers())
    Fail("tensor ", Quoted(TextOf(tensor.name())), " has a zero point outside its type's range");
  return narrow;
}

Value Declared::Stored(const Value& x) const {
  return dtype() == DataType_Int8 && x.dtype() == DataType_UInt8 ? Flipped(x, DataType_Int8) : x;
}

Value Declared::Unsigned(const Value& x) const { return x.dtype() == DataType_Int8 ? Flipped(x, DataType_UInt8) : x; }

Value Declared::Real(const Value& x) const {
  return is_quantized() && !IsFloat(x.dtype()) ? Dequantized(x) : Stored(x);
}

Value Declared::Dequantized(const Value& x) const {
  const format::Quantization& quantization = *tensor.quantization();
  const auto place = [&] { return "tensor " + Quoted(TextOf(tensor.name())); };
  if (const format::Blocks* blocks = quantization.details_as_Blocks())
    return Within(place, [&] { return DequantizedInBlocks(*this, x, *blocks, AxisRange(0, x.rank())); });
  if (const format::ManyAxes* many = quantization.details_as_ManyAxes())
    return Within(place, [&] { return DequantizedInBlocks(*this, x, *many, file.Read<int64_t>(many->axes())); });
  if (quantization.details_type() != format::Details::NONE)
    Unsupported("tensor ", Quoted(TextOf(tensor.name())), " has a quantisation of the custom or unknown kind ",
                static_cast<int>(quantization.details_type()));
  const Value steps = scales(), codes = x.is_constant() ? x : Unsigned(x);
  const Attributes axis = AxisOf(*this, codes, steps);
  if (codes.dtype() == DataType_Int64)
    return Cast(codes, DataType_Float32) * AlignedAt(steps, x, axis.Get(nnacl::kAxis));
  return Emit(PrimType_Dequantize, {codes, steps, ZeroPointsAs(codes.dtype())}, axis);
}

Value Declared::Quantized(const Value& real) const {
  const DataType form = dtype() == DataType_Int8 ? DataType_UInt8 : dtype();
  const Value steps = scales();
  return Emit(PrimType_Quantize, {Cast(real, DataType_Float32), steps, ZeroPointsAs(form)},
              AxisOf(*this, real, steps).With({{nnacl::kTo, form}}));
}

Value Declared::AsResult(const Value& result) const {
  return IsFloat(result.dtype()) && is_quantized() ? Quantized(result) : Cast(result, dtype());
}

Value Declared::Zero(DataType form) const {
  return is_quantized() ? OnlyElement(ZeroPointsAs(form), form) : converter::Zero(form);
}

}  // namespace linnet::converter::tflite
