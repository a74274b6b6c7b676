#include <catch2/catch.hpp>
#include <cmath>

#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/math/reduce.h"
#include "runtime/kernels/net.h"

namespace linnet::test {
namespace {

using nnacl::ReduceMode;
using Values = std::vector<int32_t>;

Shape RandomShape(Net& net) { return {net.Draw(1, 3), net.Pick({1, 2, 7, 150}), net.Pick({1, 2, 5, 16, 33, 200})}; }

TEST_CASE("Reductions match the reference", "[kernels][float16]") {
  CheckSeedsInEachPrecision(150, " reduce ", [](Net& net) {
    const int64_t first = net.Draw(0, 2);
    const int32_t axes = first < 2 && net.OneIn(2) ? net.Indices({first, first + 1}) : net.Indices({first});
    const ReduceMode mode = net.Pick({ReduceMode::kSum, ReduceMode::kMean, ReduceMode::kMax, ReduceMode::kMin,
                                      ReduceMode::kSumSquares, ReduceMode::kAbsSum});
    // Magnitudes, since a sum that cancels has no relative accuracy to check.
    return Values{net.Add(PrimType_ReduceFusion, {net.Add(PrimType_Abs, {net.Input(RandomShape(net))}), axes},
                          {{nnacl::kReduceMode, mode}})};
  });
}

TEST_CASE("Reductions over scattered axes match the reference", "[kernels][float16]") {
  CheckSeedsInEachPrecision(
      100, " reduce ",
      [](Net& net) {
        Shape shape;
        std::vector<int64_t> axes;
        for (int64_t axis = 0; axis < nnacl::kMaxRank; ++axis) {
          shape.push_back(net.Draw(1, axis == 7 ? 20 : 3));
          if (net.OneIn(2)) axes.push_back(axis);
        }
        // Near 1, so that a product neither vanishes nor overflows.
        const int32_t x =
            net.Add(PrimType_ExpFusion, {net.Add(PrimType_MulFusion, {net.Input(shape), net.Input({}, {0.125F})})});
        const ReduceMode mode =
            net.Pick({ReduceMode::kMean, ReduceMode::kProd, ReduceMode::kMin, ReduceMode::kSumSquares});
        return Values{net.Add(PrimType_ReduceFusion, {x, axes.empty() ? kAbsent : net.Indices(axes)},
                              {{nnacl::kReduceMode, mode}})};
      },
      1e-4);
}

TEST_CASE("Reductions of integers and float64 match the reference", "[kernels]") {
  CheckSeeds(120, " reduce ", [](Net& net) {
    const DataType dtype = net.Pick({DataType_Int32, DataType_Int64, DataType_Float64});
    const Shape shape{net.Draw(1, 40), net.Pick({2, 3, 37, 128, 300}), net.Pick({1, 1, 3, 70, 150})};
    const int64_t first = net.Draw(0, 2);
    const int32_t axes = first < 2 && net.OneIn(3) ? net.Indices({first, first + 1}) : net.Indices({first});
    const ReduceMode mode = net.Pick({ReduceMode::kSum, dtype == DataType_Int32 ? ReduceMode::kSum : ReduceMode::kMean,
                                      ReduceMode::kProd, ReduceMode::kMax, ReduceMode::kMin});
    // At the limits, a sum or a product of floats depends on its order.
    const bool rounds = dtype == DataType_Float64 && mode != ReduceMode::kMax && mode != ReduceMode::kMin;
    const int32_t x = rounds ? net.Input(shape, dtype, 0.999, 1.001) : net.Edges(shape, dtype);
    return Values{net.Add(PrimType_ReduceFusion, {x, axes}, {{nnacl::kReduceMode, mode}})};
  });
}

TEST_CASE("Logic on flags matches a plain loop", "[kernels]") {
  const int64_t rows = GENERATE(1, 3, 150), columns = GENERATE(1, 7, 64, 131);
  const bool any = GENERATE(false, true);
  CAPTURE(rows, columns, any);
  const Guarded input(rows * columns, true), output(rows * columns, true);
  auto *x = reinterpret_cast<uint8_t*>(input.data()), *y = reinterpret_cast<uint8_t*>(output.data());
  for (const nnacl::Kernels* tier : AvailableTiers()) {
    // One flag differs from the others, or none does.
    for (int64_t odd = rows * columns; odd >= 0; odd -= 1 + odd / 3) {
      for (int64_t i = 0; i < rows * columns; ++i) x[i] = (i == odd) == any ? 1 : 0;
      tier->ReduceFlags(any, x, columns, rows, columns, y);
      const int64_t differing = std::count(y, y + columns, any ? 1 : 0);
      REQUIRE((odd < rows * columns ? differing == 1 && y[odd % columns] == x[odd] : differing == 0));
    }
  }
}

TEST_CASE("Long sums do not drift", "[kernels]") {
  Net net(1);
  const int32_t x = net.Input({1 << 20, 2}, std::vector<float>(2 << 20, 0.1F));
  CHECK_THAT(net.Check({net.Add(PrimType_ReduceFusion, {x}), net.Add(PrimType_ReduceFusion, {x, net.Indices({0})})}),
             Catch::Contains("reduce"));
}

TEST_CASE("Softmax matches the reference along any axis", "[kernels][float16]") {
  CheckSeedsInEachPrecision(150, " softmax ", [](Net& net) {
    const float gain = net.Pick({1.0F, 8.0F, 256.0F});
    const int32_t x = net.Add(PrimType_MulFusion, {net.Input(RandomShape(net)), net.Input({}, {gain})});
    return Values{net.Add(net.Pick({PrimType_Softmax, PrimType_LogSoftmax}), {x}, {{nnacl::kAxis, net.Draw(-1, 2)}})};
  });
}

TEST_CASE("Infinities and NaN go through reductions as through the reference", "[kernels]") {
  Net net(1);
  const int32_t x = net.Input({4, 3}, {-INFINITY, 0, 1, -INFINITY, -INFINITY, -INFINITY, 1, NAN, 2, INFINITY, 1, 2});
  Values outputs;
  for (const int64_t axis : {0, 1}) {
    outputs.push_back(net.Add(PrimType_Softmax, {x}, {{nnacl::kAxis, axis}}));
    for (const ReduceMode mode : {ReduceMode::kMax, ReduceMode::kMin}) {
      outputs.push_back(net.Add(PrimType_ReduceFusion, {x, net.Indices({axis})}, {{nnacl::kReduceMode, mode}}));
    }
  }
  CHECK_THAT(net.Check(outputs), !Catch::Contains("reference"));
}

TEST_CASE("Layer and RMS norm match the reference", "[kernels][float16]") {
  CheckSeedsInEachPrecision(100, " normalize ", [](Net& net) {
    const Shape shape{net.Draw(1, 9), net.Draw(4, 200)};
    const int32_t x = net.Input(shape), scale = net.Maybe({shape[1]});
    return Values{net.Add(PrimType_LayerNormFusion, {x, scale, net.Maybe({shape[1]})}, {{nnacl::kAxis, -1}}),
                  net.Add(PrimType_RmsNorm, {x, scale}, {{nnacl::kAxis, 1}})};
  });
}

TEST_CASE("Group norm matches the reference", "[kernels]") {
  CheckSeeds(100, " group_norm ", [](Net& net) {
    const bool is_long = net.OneIn(4);
    const int64_t groups = net.Draw(1, is_long ? 3 : 20), channels = groups * net.Draw(1, 8);
    const Values inputs{net.Input({net.Draw(1, 3), is_long ? net.Draw(250, 5000) : net.Draw(4, 90), channels}),
                        net.Maybe({channels}), net.Maybe({channels})};
    const int32_t y = net.Add(PrimType_GroupNormFusion, inputs, {{nnacl::kGroups, groups}});
    return Values{net.OneIn(2) ? y : net.Add(PrimType_Activation, {y}, net.Activated())};
  });
}

}  // namespace
}  // namespace linnet::test
