#include <catch2/catch.hpp>

#include "models.h"
#include "nnacl/ops/control/control_flow.h"
#include "nnacl/ops/math/activation.h"

namespace linnet::test {
namespace {

// Affine has the tensors x, 2, n2, [1, 1, 1] and n4.
constexpr int kInput = 0, kProduct = 2, kOnes = 3, kSum = 4;

TEST_CASE("A file loads with its declarations and metadata") {
  ModelBuilder builder = Affine();
  builder.model().symbols = {"batch"};
  builder.graph().tensors[kInput]->shape[0] = -2;
  schema::MetadataT& entry = *builder.model().metadata.emplace_back(std::make_unique<schema::MetadataT>());
  entry.key = "labels";
  entry.value = "cat dog";
  const auto model = api::Model::Load(TemporaryFile(builder.Finish()).path);
  REQUIRE(model);
  const linnet_value_info& x = model->input(0);
  CHECK(Integers(x.shape, x.shape + x.rank) == Integers{-1, 3});
  CHECK(x.symbols[0] == std::string("batch"));
  CHECK(model->output(0).rank == -1);
  CHECK(model->metadata().at("labels") == "cat dog");
}

TEST_CASE("A path that holds no model is refused by name") {
  const auto load = [](std::string_view text) {
    return api::Model::Load(TemporaryFile(as_bytes(std::span(text))).path);
  };
  CheckRefused(api::Model::Load("no/such/model.lnt"), LINNET_FILE_ERROR, "no/such/model.lnt");
  CheckRefused(api::Model::Load("."), LINNET_FILE_ERROR, "folder");
  CheckRefused(load(""), LINNET_INVALID_MODEL, "is empty");
  CheckRefused(load("\x08\x07\x12\x07pytorch"), LINNET_INVALID_MODEL, "ONNX");
  CheckRefused(load("version https://git-lfs.github.com/spec/v1\n"), LINNET_INVALID_MODEL, "Git LFS");
  const File whole = Affine().Finish();
  const TemporaryFile cut(Bytes(whole).first(whole.size() - 1));
  CheckRefused(api::Model::Load(cut.path), LINNET_INVALID_MODEL, "truncated");
  CheckRefused(api::Model::Load(cut.path), LINNET_INVALID_MODEL, cut.path);
}

TEST_CASE("A graph whose values do not flow forwards is refused") {
  ModelBuilder builder = Affine();
  schema::GraphT& graph = builder.graph();
  std::string reason;
  const auto damage = [&](int& index, int value, const char* expected) {
    index = value;
    reason = expected;
  };
  SECTION("input out of range") { damage(graph.nodes[0]->inputs[0], 99, "no tensor 99"); }
  SECTION("output out of range") { damage(graph.outputs[0], -1, "no tensor -1"); }
  SECTION("required input absent") { damage(graph.nodes[0]->inputs[1], -1, "input b is missing"); }
  SECTION("cycle") { damage(graph.nodes[0]->inputs[0], kSum, "read before it is written"); }
  SECTION("two producers") { damage(graph.nodes[1]->outputs[0], kProduct, "written twice"); }
  SECTION("constant written") { damage(graph.nodes[0]->outputs[0], kOnes, "is a constant"); }
  CheckRefused(builder, reason);
}

TEST_CASE("A constant that does not match its bytes is refused") {
  const auto check = [](const char* reason, void (*damage)(schema::TensorT&)) {
    ModelBuilder builder = Affine();
    damage(*builder.graph().tensors[kOnes]);
    CheckRefused(builder, reason);
  };
  check("need 16", [](auto& tensor) { tensor.shape = {4}; });
  check("outside the weights", [](auto& tensor) { tensor.offset = UINT64_MAX - 3; });
  check("not aligned", [](auto& tensor) { tensor.offset += 4; });
  check("valid shape", [](auto& tensor) { tensor.shape = {0, INT64_MAX, INT64_MAX}; });
  check("more than 8 axes", [](auto& tensor) { tensor.shape.resize(9, 1); });
  check("no matrix", [](auto& tensor) { tensor.format = schema::Format::Panels; });
  check("first shape", [](auto& tensor) {
    tensor.storage = schema::Storage::Variable;
    tensor.first_shape = {4};
  });
  check("names no symbol", [](auto& tensor) { tensor.shape = {-2}; });
  check("constant list", [](auto& tensor) { tensor.dtype = schema::DataType::Handle; });
  check("read before it is written", [](auto& tensor) { tensor.storage = schema::Storage::Variable; });
  check("too few bytes", [](auto& tensor) { tensor.dtype = schema::DataType::String; });
}

TEST_CASE("A node that does not match its declaration is refused by name") {
  const auto check = [](const char* reason, const std::vector<int>& inputs,
                        const std::vector<schema::AttributeT>& attributes) {
    ModelBuilder builder = Affine();
    builder.Input("integers", {3}, DataType_Int64);
    builder.Node(PrimType_AddFusion, inputs, attributes);
    CheckRefused(builder, StrCat("node \"n6\" (AddFusion): ", reason));
  };
  check("it has 3 inputs", {kSum, kSum, kSum}, {});
  check("input b is int64", {kSum, kSum + 1}, {});
  check("attribute alpha has the wrong type", {kSum, kSum}, {Set(nnacl::kAlpha, {1})});
  check("attribute activation is set twice", {kSum, kSum},
        {Set(nnacl::kActivation, {0}), Set(nnacl::kActivation, {0})});
}

TEST_CASE("A quantised input has a scale for each index or block of its axis") {
  const auto load = [](int axis, int block, size_t scales, size_t zero_points) {
    ModelBuilder builder = Affine();
    auto& quantization = builder.graph().tensors[builder.Input("codes", {2, 10}, DataType_Int8)]->quantization;
    quantization = std::make_unique<schema::QuantizationT>();
    quantization->axis = axis;
    quantization->block_size = block;
    quantization->scales.resize(scales, 1);
    quantization->zero_points.resize(zero_points);
    return Outcome(api::Model::FromBuffer(builder.Finish()));
  };
  for (const Outcome& fitting : {load(0, 0, 1, 0), load(0, 0, 2, 2), load(1, 0, 10, 0), load(1, 4, 6, 6)})
    CHECK(fitting);
  for (const Outcome& other : {load(0, 0, 0, 0), load(0, 0, 10, 0), load(1, 0, 10, 2), load(1, 4, 4, 0)})
    CheckRefused(other, LINNET_INVALID_MODEL, "do not match its shape");
  for (const Outcome& other : {load(2, 0, 2, 0), load(-1, 0, 10, 0), load(1, -4, 6, 0)})
    CheckRefused(other, LINNET_INVALID_MODEL, "axis or block");
}

TEST_CASE("An input with one scale shows it, with its zero point") {
  ModelBuilder builder = Affine();
  auto& quantization = builder.graph().tensors[builder.Input("codes", {2, 10}, DataType_Int8)]->quantization;
  quantization = std::make_unique<schema::QuantizationT>();
  quantization->scales = {0.25F};
  quantization->zero_points = {-3};
  const File file = builder.Finish();
  const auto model = api::Model::FromBuffer(file);
  REQUIRE(model);
  CHECK(model->input(0).scale == 0);
  CHECK(model->input(1).scale == 0.25F);
  CHECK(model->input(1).zero_point == -3);
}

TEST_CASE("The strings of a constant lie within its bytes") {
  const auto load = [](const std::array<uint64_t, 4>& offsets_and_text) {
    ModelBuilder builder = Affine();
    builder.Constant(DataType_String, {2}, as_bytes(std::span(offsets_and_text)));
    return Outcome(api::Model::FromBuffer(builder.Finish()));
  };
  CHECK(load({0, 3, 8}));
  for (const Outcome& outcome : {load({0, 3, 9}), load({4, 3, 8}), load({0, UINT64_MAX, 2})})
    CheckRefused(outcome, LINNET_INVALID_MODEL, "a string out of range");
}

TEST_CASE("What a newer Linnet wrote is refused by naming what it needs") {
  ModelBuilder builder = Affine();
  schema::GraphT& graph = builder.graph();
  const auto check = [&](const char* need) {
    CheckRefused(builder, StrCat("needs ", need, ", which this Linnet lacks; update Linnet"), LINNET_UNSUPPORTED);
  };
  const auto list_of = [&](int dtype, int container) {
    schema::TensorT& list = *graph.tensors[builder.Input("list", {-1}, DataType_Handle)];
    list.element_dtype = static_cast<schema::DataType>(dtype);
    list.containers = {static_cast<schema::Container>(container)};
  };
  SECTION("operator") {
    graph.nodes[0]->type = schema::PrimType{9999};
    check("the operator number 9999");
  }
  SECTION("kernel of what this converter lowers") {
    graph.nodes[0]->type = schema::PrimType::BiasAdd;
    check("the operator BiasAdd");
  }
  SECTION("type") {
    graph.tensors[kSum]->dtype = schema::DataType{200};
    check("data type 200");
  }
  SECTION("type within a list") {
    list_of(40, 0);
    check("data type 40");
  }
  SECTION("container") {
    list_of(DataType_Float32, 7);
    check("container kind 7");
  }
  SECTION("format") {
    graph.tensors[kOnes]->format = schema::Format{200};
    check("tensor format 200");
  }
  SECTION("storage") {
    graph.tensors[kOnes]->storage = schema::Storage{9};
    check("tensors of storage class 9");
  }
}

TEST_CASE("A later version of the format is refused by its number") {
  ModelBuilder builder = Affine();
  File file = builder.Finish();
  const auto& root = *flatbuffers::GetSizePrefixedRoot<flatbuffers::Table>(file.data());
  const_cast<flatbuffers::Table&>(root).SetField<uint32_t>(schema::Model::VT_VERSION, schema::kFormatVersion + 1, 0);
  CheckRefused(api::Model::FromBuffer(file), LINNET_UNSUPPORTED, StrCat("format version ", schema::kFormatVersion + 1));
}

TEST_CASE("The checksum notices any changed bit, and ignores what follows the file") {
  const File whole = Affine().Finish();
  int loaded = 0, noticed = 0;
  for (size_t bit = 0; bit < 8 * whole.size(); ++bit) {
    File file = whole;
    file[bit / 8] ^= std::byte{1} << bit % 8;
    const auto model = api::Model::FromBuffer(file);
    loaded += model ? 1 : 0;
    noticed += model && model->VerifyChecksum().status() == LINNET_INVALID_MODEL ? 1 : 0;
  }
  CHECK(loaded > 0);
  CHECK(noticed == loaded);
  File longer = whole;
  longer.resize(whole.size() + 100, std::byte{1});
  CHECK(api::Model::FromBuffer(longer)->VerifyChecksum());
}

TEST_CASE("A small file that uses one long part many times is refused") {
  constexpr size_t kMany = 5000;
  const std::string part = GENERATE("nothing", "inputs", "key", "name", "metadata");
  const auto count = [&](const char* shared) { return part == shared ? kMany : 1; };
  flatbuffers::FlatBufferBuilder b;
  const auto text = b.CreateString(std::string(kMany, 'a'));
  const auto name = b.CreateString("linnet.name"), short_text = b.CreateString("x");
  const auto list = [&](size_t size, auto item) { return b.CreateVector(std::vector(size, item)); };
  std::vector attributes(count("key"), schema::CreateAttribute(b, part == "key" ? text : short_text));
  attributes.push_back(schema::CreateAttribute(b, name, 0, 0, short_text));
  const auto node = schema::CreateNode(b, schema::PrimType::Custom, 0, list(count("inputs"), 0), list(1, 1),
                                       b.CreateVector(attributes));
  const auto tensors = list(2, schema::CreateTensor(b, part == "name" ? text : short_text, schema::DataType::Float32));
  const auto graph =
      schema::CreateGraph(b, 0, tensors, list(part == "inputs" ? 100 : 1, node), list(1, 0), list(count("name"), 1));
  const auto metadata = list(count("metadata"), schema::CreateMetadata(b, name, text));
  FinishSizePrefixedModelBuffer(b, schema::CreateModel(b, 1, list(1, graph), 0, metadata));
  const Bytes bytes = as_bytes(std::span(b.GetBufferPointer(), b.GetSize()));
  File file(bytes.begin(), bytes.end());
  file.resize(file.size() + schema::kAlignment + schema::kTailPadding);
  const auto model = api::Model::FromBuffer(file);
  INFO(part);
  CheckRefused(model, part == "nothing" ? LINNET_OK : LINNET_INVALID_MODEL,
               part == "nothing" ? "" : "its parts overlap");
}

TEST_CASE("A variable is one of the last inputs, and has a next value of its type") {
  ModelBuilder builder = RunningSum();
  schema::GraphT& graph = builder.graph();
  SECTION("out of place") { std::swap(graph.inputs[0], graph.inputs[1]); }
  SECTION("no next value") { graph.outputs.clear(); }
  SECTION("another type") { graph.outputs.back() = builder.Constant({1}); }
  CheckRefused(builder, "variables do not match");
}

TEST_CASE("A body must come after its node, and fit it") {
  ModelBuilder builder = CountingLoop();
  int64_t& body = builder.model().graphs[0]->nodes[0]->attributes[0]->ints[0];
  SECTION("itself") { body = 0; }
  SECTION("missing") { body = 2; }
  SECTION("too few results") { builder.graph().outputs.pop_back(); }
  CheckRefused(builder, "its body");
}

TEST_CASE("A file with any one byte changed is refused with a reason, or runs safely") {
  const File whole = GENERATE(Affine, CountingLoop)().Finish();
  const std::vector<float> x = Noise(3);
  const std::array<int64_t, 1> trips{2};
  int refused = 0, ran = 0, silent = 0;
  for (size_t at = 0; at < whole.size(); ++at) {
    for (const int flip : {0x01, 0x04, 0x80, 0xFF}) {
      File file = whole;
      file[at] ^= static_cast<std::byte>(flip);
      const auto model = api::Model::FromBuffer(file);
      // The checksum would refuse them all, and a crafted file would have the right one.
      auto session = api::Session::Create(*model, {.verify_checksum = false});
      Outcome outcome = model ? Outcome(session) : Outcome(model);
      if (outcome && model->input_count() == 2) outcome = session->SetInput(1, {trips, {}});
      if (outcome)
        outcome = session->SetInput(0, model->input_count() == 2 ? TensorView(x, {3}) : TensorView(x, {1, 3}));
      if (outcome) outcome = session->Run();
      ++(outcome ? ran : refused);
      if (!outcome && outcome.message().empty()) ++silent;
    }
  }
  CHECK(refused > 0);
  CHECK(ran > 0);
  CHECK(silent == 0);
}

}  // namespace
}  // namespace linnet::test
