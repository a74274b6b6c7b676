// Runs one graph: its segments in order, each handing its results to the next through slots.
#ifndef RUNTIME_SESSION_EXECUTOR_H_
#define RUNTIME_SESSION_EXECUTOR_H_

#include <unordered_map>

#include "runtime/schedule/segment.h"
#include "runtime/session/context.h"

namespace linnet {

class SegmentRunner {
 public:
  virtual ~SegmentRunner() = default;
  virtual Status Run() = 0;
};

class Executor {
 public:
  // The results of a body last only until its node has taken them.
  enum class Role : bool { kWholeRun, kBody };

  Executor(Context& context, const Graph& graph, Role role = Role::kWholeRun);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  // Inputs are row-major, have the declared types, and are read in place. The outputs last until the next run, and may
  // lie in the inputs.
  Tensor& input(size_t index) { return inputs_[index]->tensor; }
  const Tensor& output(size_t index) const { return outputs_[index]->tensor; }
  Status Run();
  // Frees the plans and the memory of all values but the variables.
  void Trim();

  // For the runners of its segments.
  Context& context() const { return context_; }
  const Graph& graph() const { return graph_; }
  bool is_observed() const { return context_.options.observer && &graph_ == context_.model.graphs.data(); }
  std::span<Slot* const> input_slots() const { return inputs_; }
  std::span<Slot* const> output_slots() const { return outputs_; }
  // Lets go of the pool's buffers that those refer to.
  void DropInputs() { Drop(inputs_); }
  void DropResults() { Drop(computed_outputs_); }
  // Null for kAbsent.
  Slot* SlotOf(int32_t value);
  std::vector<Slot*> SlotsOf(std::span<const int32_t> values);
  std::vector<Tensor*> TensorsOf(std::span<const int32_t> values);

 private:
  void MakeRunners();
  void Drop(std::span<Slot* const> slots);

  Context& context_;
  const Graph& graph_;
  std::unordered_map<int32_t, Slot> slots_;
  std::vector<Slot*> inputs_, outputs_;
  std::vector<Segment> segments_;
  // Of the values that its nodes compute: the outputs, and for each segment those that no later one reads.
  std::vector<Slot*> computed_outputs_;
  std::vector<std::vector<Slot*>> dead_after_;
  std::vector<std::unique_ptr<SegmentRunner>> runners_;
};

std::unique_ptr<SegmentRunner> MakePlannedRunner(Executor& executor, const Segment& segment);
std::unique_ptr<SegmentRunner> MakeEagerRunner(Executor& executor, const Node& node);
std::unique_ptr<SegmentRunner> MakeIfRunner(Executor& executor, const Node& node);
std::unique_ptr<SegmentRunner> MakeLoopRunner(Executor& executor, const Node& node);

}  // namespace linnet

#endif  // RUNTIME_SESSION_EXECUTOR_H_
