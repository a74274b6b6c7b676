#include <catch2/catch.hpp>
#include <cmath>

#include "nnacl/ops/quantized/weight_only.h"
#include "nnacl/ops/tensor/transpose.h"
#include "runtime/kernels/random_window.h"

namespace linnet::test {
namespace {

using Values = std::vector<int32_t>;

int32_t Bytes(Net& net, const Shape& shape) { return net.Input(shape, DataType_UInt8, 0, 255); }

Settings Clamped(Net& net, Settings settings) {
  if (net.OneIn(2))
    settings.insert(settings.end(),
                    {{nnacl::kActivation, nnacl::ActivationKind::kClamp}, {nnacl::kAlpha, -40.3}, {nnacl::kBeta, 77}});
  return settings;
}

// The layer three times: with its plain sums, and with a random epilogue to floats and to bytes.
Values Layer(Net& net, PrimType type, int32_t x, const Shape& weight_shape, Settings settings,
             bool takes_residual = true) {
  net.RequireSameBits();
  const bool is_narrow = net.OneIn(2);
  settings.emplace_back(nnacl::kNarrowWeights, is_narrow);
  const int64_t filters = weight_shape[0], depth = nnacl::MakeTensor(DataType_Int8, weight_shape).count() / filters;
  // From 33 up, some weights are heavy.
  const int limit = is_narrow ? net.Pick({32, 40, 64}) : 128;
  const int32_t weight = net.Constant(weight_shape, DataType_Int8, -limit, std::min(limit, 127), Format_Panels);
  const bool is_between_relus = net.OneIn(3);
  const int32_t x_zero = is_between_relus ? kAbsent : Bytes(net, {});
  const int32_t weight_zero = net.OneIn(3) ? net.Constant({filters}, DataType_Int8, -128, 127) : kAbsent;
  const auto to = [&](DataType dtype, Settings more = {}) {
    more.insert(more.end(), settings.begin(), settings.end());
    more.emplace_back(nnacl::kTo, dtype);
    return more;
  };
  Values outputs{
      net.Add(type, {x, weight, kAbsent, kAbsent, kAbsent, kAbsent, x_zero, weight_zero}, to(DataType_Int32))};
  const Shape shape = net.ShapeOf(outputs[0]);
  for (const DataType dtype : {DataType_Float32, DataType_UInt8}) {
    Settings epilogue{{nnacl::kZeroPoint, is_between_relus ? 0 : net.Draw(0, 255)},
                      {nnacl::kResidualScale, 0.37},
                      {nnacl::kResidualZeroPoint, net.Draw(0, 255)}};
    const bool adds = takes_residual && net.OneIn(2);
    if (adds && net.OneIn(2))
      epilogue.insert(epilogue.end(), {{nnacl::kStep, 0.81}, {nnacl::kLowestStep, -90}, {nnacl::kHighestStep, 165}});
    const int32_t residual = !adds                                       ? kAbsent
                             : dtype == DataType_Float32 && net.OneIn(2) ? net.Input(shape)
                                                                         : Bytes(net, shape);
    const double scale = 0.01 / std::sqrt(depth);
    // An int8 result cannot hold NaN, and which number stands for it is left open.
    const int32_t bias = dtype == DataType_Float32 ? net.Maybe({filters})
                         : net.OneIn(2)            ? net.Input({filters}, DataType_Float32, -1, 1)
                                                   : kAbsent;
    outputs.push_back(net.Add(type,
                              {x, weight, bias, residual, net.Constant({filters}, DataType_Float32, scale / 2, scale),
                               net.OneIn(2) ? net.Input({}, DataType_Float32, 0.5, 2) : kAbsent, x_zero, weight_zero},
                              to(dtype, Clamped(net, epilogue))));
  }
  return outputs;
}

Values Convolution(Net& net, int64_t largest_kernel, int64_t groups, int64_t depth, int64_t filters,
                   bool takes_residual) {
  RandomWindow window(net, largest_kernel);
  window.settings.emplace_back(nnacl::kGroups, groups);
  const Shape shape = window.Image(groups * depth);
  const bool is_planar = groups == 1 && shape.size() == 4 && net.OneIn(3);
  const int32_t x = is_planar ? net.Add(PrimType_Transpose, {Bytes(net, {shape[0], shape[3], shape[1], shape[2]})},
                                        {{nnacl::kPerm, {0, 2, 3, 1}}})
                              : Bytes(net, shape);
  return Layer(net, PrimType_QuantizedConv, x, window.Weights(groups * filters, depth), window.settings,
               takes_residual);
}

TEST_CASE("Fully connected layers on bytes give the reference's bits", "[kernels][integers]") {
  CheckSeeds(
      60, " int8_gemm ",
      [](Net& net) {
        const int64_t depth = net.OneIn(8) ? net.Draw(300, 700) : net.OneIn(2) ? 4 * net.Draw(1, 10) : net.Draw(1, 40);
        const int32_t x = Bytes(net, {net.Draw(1, 2), net.Draw(1, depth > 40 ? 5 : 30), depth});
        return Layer(net, PrimType_QuantizedFullConnection, x, {net.Draw(1, 140), depth}, {});
      },
      0);
}

TEST_CASE("Convolutions on bytes give the reference's bits", "[kernels][integers]") {
  CheckSeeds(
      80, " int8_conv ",
      [](Net& net) {
        const int64_t groups = net.Pick({1, 1, 1, 2, 3});
        return Convolution(net, 3, groups, net.Pick({1, 2, 3, 4, 8, 12}), net.Draw(1, groups == 1 ? 70 : 40), true);
      },
      0);
}

TEST_CASE("Depthwise convolutions on bytes give the reference's bits", "[kernels][integers]") {
  CheckSeeds(
      60, " int8_depthwise ",
      [](Net& net) {
        const int64_t group = net.Pick({1, 1, 1, 2, 4});
        return Convolution(net, 5, net.Draw(2, 40 / group), group, group, false);
      },
      0);
  CheckSeeds(
      30, " int8_depthwise ",
      [](Net& net) {
        const int64_t channels = net.OneIn(2) ? 32 : net.Draw(2, 40), size = net.Pick({3, 5}), stride = net.Draw(1, 2),
                      pad = size / 2;
        return Layer(
            net, PrimType_QuantizedConv, Bytes(net, {1, net.Draw(1, 12), net.Draw(2, 12), channels}),
            {channels, size, size, 1},
            {{nnacl::kGroups, channels}, {nnacl::kStrides, {stride, stride}}, {nnacl::kPads, {pad, pad, pad, pad}}},
            false);
      },
      0);
}

TEST_CASE("Depthwise 3 x 3 layers give the reference's bits for few and for many channels", "[kernels][integers]") {
  CheckSeeds(
      80, " int8_depthwise ",
      [](Net& net) {
        const int64_t channels = net.Pick({8, 16, 32, 48, 64, 72, 144}), stride = net.Draw(1, 2);
        const Shape image{net.Draw(1, 2), net.Draw(3, 20), net.Draw(3, channels > 32 ? 6 : 21), channels};
        const Settings window{{nnacl::kGroups, channels},
                              {nnacl::kStrides, {stride, stride}},
                              {nnacl::kPads, {net.Draw(0, 2), net.Draw(0, 2), net.Draw(0, 2), net.Draw(0, 2)}}};
        return Layer(net, PrimType_QuantizedConv, Bytes(net, image), {channels, 3, 3, 1}, window, false);
      },
      0);
}

TEST_CASE("Layers on bytes give the reference's bits for one row, and for narrow rows", "[kernels][integers]") {
  CheckSeeds(
      40, " int8_gemm ",
      [](Net& net) {
        const bool is_one_row = net.OneIn(2);
        const int64_t depth = net.Draw(1, 70), filters = is_one_row ? 64 * net.Draw(1, 3) : net.Pick({16, 32});
        return Layer(net, PrimType_QuantizedFullConnection, Bytes(net, {is_one_row ? 1 : net.Draw(2, 55), depth}),
                     {filters, depth}, {});
      },
      0);
}

TEST_CASE("Convolutions on bytes with few filters give the reference's bits", "[kernels][integers]") {
  CheckSeeds(
      30, " int8_conv ",
      [](Net& net) {
        const int64_t channels = 4 * net.Draw(1, 5), width = net.Pick({3, 3, 6});
        const Settings window{{nnacl::kStrides, {1, width / 3}}, {nnacl::kPads, {1, 1, 1, 1}}};
        return Layer(net, PrimType_QuantizedConv, Bytes(net, {1, net.Draw(1, 4), net.Draw(8, 40), channels}),
                     {net.Draw(1, 16), net.Draw(1, 3), width, channels}, window);
      },
      0);
}

TEST_CASE("Maximum pools on bytes give the reference's bits", "[kernels][integers]") {
  CheckSeeds(
      40, " int8_pool ",
      [](Net& net) {
        net.RequireSameBits();
        RandomWindow window(net, 3);
        window.settings.emplace_back(nnacl::kKernel, window.kernel);
        return Values{net.Add(PrimType_MaxPoolFusion, {Bytes(net, window.Image(net.Draw(1, 40)))}, window.settings)};
      },
      0);
}

TEST_CASE("Layers on bytes that run in strips give the reference's bits", "[kernels][integers]") {
  CheckSeeds(
      60, "+int8_",
      [](Net& net) {
        net.RequireSameBits();
        const bool is_sequence = net.OneIn(6);
        int32_t x = Bytes(net, {1, net.Draw(40, 60) * (is_sequence ? 16 : 1), is_sequence ? 1 : net.Draw(12, 20),
                                net.Pick({3, 16, 20, 32})});
        for (int64_t layers = net.Draw(2, 4); layers > 0; --layers) {
          const Shape shape = net.ShapeOf(x);
          const int64_t kind = net.Draw(0, 3), size = kind == 0 ? 1 : net.Pick({2, 3, 3, 3, 5}),
                        across = is_sequence ? 1 : size, stride = net.Pick({1, 1, 1, 2});
          Settings settings{{nnacl::kStrides, {stride, net.OneIn(2) ? stride : 1}},
                            {nnacl::kPads, {size / 2, across / 2, (size - 1) / 2, (across - 1) / 2}}};
          if (kind == 3) {
            settings.push_back({nnacl::kKernel, {size, across}});
            x = net.Add(PrimType_MaxPoolFusion, {x}, settings);
            continue;
          }
          const int64_t groups = kind == 2 ? shape.back() : 1, depth = shape.back() / groups,
                        filters = kind == 2 ? groups : net.Draw(8, kind == 0 ? 32 : 12);
          settings.insert(settings.end(), {{nnacl::kGroups, groups},
                                           {nnacl::kTo, DataType_UInt8},
                                           {nnacl::kZeroPoint, 128},
                                           {nnacl::kResidualScale, 0.37}});
          const bool adds = kind != 2 && stride == 1 && net.OneIn(2);
          const double scale = 0.01 / std::sqrt(size * across * depth);
          x = net.Add(PrimType_QuantizedConv,
                      {x, net.Constant({filters, size, across, depth}, DataType_Int8, -128, 127, Format_Panels),
                       kAbsent, adds ? Bytes(net, {1, shape[1], shape[2], filters}) : kAbsent,
                       net.Constant({filters}, DataType_Float32, scale / 2, scale), kAbsent,
                       net.Input({}, DataType_UInt8, 120, 136)},
                      settings);
        }
        return Values{x};
      },
      0);
}

TEST_CASE("Sums and tables of bytes give the reference's bits", "[kernels][integers]") {
  CheckSeeds(
      40, " int8_add ",
      [](Net& net) {
        net.RequireSameBits();
        const Shape shape{net.Draw(1, 700)};
        // Halves make ties.
        const Settings scales{{nnacl::kInputScale, net.Pick({0.5, 0.713})},
                              {nnacl::kInputZeroPoint, net.Draw(0, 255)},
                              {nnacl::kResidualScale, net.Pick({1.5, 0.29})},
                              {nnacl::kResidualZeroPoint, net.Draw(0, 255)},
                              {nnacl::kZeroPoint, net.Draw(0, 255)}};
        return Values{net.Add(PrimType_QuantizedAdd, {Bytes(net, shape), Bytes(net, shape)}, Clamped(net, scales)),
                      net.Add(PrimType_TableLookup, {Bytes(net, shape), Bytes(net, {256})})};
      },
      0);
}

TEST_CASE("Quantize and Dequantize give the reference's bits", "[kernels][integers]") {
  CheckSeeds(
      40, " quantize ",
      [](Net& net) {
        net.RequireSameBits();
        const int64_t axis = net.Draw(0, 1);
        const Shape shape{net.Draw(1, 9), net.Draw(6, 70)}, scales{net.OneIn(3) ? 1 : shape[axis]};
        std::vector<float> elements{NAN, INFINITY, -INFINITY, 1e30F, -0.0F};
        while (std::ssize(elements) < shape[0] * shape[1])
          elements.push_back(static_cast<float>(net.Draw(-300, 300)) / 8);
        const DataType dtype = net.Pick({DataType_Int8, DataType_UInt8});
        const auto zero = static_cast<double>(net.Draw(0, 255) - (dtype == DataType_Int8 ? 128 : 0));
        const int32_t scale = net.Constant(scales, DataType_Float32, 0.25, net.Pick({0.25, 0.5})),
                      zeros = net.Constant(scales, dtype, zero, zero);
        const int32_t bytes = net.Add(PrimType_Quantize, {net.Input(shape, elements), scale, zeros},
                                      {{nnacl::kTo, dtype}, {nnacl::kAxis, axis}});
        return Values{bytes, net.Add(PrimType_Dequantize, {bytes, scale, zeros}, {{nnacl::kAxis, axis}})};
      },
      0);
}

TEST_CASE("Quantize and Dequantize give the reference's bits for int16", "[kernels][integers]") {
  CheckSeeds(
      20, " quantize ",
      [](Net& net) {
        net.RequireSameBits();
        std::vector<float> elements{NAN, INFINITY, -INFINITY, 1e30F, -0.0F};
        for (int64_t more = net.Draw(0, 99); more > 0; --more)
          elements.push_back(static_cast<float>(net.Draw(-80'000, 80'000)) / 8);
        const int32_t scale = net.Constant({1}, DataType_Float32, 0.25, net.Pick({0.25, 0.5})),
                      zero = net.Integers({1}, DataType_Int16, {net.Pick({0, 7, INT16_MIN, INT16_MAX})}, true);
        const int32_t codes = net.Add(PrimType_Quantize, {net.Input({std::ssize(elements)}, elements), scale, zero},
                                      {{nnacl::kTo, DataType_Int16}, {nnacl::kAxis, 0}});
        return Values{codes, net.Add(PrimType_Dequantize, {codes, scale, zero}, {{nnacl::kAxis, 0}})};
      },
      0);
}

TEST_CASE("Quantize rounds a quotient next to a tie as a division does", "[kernels][integers]") {
  CheckSeeds(
      30, " quantize ",
      [](Net& net) {
        net.RequireSameBits();
        const float step =
            std::ldexp(static_cast<float>(net.Draw(1 << 23, (1 << 24) - 1)), static_cast<int>(net.Draw(-90, 40)));
        std::vector<float> elements;
        for (int code = -128; code < 128; ++code) {
          const float tie = (static_cast<float>(code) + 0.5F) * step;
          elements.insert(elements.end(), {std::nextafter(tie, 0.0F), tie, std::nextafter(tie, 2 * tie)});
        }
        const int32_t x = net.Input({std::ssize(elements)}, elements);
        return Values{net.Add(PrimType_Quantize,
                              {x, net.Input({1}, {step}), net.Constant({1}, DataType_UInt8, 128, 128)},
                              {{nnacl::kTo, DataType_UInt8}, {nnacl::kAxis, 0}})};
      },
      0);
}

// Random codes [N, K], then their scales and zero points.
struct RandomCodes {
  RandomCodes(Net& net, int64_t rows, int64_t depth, int64_t block_size) {
    const int most = net.Pick({15, 15, 128, 255});
    const Shape blocks{rows, block_size == 0 ? 1 : nnacl::CeilDiv(depth, block_size)};
    operands = {
        net.Constant({rows, depth}, most == 15 ? DataType_UInt4 : DataType_UInt8, 0, most, Format_Panels),
        net.Constant(blocks, net.Pick({DataType_Float16, DataType_Float32}), -0.1 / most, 0.3 / most, Format_Panels),
        net.OneIn(2) ? net.Constant(blocks, DataType_UInt8, 0, most, Format_Panels) : kAbsent};
    settings = {{nnacl::kScaleBlock, block_size}, {nnacl::kZeroPoint, (most + 1) / 2}};
    is_narrow = most <= 128;
  }

