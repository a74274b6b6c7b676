#include <catch2/catch.hpp>

#include "nnacl/ops/nn/linear.h"
#include "nnacl/ops/tensor/transpose.h"
#include "runtime/kernels/random_window.h"

namespace linnet::test {
namespace {

// Winograd's transforms of an image enlarge rounding errors about five times, and so do several layers in a row.
constexpr double kFloat16CompoundTolerance = 2.5e-2;

using Values = std::vector<int32_t>;

// Adds the step twice: once to learn its shape, and once with a bias and a residual, which may broadcast.
Values WithEpilogue(Net& net, PrimType type, int32_t x, int32_t weights, const Settings& settings) {
  const int32_t plain = net.Add(type, {x, weights}, settings);
  Shape shape = net.ShapeOf(plain);
  const int32_t bias = net.Maybe({shape.back()});
  if (net.OneIn(3)) shape[net.Draw(0, shape.size() - 1)] = 1;
  return {plain, net.Add(type, {x, weights, bias, net.Maybe(shape)}, net.Activated(settings))};
}

Values Convolution(Net& net, int64_t largest_kernel, int64_t groups, int64_t depth, int64_t filters) {
  RandomWindow window(net, largest_kernel);
  window.settings.emplace_back(nnacl::kGroups, groups);
  return WithEpilogue(net, PrimType_Conv2DFusion, net.View(window.Image(groups * depth)),
                      net.Weights(window.Weights(groups * filters, depth)), window.settings);
}

TEST_CASE("Fully connected layers match the reference", "[kernels][float16]") {
  CheckSeedsInEachPrecision(150, " gemm ", [](Net& net) {
    const int64_t depth = net.OneIn(8) ? net.Draw(513, 1100) : net.Draw(1, 40);
    const int32_t x = net.View({net.Draw(1, 2), net.Draw(1, depth > 512 ? 9 : 60), depth});
    return WithEpilogue(net, PrimType_FullConnection, x, net.Weights({net.Draw(1, 150), depth}), {});
  });
}

TEST_CASE("Fully connected layers of one row match the reference", "[kernels][float16]") {
  CheckSeedsInEachPrecision(30, " gemm ", [](Net& net) {
    using enum nnacl::ActivationKind;
    const int64_t depth = net.OneIn(4) ? net.Draw(513, 600) : net.Draw(1, 40), filters = net.Draw(32, 200);
    // One of each place where an activation is applied.
    const auto activation = net.Pick({kNone, kClamp, kHardSwish, kTanh});
    return Values{
        net.Add(PrimType_FullConnection,
                {net.View({1, depth}), net.Weights({filters, depth}), net.Maybe({filters}), net.Maybe({1, filters})},
                {{nnacl::kActivation, activation}, {nnacl::kAlpha, 0.25}, {nnacl::kBeta, 0.5}})};
  });
}

TEST_CASE("Convolutions match the reference", "[kernels][float16]") {
  CheckSeedsInEachPrecision(200, " conv ",
                            [](Net& net) { return Convolution(net, 4, 1, net.Draw(1, 12), net.Draw(1, 70)); });
}

TEST_CASE("Slopes and residuals of fewer channels match the reference", "[kernels][float16]") {
  CheckSeedsInEachPrecision(120, " gemm ", [](Net& net) {
    const int64_t groups = net.Pick({1, 1, 1, 3}), filters = groups * net.Draw(1, 70 / groups),
                  kernel = net.Pick({1, 1, 3});
    const int64_t depth = net.OneIn(10) ? 600 : net.Draw(1, 20), height = net.Draw(1, 5), width = net.Draw(1, 9);
    const int32_t x = net.View({2, height + kernel - 1, width + kernel - 1, groups * depth});
    return Values{net.Add(PrimType_Conv2DFusion,
                          {x, net.Weights({filters, kernel, kernel, depth}), net.Maybe({filters}),
                           net.Maybe({2, height, width, net.Draw(1, filters)}), net.Maybe({filters})},
                          net.Activated({{nnacl::kGroups, groups}, {nnacl::kPadsResidual, true}}))};
  });
}

TEST_CASE("Grouped convolutions match the reference", "[kernels][float16]") {
  CheckSeedsInEachPrecision(150, " conv ", [](Net& net) {
    return Convolution(net, 3, net.Draw(2, 6), net.Pick({1, 3, 4, 8, 8, 16}), net.Pick({2, 4, 8, 8, 13, 24}));
  });
}

TEST_CASE("Depthwise convolutions match the reference", "[kernels][float16]") {
  CheckSeedsInEachPrecision(300, " depthwise ", [](Net& net) { return Convolution(net, 7, net.Draw(1, 50), 1, 1); });
}

TEST_CASE("Wide depthwise windows match the reference", "[kernels][float16]") {
  CheckSeedsInEachPrecision(80, " depthwise ", [](Net& net) { return Convolution(net, 21, net.Draw(1, 20), 1, 1); });
}

TEST_CASE("Convolutions of narrow groups match the reference", "[kernels][float16]") {
  CheckSeedsInEachPrecision(100, " grouped ", [](Net& net) {
    const int64_t group = net.Pick({2, 2, 4, 8});
    return Convolution(net, 3, net.Draw(2, 7), group, group);
  });
}

TEST_CASE("Convolutions that lie largely in their padding match the reference", "[kernels][float16]") {
  CheckSeedsInEachPrecision(60, " conv_taps ", [](Net& net) {
    const int64_t channels = net.Draw(20, 40), gap = net.Draw(2, 9);
    const Settings settings{{nnacl::kDilations, {gap, gap}},
                            {nnacl::kPads, {gap, gap, gap, gap}},
                            {nnacl::kStrides, {net.Draw(1, 2), net.Draw(1, 2)}}};
    const int32_t x = net.View({net.Draw(1, 2), net.Draw(1, 14), net.Draw(1, 14), channels});
    return WithEpilogue(net, PrimType_Conv2DFusion, x, net.Weights({net.Draw(1, 70), 3, 3, channels}), settings);
  });
}

TEST_CASE("Layers run depth-first across a reshape between tokens and an image", "[kernels][float16]") {
  CheckSeedsInEachPrecision(30, "gemm+depthwise+gemm", [](Net& net) {
    const int64_t batch = net.Draw(1, 2), height = net.Draw(50, 70), width = net.Draw(12, 16),
                  channels = net.Draw(10, 20);
    const int32_t wide =
        net.Add(PrimType_FullConnection, {net.View({batch, height * width, 5}), net.Weights({channels, 5})});
    const int32_t image = net.Add(PrimType_Reshape, {wide, net.Indices({batch, height, width, channels})});
    const int32_t mixed =
        net.Add(PrimType_Conv2DFusion, {image, net.Weights({channels, 3, 3, 1})}, {{nnacl::kGroups, channels}});
    const int32_t tokens = net.Add(PrimType_Reshape, {mixed, net.Indices({batch, -1, channels})});
    return Values{net.Add(PrimType_FullConnection, {tokens, net.Weights({7, channels})})};
  });
}

TEST_CASE("Winograd convolutions match the reference", "[kernels][float16]") {
  const auto build = [](Net& net) {
    const int64_t channels = net.Draw(24, 70);
    const Settings settings{{nnacl::kPads, {net.Draw(0, 2), net.Draw(0, 2), net.Draw(0, 2), net.Draw(0, 2)}}};
    const int32_t x = net.Input({net.Draw(1, 2), net.Draw(4, 24), net.Draw(4, 24), channels});
    return WithEpilogue(net, PrimType_Conv2DFusion, x, net.Weights({net.Draw(20, 100), 3, 3, channels}), settings);
  };
  CheckSeedsInEachPrecision(40, " winograd ", build, 2e-5, kFloat16CompoundTolerance);
}

TEST_CASE("Grouped Winograd convolutions match the reference", "[kernels][float16]") {
  const auto build = [](Net& net) {
    const int64_t groups = net.Draw(2, 3), channels = net.Pick({16, 24, 32, 40});
    const int32_t x = net.Input({net.Draw(1, 2), net.Draw(7, 30), net.Pick({8, 15, 16}), groups * channels});
    const Settings settings{{nnacl::kPads, {1, 1, 1, 1}}, {nnacl::kGroups, groups}};
    return WithEpilogue(net, PrimType_Conv2DFusion, x, net.Weights({groups * net.Pick({16, 32, 48}), 3, 3, channels}),
                        settings);
  };
  CheckSeedsInEachPrecision(25, " winograd ", build, 2e-5, kFloat16CompoundTolerance);
}

TEST_CASE("Winograd convolutions of sequences match the reference", "[kernels][float16]") {
  const auto build = [](Net& net) {
    const int64_t channels = net.Draw(20, 50), size = net.Draw(2, 11), stride = net.Pick({1, 1, 1, 2, 3});
    const Settings settings{{nnacl::kStrides, std::vector{stride}},
                            {nnacl::kDilations, std::vector{net.Draw(1, 4)}},
                            {nnacl::kPads, {net.Draw(0, 9), net.Draw(0, 9)}}};
    const int32_t x = net.View({net.Draw(1, 2), stride * net.Draw(150, 500), channels});
    return WithEpilogue(net, PrimType_Conv2DFusion, x, net.Weights({net.Draw(25, 80), size, channels}), settings);
  };
  CheckSeedsInEachPrecision(50, " winograd_1d ", build, 2e-5, 1e-2);
}

TEST_CASE("Transposed convolutions match the reference", "[kernels][float16]") {
  CheckSeedsInEachPrecision(150, " conv_transpose ", [](Net& net) {
    const bool is_depthwise = net.OneIn(4);
    const int64_t groups = net.Draw(1, is_depthwise ? 40 : 2), depth = is_depthwise ? 1 : net.Draw(1, 9),
                  filters = is_depthwise ? 1 : net.Draw(1, 20);
    RandomWindow window(net, 4);
    for (int axis = 1; axis < window.image.size(); ++axis) window.image[axis] += window.kernel[axis - 1] - 1;
    window.settings.emplace_back(nnacl::kGroups, groups);
    const Values inputs{net.Input(window.Image(groups * depth)), net.Weights(window.Weights(groups * filters, depth)),
                        net.Maybe({groups * filters})};
    return Values{net.Add(PrimType_Conv2dTransposeFusion, inputs, net.Activated(window.settings))};
  });
}

TEST_CASE("Pools match the reference", "[kernels][float16]") {
  CheckSeedsInEachPrecision(150, " pool ", [](Net& net) {
    RandomWindow window(net, 4);
    window.settings.insert(window.settings.end(), {{nnacl::kKernel, window.kernel}, {nnacl::kCeilMode, net.OneIn(2)}});
    const int32_t x = net.View(window.Image(net.Draw(1, 40))),
                  largest = net.Add(PrimType_MaxPoolFusion, {x}, window.settings);
    window.settings.emplace_back(nnacl::kCountPadding, net.OneIn(2));
    return Values{largest, net.Add(PrimType_AvgPoolFusion, {x}, window.settings)};
  });
}

TEST_CASE("Pools of a few channels match the reference", "[kernels][float16]") {
  CheckSeedsInEachPrecision(80, " pool ", [](Net& net) {
    const int64_t width = net.Draw(1, 7), dilation = net.Pick({1, 1, 2}), height = net.Pick({1, 3}),
                  channels = net.Draw(1, 4);
    const int32_t x =
        net.View({net.Draw(1, 2), net.Pick<int64_t>({height, 5}), (width - 1) * dilation + net.Draw(1, 150), channels});
    Settings window{{nnacl::kKernel, {height, width}},
                    {nnacl::kDilations, {1, dilation}},
                    {nnacl::kPads, {0, net.Draw(0, width - 1), 0, net.Draw(0, width - 1)}}};
    const int32_t largest = net.Add(PrimType_MaxPoolFusion, {x}, window);
    window.emplace_back(nnacl::kCountPadding, net.OneIn(2));
    return Values{largest, net.Add(PrimType_AvgPoolFusion, {x}, window)};
  });
}

TEST_CASE("Max pools of 2 x 2 and 3 x 3 match the reference", "[kernels][float16]") {
  CheckSeedsInEachPrecision(40, " pool ", [](Net& net) {
    const int64_t side = net.Draw(2, 3), pad = net.Draw(0, 1);
    const int32_t x = net.Input({1, net.Draw(3, 9), net.Draw(3, 19), 8 * net.Draw(1, 3)});
    const Settings window{{nnacl::kKernel, {side, side}},
                          {nnacl::kStrides, {2, net.Draw(1, 2)}},
                          {nnacl::kPads, {pad, pad, pad, pad}},
                          {nnacl::kCeilMode, net.OneIn(2)}};
    return Values{net.Add(PrimType_MaxPoolFusion, {x}, window)};
  });
}

TEST_CASE("Depthwise convolutions of 3 x 3 match the reference", "[kernels][float16]") {
  CheckSeedsInEachPrecision(80, " depthwise ", [](Net& net) {
    const int64_t channels = net.Draw(8, 40), stride = net.Draw(1, 2);
    const int32_t x = net.Input({1, net.Draw(3, 6), net.Draw(3, 12), channels});
    const Settings window{{nnacl::kGroups, channels},
                          {nnacl::kStrides, {stride, stride}},
                          {nnacl::kPads, {1, net.Draw(0, 1), 1, net.Draw(0, 1)}}};
    return Values{net.Add(PrimType_Conv2DFusion, {x, net.Weights({channels, 3, 3, 1}), net.Maybe({channels})},
                          net.Activated(window))};
  });
}

// The same along both axes, with any padding, and wide enough for a few tiles.
Values SquareConvolution(Net& net, int64_t side, int64_t groups, int64_t depth, int64_t filters, bool is_planar) {
  const int64_t stride = net.Draw(1, 2), height = side + net.Draw(0, 9), width = net.Draw(1, 40 * stride);
  const int64_t left = net.Draw(0, side - 1), right = std::max(net.Draw(0, side - 1), side - left - width);
  const int32_t x = is_planar ? net.Add(PrimType_Transpose, {net.Input({1, groups * depth, height, width})},
                                        {{nnacl::kPerm, {0, 2, 3, 1}}})
                              : net.View({1, height, width, groups * depth});
  const Settings window{{nnacl::kGroups, groups},
                        {nnacl::kStrides, {stride, stride}},
                        {nnacl::kPads, {net.Draw(0, side - 1), left, net.Draw(0, side - 1), right}}};
  return {net.Add(PrimType_Conv2DFusion,
                  {x, net.Weights({groups * filters, side, side, depth}), net.Maybe({groups * filters})},
                  net.Activated(window))};
}

TEST_CASE("Square depthwise windows match the reference", "[kernels][float16]") {
  CheckSeedsInEachPrecision(120, " depthwise ", [](Net& net) {
    return SquareConvolution(net, net.Pick({3, 3, 5, 7}), net.Draw(2, 36), 1, 1, false);
  });
}

TEST_CASE("First layers on planes and on pixels match the reference", "[kernels][float16]") {
  CheckSeedsInEachPrecision(120, " conv ", [](Net& net) {
    return SquareConvolution(net, net.Pick({3, 3, 5}), 1, net.Pick({1, 3, 3, 4}), net.Draw(2, 70), net.OneIn(2));
  });
}

TEST_CASE("Layers that run depth-first match the reference", "[kernels][float16]") {
  const auto build = [](Net& net) {
    int32_t x = net.View({net.Draw(1, 2), net.Draw(30, 60), net.Draw(10, 24), net.Draw(3, 12)});
    for (int64_t layers = net.Draw(2, 6); layers > 0; --layers) {
      const Shape shape = net.ShapeOf(x);
      const int64_t kind = net.Draw(0, 3), size = kind == 0 ? 1 : net.Pick({1, 2, 3, 3, 5}),
                    stride = net.Pick({1, 1, 1, 2});
      Settings settings{{nnacl::kStrides, {stride, 1}}, {nnacl::kPads, {size / 2, size / 2, size / 2, (size - 1) / 2}}};
      if (kind == 3) {
        settings.push_back({nnacl::kKernel, {size, size}});
        x = net.Add(net.Pick({PrimType_MaxPoolFusion, PrimType_AvgPoolFusion}), {x}, settings);
        continue;
      }
      const int64_t groups = kind == 2 ? shape.back() : 1,
                    filters = kind == 2 ? groups : net.Draw(4, kind == 0 ? 24 : 8);
      settings.emplace_back(nnacl::kGroups, groups);
      const bool keeps_shape = stride == 1 && size % 2 == 1;
      const int32_t residual = keeps_shape ? net.Maybe({shape[0], shape[1], shape[2], filters}) : kAbsent;
      x = net.Add(PrimType_Conv2DFusion,
                  {x, net.Weights({filters, size, size, shape.back() / groups}), net.Maybe({filters}), residual},
                  net.Activated(settings));
    }
    return Values{x};
  };
  CheckSeedsInEachPrecision(150, "+", build, 1e-5, kFloat16CompoundTolerance);
}

}  // namespace
}  // namespace linnet::test
