// Holds each operator's symbolic shape rule to its concrete one, on seeded operands.
#include <catch2/catch.hpp>
#include <random>

#include "converter/ir/builder.h"
#include "converter/ir/invocation.h"
#include "converter/ir/operator_rules.h"
#include "nnacl/ops/tensor/panels.h"

namespace linnet::converter {
namespace {

// Random operands and attributes, most of which the operator refuses. Small sizes that repeat make the rest likely.
class RandomCall {
 public:
  RandomCall(const nnacl::Operator& op, std::minstd_rand& random) : op_(op), random_(random) {
    const size_t count =
        op.inputs.size() + ((op.input(op.inputs.size()).flags & nnacl::kVariadic) != 0 ? Draw(0, 2) : 0);
    rank_ = Draw(0, 5);
    for (int64_t& size : sizes_) size = Draw(1, 4);
    for (size_t i = 0; i < count; ++i) AddInput(op.input(i));
    if (op.type == PrimType_ROIPooling) SetShapes({{1, sizes_[0], sizes_[1], sizes_[2]}, {sizes_[3], 5}});
    if (op.type == PrimType_DetectionPostProcess)
      SetShapes({{1, sizes_[0], 4}, {1, sizes_[0], sizes_[1]}, {sizes_[0], 4}});
    while (!inputs.empty() && inputs.back().tensor.dtype() == DataType_Undefined) inputs.pop_back();
    for (const nnacl::Attribute& declared : op.attributes) {
      if (declared.required || Draw(0, 2) == 0) AddAttribute(declared);
    }
    if (op.type == PrimType_UnpackPanels) {
      inputs = {Array{nnacl::MakeTensor(DataType_UInt8, Integers{97})}};
      attributes = {{nnacl::kMatrixShape, Integers{sizes_[0], sizes_[1]}}, {nnacl::kCodeBits, 4}};
    }
    output_count = (op.output(op.outputs.size()).flags & nnacl::kVariadic) != 0 ? Draw(1, 3) : op.outputs.size();
  }

  Arrays inputs;
  Attributes attributes;
  size_t output_count;

 private:
  int64_t Draw(int64_t low, int64_t high) { return low + static_cast<int64_t>(random_() % (high - low + 1)); }

  // For operands that chance would hardly get right.
  void SetShapes(std::initializer_list<nnacl::Shape> shapes) {
    inputs.clear();
    for (const nnacl::Shape& shape : shapes) inputs.push_back(Array{nnacl::MakeTensor(DataType_Float32, shape)});
  }

  void AddInput(const nnacl::Operand& operand) {
    Array& input = inputs.emplace_back();
    if ((operand.flags & nnacl::kOptional) != 0 && (operand.flags & nnacl::kVariadic) == 0 && Draw(0, 2) > 0) return;
    const nnacl::TypeSet types = operand.types.empty() ? op_.types : operand.types;
    const DataType dtype = types.contains(DataType_Float32) ? DataType_Float32
                           : types.contains(DataType_Int64) ? DataType_Int64
                                                            : static_cast<DataType>(std::countr_zero(types.bits));
    const bool is_list = (operand.flags & nnacl::kValue) != 0;
    nnacl::Shape shape;
    if (is_list && Draw(0, 3) > 0) shape.push_back(Draw(0, 1) == 0 ? rank_ * Draw(1, 2) : Draw(1, 4));
    for (int64_t axis = 0, rank = is_list ? 0 : Draw(0, 1) == 0 ? rank_ : Draw(0, 4); axis < rank; ++axis)
      shape.push_back(Draw(0, 3) > 0 ? sizes_[rank - 1 - axis] : Draw(1, 4));
    input = is_list ? Array::Allocate(dtype, shape) : Array{nnacl::MakeTensor(dtype, shape)};
    const int64_t lowest = Draw(-2, 1);
    for (int64_t i = 0; is_list && i < input.tensor.count(); ++i) {
      if (dtype == DataType_Int64) input.tensor.data<int64_t>()[i] = Draw(lowest, 4);
      if (dtype == DataType_Float32) input.tensor.data<float>()[i] = static_cast<float>(Draw(1, 5)) / 2;
    }
  }

