#include "converter/check/tuned_run.h"

#include "converter/ir/permutation.h"
#include "nnacl/ops/tensor/transpose.h"

namespace linnet::converter {
namespace {

Array Transposed(const Array& array, const Integers& perm) {
  return perm.empty() ? array : Evaluate(PrimType_Transpose, {array}, {{nnacl::kPerm, perm}}, 1)[0];
}

Array Offset(const Array& array, const SourceTensor& source_tensor) {
  if (!source_tensor.is_offset || !nnacl::kInt8Types.contains(array.tensor.dtype())) return array;
  Array other = Array::Allocate(array.tensor.dtype() == DataType_Int8 ? DataType_UInt8 : DataType_Int8,
                                nnacl::ShapeOf(array.tensor));
  std::ranges::transform(array.bytes(), other.tensor.data<std::byte>(),
                         [](std::byte byte) { return byte ^ std::byte{0x80}; });
  return other;
}

}  // namespace

Array AsSourceTensor(const Array& array, const SourceTensor& source_tensor) {
  return Offset(Transposed(array, source_tensor.perm), source_tensor);
}

Array AsImported(const Array& array, const SourceTensor& source_tensor) {
  return Offset(Transposed(array, Inverse(source_tensor.perm)), source_tensor);
}

// The observer sees only tensors with names, so this copy of the file differs from the real one in those alone.
TunedRun::TunedRun(const Graph& finished, const Interface& interface)
    : loaded_(finished, interface, [&](const Value& value) {
        // No output has a name that begins so.
        return value->source_tensor ? observed_.emplace(StrCat("\x01", observed_.size()), value).first->first : "";
      }) {}

void TunedRun::Observe(const char* name, const linnet_tensor& tensor) {
  const auto found = observed_.find(name);
  if (found == observed_.end() || tensor.dtype == LINNET_LIST) return;
  const Value& value = found->second;
  const SourceTensor source_tensor = value->source_tensor.value_or(SourceTensor());
  if (observations_.observed.contains(source_tensor.id)) return;
  if (static_cast<double>(tensor.size) > room_) {
    ++observations_.dropped;
    return;
  }
  room_ -= static_cast<double>(tensor.size);
  const Array seen = Borrowed(tensor);
  // With the wrong rank it stays as it is, and the comparison reports that.
  const bool moves = !source_tensor.perm.empty() && std::ssize(source_tensor.perm) == tensor.rank;
  observations_.observed[source_tensor.id] = {
      value, moves ? AsImported(seen, source_tensor) : Offset(Array::CopyOf(seen.tensor), source_tensor)};
}

Result<Observations> TunedRun::Run(const Arrays& inputs, double max_bytes) {
  observations_ = {};
  room_ = max_bytes;
  const auto observer = [](void* self, const char* name, const linnet_tensor* tensor) {
    static_cast<TunedRun*>(self)->Observe(name, *tensor);
  };
  api::Session session = loaded_.NewSession({.profiling = true, .observer = observer, .observer_data = this});
  LINNET_TRY(RunSession(session, inputs));
  for (size_t i = 0; i < loaded_.model().output_count(); ++i) observations_.outputs.push_back(CopyOutput(session, i));
  for (size_t i = 0; i < session.profile_count(); ++i) {
    const linnet_profile_entry& call = session.profile(i);
    observations_.kernels.emplace(call.node, StrCat(call.provider, " kernel ", Quoted(call.kernel)));
  }
  return std::move(observations_);
}

}  // namespace linnet::converter
