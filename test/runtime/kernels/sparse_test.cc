#include <catch2/catch.hpp>
#include <cmath>

#include "nnacl/ops/nn/linear.h"
#include "nnacl/ops/nn/window.h"
#include "runtime/kernels/net.h"

namespace linnet::test {
namespace {

using Values = std::vector<int32_t>;

bool HasSparseGemm() {
  const bool has_one = AvailableTiers().back()->SparseGemm != nullptr;
  if (!has_one) WARN("This CPU has no sparse GEMM to test.");
  return has_one;
}

int64_t Filters(Net& net, int64_t most) {
  const int64_t count = net.Draw(48, most);
  return nnacl::kSparseTakesWholePanels ? count / 16 * 16 : count;
}

// Its two halves have their own shares of zeros, from none to all, so that threads choose different tiles.
int32_t SparseInput(Net& net, const Shape& shape) {
  int64_t count = 1;
  for (const int64_t size : shape) count *= size;
  std::vector<float> elements = net.RandomElements(count, 1);
  const int64_t tenths[]{net.Pick({0, 2, 6, 9, 10}), net.Pick({0, 2, 6, 9})};
  for (int64_t i = 0; i < count; ++i) {
    if (net.Draw(1, 10) <= tenths[2 * i / count]) elements[i] = net.OneIn(50) ? -0.0F : 0;
  }
  return net.Input(shape, elements);
}

TEST_CASE("Sparse fully connected layers match the reference", "[kernels]") {
  if (!HasSparseGemm()) return;
  CheckSeeds(80, " sparse_gemm ", [](Net& net) {
    const int64_t columns = Filters(net, net.OneIn(3) ? 300 : 130), depth = net.Draw(48, 280),
                  rows = 1'000'000 / (columns * depth) + net.Draw(16, 27);
    return Values{net.Add(PrimType_FullConnection,
                          {SparseInput(net, {rows, depth}), net.Weights({columns, depth}), net.Maybe({columns}),
                           net.Maybe({rows, columns})},
                          net.Activated({{nnacl::kSparseInput, true}}))};
  });
}

TEST_CASE("Sparse convolutions match the reference", "[kernels]") {
  if (!HasSparseGemm()) return;
  CheckSeeds(40, " sparse_conv ", [](Net& net) {
    const int64_t channels = net.Pick({48, 53, 64, 80}), filters = Filters(net, 100), pad = net.Draw(0, 2);
    return Values{net.Add(PrimType_Conv2DFusion,
                          {SparseInput(net, {net.Draw(1, 2), net.Draw(21, 24), net.Draw(19, 22), channels}),
                           net.Weights({filters, 3, net.Draw(2, 3), channels}), net.Maybe({filters})},
                          net.Activated({{nnacl::kSparseInput, true},
                                         {nnacl::kStrides, {net.Draw(1, 2), 2}},
                                         {nnacl::kDilations, {net.Draw(1, 2), 1}},
                                         {nnacl::kPads, {pad, pad, 1, 1}}}))};
  });
}

TEST_CASE("A wide dilation after a ReLU takes no memory for its padding", "[kernels]") {
  constexpr int64_t kSide = 16, kChannels = 64, kDilation = 200;
  Net net(1);
  const int32_t y = net.Add(PrimType_Conv2DFusion,
                            {net.Input({1, kSide, kSide, kChannels}), net.Weights({kChannels, 3, 3, kChannels})},
                            {{nnacl::kSparseInput, true},
                             {nnacl::kDilations, {kDilation, kDilation}},
                             {nnacl::kPads, std::vector(4, kDilation)}});
  CHECK(net.ArenaSize({y}) < sizeof(float) * 4 * kSide * kSide * kChannels);
}

TEST_CASE("The sparse GEMM skips no NaN and no infinity, and keeps them from the other row of a pair", "[kernels]") {
  if (!HasSparseGemm()) return;
  constexpr int64_t kRows = 229, kDepth = 70, kColumns = 64;
  std::vector<float> x(kRows * kDepth);
  x[2 * kDepth + 3] = NAN;
  x[7 * kDepth + 69] = -INFINITY;
  x.back() = 1;
  Net net(1);
  const int32_t y = net.Add(PrimType_FullConnection, {net.Input({kRows, kDepth}, x), net.Weights({kColumns, kDepth})},
                            {{nnacl::kSparseInput, true}});
  CHECK_THAT(net.Check({y}, 1e-5, 0), Catch::Contains(" sparse_gemm "));
}

TEST_CASE("The sign of a zero does not depend on which steps a tile has skipped", "[kernels]") {
  if (!HasSparseGemm()) return;
  constexpr int64_t kRows = 441, kDepth = 48, kColumns = 48;
  // Each row's one product underflows to -0, which a neighbour's later step would turn into +0.
  std::vector<float> x(kRows * kDepth);
  for (int64_t row = 0; row < kRows; ++row) x[row * kDepth + row % kDepth] = -1e-30F;
  Net net(1);
  const int32_t y =
      net.Add(PrimType_FullConnection,
              {net.Input({kRows, kDepth}, x), net.Weights({kColumns, kDepth}, std::vector(kColumns * kDepth, 1e-30F)),
               net.Input({kColumns}, std::vector(kColumns, -0.0F))},
              {{nnacl::kSparseInput, true}});
  CHECK_THAT(net.Check({y}), Catch::Contains(" sparse_gemm "));
}

}  // namespace
}  // namespace linnet::test
