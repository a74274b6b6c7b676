#include <catch2/catch.hpp>
#include <cfloat>
#include <cmath>

#include "nnacl/ops/math/reduce.h"
#include "nnacl/ops/signal/dft.h"
#include "runtime/kernels/net.h"

namespace linnet::test {
namespace {

DataType AnyNumber(Net& net) { return net.Pick({DataType_Float32, DataType_Float64, DataType_Int32, DataType_Int64}); }

TEST_CASE("ArgMax, ArgMin and TopK settle ties and NaN as the reference does", "[kernels]") {
  CheckSeeds(
      400, " top_k ",
      [](Net& net) {
        net.RequireSameBits();
        Shape shape{net.Draw(1, 3), net.Draw(1, 20), net.Draw(1, 40)};
        const int64_t axis = net.Draw(0, 2);
        if (net.OneIn(3)) shape = {2, 3, 2}, shape[net.Draw(0, 2)] = net.Draw(300, 2500);
        const DataType dtype = AnyNumber(net);
        const int32_t x = net.OneIn(2) ? net.Edges(shape, dtype) : net.Input(shape, dtype, -1e4, 1e4);
        const Settings settings{{nnacl::kAxis, axis}, {nnacl::kLastIndex, net.OneIn(2)}};
        const int32_t most = net.Add(PrimType_ArgMaxWithValue, {x}, settings, 2);
        const int64_t k = net.Draw(1, net.OneIn(2) ? shape[axis] : std::min<int64_t>(shape[axis], 50));
        const int32_t top = net.Add(PrimType_TopKFusion, {x, net.Indices({k})},
                                    {{nnacl::kAxis, axis}, {nnacl::kSmallest, net.OneIn(2)}}, 2);
        return std::vector{most, most + 1, top, top + 1, net.Add(PrimType_ArgMinFusion, {x}, settings)};
      },
      0);
}

TEST_CASE("Running sums give the reference's bits", "[kernels]") {
  CheckSeeds(
      160, " running_sum ",
      [](Net& net) {
        net.RequireSameBits();
        const Shape shape{net.Draw(1, 4), net.Draw(1, 30), net.Pick({1, 7, 37, 530})};
        const DataType dtype = AnyNumber(net);
        const int32_t x = dtype == DataType_Float32 ? net.Input(shape) : net.Edges(shape, dtype);
        return std::vector{net.Add(PrimType_CumSum, {x, net.Indices({net.Draw(-3, 2)})},
                                   {{nnacl::kExclusive, net.OneIn(2)}, {nnacl::kFromEnd, net.OneIn(2)}})};
      },
      0);
}

// Where a NaN or an infinity ends up depends on the algorithm, so these inputs have none.
TEST_CASE("Fourier transforms of any length match the reference", "[kernels]") {
  Net net(GENERATE(range(0, 120)));
  const int64_t length = net.OneIn(2) ? net.Draw(1, 150) : net.Pick({64, 67, 134, 256, 400}), axis = net.Draw(0, 1);
  const bool inverse = net.OneIn(2), one_sided = net.OneIn(2);
  Shape shape{net.Draw(1, 20), net.Draw(1, 20), one_sided ? 1 + inverse : net.Draw(1, 2)};
  shape[axis] = net.OneIn(2) ? length : net.Draw(1, length + 5);
  const int32_t y = net.Add(PrimType_Dft, {net.Input(shape), net.Indices({length}), net.Indices({axis})},
                            {{nnacl::kInverse, inverse}, {nnacl::kOneSided, one_sided}});
  CHECK(net.Check({y}, 2e-6).starts_with(" fft "));
}

}  // namespace
}  // namespace linnet::test
