// Random windows, for the tests of convolutions and pools.
#ifndef TEST_RUNTIME_KERNELS_RANDOM_WINDOW_H_
#define TEST_RUNTIME_KERNELS_RANDOM_WINDOW_H_

#include "nnacl/ops/nn/window.h"
#include "runtime/kernels/net.h"

namespace linnet::test {

// A window and an image that it fits in. An axis is often of size 1, as in models that treat sequences as images.
struct RandomWindow {
  RandomWindow(Net& net, int64_t largest_kernel) : image{net.Draw(1, 2)} {
    std::vector<int64_t> strides, dilations, pads, end_pads;
    for (int64_t axes = net.Draw(1, 2); axes > 0; --axes) {
      const bool is_flat = net.OneIn(6);
      kernel.push_back(is_flat ? 1 : net.Draw(1, largest_kernel));
      strides.push_back(is_flat ? 1 : net.Pick({1, 1, 2, 2, 3}));
      dilations.push_back(net.Pick({1, 1, 1, 2}));
      const int64_t extent = (kernel.back() - 1) * dilations.back() + 1;
      pads.push_back(net.Draw(0, kernel.back() - 1));
      end_pads.push_back(net.Draw(0, kernel.back() - 1));
      image.push_back(is_flat ? 1 : std::max<int64_t>(extent - pads.back() - end_pads.back(), 1) + net.Draw(0, 19));
    }
    pads.insert(pads.end(), end_pads.begin(), end_pads.end());
    settings = {{nnacl::kStrides, strides}, {nnacl::kDilations, dilations}, {nnacl::kPads, pads}};
  }

  Shape Image(int64_t channels) const {
    Shape shape = image;
    shape.push_back(channels);
    return shape;
  }
  Shape Weights(int64_t filters, int64_t depth) const {
    Shape shape{filters};
    shape.append(kernel);
    shape.push_back(depth);
    return shape;
  }

  Shape image;
  std::vector<int64_t> kernel;
  Settings settings;
};

}  // namespace linnet::test

#endif  // TEST_RUNTIME_KERNELS_RANDOM_WINDOW_H_
