#include "runtime/training/batch.h"

#include <algorithm>

namespace linnet {
namespace {

int64_t PartsOf(const linnet_tensor& given, const linnet_value_info& declared) {
  const bool can_split = declared.rank > 0 && given.rank == declared.rank && declared.shape[0] > 0 &&
                         given.dtype != LINNET_STRING && given.size > 0;
  const int64_t parts = can_split && given.shape[0] % declared.shape[0] == 0 ? given.shape[0] / declared.shape[0] : 1;
  return parts > 1 && given.size % parts == 0 ? parts : 1;
}

}  // namespace

Batch::Batch(Context& context)
    : context_(context),
      parts_(context.model.inputs.size(), 1),
      with_labels_(context.model, parts_.size()),
      without_labels_(context.model, parts_.size() - 1) {
  for (const linnet_value_info& declared : context.model.inputs) inputs_.emplace_back(declared, context.allocator);
}

Status Batch::Set(size_t index, const linnet_tensor& tensor) {
  LINNET_TRY(CheckIndex("input", index, inputs_.size()));
  const int64_t parts = parts_[index] = PartsOf(tensor, context_.model.inputs[index]);
  linnet_tensor first = tensor;
  first.shape[0] /= parts;
  first.size /= parts;
  if (parts > 1 && inputs_[index].Set(first, false).ok()) return {};
  // This words a refusal with the shape that the caller knows.
  parts_[index] = 1;
  return inputs_[index].Set(tensor, false);
}

// The first input and the labels have the batch. Any other may be the same for all parts.
Result<int64_t> Batch::CountParts(size_t inputs) const {
  if (inputs == 0) return 1;
  for (size_t i = 1; i < inputs; ++i) {
    if (parts_[i] == parts_[0] || (parts_[i] == 1 && i + 1 < inputs_.size()) || !inputs_[i].tensor() ||
        !inputs_[0].tensor())
      continue;
    const auto& declared = context_.model.inputs;
    return Error(Code::kInvalidInput, "input ", Quoted(declared[0].name), " holds ", parts_[0],
                 " of the model's batches, but input ", Quoted(declared[i].name), " holds ", parts_[i]);
  }
  return parts_[0];
}

Status Batch::Provide(Executor& executor, size_t inputs, int64_t part) const {
  for (size_t i = 0; i < inputs; ++i) {
    Tensor& tensor = executor.input(i);
    LINNET_ASSIGN(tensor, inputs_[i].Get(context_));
    if (parts_[i] > 1) tensor.data_ = tensor.data<std::byte>() + part * nnacl::ByteSize(tensor);
  }
  return (inputs == inputs_.size() ? with_labels_ : without_labels_).Check(executor);
}

}  // namespace linnet
