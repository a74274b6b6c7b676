#include <catch2/catch.hpp>

#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/tensor/blocks.h"
#include "nnacl/ops/tensor/transpose.h"
#include "nnacl/ops/vision/resize.h"
#include "runtime/kernels/net.h"

namespace linnet::test {
namespace {

using Values = std::vector<int32_t>;

Shape RandomImageShape(Net& net) {
  return {net.Draw(1, 3), net.Pick({1, 2, 17, 70}), net.Draw(1, 9), net.Pick({1, 2, 3, 16, 37, 130})};
}

TEST_CASE("Transposes match the reference", "[kernels][float16]") {
  CheckSeedsInEachPrecision(150, " copy ", [](Net& net) {
    std::vector<int64_t> perm{0, 1, 2, 3};
    for (int64_t turns = net.Draw(1, 23); turns > 0; --turns) std::next_permutation(perm.begin(), perm.end());
    return Values{net.Add(PrimType_Transpose, {net.View(RandomImageShape(net))}, {{nnacl::kPerm, perm}})};
  });
}

TEST_CASE("Concatenations match the reference", "[kernels][float16]") {
  CheckSeedsInEachPrecision(100, " concat ", [](Net& net) {
    Shape shape = RandomImageShape(net);
    const int64_t axis = net.Draw(0, 3);
    Values parts;
    for (int64_t count = net.Draw(1, 3); count > 0; --count) {
      shape[axis] = net.Pick({1, 2, 5, 18});
      parts.push_back(net.View(shape));
    }
    return Values{net.Add(PrimType_Concat, parts, {{nnacl::kAxis, axis - net.Pick({0, 4})}})};
  });
}

TEST_CASE("Constant padding matches the reference", "[kernels][float16]") {
  CheckSeedsInEachPrecision(100, " pad ", [](Net& net) {
    std::vector<int64_t> pads(8);
    for (int64_t& pad : pads) pad = net.Pick({0, 0, 1, 3});
    return Values{net.Add(PrimType_PadFusion, {net.View(RandomImageShape(net)), net.Indices(pads), net.Maybe({})})};
  });
}

TEST_CASE("Padding may crop, at one end or beyond the other", "[kernels]") {
  CheckSeeds(100, " pad ", [](Net& net) {
    const Shape shape{net.Draw(1, 5), net.Draw(1, 40)};
    std::vector<int64_t> pads(4);
    for (int axis = 0; axis < 2; ++axis) {
      pads[axis] = net.Draw(-shape[axis] - 1, 3);
      pads[2 + axis] = net.Draw(1, shape[axis] + 3) - shape[axis] - pads[axis];
    }
    return Values{net.Add(PrimType_PadFusion, {net.View(shape), net.Indices(pads), net.Maybe({})})};
  });
}

TEST_CASE("Moves between space and depth match the reference", "[kernels]") {
  CheckSeeds(
      40, " copy ",
      [](Net& net) {
        net.RequireSameBits();
        const int64_t side = net.Draw(1, 3);
        const Settings settings{{nnacl::kBlockSide, side}, {nnacl::kDepthOrder, net.Draw(0, 1)}};
        const int32_t x = net.Edges(
            {net.Draw(1, 2), side * net.Draw(1, 4), side * net.Draw(1, 9), side * side * net.Pick({1, 3, 17})},
            net.Pick({DataType_Float32, DataType_UInt8, DataType_Int16}));
        return Values{net.Add(PrimType_SpaceToDepth, {x}, settings), net.Add(PrimType_DepthToSpace, {x}, settings)};
      },
      0);
}

TEST_CASE("Nearest resizing takes any type", "[kernels]") {
  CheckSeeds(
      60, " resize ",
      [](Net& net) {
        net.RequireSameBits();
        const Shape shape{net.Draw(1, 2), net.Draw(1, 9), net.Draw(1, 9), net.Pick({1, 3, 35})};
        const int32_t x = net.Edges(shape, net.Pick({DataType_UInt8, DataType_Int16, DataType_Int64}));
        const int32_t sizes = net.Indices({shape[0], net.Draw(1, 20), net.Draw(1, 40), shape[3]});
        return Values{net.Add(PrimType_Resize, {x, kAbsent, kAbsent, sizes},
                              {{nnacl::kCoordinates, net.Draw(0, 5)}, {nnacl::kNearestMode, net.Draw(0, 3)}})};
      },
      0);
}

TEST_CASE("Nearest and linear resizing match the reference", "[kernels][float16]") {
  CheckSeedsInEachPrecision(150, " resize ", [](Net& net) {
    const Shape shape{net.Draw(1, 2), net.Draw(1, 9), net.Draw(1, 9), net.Draw(1, 35)};
    std::vector<int64_t> sizes(shape.begin(), shape.end());
    const int64_t axis = net.Draw(0, 2);
    sizes[axis] = net.Draw(1, 20);
    if (!net.OneIn(4)) sizes[axis + 1] = net.Draw(1, 40);
    const Settings settings{{nnacl::kInterpolation, net.Draw(0, 1)},
                            {nnacl::kCoordinates, net.Draw(0, 5)},
                            {nnacl::kNearestMode, net.Draw(0, 3)}};
    return Values{net.Add(PrimType_Resize, {net.Input(shape), kAbsent, kAbsent, net.Indices(sizes)}, settings)};
  });
}

}  // namespace
}  // namespace linnet::test
