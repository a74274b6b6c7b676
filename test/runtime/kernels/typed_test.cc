#include <catch2/catch.hpp>
#include <cfloat>
#include <cmath>

#include "nnacl/ops/math/activation.h"
#include "nnacl/ops/math/cast.h"
#include "nnacl/ops/tensor/gather.h"
#include "nnacl/ops/tensor/pad.h"
#include "nnacl/ops/tensor/scatter.h"
#include "nnacl/ops/tensor/transpose.h"
#include "runtime/kernels/net.h"

namespace linnet::test {
namespace {

using Values = std::vector<int32_t>;

Shape RandomMatrixShape(Net& net) { return {net.Draw(1, 9), net.OneIn(10) ? 9000 : net.Draw(1, 300)}; }

Shape Broadcasting(Net& net, Shape shape) {
  for (int64_t& size : shape) size = net.OneIn(3) ? 1 : size;
  return shape;
}

DataType AnySize(Net& net) { return net.Pick({DataType_UInt8, DataType_Int16, DataType_Float32, DataType_Int64}); }

TEST_CASE("Chains across types give the reference's bits", "[kernels]") {
  CheckSeeds(
      300, " elementwise ",
      [](Net& net) {
        net.RequireSameBits();
        const Shape shape = RandomMatrixShape(net);
        const DataType dtype = net.Pick({DataType_Float32, DataType_Float64, DataType_Int32, DataType_Int64});
        const auto other = [&] { return net.Edges(Broadcasting(net, shape), dtype); };
        int32_t x = net.Edges(shape, dtype);
        if (dtype != DataType_Float32) {
          x = net.Add(net.Pick({PrimType_AddFusion, PrimType_SubFusion, PrimType_MulFusion, PrimType_Maximum,
                                PrimType_Minimum}),
                      {other(), x});
          x = net.Add(net.Pick({PrimType_Abs, PrimType_Neg, PrimType_Square}), {x});
        }
        if (nnacl::kIndices.contains(dtype))
          x = net.Add(net.Pick({PrimType_BitwiseAnd, PrimType_BitwiseOr, PrimType_BitwiseXor}), {x, other()});
        if (dtype == DataType_Float64) x = net.Add(PrimType_DivFusion, {net.Add(PrimType_Sqrt, {x}), other()});
        const int32_t first = net.Add(net.Pick({PrimType_Less, PrimType_LessEqual, PrimType_Greater,
                                                PrimType_GreaterEqual, PrimType_Equal, PrimType_NotEqual}),
                                      {x, other()});
        const int32_t second =
            net.Add(net.Pick({PrimType_LogicalAnd, PrimType_LogicalOr, PrimType_Equal, PrimType_NotEqual}),
                    {net.Add(PrimType_LogicalNot, {first}), net.Edges(Broadcasting(net, shape), DataType_Bool)});
        const int32_t y = net.Add(
            PrimType_Clip, {net.Add(PrimType_Select, {second, x, other()}), net.OneIn(2) ? other() : kAbsent, other()});
        return net.OneIn(2) ? Values{y} : Values{first, y, net.Add(PrimType_IsFinite, {net.Edges(shape)})};
      },
      0);
}

TEST_CASE("Casts between the common types give the reference's bits", "[kernels]") {
  const auto types = {DataType_Bool,    DataType_Int8,    DataType_UInt8,  DataType_Int16,
                      DataType_UInt16,  DataType_UInt32,  DataType_Int32,  DataType_Int64,
                      DataType_Float16, DataType_Float32, DataType_Float64};
  for (const DataType from : types) {
    for (const DataType to : types) {
      CAPTURE(nnacl::NameOf(from), nnacl::NameOf(to));
      Net net(from * DataType_END + to);
      net.RequireSameBits();
      const std::string kernels =
          net.Check({net.Add(PrimType_Cast, {net.Edges({7, 301}, from)}, {{nnacl::kTo, to}})}, 0);
      if (from != to && to != DataType_UInt32 && (from == DataType_Float32 || to == DataType_Float32))
        CHECK(kernels.find("reference") == std::string::npos);
    }
  }
}

TEST_CASE("Every float16 tie rounds to the even side", "[kernels]") {
  Net net(1);
  net.RequireSameBits();
  std::vector<float> elements;
  for (uint32_t bits = 0x3280'0000; bits < 0x4800'0000; bits += 0x1000 * 37)
    elements.insert(elements.end(),
                    {std::bit_cast<float>(bits - 1), std::bit_cast<float>(bits), -std::bit_cast<float>(bits + 1)});
  net.Check({net.Add(PrimType_Cast, {net.Input({std::ssize(elements)}, elements)}, {{nnacl::kTo, DataType_Float16}})},
            0);
}

TEST_CASE("Remainders give the reference's bits", "[kernels]") {
  CheckSeeds(
      40, " elementwise ",
      [](Net& net) {
        net.RequireSameBits();
        const Shape shape = RandomMatrixShape(net);
        const int32_t a = net.OneIn(2) ? net.Edges(shape) : net.Input(shape, DataType_Float32, -1e6, 1e6);
        const int32_t b =
            net.OneIn(2) ? net.Edges(Broadcasting(net, shape)) : net.Input(shape, DataType_Float32, -1, 1);
        return Values{net.Add(PrimType_Mod, {a, b}), net.Add(PrimType_FloorMod, {a, b})};
      },
      0);
}

TEST_CASE("Integer quotients and remainders give the reference's bits", "[kernels]") {
  CheckSeeds(
      100, " elementwise ",
      [](Net& net) {
        net.RequireSameBits();
        const Shape shape = RandomMatrixShape(net);
        const DataType dtype = net.Pick({DataType_Int32, DataType_Int64});
        const auto operand = [&](const Shape& sizes) {
          const double limit = dtype == DataType_Int32 ? net.Pick({1e3, 2e9}) : net.Pick({1e3, 0x1p52, 0x1p54, 0x1p62});
          // Random elements have only 24 bits.
          return net.OneIn(2) ? net.Edges(sizes, dtype)
                              : net.Add(PrimType_AddFusion,
                                        {net.Input(sizes, dtype, -limit, limit), net.Input(sizes, dtype, -2, 2)});
        };
        const int32_t a = operand(shape), b = operand(Broadcasting(net, shape));
        return Values{net.Add(PrimType_DivFusion, {a, b}), net.Add(PrimType_FloorDiv, {a, b}),
                      net.Add(PrimType_Mod, {a, b}), net.Add(PrimType_FloorMod, {a, b})};
      },
      0);
}

TEST_CASE("Powers are within one unit in the last place", "[kernels]") {
  Net net(GENERATE(range(0, 8)));
  const Shape shape{9, 301};
  const int32_t base =
      net.OneIn(2) ? net.Edges(shape) : net.Add(PrimType_Abs, {net.Input(shape, DataType_Float32, -40, 40)});
  const int32_t exponent = net.OneIn(2) ? net.Edges(shape) : net.Input(shape, DataType_Float32, -12, 12);
  CHECK_THAT(net.Check({net.Add(PrimType_PowFusion, {base, exponent})}, FLT_EPSILON, 0), !Catch::Contains("reference"));
}

// The results are compared as float32, after a difference that would show any larger error.
TEST_CASE("Products and exponentials in float64 have its precision", "[kernels]") {
  CheckSeeds(
      60, " row_products ",
      [](Net& net) {
        const int64_t rows = net.Draw(1, 30), depth = net.Draw(1, 70), columns = net.Draw(1, 30);
        const auto input = [&](const Shape& shape) { return net.Input(shape, DataType_Float64, -1, 1); };
        const int32_t layer =
            net.Add(PrimType_FullConnection,
                    {input({2, rows, depth}), input({columns, depth}), net.OneIn(2) ? input({columns}) : kAbsent,
                     net.OneIn(2) ? input({2, rows, columns}) : kAbsent},
                    net.Activated());
        const int32_t y =
            net.Add(PrimType_ExpFusion,
                    {net.Add(PrimType_MatMulFusion, {layer, input({net.Pick({1, 2}), columns, net.Draw(1, 20)})})});
        const auto narrowed = [&](int32_t x) { return net.Add(PrimType_Cast, {x}, {{nnacl::kTo, DataType_Float32}}); };
        const int32_t rest =
            net.Add(PrimType_SubFusion, {y, net.Add(PrimType_Cast, {narrowed(y)}, {{nnacl::kTo, DataType_Float64}})});
        return Values{narrowed(net.Add(PrimType_DivFusion, {rest, y}))};
      },
      1e-4);
}

TEST_CASE("Products of integers give the reference's bits", "[kernels][integers]") {
  CheckSeeds(
      80, " int8_matmul ",
      [](Net& net) {
        net.RequireSameBits();
        const int64_t rows = net.Draw(1, 30), depth = net.OneIn(2) ? net.Draw(1, 70) : 8 * net.Draw(1, 9),
                      columns = net.Draw(1, 70);
        const DataType left = net.Pick({DataType_Int8, DataType_UInt8}),
                       right = net.Pick({DataType_Int8, DataType_UInt8});
        const auto zero_point = [&](DataType dtype) { return net.OneIn(2) ? net.Edges({}, dtype) : kAbsent; };
        const int32_t a = net.Edges(net.OneIn(2) ? Shape{rows, depth} : Shape{2, rows, depth}, left);
        const int32_t b = net.Edges(net.OneIn(2) ? Shape{depth, columns} : Shape{3, 1, depth, columns}, right);
        return Values{net.Add(PrimType_IntegerMatMul, {a, b, zero_point(left), zero_point(right)}),
                      net.Add(PrimType_MatMulFusion,
                              {net.Edges({rows, depth}, DataType_Int32), net.Edges({depth, columns}, DataType_Int32)})};
      },
      0);
}

TEST_CASE("Products of a matrix and a vector match the reference", "[kernels]") {
  CheckSeeds(40, " row_products ", [](Net& net) {
    const int64_t depth = net.Draw(16, 90);
    const int32_t matrix = net.Input({net.Pick({1, 3}), net.Draw(1, 30), depth});
    const int32_t transposed = net.Add(PrimType_Transpose, {matrix}, {{nnacl::kPerm, std::vector<int64_t>{0, 2, 1}}});
    return Values{net.Add(PrimType_MatMulFusion, {matrix, net.View({3, depth, 1})}),
                  net.Add(PrimType_MatMulFusion, {net.View({3, 1, depth}), transposed})};
  });
}

TEST_CASE("Transposes that keep a few neighbours together give the reference's bits", "[kernels]") {
  CheckSeeds(
      60, " copy ",
      [](Net& net) {
        net.RequireSameBits();
        const Shape shape{net.Draw(2, 30), net.Draw(2, 30), net.Pick({2, 2, 4, 8})};
        const int32_t x = net.OneIn(2) ? net.View(shape) : net.Edges(shape, AnySize(net));
        return Values{net.Add(PrimType_Transpose, {x}, {{nnacl::kPerm, {1, 0, 2}}})};
      },
      0);
}

TEST_CASE("Copies of elements of any size give the reference's bits", "[kernels]") {
  CheckSeeds(
      120, " tile ",
      [](Net& net) {
        net.RequireSameBits();
        const DataType dtype = AnySize(net);
        const Shape shape{net.Draw(1, 4), net.Draw(1, 40), net.OneIn(2) ? net.Draw(1, 4) : net.Draw(1, 70)};
        const int32_t x = net.Edges(shape, dtype);
        std::vector<int64_t> perm{0, 1, 2}, pads(6);
        for (int64_t turns = net.Draw(1, 5); turns > 0; --turns) std::ranges::next_permutation(perm);
        for (int i = 0; i < 6; ++i) pads[i] = net.OneIn(2) ? 0 : net.Draw(0, shape[i % 3] - 1);
        return Values{net.Add(PrimType_Transpose, {x}, {{nnacl::kPerm, perm}}),
                      net.Add(PrimType_Concat, {x, net.Edges(shape, dtype)}, {{nnacl::kAxis, net.Draw(0, 2)}}),
                      net.Add(PrimType_PadFusion, {x, net.Indices(pads), net.Edges({}, dtype)},
                              {{nnacl::kPadFill, net.Draw(0, 4)}}),
                      net.Add(PrimType_TileFusion, {x, net.Indices({net.Draw(1, 3), net.Draw(1, 3), net.Draw(1, 3)})}),
                      net.Add(PrimType_Fill, {net.Edges({}, dtype), net.Indices({net.Draw(1, 200)})})};
      },
      0);
}

// The last axis has a coordinate for each of `sizes`.
int32_t RandomIndices(Net& net, const Shape& shape, const Shape& sizes) {
  std::vector<int64_t> indices(nnacl::MakeTensor(DataType_Int64, shape).count());
  for (size_t i = 0; i < indices.size(); ++i)
    indices[i] = net.Draw(-sizes[i % sizes.size()], sizes[i % sizes.size()] - 1);
  return net.Integers(shape, net.Pick({DataType_Int32, DataType_Int64}), indices);
}

TEST_CASE("Gathers and scatters give the reference's bits", "[kernels]") {
  CheckSeeds(
      150, " scatter ",
      [](Net& net) {
        net.RequireSameBits();
        const DataType dtype = AnySize(net);
        const Shape shape{net.Draw(1, 5), net.Draw(1, 9), net.Pick({1, 3, 40, 600})};
        const int64_t axis = net.Draw(0, 2), batch = net.Draw(0, 1), coordinates = net.Draw(1, 3 - batch),
                      picks = net.Draw(1, 40);
        Shape picked = shape;
        for (int64_t& size : picked) size = net.Draw(1, size);
        picked[axis] = net.Draw(1, 12);
        // Sums of ordinary numbers, which no CPU flushes.
        const bool adds = dtype == DataType_Float32 && net.OneIn(2);
        const auto input = [&](const Shape& sizes) { return adds ? net.Input(sizes) : net.Edges(sizes, dtype); };
        const int32_t x = input(shape), elements = RandomIndices(net, picked, {shape[axis]});
        const int32_t slices =
            RandomIndices(net, {shape[0], picks, coordinates}, nnacl::Dims(shape).subspan(batch, coordinates));
        const int32_t gathered = net.Add(PrimType_GatherNd, {x, slices}, {{nnacl::kBatchDims, batch}});
        int32_t scattered = net.Add(PrimType_ScatterElements, {x, elements, input(picked)},
                                    {{nnacl::kAxis, axis}, {nnacl::kScatterMode, adds}});
        if (batch == 0)
          scattered = net.Add(PrimType_ScatterNd, {scattered, slices, gathered}, {{nnacl::kScatterMode, adds}});
        return Values{net.Add(PrimType_Gather, {x, RandomIndices(net, {net.Draw(1, 3), picks}, {shape[axis]})},
                              {{nnacl::kAxis, axis - 3}}),
                      net.Add(PrimType_GatherD, {scattered, elements}, {{nnacl::kAxis, axis}}), gathered};
      },
      0);
}

}  // namespace
}  // namespace linnet::test
