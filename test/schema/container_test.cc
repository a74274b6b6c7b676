#include "schema/container.h"

#include <catch2/catch.hpp>

namespace linnet::schema {
namespace {

using Catch::Contains;

std::vector<std::byte> SmallFile(std::string_view weights) {
  ModelT model;
  Writer writer;
  writer.AddWeights(as_bytes(std::span("first")));
  model.graphs.push_back(std::make_unique<GraphT>());
  model.graphs[0]->tensors.push_back(std::make_unique<TensorT>());
  model.graphs[0]->tensors[0]->offset = writer.AddWeights(as_bytes(std::span(weights)));
  auto pieces = writer.Finish(model);
  std::vector<std::byte> file;
  for (const Bytes piece : *pieces) file.insert(file.end(), piece.begin(), piece.end());
  return file;
}

std::string Refusal(std::string_view file) { return Verify(as_bytes(std::span(file)), "it").status().message(); }

TEST_CASE("Weights come back from an aligned offset") {
  const auto file = SmallFile("second");
  auto contents = Verify(file, "it");
  REQUIRE(contents.ok());
  const std::byte* start = contents->weights.data() + contents->model->graphs()->Get(0)->tensors()->Get(0)->offset();
  CHECK((start - file.data()) % kAlignment == 0);
  CHECK(std::string_view(reinterpret_cast<const char*>(start), 6) == "second");
}

TEST_CASE("A file cut at any length is refused") {
  const auto file = SmallFile("second");
  for (size_t size = 12; size < file.size(); ++size) {
    CHECK_THAT(Verify(Bytes(file).first(size), "it").status().message(), Contains("truncated"));
  }
}

TEST_CASE("A foreign file is called what it is") {
  CHECK_THAT(Refusal(""), Contains("empty"));
  CHECK_THAT(Refusal("version https://git-lfs.github.com/spec/v1\n"), Contains("git lfs pull"));
  CHECK_THAT(Refusal("\x08\x07\x12\x07pytorch"), Contains("linnet convert"));
  CHECK_THAT(Refusal("<!DOCTYPE html>"), Contains("web page"));
  CHECK_THAT(Refusal("some other bytes"), Contains("not a Linnet model"));
}

}  // namespace
}  // namespace linnet::schema
