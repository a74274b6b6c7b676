// Says which nodes of a model run on reference kernels, and how much of the time they take.
#ifndef TOOLS_COMMON_UNTUNED_H_
#define TOOLS_COMMON_UNTUNED_H_

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace linnet::tools {

class UntunedNodes {
 public:
  struct Node {
    std::string name, op;
    // Of the time of all calls.
    double share;
  };

  // Takes every call, whatever its provider.
  void Add(std::string_view node, std::string_view op, std::string_view provider, double seconds);

  // The slowest first.
  std::vector<Node> Sorted() const;
  // Nothing, if there are none.
  void Print() const;

 private:
  std::map<std::pair<std::string, std::string>, double> seconds_;
  double total_seconds_ = 0;
};

}  // namespace linnet::tools

#endif  // TOOLS_COMMON_UNTUNED_H_
