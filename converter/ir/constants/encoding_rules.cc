#include "converter/ir/constants/encoding_rules.h"

#include <cmath>

#include "converter/ir/invocation.h"
#include "converter/ir/permutation.h"
#include "nnacl/ops/common/number.h"
#include "nnacl/ops/math/activation.h"
#include "nnacl/ops/quantized/quantize.h"
#include "nnacl/ops/tensor/transpose.h"

namespace linnet::converter {
namespace {

using Encodings = std::vector<Encoding>;
using Parameters = Encoding::Parameters;

bool CanBeCodes(const Value& constant) {
  return (nnacl::kIntegers | nnacl::kMinifloats).contains(constant.dtype()) && nnacl::SizeOf(constant.dtype()) <= 2;
}

// Whether a result may have so many blocks, when its operands have `given` scales.
bool CanAfford(int64_t blocks, int64_t given, const nnacl::Tensor& result) {
  // Kernels have a scale for each row anyway, and one for every 32 codes adds little.
  const int64_t rows = result.rank() > 1 ? std::min(result.dim(0), result.count() / 4) : 0;
  return !IsBulky(result) || blocks <= std::max({2 * given, rows, result.count() / 32});
}

Encodings OfDequantize(const Draft& draft) {
  const Value &codes = draft.inputs[0], zero_points = draft.input(2);
  if (!CanBeCodes(codes)) return {};
  Encoding encoding = Encoding::Of(*codes->constant);
  const nnacl::Tensor& scales = draft.inputs[1].tensor();
  encoding.parameters.resize(scales.count());
  for (int64_t i = 0; i < scales.count(); ++i) {
    encoding.parameters[i] = {scales.data<float>()[i],
                              zero_points ? static_cast<float>(nnacl::LoadReal(zero_points.tensor(), i)) : 0};
  }
  if (scales.count() > 1) {
    const int64_t block_size = draft.Get(nnacl::kScaleBlock);
    if (block_size > 0) std::ranges::fill(encoding.block_shape, 1);
    const int axis = codes.axis(draft.Get(nnacl::kAxis));
    encoding.block_shape[axis] = std::clamp<int64_t>(block_size, 1, codes.tensor().dim(axis));
  }
  return {std::move(encoding)};
}

Encodings OfCast(const Value& x, const nnacl::Tensor& result) {
  if (!x->encoding && !CanBeCodes(x)) return {};
  Encoding encoding = x->encoding ? *x->encoding : Encoding::Of(*x->constant);
  const DataType dtype = result.dtype();
  if (dtype == DataType_Float32) return {std::move(encoding)};
  const bool can_round = (dtype == DataType_Float16 || dtype == DataType_BFloat16) &&
                         (encoding.rounding == DataType_Undefined || encoding.rounding == dtype);
  if (!can_round || nnacl::SizeOf(encoding.codes.tensor.dtype()) > 1) return {};
  encoding.rounding = dtype;
  return {std::move(encoding)};
}

// Runs the node on other tensors in place of its first ones.
Arrays MoveLike(const Draft& draft, const Arrays& data) {
  Arrays inputs = Samples(draft.inputs);
  std::ranges::copy(data, inputs.begin());
  return Evaluate(draft.type, std::move(inputs), draft.attributes, draft.output_count);
}

// A weight may be large, and this needs no index for each of its elements.
Encoding TransposeBlocks(const Draft& draft, const Array& codes) {
  Encoding encoding = *draft.inputs[0]->encoding;
  const auto given = draft.Get(nnacl::kPerm);
  Encoding blocks{.codes = {nnacl::MakeTensor(DataType_UInt8, encoding.block_counts(), nullptr)},
                  .block_shape = Integers(given.size(), 1),
                  .parameters = encoding.parameters};
  const Array order = MoveLike(draft, {blocks.BlockIndices()}).front();
  for (size_t i = 0; i < blocks.parameters.size(); ++i)
    encoding.parameters[i] = blocks.parameters[order.tensor.data<int32_t>()[i]];
  encoding.block_shape = Permuted(encoding.block_shape, Integers(given.begin(), given.end()));
  encoding.codes = codes;
  return encoding;
}

// `data` are the first inputs, whose elements the node rearranges.
Encodings OfMove(const Draft& draft, std::span<const Value> data) {
  const Encoding* first = data[0]->encoding.get();
  Arrays codes;
  std::vector<Parameters> parameters;
  for (const Value& part : data) {
    const Encoding* own = part->encoding.get();
    if (!own || own->codes.tensor.dtype() != first->codes.tensor.dtype() || own->rounding != first->rounding) return {};
    codes.push_back(own->codes);
    parameters.insert(parameters.end(), own->parameters.begin(), own->parameters.end());
  }
  codes = MoveLike(draft, codes);
  const auto is_empty = [](const Array& part) { return part.tensor.count() == 0; };
  if (std::ranges::any_of(codes, is_empty) || parameters.size() > INT32_MAX) return {};

  Encodings results;
  if (std::ranges::count(parameters, parameters[0]) == std::ssize(parameters)) {
    for (const Array& part : codes) results.emplace_back(Encoding::Of(part)).parameters = {parameters[0]};
  } else if (draft.type == PrimType_Transpose && !draft.Get(nnacl::kPerm).empty()) {
    results.push_back(TransposeBlocks(draft, codes[0]));
  } else {
    Arrays indices;
    int32_t start = 0;
    for (const Value& part : data) {
      indices.push_back(part->encoding->BlockIndices(start));
      start += static_cast<int32_t>(part->encoding->parameters.size());
    }
    indices = MoveLike(draft, indices);
    for (size_t i = 0; i < codes.size(); ++i) {
      const Encoding& moved = results.emplace_back(WithBlockIndices(codes[i], indices[i], parameters));
      if (!CanAfford(std::ssize(moved.parameters), std::ssize(parameters), codes[i].tensor)) return {};
    }
  }
  for (Encoding& result : results) {
    result.rounding = first->rounding;
    result.source = first->source;
  }
  return results;
}

// The parameters of `x op number`, or with `is_swapped` of `number op x`.
std::optional<Parameters> Edited(Parameters own, PrimType op, bool is_swapped, float number) {
  if (op == PrimType_MulFusion || op == PrimType_DivFusion) {
    own.scale = op == PrimType_MulFusion ? own.scale * number : own.scale / number;
    return std::isfinite(own.scale) ? std::optional(own) : std::nullopt;
  }
  if (op == PrimType_SubFusion) (is_swapped ? own.scale : number) *= -1;
  if (number == 0) return own;
  const float steps = number / own.scale;
  own.zero_point -= steps;
  return std::isnormal(steps) ? std::optional(own) : std::nullopt;
}

Encodings OfArithmetic(const Draft& draft, const nnacl::Tensor& result) {
  const auto is_whole = [&](const Value& x) { return x->encoding && nnacl::SameShape(x.tensor(), result); };
  const bool is_swapped = !is_whole(draft.inputs[0]);
  const Value &x = draft.inputs[is_swapped ? 1 : 0], &operand = draft.inputs[is_swapped ? 0 : 1];
  if (!is_whole(x) || (is_swapped && draft.type == PrimType_DivFusion) ||
      draft.Get(nnacl::kActivation) != nnacl::ActivationKind::kNone || operand.tensor().count() > result.count() / 2)
    return {};
  const Encoding& before = *x->encoding;
  if (before.rounding != DataType_Undefined && !IsBulky(result)) return {};
  Encoding after{.codes = before.codes, .block_shape = before.block_shape, .source = before.source};
  Integers operand_shape(x.rank(), 1);
  std::ranges::copy_backward(nnacl::ShapeOf(operand.tensor()), operand_shape.end());
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (operand_shape[axis] > 1) after.block_shape[axis] = 1;
  }
  const Integers old_counts = before.block_counts(), counts = after.block_counts();
  int64_t blocks = 1;
  for (const int64_t count : counts) blocks *= count;
  if (!CanAfford(blocks, std::max<int64_t>(std::ssize(before.parameters), operand.tensor().count()), result)) return {};

