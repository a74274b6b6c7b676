// Writes an inference file: the stored one, with the weights that the export graph computes in their places.
#include "runtime/training/trainer.h"
#include "schema/container.h"

namespace linnet {

Status Trainer::Export(const std::string& path) {
  Executor executor(context_, model_->graphs[model_->training->export_graph()]);
  ProvideWeights(executor);
  LINNET_TRY(context_.Run([&](Status& status) { status = executor.Run(); }));
  std::vector<Bytes> pieces;
  for (const schema::ExportPiece* piece : *model_->training->pieces()) {
    if (piece->computed() < 0) {
      pieces.push_back(model_->weights.subspan(piece->offset(), piece->size()));
    } else {
      const Tensor& weight = executor.output(piece->computed());
      if (weight.dtype() == DataType_String || nnacl::ByteSize(weight) != piece->size())
        return Error(Code::kInvalidModel,
                     "the training file is damaged: an exported weight has the wrong size; convert it again");
      pieces.emplace_back(weight.data<std::byte>(), nnacl::ByteSize(weight));
    }
    pieces.push_back(schema::PaddingAfter(piece->size()));
  }
  const schema::Tail tail = schema::TailAfter(pieces);
  pieces.emplace_back(as_bytes(std::span(tail)));
  return ReplaceFile(path, pieces);
}

}  // namespace linnet
