#include <catch2/catch.hpp>
#include <cfloat>
#include <cmath>

#include "nnacl/ops/math/cast.h"
#include "nnacl/ops/nn/norm.h"
#include "nnacl/ops/nn/window.h"
#include "nnacl/ops/tensor/transpose.h"
#include "nnacl/ops/vision/detection.h"
#include "nnacl/ops/vision/grid_sample.h"
#include "runtime/kernels/net.h"

namespace linnet::test {
namespace {

TEST_CASE("Every kind of Resize matches the reference", "[kernels]") {
  CheckSeeds(200, " separable_resize ", [](Net& net) {
    const Shape shape{net.Draw(1, 20), net.Draw(1, 9), net.Draw(2, 19), net.Pick({1, 3, 20, 70})};
    std::vector<int64_t> sizes(shape.begin(), shape.end());
    for (int64_t& size : sizes) size = net.OneIn(2) ? size : net.Draw(1, 14);
    sizes[2] = net.OneIn(2) ? shape[2] / 2 : shape[2] + net.Draw(1, 9);
    const int64_t interpolation = net.Draw(0, 2), coordinates = net.Draw(0, 6);
    const Settings settings{{nnacl::kInterpolation, interpolation},
                            {nnacl::kCoordinates, coordinates},
                            {nnacl::kAntialias, interpolation > 0 && net.OneIn(2)},
                            {nnacl::kExcludeOutside, interpolation > 0 && net.OneIn(3)},
                            {nnacl::kExtrapolation, 0.5F}};
    const int32_t roi = coordinates == 6 ? net.Constant({8}, DataType_Float32, -0.3, 1.3) : kAbsent;
    return std::vector{net.Add(PrimType_Resize, {net.Input(shape), roi, kAbsent, net.Indices(sizes)}, settings)};
  });
}

TEST_CASE("An image of bytes is converted as it is shrunk", "[kernels]") {
  Net net(GENERATE(range(0, 12)));
  // An odd width becomes an even one, so that both axes are resized.
  const int32_t bytes = net.Input({2, net.Draw(20, 30), 2 * net.Draw(4, 20) + 1, 3}, DataType_UInt8, 0, 255);
  const int32_t x = net.Add(PrimType_Cast, {bytes}, {{nnacl::kTo, DataType_Float32}});
  const int32_t y =
      net.Add(PrimType_Resize, {x, kAbsent, kAbsent, net.Indices({2, net.Draw(1, 10), 2 * net.Draw(1, 10), 3})},
              {{nnacl::kInterpolation, net.Draw(0, 1)}});
  CHECK_THAT(net.Check({y}), !Catch::Contains("elementwise"));
}

TEST_CASE("GridSample matches the reference", "[kernels]") {
  CheckSeeds(120, " grid_sample ", [](Net& net) {
    Shape image{2, net.Draw(1, 9), net.Draw(1, 9), net.Pick({1, 3, 20, 70})},
        grid{2, net.Draw(1, 20), net.Draw(1, 20), 2};
    if (net.OneIn(4)) image.insert(1, 3), grid = {2, 2, grid[1], grid[2], 3};
    const int32_t points = net.OneIn(4) ? net.Edges(grid) : net.Input(grid, DataType_Float32, -1.4, 1.4);
    return std::vector{net.Add(PrimType_GridSample, {net.Input(image), points},
                               {{nnacl::kInterpolation, net.Draw(0, 2)},
                                {nnacl::kOutside, net.Draw(0, 2)},
                                {nnacl::kAlignCorners, net.OneIn(2)}})};
  });
}

TEST_CASE("RoiAlign matches the reference", "[kernels]") {
  CheckSeeds(60, " roi_align ", [](Net& net) {
    const int64_t count = net.Draw(1, 5);
    const int32_t x = net.Input({2, net.Draw(1, 20), net.Draw(1, 20), net.Pick({1, 3, 20, 70})});
    const Settings settings{{nnacl::kPooledHeight, net.Draw(1, 3)},
                            {nnacl::kPooledWidth, net.Draw(1, 4)},
                            {nnacl::kSamplingRatio, net.Pick({0, 2, 11})},
                            {nnacl::kHalfPixel, net.OneIn(2)}};
    return std::vector{net.Add(
        PrimType_RoiAlign,
        {x, net.Input({count, 4}, DataType_Float32, -3, 23), net.Input({count}, DataType_Int32, 0, 1)}, settings)};
  });
}

Settings RandomPatches(Net& net) {
  const auto two = [&](int64_t most) { return std::vector{net.Draw(1, most), net.Draw(1, most)}; };
  return {{nnacl::kKernel, two(3)},
          {nnacl::kStrides, two(2)},
          {nnacl::kDilations, two(2)},
          {nnacl::kPads, std::vector{net.Draw(0, 2), net.Draw(0, 1), net.Draw(0, 1), net.Draw(0, 2)}}};
}

TEST_CASE("Max pools find the reference's indices", "[kernels]") {
  CheckSeeds(
      60, " pool_indices ",
      [](Net& net) {
        net.RequireSameBits();
        const int32_t y =
            net.Add(PrimType_MaxPoolFusion, {net.Edges({2, net.Draw(5, 9), net.Draw(5, 9), net.Draw(1, 40)})},
                    RandomPatches(net), 2);
        return std::vector{y, y + 1};
      },
      0);
}

TEST_CASE("Col2Im matches the reference", "[kernels]") {
  CheckSeeds(100, " col2im ", [](Net& net) {
    const Shape image{net.Draw(1, 4), net.Draw(5, 9), net.Draw(5, 30), net.Pick({1, 1, 3, 7, 19})};
    const Settings window = RandomPatches(net);
    Net shapes(0);
    const int32_t patches = net.View(shapes.ShapeOf(shapes.Add(PrimType_Im2Col, {shapes.Input(image)}, window)));
    return std::vector{net.Add(PrimType_Col2Im, {patches, net.Indices({image[1], image[2]})}, window)};
  });
}

TEST_CASE("LRN matches the reference", "[kernels]") {
  CheckSeeds(40, " lrn ", [](Net& net) {
    const int32_t x = net.Input({2, net.Draw(1, 60), net.Draw(3, 70)}, DataType_Float32, -4, 4);
    return std::vector{net.Add(PrimType_LRN, {x},
                               {{nnacl::kLrnSize, net.Draw(1, 6)},
                                {nnacl::kLrnBias, 1.5F},
                                {nnacl::kLrnGain, 0.5F},
                                {nnacl::kLrnPower, 0.75F}})};
  });
}

}  // namespace
}  // namespace linnet::test