  for (int64_t block = 0; block < blocks; ++block) {
    int64_t old_index = 0, operand_index = 0, stride = blocks;
    for (int axis = 0; axis < x.rank(); ++axis) {
      stride /= counts[axis];
      const int64_t position = block / stride % counts[axis] * after.block_shape[axis];
      old_index = old_index * old_counts[axis] + position / before.block_shape[axis];
      operand_index = operand_index * operand_shape[axis] + position % operand_shape[axis];
    }
    const std::optional<Parameters> edited =
        Edited(before.parameters[old_index], draft.type, is_swapped, operand.tensor().data<float>()[operand_index]);
    if (!edited) return {};
    after.parameters.push_back(*edited);
  }
  return {std::move(after)};
}

}  // namespace

std::vector<Encoding> EncodingsOfResults(const Draft& draft, const nnacl::Tensor& result) {
  if (!IsFloat(result.dtype()) || result.format_ != Format_Plain || result.count() < 2) return {};
  switch (draft.type) {
    case PrimType_Dequantize:
      return OfDequantize(draft);
    case PrimType_Cast:
      return OfCast(draft.inputs[0], result);
    case PrimType_AddFusion:
    case PrimType_SubFusion:
    case PrimType_MulFusion:
    case PrimType_DivFusion:
      return OfArithmetic(draft, result);
    case PrimType_Concat:
    case PrimType_Stack:
      return OfMove(draft, draft.inputs);
    default:
      const bool moves = OperatorOf(draft.type).view || draft.type == PrimType_TileFusion ||
                         (draft.type == PrimType_Gather && draft.inputs[0].type().format == Format_Plain);
      return moves ? OfMove(draft, std::span(draft.inputs).first(1)) : Encodings();
  }
}

}  // namespace linnet::converter
