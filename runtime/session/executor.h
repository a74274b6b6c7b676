// Runs one graph: its stretches in order, each handing its results to the next through slots.
#ifndef RUNTIME_SESSION_EXECUTOR_H_
#define RUNTIME_SESSION_EXECUTOR_H_

#include <unordered_map>

#include "runtime/plan/stretch.h"
#include "runtime/session/context.h"

namespace linnet {

class StretchRunner {
 public:
  virtual ~StretchRunner() = default;
  virtual Status Run() = 0;
};

class Executor {
 public:
  Executor(Context& context, const Graph& graph);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  // Inputs are row-major, have the declared types, and are read in place. The outputs last until the next run, and may
  // lie in the inputs.
  Tensor& input(size_t index) { return *inputs_[index]; }
  const Tensor& output(size_t index) const { return *outputs_[index]; }
  Status Run();
  // Frees the plans and the memory of all values but the variables.
  void Trim();

  // For the runners of its stretches.
  Context& context() const { return context_; }
  const Graph& graph() const { return graph_; }
  bool is_observed() const { return context_.options.observer && &graph_ == context_.model.graphs.data(); }
  // Shared by all of its plans, since one runs at a time.
  Buffer& arena() { return arena_; }
  // Null for kAbsent.
  Slot* SlotOf(int32_t value);
  std::vector<Slot*> SlotsOf(std::span<const int32_t> values);
  std::vector<Tensor*> TensorsOf(std::span<const int32_t> values);

 private:
  void MakeRunners();

  Context& context_;
  const Graph& graph_;
  Buffer arena_;
  std::unordered_map<int32_t, Slot> slots_;
  std::vector<Tensor*> inputs_;
  std::vector<Tensor*> outputs_;
  std::vector<Stretch> stretches_;
  std::vector<std::unique_ptr<StretchRunner>> runners_;
};

std::unique_ptr<StretchRunner> MakePlannedRunner(Executor& executor, const Stretch& stretch);
std::unique_ptr<StretchRunner> MakeEagerRunner(Executor& executor, const Node& node);
std::unique_ptr<StretchRunner> MakeIfRunner(Executor& executor, const Node& node);
std::unique_ptr<StretchRunner> MakeLoopRunner(Executor& executor, const Node& node);

}  // namespace linnet

#endif  // RUNTIME_SESSION_EXECUTOR_H_
