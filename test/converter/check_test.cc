// Breaks passes and kernels on purpose, and sees that the self-check names them.
#include <catch2/catch.hpp>
#include <filesystem>

#include "converter/ir/builder.h"
#include "nnacl/ops/common/attributes.h"
#include "source_model.h"

namespace linnet::converter {
namespace {

using Catch::Contains;

struct Classifier : SourceModel {
  Classifier() : SourceModel({-1, 3, 6, 6}) {
    Add("conv", "Conv", {"x", Weights({8, 3, 3, 3}), Weights({8})});
    Add("relu", "Relu", {"conv"});
    Add("sine", "Sin", {"relu"});
    Add("mix", "Conv", {"sine", Weights({4, 8, 1, 1})});
    Add("det", "Det", {"mix"});
    Add("softmax", "Softmax", {"det"});
    Save();
  }

  // The message, with a pass called "sabotage" at that place in the pipeline.
  std::string FailureWith(void (*sabotage)(Graph&), size_t place) const {
    std::vector<Pass> passes(Pipeline().begin(), Pipeline().end());
    passes.insert(passes.begin() + place, {"sabotage", sabotage});
    const Result<Report> report = Convert(passes);
    REQUIRE(report.status().code() == Code::kInternal);
    REQUIRE_FALSE(std::filesystem::exists(target()));
    return report.status().message();
  }
};

void ReplaceFirst(Graph& graph, PrimType type, const std::function<Value(const Node&)>& build) {
  const auto node = std::ranges::find(graph.nodes(), type, &Node::type);
  REQUIRE(node != graph.nodes().end());
  const Cursor cursor(*node, node->origin);
  ReplaceUses(node->output(), build(*node));
}

void ScaleWeightsSlightly(Graph& graph) {
  ReplaceFirst(graph, PrimType_Conv2DFusion, [](const Node& conv) {
    return Emit(conv.type, {conv.input(0), conv.input(1) * 1.002, conv.input(2)}, conv.attributes);
  });
}

void DropSine(Graph& graph) {
  ReplaceFirst(graph, PrimType_Sin, [](const Node& sine) { return sine.input(0); });
}

void DropSoftmax(Graph& graph) {
  ReplaceFirst(graph, PrimType_Softmax, [](const Node& softmax) { return softmax.input(0); });
}

void NormaliseOverBatch(Graph& graph) {
  ReplaceFirst(graph, PrimType_Softmax, [](const Node& node) {
    return Emit(node.type, node.inputs(), {{nnacl::kAxis, 0}});
  });
}

void AssumeBatchOfOne(Graph& graph) {
  ReplaceFirst(graph, PrimType_Softmax, [](const Node& node) {
    return Emit(node.type, {Reshape(node.input(0), Integers{1, 4})}, node.attributes);
  });
}

TEST_CASE_METHOD(Classifier, "A sound conversion is checked in full") {
  Result<Report> report = Convert();
  REQUIRE(report.ok());
  CHECK(report->check.compared >= 4);
  CHECK(report->check.compared == report->check.comparable);
}

TEST_CASE_METHOD(Classifier, "The self-check names a broken pass and the node, wherever the pass stands") {
  const size_t place = GENERATE(size_t{0}, Pipeline().size() / 2, Pipeline().size() - 1);
  const auto [sabotage, node] = GENERATE(table<void (*)(Graph&), const char*>({
      {ScaleWeightsSlightly, "node \"conv\" (Conv)"},
      {DropSine, "node \"sine\" (Sin)"},
      {DropSoftmax, "node \"softmax\" (Softmax)"},
      {NormaliseOverBatch, "node \"softmax\" (Softmax)"},
      {AssumeBatchOfOne, "node \"softmax\" (Reshape)"},
  }));
  CHECK_THAT(FailureWith(sabotage, place), Contains(node) && Contains("the pass \"sabotage\""));
}

TEST_CASE("The self-check finds a broken pass in a subset of a tensor that is beyond its budget") {
  SourceModel model({1, 32, 32, 32});
  model.Add("conv", "Conv", {"x", model.Weights({64, 32, 3, 3}), model.Weights({64})});
  model.Save();
  const Options options{.check_budget = 0.005};
  CHECK(model.Convert(Pipeline(), options)->check.compared > 0);
  const Pass passes[] = {{"sabotage", ScaleWeightsSlightly}};
  CHECK_THAT(model.Convert(passes, options).status().message(), Contains("the pass \"sabotage\""));
}

TEST_CASE_METHOD(Classifier, "Without the check, a broken pass goes unnoticed") {
  const Pass passes[] = {{"sabotage", DropSine}};
  CHECK(Convert(passes, {.check = false}).ok());
}

// The runtime has no other kernel for Det, and it runs before the reference does.
TEST_CASE_METHOD(Classifier, "The self-check names a broken kernel") {
  static const nnacl::Operator& sound = *nnacl::FindOperator(PrimType_Det);
  static int calls = 0;
  nnacl::Operator broken = sound;
  broken.reference = [](const TensorC* const* inputs, size_t input_count, TensorC** outputs, size_t output_count,
                        OpParameter* parameter, NnaclContext* context) {
    const int status = sound.reference(inputs, input_count, outputs, output_count, parameter, context);
    if (calls++ == 0) *outputs[0]->data<float>() += 1;
    return status;
  };
  nnacl::RegisterOperator(broken);
  const std::string message = Convert().status().message();
  nnacl::RegisterOperator(sound);
  CHECK_THAT(message, Contains("node \"det\" (Det)") && Contains("the reference kernel") && !Contains("pass"));
}

}  // namespace
}  // namespace linnet::converter
