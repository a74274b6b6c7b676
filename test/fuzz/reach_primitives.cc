// reach_primitives EXAMPLES
//
// Prints a sketch for each primitive that its kernel computes, and fails if one has none. The fuzzer starts from these.
// The mutations find most by themselves, and the others are in the file of examples.
#include <fstream>
#include <iostream>
#include <set>

#include "fuzz/sketch.h"

namespace linnet::fuzz {
namespace {

// A node that meets a new refusal has probably passed an earlier check, so one is kept for each wording.
std::optional<NodeSketch> Search(const nnacl::Operator& op) {
  constexpr int kTries = 50'000;
  Dice dice(op.type);
  std::map<std::string, NodeSketch> refused;
  for (int i = 0; i < kTries; ++i) {
    const bool is_fresh = refused.empty() || dice.OneIn(4);
    NodeSketch node = is_fresh ? DrawNode(op, dice) : std::next(refused.begin(), dice.Below(refused.size()))->second;
    if (!is_fresh) Mutate(node, dice);
    std::string refusal = RunSketch({node}, {"reference"}, dice);
    if (refusal.empty()) return node;
    std::erase_if(refusal, [](char letter) { return letter < 'a'; });
    refused.insert_or_assign(refusal, std::move(node));
  }
  return std::nullopt;
}

int Reach(const char* examples) {
  int status = 0;
  std::set<const nnacl::Operator*> reached;
  std::ifstream lines(examples);
  for (std::string line; std::getline(lines, line);) {
    if (line.empty() || line.starts_with('#')) continue;
    const Sketch sketch = ParseSketch(line);
    Dice dice(0);
    const std::string refusal = sketch.empty() ? "it is no sketch" : RunSketch(sketch, {"reference"}, dice);
    // Some sizes are there for a tuned kernel, and take the reference too long.
    if (!refusal.empty() && !refusal.ends_with("cancelled"))
      std::cerr << "error: " << line << "\n  " << refusal << '\n', status = 1;
    for (const NodeSketch& node : sketch) reached.insert(node.op);
    std::cout << line << '\n';
  }
  for (const nnacl::Operator* op : OperatorsWithKernels()) {
    if (reached.contains(op)) continue;
    if (const std::optional<NodeSketch> node = Search(*op)) {
      std::cout << PrintSketch({*node}) << '\n' << std::flush;
    } else {
      std::cerr << "error: nothing reaches " << nnacl::NameOf(op->type) << "; add a line to " << examples << '\n';
      status = 1;
    }
  }
  if (status == 0) std::cerr << "Reached all " << OperatorsWithKernels().size() << " primitives that have a kernel.\n";
  return status;
}

}  // namespace
}  // namespace linnet::fuzz

int main(int count, char** words) { return count == 2 ? linnet::fuzz::Reach(words[1]) : 2; }
