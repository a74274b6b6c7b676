#include "runtime/model/model.h"

#include "nnacl/ops/math/activation.h"
#include "runtime/model/check.h"
#include "runtime/model/read.h"

namespace linnet {
namespace {

Status Read(const schema::Contents& contents, Model& model) {
  const schema::Model& stored = *contents.model;
  if (stored.graphs()->size() == 0) return Error(Code::kInvalidModel, "it has no graph");
  model.weights = contents.weights;
  model.training = stored.training();
  if (model.training && !nnacl::kHasTraining) return Error(Code::kUnsupported, "training");
  // FlatBuffers lets many tables share one vector, so a small file could otherwise ask for any amount of work.
  WorkBudget budget(model.file->bytes().size());
  for (const schema::Graph* stored_graph : *stored.graphs()) {
    LINNET_TRY(ReadGraph(contents, *stored_graph, budget, model));
    LINNET_TRY(CheckGraph(model.graphs.back()));
  }
  LINNET_ASSIGN(model.nesting, CheckBodies(model.graphs));
  LINNET_TRY(CheckPlain(model.graphs[0], model.graphs[0].outputs));
  return ReadInterface(stored, budget, model);
}

void MarkLookupTables(const Model& model) {
  for (const Graph& graph : model.graphs) {
    for (const Node& node : graph.nodes) {
      if (node.inputs.empty() || (node.op->input(0).flags & nnacl::kSparselyRead) == 0) continue;
      const Value& table = graph.values[node.inputs[0]];
      if (table.is_constant && table.tensor.dtype() != DataType_String)
        model.file->MarkRarelyRead({table.tensor.data<std::byte>(), nnacl::ByteSize(table.tensor)});
    }
  }
}

}  // namespace

bool Node::NeedsActivations() const {
  return op->FindAttribute(nnacl::kActivation.key) && Get(nnacl::kActivation) > nnacl::ActivationKind::kClamp;
}

Status Node::Failure(nnacl::Status status, const char* message, Code code) const {
  const std::string node = StrCat("node ", Quoted(name), " (", nnacl::NameOf(op->type), ")");
  if (status == NNACL_OUT_OF_MEMORY) return Error(Code::kOutOfMemory, "out of memory in ", node);
  if (status == NNACL_INFER_INVALID)
    return Error(Code::kInternal, node, ": its shape rule reads data that it does not declare");
  return Error(code, node, ": ", message);
}

Result<std::shared_ptr<const Model>> LoadModel(std::unique_ptr<ModelStorage> file) {
  const std::string& name = file->name();
  file->Align();
  LINNET_ASSIGN(schema::Contents contents, schema::Verify(file->bytes(), name));
  file->SetSize(contents.whole.size());
  auto model = std::make_shared<Model>();
  if (file->can_change() || reinterpret_cast<uintptr_t>(contents.graph.data()) % sizeof(int64_t) != 0) {
    model->graph_bytes.assign(contents.graph.begin(), contents.graph.end());
    contents.model = schema::GetSizePrefixedModel(model->graph_bytes.data());
    file->MarkRarelyRead(contents.graph);
  }
  model->file = std::move(file);
  if (const Status status = Read(contents, *model); !status.ok()) {
    if (status.code() == Code::kOverLimit) return status;
    return status.code() == Code::kUnsupported
               ? Error(status.code(), name, " needs ", status.message(),
                       nnacl::kIsCropped
                           ? ", which this cropped Linnet lacks; give this model to `linnet crop` too, and build again"
                       : nnacl::kHasTraining
                           ? ", which this Linnet lacks; update Linnet"
                           : ", which this Linnet lacks; update Linnet, or build it with LINNET_TRAINING")
               : Error(status.code(), name, " is damaged; copy or convert it again: ", status.message());
  }
  MarkLookupTables(*model);
  return std::shared_ptr<const Model>(std::move(model));
}

Result<std::shared_ptr<const Model>> LoadModel(const std::string& path) {
  LINNET_ASSIGN(auto file, ModelStorage::Map(OpenFile::Open(path), 0, std::nullopt, Quoted(path)));
  return LoadModel(std::move(file));
}

}  // namespace linnet
