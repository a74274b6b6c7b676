#include "converter/emit/loaded.h"

namespace linnet::converter {
namespace {

Status StatusOf(const Outcome& outcome) { return {static_cast<Code>(outcome.status()), outcome.message()}; }

void CopyLeaves(const TensorView& tensor, Arrays& leaves) {
  if (tensor.dtype != LINNET_LIST) return leaves.push_back(Array::CopyOf(Borrowed(tensor).tensor));
  for (const linnet_tensor& item : tensor.values<linnet_tensor>()) CopyLeaves(item, leaves);
}

}  // namespace

LoadedGraph::LoadedGraph(const Graph& finished, const Interface& interface, Namer namer) {
  Interface plain{interface.inputs, interface.outputs};
  for (Port& input : plain.inputs) input.default_value = {};
  const FileImage image(finished, plain, std::move(namer));
  file_size_ = image.size();
  size_t room = file_size_ + schema::kAlignment;
  memory_ = std::make_unique_for_overwrite<std::byte[]>(room);
  void* start = memory_.get();
  auto* const file = static_cast<std::byte*>(std::align(schema::kAlignment, file_size_, start, room));
  std::byte* end = file;
  for (const Bytes piece : image.pieces()) end = std::ranges::copy(piece, end).out;
  Expected<api::Model> model = api::Model::FromBuffer({file, end});
  if (model.status() == LINNET_OUT_OF_MEMORY) throw std::bad_alloc();
  if (!model) throw Failure(Code::kInternal, "the runtime cannot load the converted model: " + model.message());
  model_ = *model;
}

api::Session LoadedGraph::NewSession(const api::SessionOptions& options) const {
  api::SessionOptions limited = options;
  limited.limits.emplace(LINNET_LIMIT_MEMORY, MemoryScope::Limit());
  // The same file and options must give the same result, and these bytes have never left the process.
  limited.seed = 0;
  limited.verify_checksum = false;
  Expected<api::Session> session = api::Session::Create(model_, limited);
  OrThrow(StatusOf(session));
  return std::move(*session);
}

Status RunSession(api::Session& session, const Arrays& inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const nnacl::Tensor& input = inputs[i].tensor;
    const TensorView view(static_cast<linnet_dtype>(input.dtype()), nnacl::ShapeOf(input), input.data_,
                          nnacl::ByteSize(input));
    LINNET_TRY(StatusOf(session.SetInput(i, view)));
  }
  return StatusOf(session.Run());
}

Array Borrowed(const TensorView& tensor) {
  return {nnacl::MakeTensor(static_cast<DataType>(tensor.dtype), tensor.dims(), tensor.data)};
}

Arrays CopyOutput(const api::Session& session, size_t index) {
  const Expected<TensorView> output = session.Output(index);
  OrThrow(StatusOf(output));
  Arrays leaves;
  CopyLeaves(*output, leaves);
  return leaves;
}

}  // namespace linnet::converter
