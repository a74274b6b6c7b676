#include "converter/check/tuned_run.h"

#include "converter/graph/permutation.h"
#include "converter/writer.h"
#include "nnacl/ops/transpose.h"

namespace linnet::converter {
namespace {

constexpr size_t kMaxKeptBytes = size_t{1} << 30;

Array Transposed(const Array& array, const Integers& perm) {
  return perm.empty() ? array : Evaluate(PrimType_Transpose, {array}, {{nnacl::kPerm, perm}}, 1)[0];
}

Array Borrowed(const TensorView& tensor) {
  return {nnacl::MakeTensor(static_cast<DataType>(tensor.dtype), tensor.dims(), tensor.data)};
}

void CopyLeaves(const TensorView& tensor, Arrays& leaves) {
  if (tensor.dtype != LINNET_LIST) return leaves.push_back(Array::CopyOf(Borrowed(tensor).tensor));
  for (const linnet_tensor& item : tensor.values<linnet_tensor>()) CopyLeaves(item, leaves);
}

Status StatusOf(const Outcome& outcome) { return {static_cast<Code>(outcome.status()), outcome.message()}; }

}  // namespace

Array AsTwinned(const Array& array, const Twin& twin) { return Transposed(array, twin.perm); }

Array AsImported(const Array& array, const Twin& twin) { return Transposed(array, Inverse(twin.perm)); }

// The observer sees only tensors with names, so this copy of the file differs from the real one in those alone.
TunedRun::TunedRun(const Graph& finished, const Interface& interface) {
  // Variables are plain inputs and outputs here.
  const FileImage image(finished, {interface.inputs, interface.outputs}, [&](const Value& value) {
    // No output has a name that begins so.
    return value->twin ? watched_.emplace(StrCat("\x01", watched_.size()), value).first->first : "";
  });
  size_t room = image.size() + schema::kAlignment;
  memory_ = std::make_unique_for_overwrite<std::byte[]>(room);
  void* start = memory_.get();
  auto* const file = static_cast<std::byte*>(std::align(schema::kAlignment, image.size(), start, room));
  std::byte* end = file;
  for (const Bytes piece : image.pieces()) end = std::ranges::copy(piece, end).out;
  Expected<api::Model> model = api::Model::FromBuffer({file, end});
  if (model.status() == LINNET_OUT_OF_MEMORY) throw std::bad_alloc();
  if (!model) throw Failure(Code::kInternal, "the self-check cannot load the converted model: " + model.message());
  model_ = *model;
}

void TunedRun::Observe(const char* name, const linnet_tensor& tensor) {
  const auto found = watched_.find(name);
  if (found == watched_.end() || tensor.dtype == LINNET_LIST) return;
  const Value& value = found->second;
  const Twin twin = value->twin.value_or(Twin());
  if (observations_.sightings.contains(twin.id)) return;
  if (kept_bytes_ + tensor.size > kMaxKeptBytes) {
    ++observations_.dropped;
    return;
  }
  kept_bytes_ += tensor.size;
  const Array seen = Borrowed(tensor);
  // With the wrong rank it stays as it is, and the comparison reports that.
  const bool moves = !twin.perm.empty() && std::ssize(twin.perm) == tensor.rank;
  observations_.sightings[twin.id] = {value, moves ? AsImported(seen, twin) : Array::CopyOf(seen.tensor)};
}

Result<Observations> TunedRun::Run(const Arrays& inputs) {
  observations_ = {};
  kept_bytes_ = 0;
  const auto observer = [](void* self, const char* name, const linnet_tensor* tensor) {
    static_cast<TunedRun*>(self)->Observe(name, *tensor);
  };
  Expected<api::Session> session =
      api::Session::Create(model_, {.profiling = true, .observer = observer, .observer_data = this});
  OrThrow(StatusOf(session));
  for (size_t i = 0; i < inputs.size(); ++i) {
    const nnacl::Tensor& input = inputs[i].tensor;
    const TensorView view(static_cast<linnet_dtype>(input.dtype()), nnacl::ShapeOf(input), input.data_,
                          nnacl::ByteSize(input));
    LINNET_TRY(StatusOf(session->SetInput(i, view)));
  }
  LINNET_TRY(StatusOf(session->Run()));
  for (size_t i = 0; i < model_.output_count(); ++i) {
    const Expected<TensorView> output = session->Output(i);
    LINNET_TRY(StatusOf(output));
    CopyLeaves(*output, observations_.outputs.emplace_back());
  }
  for (size_t i = 0; i < session->profile_count(); ++i) {
    const linnet_profile_entry& call = session->profile(i);
    observations_.kernels.emplace(call.node, StrCat(call.provider, " kernel ", Quoted(call.kernel)));
  }
  return std::move(observations_);
}

}  // namespace linnet::converter
