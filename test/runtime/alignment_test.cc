#include <catch2/catch.hpp>

#include "runtime/model/model.h"
#include "support/model_builder.h"

namespace linnet::test {

TEST_CASE("In a file that is aligned to 4 bytes, only constants of 8-byte elements leave their place") {
  ModelBuilder builder;
  // A small model would be copied whole.
  const int floats = builder.Weights({200'000}), shape = builder.Constant(Integers{200'000});
  builder.Output(builder.Node(PrimType_Reshape, {floats, shape}));
  const File file = builder.Finish();
  std::vector<int64_t> room(file.size() / sizeof(int64_t) + 1);
  const std::span shifted = as_writable_bytes(std::span(room)).subspan(4, file.size());
  std::ranges::copy(file, shifted.begin());

  auto model = LoadModel(std::make_unique<ModelStorage>(SharedBytes{shifted}, "it"));
  INFO(model.status().message());
  REQUIRE(model.ok());
  const std::vector<Value>& values = (*model)->graphs[0].values;
  CHECK(values[floats].tensor.data<std::byte>() > shifted.data());
  CHECK(values[floats].tensor.data<std::byte>() < std::to_address(shifted.end()));
  REQUIRE(reinterpret_cast<uintptr_t>(values[shape].tensor.data_) % sizeof(int64_t) == 0);
  CHECK(*values[shape].tensor.data<int64_t>() == 200'000);
}

}  // namespace linnet::test
