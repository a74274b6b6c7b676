#include "runtime/session/outputs.h"

#include <cstring>

namespace linnet {
namespace {

bool Overlap(Bytes a, const void* data, size_t size) {
  const auto first = reinterpret_cast<uintptr_t>(a.data()), second = reinterpret_cast<uintptr_t>(data);
  return !a.empty() && size > 0 && (first - second < size || second - first < a.size());
}

template <typename... Reason>
Status Refuse(const linnet_value_info& output, const Reason&... reason) {
  return Error(Code::kInvalidArgument, "the memory for output ", Quoted(output.name), " ", reason...);
}

}  // namespace

Outputs::Outputs(Executor& main)
    : main_(main),
      model_(main.context().model),
      slots_(main.SlotsOf(main.graph().outputs.first(model_.outputs.size()))),
      loans_(slots_.size()),
      is_offer_(slots_.size()) {
  for (size_t i = 0; i < slots_.size(); ++i) passed_through_.emplace_back(main.context().allocator);
}

Status Outputs::Lend(size_t index, std::span<std::byte> memory, bool is_offer) {
  const linnet_value_info& declared = model_.outputs[index];
  loans_[index] = {};
  if (!memory.data()) return {};
  if (declared.container_count > 0 || declared.dtype == LINNET_STRING)
    return Refuse(declared, "must be the session's, since it holds text or a list");
  if (const size_t alignment = linnet_dtype_size(declared.dtype);
      reinterpret_cast<uintptr_t>(memory.data()) % alignment != 0)
    return Refuse(declared, "is not aligned to ", alignment, " bytes");
  loans_[index] = memory;
  is_offer_[index] = is_offer;
  return {};
}

Status Outputs::Provide() {
  for (Slot* slot : slots_) slot->lent = {};
  for (size_t i = 0; i < loans_.size(); ++i) {
    if (!loans_[i].data()) continue;
    for (size_t j = 0; j < i; ++j) {
      if (Overlap(loans_[i], loans_[j].data(), loans_[j].size()))
        return Refuse(model_.outputs[i], "overlaps that for ", Quoted(model_.outputs[j].name));
    }
    bool is_safe = !main_.context().provider->properties().reads_past_tensors;
    for (size_t j = 0; j < model_.inputs.size(); ++j)
      is_safe = is_safe && !Overlap(loans_[i], main_.input(j).data_, nnacl::ByteSize(main_.input(j)));
    if (is_safe) slots_[i]->lent = loans_[i];
  }
  return {};
}

Status Outputs::Collect() {
  for (size_t i = 0; i < slots_.size(); ++i) {
    const Tensor* output = &slots_[i]->tensor;
    bool is_borrowed = Overlap(model_.weights, output->data_, 1);
    for (size_t j = 0; j < model_.inputs.size(); ++j)
      is_borrowed = is_borrowed || output->data_ == main_.input(j).data_;
    if (is_borrowed) {
      passed_through_[i].Store(*output);
      output = &passed_through_[i].tensor;
    }
    LINNET_ASSIGN(const linnet_tensor exported, main_.context().Export(*output));
    if (loans_[i].data() && !is_offer_[i] && exported.size > loans_[i].size())
      return Refuse(model_.outputs[i], "has ", loans_[i].size(), " bytes, but needs ", exported.size);
    tensors_.push_back(exported);
  }
  return {};
}

void Outputs::Deliver() {
  for (size_t i = 0; i < slots_.size(); ++i) {
    linnet_tensor& tensor = tensors_[i];
    if (!loans_[i].data() || tensor.data == loans_[i].data() || tensor.size > loans_[i].size()) continue;
    if (tensor.size > 0) std::memmove(loans_[i].data(), tensor.data, tensor.size);
    tensor.data = loans_[i].data();
  }
}

void Outputs::Trim() {
  Clear();
  for (Slot& slot : passed_through_) slot.storage.Release();
}

bool Outputs::Owns(const void* data) const {
  const auto holds = [&](Bytes memory) { return Overlap(memory, data, 1); };
  const auto shows = [&](const linnet_tensor& tensor) {
    return holds({static_cast<const std::byte*>(tensor.data), tensor.size});
  };
  return std::ranges::any_of(tensors_, shows) && std::ranges::none_of(loans_, holds);
}

}  // namespace linnet
