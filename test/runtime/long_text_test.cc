// The work on a few strings can be far more than their number suggests, so these kernels must notice cancelling.
#include <catch2/catch.hpp>

#include "models.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/text/text.h"

namespace linnet::test {
namespace {

constexpr size_t kLong = 1 << 21;

// Its one state takes any character and never accepts, so each search reads the text to its end.
std::vector<int> AddEndlessAutomaton(ModelBuilder& builder, int x) {
  constexpr std::array<int32_t, 3> kZeros{};
  const Bytes zeros = as_bytes(std::span(kZeros));
  return {x, builder.Constant(DataType_Int32, {1}, zeros.first(4)), builder.Constant(DataType_Int32, {1, 3}, zeros)};
}

void AddOutput(ModelBuilder& builder, DataType dtype) {
  schema::GraphT& graph = builder.graph();
  graph.nodes.back()->outputs.push_back(static_cast<int>(graph.tensors.size()));
  graph.tensors.push_back(std::make_unique<schema::TensorT>(*graph.tensors.back()));
  graph.tensors.back()->dtype = static_cast<schema::DataType>(dtype);
}

void CheckIsCancelled(ModelBuilder builder, const std::string& text) {
  Runner runner(std::move(builder), {.interrupter = [](void*) { return 1; }});
  const linnet_string string{text.data(), text.size()};
  const linnet_tensor input{LINNET_STRING, 1, {1}, &string, sizeof(string)};
  REQUIRE(linnet_session_set_input(runner->get(), 0, &input) == LINNET_OK);
  CHECK(linnet_session_run(runner->get()) == LINNET_CANCELLED);
}

TEST_CASE("Work on one string can be cancelled") {
  ModelBuilder builder;
  const int x = builder.Input("x", {1}, DataType_String);
  std::string text(kLong, '1');
  SECTION("a match") {
    builder.Output(builder.Node(PrimType_MatchAutomaton, AddEndlessAutomaton(builder, x), {}, DataType_Bool));
  }
  SECTION("a search for matches") {
    text.resize(4096);
    builder.Output(builder.Node(PrimType_FindMatches, AddEndlessAutomaton(builder, x), {}, DataType_String));
    AddOutput(builder, DataType_Int64);
  }
  SECTION("a search for a delimiter") {
    text.resize(4096);
    schema::AttributeT delimiter = Set(nnacl::kDelimiter, {});
    delimiter.text = text.substr(2048) + "2";
    builder.Output(builder.Node(PrimType_StringSplit, {x}, {delimiter}, DataType_String));
    AddOutput(builder, DataType_Int64);
  }
  SECTION("grams") {
    text = "a b c d e f g h i j k l m n o p q r";
    const std::vector attributes{Set(nnacl::Int("ngram_size", 0), {9}), Set(nnacl::Int("max_skip_size", 0), {9})};
    builder.Output(builder.Node(PrimType_SkipGram, {x}, attributes, DataType_String));
  }
  SECTION("comparing") { builder.Output(builder.Node(PrimType_Equal, {x, x}, {}, DataType_Bool)); }
  SECTION("looking up") { builder.Output(builder.Node(PrimType_HashtableLookup, {x, x, x}, {}, DataType_String)); }
  SECTION("grouping") {
    const int twice = builder.Node(PrimType_Concat, {x, x}, {Set(nnacl::kAxis, {0})}, DataType_String);
    builder.Output(builder.Node(PrimType_Unique, {twice}, {}, DataType_Int64));
    AddOutput(builder, DataType_Int64);
    AddOutput(builder, DataType_Int64);
  }
  SECTION("joining") { builder.Output(builder.Node(PrimType_StringConcat, {x, x}, {}, DataType_String)); }
  SECTION("normalising") { builder.Output(builder.Node(PrimType_CustomNormalize, {x}, {}, DataType_String)); }
  CheckIsCancelled(std::move(builder), text);
}

}  // namespace
}  // namespace linnet::test
