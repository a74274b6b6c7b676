// Float operators that share a call with the Dequantize before them and the Quantize after them.
#include <catch2/catch.hpp>

#include "nnacl/ops/math/activation.h"
#include "nnacl/ops/math/cast.h"
#include "nnacl/ops/math/reduce.h"
#include "nnacl/ops/vision/resize.h"
#include "runtime/kernels/random_window.h"

namespace linnet::test {
namespace {

using Values = std::vector<int32_t>;

// Integers that span about -range to range.
struct Quantization {
  Quantization(Net& net, double range, DataType stored, int64_t columns = 1) : dtype(stored) {
    const double steps = dtype == DataType_Int16 ? 65536 : 256;
    low = dtype == DataType_UInt8 ? 0 : -steps / 2;
    high = low + steps - 1;
    const double zero = low + steps / 2 + static_cast<double>(net.Draw(-9, 9));
    const Shape shape{dtype == DataType_Int16 ? 1 : columns};
    scale = net.Constant(shape, DataType_Float32, 1.5 * range / steps, 2 * range / steps);
    zero_point = dtype != DataType_UInt8 && net.OneIn(3) ? kAbsent : net.Constant(shape, dtype, zero, zero);
  }

  DataType dtype;
  double low, high;
  int32_t scale, zero_point;
};

DataType AnyCodes(Net& net) { return net.Pick({DataType_UInt8, DataType_Int8, DataType_Int16}); }

int32_t Dequantized(Net& net, const Shape& shape, DataType dtype, int64_t columns = 1) {
  const Quantization q(net, 2, dtype, columns);
  return net.Add(PrimType_Dequantize, {net.Input(shape, dtype, q.low, q.high), q.scale, q.zero_point},
                 {{nnacl::kAxis, -1}});
}

int32_t Quantized(Net& net, int32_t x, double range, int64_t columns = 1) {
  const Quantization q(net, range, AnyCodes(net), columns);
  return net.Add(PrimType_Quantize, {x, q.scale, q.zero_point}, {{nnacl::kTo, q.dtype}, {nnacl::kAxis, -1}});
}

// The floats themselves, or their integers, perhaps after an activation.
Values AnyEnding(Net& net, int32_t y, double range) {
  net.AllowOneStep();
  if (net.OneIn(4)) return {y};
  if (net.OneIn(3))
    y = net.Add(PrimType_Activation, {y},
                {{nnacl::kActivation, nnacl::ActivationKind::kClamp}, {nnacl::kAlpha, -0.3}, {nnacl::kBeta, 0.6}});
  return {Quantized(net, y, range)};
}

Shape RandomRows(Net& net) { return {net.Draw(1, 3), net.Pick({1, 7, 300}), net.Pick({1, 2, 3, 21, 130})}; }

TEST_CASE("Arithmetic from integers to integers gives the reference's bits", "[kernels][integers]") {
  CheckSeeds(
      80, " quantized_elementwise ",
      [](Net& net) {
        net.RequireSameBits();
        const Shape shape = RandomRows(net),
                    other{shape[0], net.Pick<int64_t>({1, shape[1]}), net.Pick<int64_t>({1, shape[2]})};
        const auto columns = [&](const Shape& of) { return net.OneIn(3) ? of.back() : 1; };
        // A float operand may be a transposed view, for which the blocks are narrower than the rows.
        const int32_t b =
            net.OneIn(4) ? net.OrdinaryView(other) : Dequantized(net, other, AnyCodes(net), columns(other));
        const int32_t a = Dequantized(net, shape, AnyCodes(net), columns(shape));
        const int32_t y = net.Add(net.Pick({PrimType_MulFusion, PrimType_SubFusion, PrimType_PReLUFusion}), {a, b});
        Values outputs{Quantized(net, y, 3, columns(shape))};
        if (net.OneIn(4)) outputs.push_back(net.Pick({a, y}));
        return outputs;
      },
      0);
}

TEST_CASE("A softmax of integers matches the reference", "[kernels]") {
  CheckSeeds(60, " quantized_softmax ", [](Net& net) {
    const Shape shape = net.OneIn(8) ? Shape{2, 3000} : RandomRows(net);
    const bool logarithm = net.OneIn(3);
    const int32_t x = Dequantized(net, shape, AnyCodes(net));
    return AnyEnding(net, net.Add(logarithm ? PrimType_LogSoftmax : PrimType_Softmax, {x}, {{nnacl::kAxis, -1}}),
                     logarithm ? 9 : 1);
  });
}

TEST_CASE("The extremes of integers are where the reference finds them", "[kernels]") {
  CheckSeeds(
      30, " quantized_arg_extreme ",
      [](Net& net) {
        net.RequireSameBits();
        const int32_t x = Dequantized(net, RandomRows(net), AnyCodes(net));
        return Values{net.Add(net.Pick({PrimType_ArgMaxFusion, PrimType_ArgMinFusion}), {x},
                              {{nnacl::kAxis, -1}, {nnacl::kLastIndex, net.OneIn(2)}})};
      },
      0);
}

TEST_CASE("Reductions of integers match the reference", "[kernels]") {
  CheckSeeds(
      100, " quantized_reduce ",
      [](Net& net) {
        using enum nnacl::ReduceMode;
        const nnacl::ReduceMode mode = net.Pick({kMean, kMean, kSum, kMax, kMin, kSumSquares});
        const int32_t axes = net.Indices(net.Pick<std::vector<int64_t>>({{1}, {2}, {0, 1}, {1, 2}, {0, 2}}));
        const Shape wide{2, net.Pick({5, 37}), 2100};
        const int32_t x = Dequantized(net, net.OneIn(5) ? wide : RandomRows(net), AnyCodes(net));
        const int32_t y = net.Add(PrimType_ReduceFusion, {x, axes}, {{nnacl::kReduceMode, mode}});
        return AnyEnding(net, y, mode == kSumSquares ? 1000 : mode == kSum ? 100 : 2);
      },
      1e-4);
}

TEST_CASE("Resizing integers matches the reference", "[kernels]") {
  CheckSeeds(60, " quantized_resize ", [](Net& net) {
    const Shape shape{net.Draw(1, 2), net.Draw(1, 9), net.Draw(1, 9), net.Draw(1, 35)};
    const int32_t sizes = net.Indices({shape[0], net.Draw(1, 20), net.Draw(1, 40), shape[3]});
    const int32_t x = Dequantized(net, shape, AnyCodes(net));
    return AnyEnding(net,
                     net.Add(PrimType_Resize, {x, kAbsent, kAbsent, sizes},
                             {{nnacl::kInterpolation, net.Draw(0, 1)}, {nnacl::kCoordinates, net.Draw(0, 5)}}),
                     2);
  });
}

TEST_CASE("Pools of integers match the reference", "[kernels]") {
  CheckSeeds(80, " quantized_pool ", [](Net& net) {
    RandomWindow window(net, 4);
    window.settings.emplace_back(nnacl::kKernel, window.kernel);
    const int32_t x = Dequantized(net, window.Image(net.Pick({1, 5, 16, 40})), AnyCodes(net));
    return AnyEnding(net, net.Add(net.Pick({PrimType_AvgPoolFusion, PrimType_MaxPoolFusion}), {x}, window.settings), 2);
  });
}

TEST_CASE("Grouped convolutions of int16 match the reference", "[kernels]") {
  CheckSeeds(80, " quantized_conv ", [](Net& net) {
    RandomWindow window(net, 5);
    const int64_t groups = net.Pick({2, 5, 16, 40}), depth = net.Pick({1, 1, 2}),
                  filters = groups * net.Pick({1, 1, 2});
    window.settings.emplace_back(nnacl::kGroups, groups);
    const int32_t x = Dequantized(net, window.Image(groups * depth), DataType_Int16);
    const int32_t bias = net.Input({filters}, DataType_Float32, -1, 1);
    return AnyEnding(
        net, net.Add(PrimType_Conv2DFusion, {x, net.Weights(window.Weights(filters, depth)), bias}, window.settings),
        4);
  });
}

}  // namespace
}  // namespace linnet::test
