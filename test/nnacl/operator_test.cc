#include "nnacl/core/operator.h"

#include <catch2/catch.hpp>
#include <set>

#include "nnacl/ops/common/attributes.h"

namespace nnacl {
namespace {

using Catch::Contains;

// Checks a node with one output against its declaration, and runs its shape rule.
struct Inferred {
  Inferred(PrimType type, const std::vector<const Tensor*>& inputs,
           const std::vector<NnaclAttribute>& attributes = {}) {
    std::array<char, NNACL_MESSAGE_SIZE> text{};
    OpParameter parameter{type, attributes.data(), attributes.size(), 0, text.data()};
    const std::array outputs{&output};
    const Call call{inputs, outputs, &parameter};
    status = CheckDeclaration(*FindOperator(type), call);
    if (status == NNACL_OK) status = Infer(*FindOperator(type), call);
    message = text.data();
  }

  Tensor output{};
  Status status;
  std::string message;
};

TEST_CASE("Every declaration is whole") {
  int declared = 0;
  for (int type = 0; type < PrimType_END; ++type) {
    const Operator* op = FindOperator(type);
    CHECK((op != nullptr) == (GetInferFunc(type) != nullptr));
    if (!op) continue;
    ++declared;
    INFO(NameOf(op->type));
    CHECK_THAT(op->summary, Catch::EndsWith("."));
    CHECK(op->outputs.size() > 0);
    for (size_t i = 0; i + 1 < op->inputs.size(); ++i) CHECK((op->input(i).flags & kVariadic) == 0);
    std::set<std::string_view> keys;
    for (const Attribute& attribute : op->attributes) CHECK(keys.insert(attribute.key).second);
  }
  CHECK(declared > 0);
}

TEST_CASE("A rule broadcasts, or names both shapes") {
  const Tensor column = MakeTensor(DataType_Float32, Shape{4, 1}), row = MakeTensor(DataType_Float32, Shape{0});
  const Tensor other = MakeTensor(DataType_Float32, Shape{3, 1});
  const Inferred less(PrimType_Less, {&column, &row});
  CHECK(less.output.dtype() == DataType_Bool);
  CHECK(Shape(ShapeOf(less.output)) == Shape{4, 0});
  CHECK_THAT(Inferred(PrimType_Less, {&column, &other}).message, Contains("[4,1]") && Contains("[3,1]"));
}

TEST_CASE("A rule that lacks data still sets its type") {
  const Tensor x = MakeTensor(DataType_Int8, Shape{6}), shape = MakeTensor(DataType_Int64, Shape{2});
  const Inferred reshaped(PrimType_Reshape, {&x, &shape});
  CHECK(reshaped.status == NNACL_INFER_INVALID);
  CHECK(reshaped.output.dtype() == DataType_Int8);
}

TEST_CASE("A shape whose size overflows is refused") {
  const Tensor tall = MakeTensor(DataType_Float32, Shape{kMaxElements, 1});
  const Tensor wide = MakeTensor(DataType_Float32, Shape{1, kMaxElements});
  CHECK(Inferred(PrimType_AddFusion, {&tall, &wide}).status == NNACL_ERR);
}

TEST_CASE("A node that does not fit its declaration is shown the declaration") {
  const Tensor x = MakeTensor(DataType_Float32, Shape{2, 3});
  CHECK_THAT(Inferred(PrimType_Softmax, {&x}).message,
             Contains("axis is missing") && Contains("Softmax(x) -> y {axis}"));
  const int64_t axis = GENERATE(as<int64_t>(), -3, 2, INT64_MIN);
  CHECK_THAT(Inferred(PrimType_Softmax, {&x}, {{kAxis.key, NNACL_INTS, &axis, 1}}).message,
             Contains(std::to_string(axis)));
}

TEST_CASE("A long message is cut off within its buffer") {
  std::array<char, NNACL_MESSAGE_SIZE + 1> text{};
  text.back() = '!';
  AppendMessage(text.data(), "{} and {}", {std::string_view(std::string(1000, 'a')), 1});
  CHECK(std::string_view(text.data()).size() == NNACL_MESSAGE_SIZE - 1);
  CHECK(text.back() == '!');
}

}  // namespace
}  // namespace nnacl
