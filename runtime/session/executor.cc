#include "runtime/session/executor.h"

namespace linnet {
namespace {

std::unique_ptr<StretchRunner> MakeRunner(Executor& executor, const Stretch& stretch) {
  if (!stretch.is_eager()) return MakePlannedRunner(executor, stretch);
  const Node& node = stretch.nodes.front();
  if (nnacl::Enabled(PrimType_If) && node.op->type == PrimType_If) return MakeIfRunner(executor, node);
  if (nnacl::Enabled(PrimType_Loop) && node.op->type == PrimType_Loop) return MakeLoopRunner(executor, node);
  return MakeEagerRunner(executor, node);
}

}  // namespace

Executor::Executor(Context& context, const Graph& graph)
    : context_(context),
      graph_(graph),
      arena_(context.allocator),
      inputs_(TensorsOf(graph.inputs)),
      outputs_(TensorsOf(graph.outputs)),
      stretches_(CutIntoStretches(graph)) {
  MakeRunners();
}

void Executor::MakeRunners() {
  std::vector<std::unique_ptr<StretchRunner>> runners;
  for (const Stretch& stretch : stretches_) runners.push_back(MakeRunner(*this, stretch));
  runners_ = std::move(runners);
}

void Executor::Trim() {
  arena_.Release();
  for (auto& [value, slot] : slots_) {
    if (!graph_.values[value].is_variable) slot.storage.Release();
  }
  MakeRunners();
}

Status Executor::Run() {
  for (size_t i = 0; i < runners_.size(); ++i) {
    LINNET_TRY(runners_[i]->Run());
    // A plan shows its own tensors.
    if (!is_observed() || !stretches_[i].is_eager()) continue;
    for (const int32_t value : stretches_[i].nodes.front().outputs) {
      if (value != kAbsent && *graph_.values[value].name)
        context_.Observe(graph_.values[value].name, SlotOf(value)->tensor);
    }
  }
  return {};
}

Slot* Executor::SlotOf(int32_t value) {
  if (value == kAbsent) return nullptr;
  const auto [entry, is_new] = slots_.try_emplace(value, context_.allocator);
  if (is_new) entry->second.tensor = graph_.values[value].tensor;
  return &entry->second;
}

std::vector<Slot*> Executor::SlotsOf(std::span<const int32_t> values) {
  std::vector<Slot*> slots;
  for (const int32_t value : values) slots.push_back(SlotOf(value));
  return slots;
}

std::vector<Tensor*> Executor::TensorsOf(std::span<const int32_t> values) {
  std::vector<Tensor*> tensors;
  for (Slot* slot : SlotsOf(values)) tensors.push_back(slot ? &slot->tensor : nullptr);
  return tensors;
}

}  // namespace linnet
