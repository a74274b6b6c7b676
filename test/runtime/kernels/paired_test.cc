#include <catch2/catch.hpp>
#include <cfloat>
#include <cmath>
#include <functional>

#include "nnacl/ops/nn/linear.h"
#include "nnacl/ops/nn/window.h"
#include "runtime/kernels/net.h"

namespace linnet::test {
namespace {

using Values = std::vector<int32_t>;

bool HasPairedGemm() {
  const bool has_one = AvailableTiers().back()->PairedGemm != nullptr;
  if (!has_one) WARN("This CPU has no paired GEMM to test.");
  return has_one;
}

TEST_CASE("Paired fully connected layers match the reference", "[kernels]") {
  if (!HasPairedGemm()) return;
  CheckSeeds(12, "paired_gemm ", [](Net& net) {
    const int64_t rows = net.Draw(230, 250), columns = net.Draw(300, 330),
                  depth = net.OneIn(4) ? net.Draw(577, 620) : net.Draw(288, 340);
    const int32_t weights = net.OneIn(3)
                                ? net.Add(PrimType_WidenPanels,
                                          {net.Constant({columns, depth}, DataType_Float16, -0.1, 0.1, Format_Panels)})
                                : net.Weights({columns, depth});
    return Values{net.Add(PrimType_FullConnection,
                          {net.Input({rows, depth}), weights, net.Maybe({columns}), net.Maybe({rows, columns})},
                          net.Activated())};
  });
}

TEST_CASE("Paired convolutions match the reference", "[kernels]") {
  if (!HasPairedGemm()) return;
  CheckSeeds(8, " paired_conv ", [](Net& net) {
    const int64_t channels = net.Pick({32, 48, 80}), filters = net.Draw(245, 256), pad = net.Draw(0, 1);
    return Values{net.Add(PrimType_Conv2DFusion,
                          {net.Input({1, net.Draw(29, 32), net.Draw(29, 32), channels}),
                           net.Weights({filters, 3, 3, channels}), net.Maybe({filters})},
                          net.Activated({{nnacl::kStrides, {2, 2}}, {nnacl::kPads, {pad, pad, 1, 1}}}))};
  });
}

TEST_CASE("Pairing leaves sums of integers exact", "[kernels]") {
  if (!HasPairedGemm()) return;
  constexpr int64_t kRows = 256, kDepth = 240, kColumns = 384;
  const auto [max_input, max_weight] = GENERATE(table<float, float>({{255, 255}, {1, 999}, {999, 1}, {60000, 1}}));
  // Fixed-point numbers are as exact.
  const float step = GENERATE(1.0F, 0x1p-15F);
  Net net(1);
  const auto integers = [&](int64_t lines, float high, float unit) {
    std::vector<float> elements = net.RandomElements(lines * kDepth, 0.25F);
    for (float& element : elements) element = std::round((element + 0.75F) * high) * unit;
    return elements;
  };
  const int32_t y =
      net.Add(PrimType_FullConnection, {net.Input({kRows, kDepth}, integers(kRows, max_input, step)),
                                        net.Weights({kColumns, kDepth}, integers(kColumns, max_weight, 1))});
  net.RequireSameBits();
  CHECK_THAT(net.Check({y}, 0), Catch::Contains(" paired_gemm "));
}

// The factor of an element, from its row or column and its place along the depth.
using Pattern = std::function<float(int64_t line, int64_t k)>;

// All numbers are positive, so nothing cancels, and each result has to be right by its own size.
void CheckEachResult(const Pattern& of_inputs, const Pattern& of_weights) {
  constexpr int64_t kRows = 261, kDepth = 248, kColumns = 315;
  Net net(1);
  const auto matrix = [&](int64_t lines, const Pattern& pattern) {
    std::vector<float> elements = net.RandomElements(lines * kDepth, 0.25F);
    for (int64_t i = 0; i < lines * kDepth; ++i) elements[i] = (elements[i] + 0.75F) * pattern(i / kDepth, i % kDepth);
    return elements;
  };
  const int32_t y = net.Add(PrimType_FullConnection, {net.Input({kRows, kDepth}, matrix(kRows, of_inputs)),
                                                      net.Weights({kColumns, kDepth}, matrix(kColumns, of_weights))});
  CHECK_THAT(net.Check({y}, 1e-5, 0), Catch::Contains(" paired_gemm "));
}

TEST_CASE("Pairing keeps each result right, whatever the scales of its row and its column", "[kernels]") {
  if (!HasPairedGemm()) return;
  const Pattern even = [](int64_t, int64_t) { return 1.0F; };
  SECTION("rows and columns of any size") {
    CheckEachResult([](int64_t row, int64_t) { return std::ldexp(1.0F, static_cast<int>(row % 133) - 66); },
                    [](int64_t column, int64_t) { return std::ldexp(1.0F, static_cast<int>(column % 90) - 45); });
  }
  SECTION("features of any size, which the weights make up for") {
    const int64_t period = GENERATE(2, 7, 9, 17, 248);
    CheckEachResult([=](int64_t, int64_t k) { return k % period == 0 ? 1e6F : 1; },
                    [=](int64_t, int64_t k) { return k % period == 0 ? 1e-6F : 1; });
  }
  SECTION("a huge feature that some columns leave out") {
    CheckEachResult([](int64_t row, int64_t k) { return row % 3 == 0 && k == 5 ? 1e9F : 1; },
                    [](int64_t column, int64_t k) { return column % 5 == 0 && k == 5 ? 0.0F : 1; });
  }
  SECTION("filter banks among dense columns") {
    CheckEachResult(
        [](int64_t, int64_t k) { return k < 100 ? 1 : 1e-7F; },
        [](int64_t column, int64_t k) { return column % 50 > 0 || std::abs(k - column / 2) < 4 ? 1.0F : 0; });
  }
  SECTION("rows and columns of zeros, and rows with one element") {
    CheckEachResult([](int64_t row, int64_t k) { return row % 4 > 1 || (row % 4 == 1 && k == row) ? 1.0F : 0; },
                    [](int64_t column, int64_t) { return column == 70 ? 0.0F : 1; });
  }
  SECTION("rows at the limit of float32") {
    CheckEachResult([](int64_t row, int64_t) { return row % 9 == 0 ? FLT_MAX : 1; },
                    [](int64_t, int64_t) { return 1e-3F; });
  }
  SECTION("infinities and NaN") {
    const float extreme = GENERATE(INFINITY, NAN);
    const Pattern some = [=](int64_t line, int64_t k) { return line % 60 == 1 && k == line ? extreme : 1; };
    CheckEachResult(some, even);
    CheckEachResult(even, some);
  }
}

}  // namespace
}  // namespace linnet::test
