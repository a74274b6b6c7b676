#include "converter/import/mindspore/flow.h"

#include "converter/import/common/functions.h"

namespace linnet::converter::ms {
namespace {

// As a target: the end of the model.
constexpr int64_t kEnd = -1;
constexpr int kMaxNesting = 64;

[[noreturn]] void Unstructured() { Unsupported("its subgraphs call one another in a way that is no if and no while"); }

class Flow {
 public:
  explicit Flow(BasicBlocks& blocks) : blocks_(blocks) {}

  // The arguments with which `stop` is reached, or for kEnd the last block's outputs.
  Values RunUntil(int64_t block, Values arguments, int64_t stop, int depth) {
    if (depth > kMaxNesting) Unsupported("its branches and loops nest more than ", kMaxNesting, " deep");
    for (int64_t steps = 0; block != stop; ++steps) {
      if (block == kEnd || steps > blocks_.size()) Unstructured();
      std::tie(block, arguments) = IsLoop(block, stop) ? RunLoop(block, arguments, stop, depth)
                                                       : Leave(block, Enter(block, arguments), stop, depth);
    }
    return arguments;
  }

  // Where all ways on from a block meet again, and with which arguments.
  std::pair<int64_t, Values> Leave(int64_t block, const Bindings& bindings, int64_t stop, int depth) {
    const Jumps& jumps = blocks_[block].jumps;
    if (jumps.targets.empty()) return {kEnd, blocks_.Find(blocks_[block].outputs, bindings)};
    if (!jumps.selector) return {jumps.targets[0], blocks_.Find(jumps.arguments[0], bindings)};
    const int64_t meeting = JoinPoint(block, stop);
    return {meeting, Choose(Selector(block, bindings), std::ssize(jumps.targets), [&](int64_t way) {
              return RunUntil(jumps.targets[way], blocks_.Find(jumps.arguments[way], bindings), meeting, depth + 1);
            })};
  }

 private:
  Bindings Enter(int64_t index, const Values& arguments) {
    const BasicBlock& block = blocks_[index];
    if (arguments.size() != block.inputs.size())
      Fail("subgraph ", index, " takes ", block.inputs.size(), " inputs, and gets ", arguments.size());
    Bindings bindings;
    for (size_t i = 0; i < arguments.size(); ++i) bindings[block.inputs[i]] = arguments[i];
    blocks_.Import(block, bindings);
    return bindings;
  }

  Value Selector(int64_t block, const Bindings& bindings) {
    const Jumps& jumps = blocks_[block].jumps;
    const Value selector = blocks_.Find({jumps.selector.value_or(0)}, bindings)[0];
    return jumps.is_indexed ? selector : Cast(selector, DataType_Bool);
  }

  // The blocks that can follow `first` without passing `barrier`, the nearest first. kEnd may be among them.
  std::vector<int64_t> Reach(std::vector<int64_t> found, int64_t barrier) {
    blocks_.file().Spend(blocks_.size());
    std::vector<bool> is_expanded(blocks_.size());
    for (size_t i = 0; i < found.size(); ++i) {
      if (found[i] == barrier || found[i] == kEnd) continue;
      const std::vector<int64_t>& targets = blocks_[found[i]].jumps.targets;
      if (is_expanded[found[i]]) continue;
      is_expanded[found[i]] = true;
      blocks_.file().Spend(targets.size());
      found.insert(found.end(), targets.begin(), targets.end());
      if (targets.empty()) found.push_back(kEnd);
    }
    return found;
  }

  bool Reaches(std::vector<int64_t> first, int64_t goal, int64_t barrier) {
    return std::ranges::count(Reach(std::move(first), barrier), goal) > 0;
  }

  bool IsLoop(int64_t block, int64_t stop) {
    return blocks_[block].jumps.selector && Reaches(blocks_[block].jumps.targets, block, stop);
  }

  int64_t JoinPoint(int64_t block, int64_t stop) {
    const std::vector<int64_t>& targets = blocks_[block].jumps.targets;
    for (const int64_t candidate : Reach({targets[0]}, stop)) {
      if (candidate == stop || !Reaches(targets, stop, candidate)) return candidate;
    }
    Unstructured();
  }

  // The block is a loop's test. One of its two targets leads back to it.
  std::pair<int64_t, Values> RunLoop(int64_t block, const Values& initial, int64_t stop, int depth) {
    const Jumps& jumps = blocks_[block].jumps;
    if (jumps.is_indexed) Unstructured();
    const size_t body = Reaches({jumps.targets[0]}, block, stop) ? 0 : 1;
    const auto goes_on = [&](const Values& state) {
      const Value selector = Selector(block, Enter(block, state));
      return body == 0 ? selector : Not(selector);
    };
    const auto arguments_for = [&](size_t way, const Values& state) {
      return blocks_.Find(jumps.arguments[way], Enter(block, state));
    };
    const Values last = Loop({}, goes_on(initial), initial, [&](const Values& given) {
      Values next =
          RunUntil(jumps.targets[body], arguments_for(body, {given.begin() + 2, given.end()}), block, depth + 1);
      next.insert(next.begin(), goes_on(next));
      return next;
    });
    return {jumps.targets[1 - body], arguments_for(1 - body, last)};
  }

  BasicBlocks& blocks_;
};

}  // namespace

Values RunToEnd(BasicBlocks& blocks, int64_t block, const Values& arguments) {
  return Flow(blocks).RunUntil(block, arguments, kEnd, 0);
}

Values Continue(BasicBlocks& blocks, int64_t block, const Bindings& bindings) {
  const auto [next, arguments] = Flow(blocks).Leave(block, bindings, kEnd, 0);
  return RunToEnd(blocks, next, arguments);
}

}  // namespace linnet::converter::ms
