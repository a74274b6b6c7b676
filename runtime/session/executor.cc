#include "runtime/session/executor.h"

namespace linnet {
namespace {

std::unique_ptr<SegmentRunner> MakeRunner(Executor& executor, const Segment& segment) {
  if (!segment.is_eager()) return MakePlannedRunner(executor, segment);
  const Node& node = segment.nodes.front();
  if (nnacl::Enabled(PrimType_If) && node.op->type == PrimType_If) return MakeIfRunner(executor, node);
  if (nnacl::Enabled(PrimType_Loop) && node.op->type == PrimType_Loop) return MakeLoopRunner(executor, node);
  return MakeEagerRunner(executor, node);
}

}  // namespace

Executor::Executor(Context& context, const Graph& graph, Role role)
    : context_(context),
      graph_(graph),
      inputs_(SlotsOf(graph.inputs)),
      outputs_(SlotsOf(graph.outputs)),
      segments_(CutIntoSegments(graph)),
      dead_after_(segments_.size()) {
  std::vector<bool> is_read_later(graph.values.size());
  for (const int32_t value : graph.inputs) is_read_later[value] = true;
  const auto add_unless_read_later = [&](int32_t value, std::vector<Slot*>& slots) {
    if (value == kAbsent || is_read_later[value]) return;
    is_read_later[value] = true;
    slots.push_back(SlotOf(value));
  };
  for (const int32_t value : graph.outputs) add_unless_read_later(value, computed_outputs_);
  for (Slot* slot : computed_outputs_) slot->is_result = role == Role::kWholeRun;
  for (size_t i = segments_.size(); i-- > 0;) {
    for (const Segment::Input& input : segments_[i].inputs) add_unless_read_later(input.value, dead_after_[i]);
    if (!segments_[i].is_eager()) continue;
    for (const int32_t value : segments_[i].nodes.front().outputs) add_unless_read_later(value, dead_after_[i]);
  }
  MakeRunners();
}

void Executor::Drop(std::span<Slot* const> slots) {
  for (Slot* slot : slots) context_.buffers.Drop(slot->pooled);
}

void Executor::MakeRunners() {
  std::vector<std::unique_ptr<SegmentRunner>> runners;
  for (const Segment& segment : segments_) runners.push_back(MakeRunner(*this, segment));
  runners_ = std::move(runners);
}

void Executor::Trim() {
  for (auto& [value, slot] : slots_) {
    if (!graph_.values[value].is_variable) slot.storage.Release();
  }
  MakeRunners();
}

Status Executor::Run() {
  for (size_t i = 0; i < runners_.size(); ++i) {
    LINNET_TRY(runners_[i]->Run());
    // A plan shows its own tensors.
    if (is_observed() && segments_[i].is_eager()) {
      for (const int32_t value : segments_[i].nodes.front().outputs) {
        if (value != kAbsent && *graph_.values[value].name)
          context_.Observe(graph_.values[value].name, SlotOf(value)->tensor);
      }
    }
    Drop(dead_after_[i]);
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
