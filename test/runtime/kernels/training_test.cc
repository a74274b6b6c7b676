#include "nnacl/ops/training/training.h"

#include <catch2/catch.hpp>

#include "nnacl/ops/training/optimizers.h"
#include "runtime/kernels/random_window.h"

namespace linnet::test {
namespace {

using Values = std::vector<int32_t>;

// With a larger batch, and now and then a third spatial axis.
RandomWindow TrainingWindow(Net& net, int64_t largest_kernel) {
  RandomWindow window(net, largest_kernel);
  window.image[0] = net.Draw(1, 4);
  if (window.kernel.size() < 2 || !net.OneIn(4)) return window;
  window.image = {net.Draw(1, 2), net.Draw(3, 6), net.Draw(3, 6), net.Draw(3, 9)};
  window.kernel = {net.Draw(1, 2), net.Draw(1, 3), net.Draw(2, 3)};
  window.settings = {{nnacl::kStrides, {net.Draw(1, 2), net.Draw(1, 2), net.Draw(1, 2)}},
                     {nnacl::kDilations, {net.Draw(1, 2), 1, 1}},
                     {nnacl::kPads, {0, 0, net.Draw(0, 1), 0, 0, net.Draw(0, 1)}}};
  return window;
}

Values FilterGradient(Net& net, RandomWindow window, int64_t groups, int64_t depth, int64_t filters) {
  window.settings.emplace_back(nnacl::kGroups, groups);
  const Shape image = window.Image(groups * depth), weight = window.Weights(groups * filters, depth);
  Net forward(0);
  const int32_t y =
      forward.Add(PrimType_Conv2DFusion, {forward.Input(image), forward.Weights(weight)}, window.settings);
  const Values inputs{net.OrdinaryView(forward.ShapeOf(y)), net.View(image),
                      net.Indices({weight.begin(), weight.end()})};
  return {net.Add(PrimType_Conv2DBackpropFilterFusion, inputs, window.settings)};
}

TEST_CASE("Gradients of filters match the reference", "[kernels]") {
  CheckSeeds(80, " filter_gradient ", [](Net& net) {
    const RandomWindow window = TrainingWindow(net, 4);
    return FilterGradient(net, window, 1, net.Draw(1, 12), net.Draw(1, 70));
  });
}

TEST_CASE("Gradients of filters match the reference where the weight is cut and the pixels are not", "[kernels]") {
  CheckSeeds(20, " filter_gradient ", [](Net& net) {
    RandomWindow window(net, 2);
    window.image[0] = 1;
    return FilterGradient(net, window, 1, net.Draw(40, 90), net.Draw(65, 200));
  });
}

TEST_CASE("Gradients of filters by Winograd's method match the reference", "[kernels]") {
  const auto build = [](Net& net) {
    RandomWindow window(net, 3);
    window.image = {net.Draw(1, 5), net.Draw(4, 26), net.Draw(4, 26)};
    window.kernel = {3, 3};
    window.settings = {{nnacl::kPads, {net.Draw(0, 2), net.Draw(0, 2), net.Draw(0, 2), net.Draw(0, 2)}}};
    return FilterGradient(net, window, 1, net.Draw(12, 80), net.Draw(12, 60));
  };
  CheckSeeds(20, " winograd_gradient ", build, 2e-5);
}

TEST_CASE("An input that meets only gradients of zero has no share in a filter's gradient", "[kernels]") {
  const auto build = [](Net& net) {
    const int64_t size = net.Draw(12, 26), channels = net.Draw(24, 80), filters = net.Draw(24, 60);
    const int64_t row = net.Draw(0, size - 1), column = net.Draw(0, size - 1);
    std::vector<float> x = net.RandomElements(size * size * channels, 1),
                       dy = net.RandomElements(size * size * filters, 1);
    x[(row * size + column) * channels + net.Draw(0, channels - 1)] = net.Pick({1e4F, -1e9F, 3e38F});
    for (int64_t pixel = 0; pixel < size * size; ++pixel) {
      if (std::abs(pixel / size - row) <= 1 && std::abs(pixel % size - column) <= 1)
        std::fill_n(&dy[pixel * filters], filters, 0.0F);
    }
    const Values inputs{net.Input({1, size, size, filters}, dy), net.Input({1, size, size, channels}, x),
                        net.Indices({filters, 3, 3, channels})};
    return Values{net.Add(PrimType_Conv2DBackpropFilterFusion, inputs, {{nnacl::kPads, {1, 1, 1, 1}}})};
  };
  CheckSeeds(8, " winograd_gradient ", build, 2e-5);
}

TEST_CASE("Gradients of grouped filters match the reference", "[kernels]") {
  CheckSeeds(80, " filter_gradient ", [](Net& net) {
    const RandomWindow window = TrainingWindow(net, 3);
    return FilterGradient(net, window, net.Draw(2, 9), net.Pick({1, 1, 3, 4, 8}), net.Pick({1, 2, 4, 13, 24}));
  });
}

TEST_CASE("Gradients of depthwise filters match the reference", "[kernels]") {
  CheckSeeds(100, " depthwise_gradient ", [](Net& net) {
    const RandomWindow window = TrainingWindow(net, 7);
    return FilterGradient(net, window, net.Draw(1, 80), 1, 1);
  });
}

TEST_CASE("Gradients of pools match the reference, also among equal elements", "[kernels]") {
  CheckSeeds(120, " pool_gradient ", [](Net& net) {
    RandomWindow window(net, 4);
    // The kernel declines a window that is far wider than the image.
    for (int axis = 1; axis < window.image.size(); ++axis) window.image[axis] += window.kernel[axis - 1] / 4;
    window.settings.insert(window.settings.end(), {{nnacl::kKernel, window.kernel}, {nnacl::kCeilMode, net.OneIn(2)}});
    int32_t x = net.View(window.Image(net.Draw(1, 70)));
    if (net.OneIn(2)) x = net.Add(PrimType_Round, {x});
    const int32_t y = net.Add(PrimType_MaxPoolFusion, {x}, window.settings), dy = net.View(net.ShapeOf(y)),
                  of_largest = net.Add(PrimType_MaxPoolGrad, {x, y, dy}, window.settings);
    window.settings.emplace_back(nnacl::kCountPadding, net.OneIn(2));
    return Values{of_largest, net.Add(PrimType_AvgPoolGrad, {x, y, dy}, window.settings)};
  });
}

TEST_CASE("Gradients of activations match the reference, alone and within a run of steps", "[kernels]") {
  CheckSeeds(130, " elementwise ", [](Net& net) {
    const Shape shape{net.Draw(1, 5), net.Draw(1, 700)};
    const auto kind = static_cast<nnacl::ActivationKind>(net.Draw(0, static_cast<int>(nnacl::ActivationKind::kMish)));
    const Settings settings{{nnacl::kActivation, kind},
                            {nnacl::kAlpha, kind == nnacl::ActivationKind::kClamp ? -0.5 : 0.25},
                            {nnacl::kBeta, 0.5}};
    const double reach = nnacl::SlopeTakesResult(kind) ? 1 : net.Pick({4, 4, 100});
    Values inputs{net.View(shape), net.Input(shape, DataType_Float32, -reach, reach)};
    if (net.OneIn(2)) inputs[0] = net.Add(PrimType_AddFusion, {inputs[0], net.Input(shape)});
    if (nnacl::ForwardOperand(kind) == 0) std::swap(inputs[0], inputs[1]);
    return Values{net.Add(PrimType_ActivationGrad, inputs, settings)};
  });
}

TEST_CASE("Weights that are packed in a run match the reference's, from any layout", "[kernels]") {
  CheckSeeds(60, " pack ", [](Net& net) {
    const RandomWindow window(net, 3);
    const int64_t depth = net.Draw(1, 20);
    const int32_t panels = net.Add(PrimType_PackPanels, {net.OrdinaryView(window.Weights(net.Draw(1, 70), depth))});
    return Values{net.Add(PrimType_Conv2DFusion, {net.Input(window.Image(depth)), panels}, window.settings)};
  });
}

TEST_CASE("Optimisers match the reference", "[kernels]") {
  CheckSeeds(60, " update ", [](Net& net) {
    const Shape shape{net.Draw(1, 4), net.Draw(1, 300)};
    const auto number = [&](float value) { return net.Input({}, {value}); };
    const int32_t weight = net.View(shape), gradient = net.View(shape), velocity = net.Input(shape),
                  mean = net.Input(shape), squares = net.Input(shape, DataType_Float32, 1.5, 4), rate = number(0.1F),
                  momentum = number(net.Pick({0.0F, 0.9F})), rho = number(0.8F), epsilon = number(0.01F);
    Values outputs;
    const auto add = [&](PrimType type, const Values& inputs, int32_t count, const Settings& settings = {}) {
      const int32_t first = net.Add(type, inputs, settings, count);
      for (int32_t i = 0; i < count; ++i) outputs.push_back(first + i);
    };
    const Setting nesterov{nnacl::kNesterov, net.OneIn(2)};
    add(PrimType_SGD, {weight, gradient, rate, velocity, momentum, number(net.Pick({0.0F, 1.0F}))}, 3,
        {nesterov, {nnacl::kDampening, net.Pick({0.0, 0.25})}, {nnacl::kWeightDecay, net.Pick({0.0, 0.5})}});
    add(PrimType_ApplyMomentum, {weight, velocity, rate, gradient, momentum}, 2, {nesterov});
    add(PrimType_Adam, {weight, velocity, squares, number(0.7F), number(0.6F), rate, momentum, rho, epsilon, gradient},
        3, {nesterov});
    add(PrimType_AdamWeightDecay, {weight, velocity, squares, rate, momentum, rho, epsilon, number(0.2F), gradient}, 3);
    add(PrimType_CenteredRMSProp, {weight, velocity, squares, mean, gradient, rate, rho, momentum, epsilon}, 4);
    return outputs;
  });
}

}  // namespace
}  // namespace linnet::test
