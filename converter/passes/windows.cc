#include "converter/passes/windows.h"

namespace linnet::converter {

Integers WindowList(const Node& node, const nnacl::Ints& list, int size, int64_t fallback) {
  const auto given = node.Get(list);
  // Where sizes vary, the shape rule has not had its say.
  if (std::ranges::any_of(given, [&](int64_t value) { return value < fallback || value > INT32_MAX; }))
    Fail("a window has the ", list.key, " ", ToString(Sizes(given.begin(), given.end())), ", which is out of range");
  return std::ssize(given) == size ? Integers(given.begin(), given.end()) : Integers(size, fallback);
}

bool IsPointwise(const Node& node) {
  if (node.type != PrimType_Conv2DFusion || node.Get(nnacl::kGroups) != 1 || node.input(3)) return false;
  const Sizes& weight = node.input(1).shape();
  const int rank = node.input(1).rank() - 2;
  return std::count(weight.begin() + 1, weight.end() - 1, 1) == rank &&
         node.Get(nnacl::kPadMode) == nnacl::PadMode::kExplicit &&
         WindowList(node, nnacl::kStrides, rank, 1) == Integers(rank, 1) &&
         WindowList(node, nnacl::kPads, 2 * rank, 0) == Integers(2 * rank, 0);
}

}  // namespace linnet::converter
