// The parts of a Concat, which their writers put straight into its result.
#include <catch2/catch.hpp>
#include <cmath>

#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/nn/window.h"
#include "nnacl/ops/quantized/integer_layers.h"
#include "nnacl/ops/vision/resize.h"
#include "runtime/kernels/net.h"

namespace linnet::test {
namespace {

using Values = std::vector<int32_t>;
using List = std::vector<int64_t>;

int32_t Conv(Net& net, int32_t x, int64_t filters, int64_t side, int64_t groups = 1, int32_t residual = kAbsent,
             int64_t dilation = 1) {
  return net.Add(
      PrimType_Conv2DFusion,
      {x, net.Weights({filters, side, side, net.ShapeOf(x).back() / groups}), net.Maybe({filters}), residual},
      net.Activated({{nnacl::kPads, List(4, side / 2 * dilation)},
                     {nnacl::kDilations, List(2, dilation)},
                     {nnacl::kGroups, groups}}));
}

int32_t Channels(Net& net, int32_t x, int64_t begin, int64_t end) {
  return net.Add(PrimType_StridedSlice, {x, net.Indices({begin}), net.Indices({end}), net.Indices({3})});
}

// An image of the same size, from any kernel that can write a part or read one, or from one that cannot.
int32_t AnyLayer(Net& net, int32_t x) {
  Shape shape = net.ShapeOf(x);
  const int64_t channels = shape.back(), filters = net.Pick({1, 3, 16, 21, 32});
  switch (net.Draw(0, 9)) {
    case 0:
      return Conv(net, x, filters, 1);
    case 1:
      return Conv(net, x, filters, 3, 1, kAbsent, net.Pick({1, 1, 1, 9}));
    case 2:
      return Conv(net, x, channels, net.Pick({3, 5}), channels);
    case 3:
      return Conv(net, Conv(net, x, 48, 1), 48, 3, 48);
    case 4:
      return Conv(net, x, channels, net.Pick({1, 3}), 1, net.Pick({x, net.Input(shape), net.Input({channels})}));
    case 5:
      return net.Add(net.Pick({PrimType_MaxPoolFusion, PrimType_AvgPoolFusion}), {x},
                     {{nnacl::kKernel, List{3, 3}}, {nnacl::kPads, List(4, 1)}});
    case 6:
      return net.Add(PrimType_Resize,
                     {net.Input({shape[0], 3, 4, filters}), kAbsent, kAbsent,
                      net.Indices({shape[0], shape[1], shape[2], filters})},
                     {{nnacl::kInterpolation, net.Draw(0, 1)}});
    case 7:
      return net.Add(PrimType_Softmax, {x}, {{nnacl::kAxis, -1}});
    default:
      return net.Add(PrimType_AddFusion, {x, net.Input({channels})});
  }
}

TEST_CASE("Joined channels match the reference", "[kernels][float16]") {
  CheckSeedsInEachPrecision(
      120, " concat ",
      [](Net& net) {
        // Infinities would spread through the layers, and meet padding that some kernels multiply.
        Values made{net.OrdinaryView({net.Draw(1, 2), net.Pick({1, 7, 12}), net.Pick({1, 8, 13}), net.Pick({5, 16})})},
            outputs;
        const auto any = [&] { return made[net.Draw(0, std::ssize(made) - 1)]; };
        for (int64_t joins = net.Draw(1, 2); joins > 0; --joins) {
          Values parts;
          for (int64_t count = net.Draw(2, 3); count > 0; --count) {
            const int32_t part = net.OneIn(4) ? made.back() : made.emplace_back(AnyLayer(net, any()));
            const int64_t channels = net.ShapeOf(part).back();
            if (channels < 2 || !net.OneIn(4)) {
              parts.push_back(part);
              continue;
            }
            parts.insert(parts.end(), {Channels(net, part, 0, channels / 2),
                                       made.emplace_back(Channels(net, part, channels / 2, channels))});
            if (net.OneIn(3)) parts.pop_back();
          }
          made.push_back(net.Add(PrimType_Concat, parts, {{nnacl::kAxis, net.Pick({3, -1})}}));
          // Either of these could work in place, if the other did not share its memory.
          const int32_t joined = net.Add(PrimType_Neg, {made.back()}), later = net.Add(PrimType_Neg, {parts[0]});
          outputs.push_back(net.Add(PrimType_Abs, {net.Add(PrimType_Concat, {joined, later}, {{nnacl::kAxis, 3}})}));
        }
        if (net.OneIn(2)) outputs.push_back(made.back());
        return outputs;
      },
      1e-4, 2e-2);
}

TEST_CASE("Joined rows match the reference", "[kernels][float16]") {
  CheckSeedsInEachPrecision(
      40, " concat ",
      [](Net& net) {
        Values parts;
        for (int64_t count = net.Draw(2, 4); count > 0; --count) {
          const int32_t y = AnyLayer(net, net.OrdinaryView({1, net.Draw(1, 9), net.Draw(1, 9), 16}));
          parts.push_back(net.OneIn(5) && !parts.empty() ? parts[0]
                                                         : net.Add(PrimType_Reshape, {y, net.Indices({1, -1, 1})}));
        }
        const int32_t joined = net.Add(PrimType_Concat, parts, {{nnacl::kAxis, 1}});
        return Values{net.OneIn(2) ? joined : net.Add(PrimType_Neg, {joined}), net.Add(PrimType_Neg, {parts[0]})};
      },
      1e-4, 2e-2);
}

int32_t AnyInt8Layer(Net& net, int32_t x) {
  const int64_t channels = net.ShapeOf(x).back();
  const auto conv = [&](int64_t filters, int64_t side, int64_t groups, int32_t residual = kAbsent) {
    const double scale = 0.01 / std::sqrt(side * side * channels / groups);
    return net.Add(PrimType_QuantizedConv,
                   {x, net.Constant({filters, side, side, channels / groups}, DataType_Int8, -127, 127, Format_Panels),
                    kAbsent, residual, net.Constant({filters}, DataType_Float32, scale / 2, scale)},
                   {{nnacl::kPads, List(4, side / 2)},
                    {nnacl::kGroups, groups},
                    {nnacl::kTo, DataType_UInt8},
                    {nnacl::kZeroPoint, 128}});
  };
  switch (net.Draw(0, 4)) {
    case 0:
      return conv(net.Pick({1, 3, 16, 21, 32, 80}), net.Pick({1, 3}), 1);
    case 1:
      return conv(channels, net.Pick({3, 3, 5}), channels);
    case 2:
      return conv(channels, 1, 1, x);
    case 3:
      return net.Add(PrimType_MaxPoolFusion, {x}, {{nnacl::kKernel, List{3, 3}}, {nnacl::kPads, List(4, 1)}});
    default:
      return net.Add(PrimType_TableLookup, {x, net.Input({256}, DataType_UInt8, 0, 255)});
  }
}

TEST_CASE("Joined channels of bytes give the reference's bits", "[kernels][integers]") {
  CheckSeeds(
      200, " concat ",
      [](Net& net) {
        net.RequireSameBits();
        Values made{net.Input({net.Draw(1, 2), net.Pick({1, 7, 12}), net.Pick({1, 8, 13}), net.Pick({5, 16, 32})},
                              DataType_UInt8, 0, 255)},
            parts;
        for (int64_t count = net.Draw(2, 4); count > 0; --count) {
          int32_t x = made[net.Draw(0, std::ssize(made) - 1)];
          if (const int64_t channels = net.ShapeOf(x).back(); net.OneIn(4))
            x = Channels(net, x, channels / 2, channels);
          if (net.OneIn(3)) x = AnyInt8Layer(net, x);
          parts.push_back(made.emplace_back(AnyInt8Layer(net, x)));
        }
        return Values{AnyInt8Layer(net, net.Add(PrimType_Concat, parts, {{nnacl::kAxis, 3}}))};
      },
      0);
}

TEST_CASE("Parts of bytes take no memory of their own", "[kernels]") {
  Net net(0);
  const int32_t x = net.Input({1, 160, 160, 16}, DataType_UInt8, 0, 255);
  const int32_t pooled =
      net.Add(PrimType_MaxPoolFusion, {x}, {{nnacl::kKernel, List{3, 3}}, {nnacl::kPads, List(4, 1)}});
  const int32_t mapped = net.Add(PrimType_TableLookup, {pooled, net.Input({256}, DataType_UInt8, 0, 255)});
  CHECK(net.ArenaSize({net.Add(PrimType_Concat, {pooled, mapped}, {{nnacl::kAxis, 3}})}) < 160UL * 160 * 16 / 2);
}

TEST_CASE("Parts take no memory of their own", "[kernels]") {
  Net net(0);
  const int32_t x = net.Input({1, 160, 160, 16});
  const int32_t first = Conv(net, x, 16, 1),
                inner = net.Add(PrimType_Concat, {first, Conv(net, first, 16, 3, 16)}, {{nnacl::kAxis, 3}});
  const int32_t channels = net.Add(PrimType_Concat, {inner, Conv(net, inner, 16, 3)}, {{nnacl::kAxis, 3}});
  const int32_t rows = net.Add(PrimType_Concat, {net.Add(PrimType_Neg, {x}), Conv(net, x, 16, 1)}, {{nnacl::kAxis, 1}});
  CHECK(net.ArenaSize({channels, rows}) < 160UL * 160 * 16 * sizeof(float) / 2);
}

}  // namespace
}  // namespace linnet::test