  Values operands;
  Settings settings;
  bool is_narrow;
};

TEST_CASE("Products with blocks match the reference, and give the same bits on every tier", "[kernels][integers]") {
  CheckSeeds(60, " int4_blocks ", [](Net& net) {
    net.RequireSameBits();
    const int64_t rows = net.Draw(1, 21), columns = net.Draw(1, 50),
                  depth = net.OneIn(2) ? net.Draw(1, 200) : 32 * net.Draw(1, 9);
    RandomCodes codes(net, columns, depth, net.Pick({0, 32, 32, 64, 128}));
    codes.settings.emplace_back(nnacl::kNarrowWeights, codes.is_narrow);
    const int32_t x = net.OneIn(6) ? net.Input({rows, depth}, DataType_Float32, 1, 1) : net.Input({rows, depth});
    return Values{net.Add(
        PrimType_BlockedFullConnection,
        {x, codes.operands[0], net.Maybe({columns}), net.Maybe({rows, columns}), codes.operands[1], codes.operands[2]},
        Clamped(net, codes.settings))};
  });
}

TEST_CASE("Weight-only quantised weights are widened as the reference does", "[kernels][integers]") {
  CheckSeeds(32, " dequantize+gemm ", [](Net& net) {
    // The planner would widen fewer weights itself.
    const int64_t columns = net.Draw(130, 160), depth = net.Draw(260, 300),
                  rows = net.OneIn(8) ? 260 : net.Pick({1, 3, 14});
    const RandomCodes codes(net, columns, depth, net.Pick({0, 16, 20, 32}));
    const DataType floats = net.Pick({DataType_Float16, DataType_BFloat16});
    const int32_t weight =
        net.OneIn(2) ? net.Add(PrimType_WidenPanels, {net.Constant({columns, depth}, floats, -0.1, 0.1, Format_Panels)})
                     : net.Add(PrimType_WidenPanels, codes.operands, codes.settings);
    Values outputs;
    for (int readers = net.Pick({1, 1, 2}); readers > 0; --readers) {
      outputs.push_back(net.Add(PrimType_FullConnection,
                                {net.Input({rows, depth}), weight, net.Maybe({columns}), net.Maybe({rows, columns})},
                                net.Activated()));
    }
    return outputs;
  });
}

}  // namespace
}  // namespace linnet::test
