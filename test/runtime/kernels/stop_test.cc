// A long tuned call leaves out the rest of its work once the run is stopped, even where it is a single task.
#include <catch2/catch.hpp>

#include "nnacl/ops/nn/recurrent.h"
#include "runtime/kernels/random_window.h"

namespace linnet::test {
namespace {

TEST_CASE("A recurrent layer stops between its steps", "[kernels]") {
  const bool is_lstm = GENERATE(true, false);
  constexpr int64_t kSize = 64;
  const int64_t gates = (is_lstm ? 4 : 3) * kSize;
  Net net(0);
  const std::vector inputs{net.Input({1000, 1, gates}), net.Weights({gates, kSize})};
  net.CheckStops(
      is_lstm ? net.Add(PrimType_LSTM, inputs) : net.Add(PrimType_GRU, inputs, {{nnacl::kLinearBeforeReset, true}}),
      " recurrent ");
}

TEST_CASE("Layers that run depth-first stop between their bands", "[kernels]") {
  Net net(0);
  const int32_t wide = net.Add(PrimType_Conv2DFusion, {net.Input({1, 800, 24, 16}), net.Weights({32, 1, 1, 16})});
  net.CheckStops(net.Add(PrimType_Conv2DFusion, {wide, net.Weights({32, 3, 3, 1})}, {{nnacl::kGroups, 32}}),
                 "+depthwise");
}

TEST_CASE("A tall product stops between its bands", "[kernels]") {
  Net net(0);
  net.CheckStops(net.Add(PrimType_MatMulFusion, {net.Input({8000, 64}), net.Input({64, 16})}), " matmul ");
}

TEST_CASE("A Winograd convolution of a sequence stops between its ranges", "[kernels]") {
  Net net(0);
  net.CheckStops(net.Add(PrimType_Conv2DFusion, {net.Input({1, 8000, 128}), net.Weights({128, 11, 128})}),
                 " winograd_1d ");
}

}  // namespace
}  // namespace linnet::test
