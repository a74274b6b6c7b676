// Allocations stand for work here, since a test cannot rely on a clock.
#include <catch2/catch.hpp>

#include "linnet/linnet.hpp"
#include "source_model.h"
#include "support/allocations.h"

namespace linnet::converter {
namespace {

struct Costs {
  test::Allocations convert, load;
};

// Blocks that fuse, compute shapes and change layouts, and all read the input and one shared weight.
Costs CostsOf(int nodes) {
  SourceModel model({-1, 4, 2, 2});
  const std::string shared = model.Weights({4, 4, 1, 1});
  for (std::string x = "x"; model.node_count() < nodes;) {
    const auto add = [&](const char* op_type, const std::vector<std::string>& inputs) {
      return model.Add(StrCat("n", model.node_count()), op_type, inputs);
    };
    const std::string scaled = add("Mul", {add("Conv", {x, shared}), model.Weights({4, 1, 1})});
    const std::string gated = add("Mul", {scaled, add("Sigmoid", {scaled})});
    const std::string flat = add("Flatten", {add("Add", {gated, "x"})});
    x = add("Reshape", {add("Softmax", {add("Sin", {flat})}), add("Shape", {x})});
  }
  model.Save();
  Costs costs{};
  costs.convert = test::AllocationsOf([&] {
    Result<Report> report = model.Convert();
    REQUIRE(report.ok());
    REQUIRE(report->nodes > report->source_nodes / 3);
    REQUIRE(report->check.compared == report->check.comparable);
  });
  costs.load = test::AllocationsOf([&] { REQUIRE(api::Session::Create(*api::Model::Load(model.target()))); });
  return costs;
}

TEST_CASE("Ten times the nodes take about ten times the work and memory to convert and load") {
  const Costs small = CostsOf(10'000), large = CostsOf(100'000);
  CHECK(large.convert.count < 11 * small.convert.count);
  CHECK(large.load.count < 11 * small.load.count);
  // A vector may have just doubled.
  CHECK(large.convert.peak_bytes < 13 * small.convert.peak_bytes);
  CHECK(large.load.peak_bytes < 13 * small.load.peak_bytes);
}

}  // namespace
}  // namespace linnet::converter
