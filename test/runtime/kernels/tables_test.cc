#include <catch2/catch.hpp>
#include <cfloat>
#include <cmath>

#include "nnacl/ops/nn/trees.h"
#include "runtime/kernels/net.h"

namespace linnet::test {
namespace {

TEST_CASE("Tree ensembles give the reference's bits", "[kernels]") {
  CheckSeeds(
      80, " trees ",
      [](Net& net) {
        net.RequireSameBits();
        const int64_t branches = net.Draw(1, 60), leaves = net.Draw(1, 30), features = net.Draw(1, 9),
                      targets = net.Draw(1, 3);
        // Children come later than their parents, so there is no cycle.
        const auto node_from = [&](int64_t first) {
          return first >= branches || net.OneIn(4) ? ~net.Draw(0, leaves - 1) : net.Draw(first, branches - 1);
        };
        std::vector<int64_t> roots(net.Draw(1, 20)), table, starts{0}, destinations;
        for (int64_t& root : roots) root = node_from(0);
        for (int64_t i = 0; i < branches; ++i)
          table.insert(table.end(), {net.Draw(0, features - 1), net.Pick({1, 2, 3, 4, 6, 7, 8, 9, 11, 12, 13, 14}),
                                     node_from(i + 1), node_from(i + 1)});
        for (int64_t i = 0; i < leaves; ++i) starts.push_back(starts.back() + net.Draw(i == 0, 2));
        while (std::ssize(destinations) < starts.back()) destinations.push_back(net.Draw(0, targets - 1));
        const auto constant = [&](const std::vector<int64_t>& numbers) {
          return net.Integers({std::ssize(numbers)}, DataType_Int32, numbers, true);
        };
        const double threshold = static_cast<double>(net.Draw(-1, 1));
        const int32_t thresholds = net.Constant({branches}, DataType_Float32, threshold, threshold + net.Draw(0, 1));
        return std::vector{
            net.Add(PrimType_TreeEnsemble,
                    {net.Edges({net.Draw(1, 50), features}), constant(roots), constant(table), thresholds,
                     constant(starts), constant(destinations), net.Constant({starts.back()}, DataType_Float32, -1, 1)},
                    {{nnacl::kTargetCount, targets}, {nnacl::kAggregate, net.Draw(0, 2)}})};
      },
      0);
}

TEST_CASE("Hashed lookups find what a bisection does", "[kernels]") {
  CheckSeeds(
      30, " hash_lookup ",
      [](Net& net) {
        net.RequireSameBits();
        std::vector<int64_t> keys{INT64_MIN, -12};
        for (int64_t more = net.Draw(0, 200); more > 0; --more) keys.push_back(keys.back() + net.Draw(0, 2));
        const Shape shape{std::ssize(keys)};
        const int32_t y = net.Add(
            PrimType_HashtableLookup,
            {net.Edges({90}, DataType_Int64), net.Integers(shape, DataType_Int64, keys, true), net.Input(shape)}, {},
            2);
        return std::vector{y, y + 1};
      },
      0);
}

}  // namespace
}  // namespace linnet::test
