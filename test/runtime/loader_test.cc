#include <unistd.h>

#include <catch2/catch.hpp>
#include <filesystem>

#include "models.h"
#include "nnacl/ops/activation.h"
#include "nnacl/ops/control_flow.h"

namespace linnet::test {
namespace {

using Catch::Contains;

// Affine has the tensors x, 2, n2, [1, 1, 1] and n4.
constexpr int kInput = 0, kProduct = 2, kOnes = 3, kSum = 4;

void CheckRefused(const Outcome& outcome, linnet_status status, const std::string& reason) {
  CHECK(outcome.status() == status);
  CHECK_THAT(outcome.message(), Contains(reason));
}

void CheckRefused(ModelBuilder& builder, const std::string& reason, linnet_status status = LINNET_INVALID_MODEL) {
  CheckRefused(api::Model::FromBuffer(builder.Finish()), status, reason);
}

struct TemporaryFile {
  explicit TemporaryFile(Bytes bytes) { REQUIRE(ReplaceFile(path, {&bytes, 1}).ok()); }
  ~TemporaryFile() { std::remove(path.c_str()); }

  std::string path = std::filesystem::temp_directory_path() / StrCat("linnet_loader_test_", getpid(), ".lnt");
};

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
  check("too few bytes", [](auto& tensor) { tensor.dtype = schema::DataType::String; });
  check("quantisation parameters", [](auto& tensor) {
    tensor.quantization = std::make_unique<schema::QuantizationT>();
    tensor.quantization->scales = {1, 1};
  });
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
  check("attribute body is unknown", {kSum, kSum}, {Set(nnacl::kLoopBody, {1})});
  check("attribute alpha has the wrong type", {kSum, kSum}, {Set(nnacl::kAlpha, {1})});
  check("attribute activation is 99", {kSum, kSum}, {Set(nnacl::kActivation, {99})});
}

TEST_CASE("What a newer Linnet wrote is unsupported, not damaged") {
  ModelBuilder builder = Affine();
  SECTION("operator") { builder.graph().nodes[0]->type = schema::PrimType{9999}; }
  SECTION("type") { builder.graph().tensors[kSum]->dtype = schema::DataType{200}; }
  SECTION("format") { builder.graph().tensors[kOnes]->format = schema::Format{200}; }
  CheckRefused(builder, "update Linnet", LINNET_UNSUPPORTED);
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
      auto session = api::Session::Create(*model);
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