  void AddAttribute(const nnacl::Attribute& declared) {
    Attribute attribute(declared.key, declared.kind());
    const int64_t lowest = Draw(0, 3) == 0 ? -1 : Draw(0, 1);
    for (int64_t left = declared.is_scalar() ? 1 : Draw(1, 4); left > 0; --left) {
      if (declared.kind() == NNACL_INTS)
        attribute.ints.push_back(Draw(lowest, declared.type == nnacl::Attribute::Type::kFlag ? 1 : 3));
      if (declared.kind() == NNACL_FLOATS) attribute.floats.push_back(static_cast<float>(Draw(1, 4)) / 4);
    }
    attributes.Set(std::move(attribute));
  }

  const nnacl::Operator& op_;
  std::minstd_rand& random_;
  int64_t rank_;
  std::array<int64_t, 5> sizes_;
};

// Opens one size in `rarity`, or none for 0. What the rule then claims must hold for the sizes that were there.
bool CheckClaims(PrimType type, const RandomCall& call, const Invocation& concrete, unsigned rarity,
                 std::minstd_rand& random) {
  Draft draft{type, {}, call.attributes, call.output_count};
  std::vector<std::pair<Dim, int64_t>> symbols;
  for (const Array& input : call.inputs) {
    Sizes shape;
    for (const int64_t size : nnacl::ShapeOf(input.tensor))
      shape.push_back(rarity > 0 && random() % rarity == 0 ? symbols.emplace_back(Dim::Unknown(), size).first : size);
    const DataType dtype = input.tensor.dtype();
    draft.inputs.push_back(dtype == DataType_Undefined ? Value()
                           : input.owner               ? Value(input)
                                                       : Value(Type{dtype, shape}));
  }
  Shapes shapes;
  try {
    shapes = SymbolicShapes(draft);
  } catch (const std::exception& refusal) {
    // A reduction's kernel takes its axes as a set, but the passes and the gradients count them.
    CHECK_THAT(refusal.what(), Catch::Contains("is listed twice"));
  }
  for (size_t i = 0; i < std::min(shapes.size(), call.output_count); ++i) {
    const nnacl::Tensor& actual = concrete.output(i);
    INFO("output " << i << " is " << ToString(Sizes(actual.shape_, actual.shape_ + actual.rank()))
                   << ", and the rule says " << ToString(shapes[i]));
    CHECK(std::ssize(shapes[i]) == actual.rank());
    for (int axis = 0; axis < std::min<int64_t>(actual.rank(), std::ssize(shapes[i])); ++axis) {
      const Dim& claim = shapes[i][axis];
      if (claim.is_static()) CHECK(claim.value() == actual.dim(axis));
      // A formula that is linear in one size takes the actual value just where that size has its own.
      if (const auto root = (claim - actual.dim(axis)).Root()) {
        for (const auto& [symbol, size] : symbols) REQUIRE((symbol != root->first || root->second == size));
      }
    }
  }
  return !shapes.empty();
}

TEST_CASE("Every symbolic shape rule agrees with the concrete one") {
  constexpr int kWanted = 12, kMaxDraws = 40'000;
  std::string without_rule, never_valid;
  for (int number = 0; number < PrimType_END; ++number) {
    const nnacl::Operator* op = nnacl::FindOperator(number);
    // Those whose shapes depend on data have no concrete rule.
    if (!op || !op->reference || op->data_dependent_shape) continue;
    INFO(nnacl::NameOf(op->type));
    if (!RulesOf(op->type).shapes) without_rule += StrCat(" ", nnacl::NameOf(op->type));
    std::minstd_rand random(number + 1);
    int checked = 0;
    for (int draw = 0; draw < kMaxDraws && checked < kWanted; ++draw) {
      const RandomCall call(*op, random);
      Invocation concrete(op->type, call.inputs, call.attributes, call.output_count);
      if (nnacl::CheckDeclaration(*op, concrete.call()) != NNACL_OK || concrete.Infer() != NNACL_OK) continue;
      CheckClaims(op->type, call, concrete, 2, random);
      CheckClaims(op->type, call, concrete, 4, random);
      checked += CheckClaims(op->type, call, concrete, 0, random);
    }
    if (checked == 0) never_valid += StrCat(" ", nnacl::NameOf(op->type));
  }
  CHECK_THAT(without_rule, Catch::Equals(""));
  CHECK_THAT(never_valid, Catch::Equals(""));
}

}  // namespace
}  // namespace linnet::converter
