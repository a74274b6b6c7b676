// Writes an inference file: the stored one, with the weights that the export graph computes in their places.
#include "base/overwrite_guard.h"
#include "runtime/training/trainer.h"
#include "schema/container.h"

namespace linnet {
namespace {

// The trainer may have been loaded from memory or a descriptor, so its file is known by its contents, not its name.
bool Holds(const std::string& path, Bytes contents) {
  Result<SharedBytes> file = MapFile(path);
  return file.ok() && file->bytes.size() >= contents.size() &&
         std::ranges::equal(file->bytes.first(contents.size()), contents);
}

}  // namespace

Status Trainer::Export(const std::string& path) {
  LINNET_TRY(OverwriteGuard().CheckOutput("the exported model", path, FileKind::kLinnetModel));
  LINNET_TRY(model_->file->CheckUnchanged());
  if (Holds(path, model_->file->bytes())) {
    return Error(Code::kInvalidArgument, Quoted(path),
                 " is the training file, and must not be written over: the exported model would replace it; choose "
                 "another name");
  }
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
