#include "common/untuned.h"

#include <algorithm>
#include <cstdio>

#include "common/text.h"

namespace linnet::tools {

void UntunedNodes::Add(std::string_view node, std::string_view op, std::string_view provider, double seconds) {
  total_seconds_ += seconds;
  if (provider == "reference") seconds_[{std::string(node), std::string(op)}] += seconds;
}

std::vector<UntunedNodes::Node> UntunedNodes::Sorted() const {
  std::vector<Node> nodes;
  nodes.reserve(seconds_.size());
  for (const auto& [key, seconds] : seconds_)
    nodes.push_back({key.first, key.second, total_seconds_ > 0 ? seconds / total_seconds_ : 0});
  std::ranges::stable_sort(nodes, std::greater(), &Node::share);
  return nodes;
}

void UntunedNodes::Print() const {
  if (seconds_.empty()) return;
  std::vector<Row> rows;
  double total = 0;
  for (const Node& node : Sorted()) {
    rows.push_back({Printf("%.1f%%", 100 * node.share), node.op, Visible(node.name)});
    total += node.share;
  }
  std::printf("On reference kernels, which are not tuned: %.1f%% of the time\n", 100 * total);
  PrintTable("rll", rows);
}

}  // namespace linnet::tools
