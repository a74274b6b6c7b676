#include "converter/import/mindspore/blocks.h"

#include "converter/import/common/functions.h"
#include "converter/import/mindspore/flow.h"
#include "converter/import/mindspore/layers.h"
#include "converter/import/mindspore/quantization.h"

namespace linnet::converter::ms {
namespace {

int64_t TargetOf(const File& file, const format::Node& partial) {
  const int64_t target = MsNode(file, partial, "sub_graph_index", {}).Int("sub_graph_index");
  if (target < 0) Fail("it is damaged: there is no subgraph ", target);
  return target;
}

// Takes a last call of a partial, or of a switch among partials, off the block.
void FindJumps(const File& file, BasicBlock& block) {
  if (block.nodes.empty()) return;
  const format::Node& call = file.node(block.nodes.back());
  if (TypeOf(call) != PrimType_Call || !MsNode(file, call, "is_tail_call=1", {}).Flag("is_tail_call")) return;
  std::unordered_map<uint32_t, const format::Node*> makers;
  for (const uint32_t node : block.nodes) {
    for (const uint32_t output : file.Read(file.node(node).outputs())) makers[output] = &file.node(node);
  }
  const Indices operands = file.Read(call.inputs());
  const format::Node* callee = operands.empty() ? nullptr : makers[operands[0]];
  if (!callee) return;
  Jumps jumps;
  Indices partials{operands[0]};
  if (TypeOf(*callee) == PrimType_Switch || TypeOf(*callee) == PrimType_SwitchLayer) {
    partials = file.Read(callee->inputs());
    if (partials.size() < 2 || (TypeOf(*callee) == PrimType_Switch && partials.size() != 3)) return;
    jumps.selector = partials.front();
    jumps.is_indexed = TypeOf(*callee) == PrimType_SwitchLayer;
    partials.erase(partials.begin());
  }
  for (const uint32_t partial : partials) {
    if (!makers[partial] || TypeOf(*makers[partial]) != PrimType_PartialFusion) return;
    jumps.targets.push_back(TargetOf(file, *makers[partial]));
    Indices& arguments = jumps.arguments.emplace_back(file.Read(makers[partial]->inputs()));
    arguments.insert(arguments.end(), operands.begin() + 1, operands.end());
  }
  block.jumps = std::move(jumps);
  block.nodes.pop_back();
}

// Whether it is an optimiser, or the gradient of a layer that acts otherwise as it trains.
bool ShowsTraining(PrimType type) {
  return (!UpdatedInputs(type).empty() && !IsAssignment(type)) || type == PrimType_BatchNormGrad ||
         type == PrimType_DropoutGrad;
}

}  // namespace

BasicBlocks::BasicBlocks(const File& file) : file_(file) {
  const format::Model& model = file.model();
  for (uint32_t i = 0; i < flatbuffers::VectorLength(model.nodes()) && !trains_; ++i)
    trains_ = ShowsTraining(TypeOf(file.node(i)));
  for (uint32_t i = 0; i < flatbuffers::VectorLength(model.blocks()); ++i) {
    const format::Block& block = *model.blocks()->Get(i);
    FindJumps(file, blocks_.emplace_back(
                        BasicBlock{file.Read(block.inputs()), file.Read(block.outputs()), file.Read(block.nodes())}));
  }
  if (!blocks_.empty()) return;
  BasicBlock& only = blocks_.emplace_back(BasicBlock{file.Read(model.inputs()), file.Read(model.outputs())});
  while (only.nodes.size() < flatbuffers::VectorLength(model.nodes())) only.nodes.push_back(only.nodes.size());
}

BasicBlock& BasicBlocks::operator[](int64_t index) {
  if (index < 0 || index >= size()) Fail("it is damaged: there is no subgraph ", index);
  return blocks_[index];
}

PrimType BasicBlocks::RoleOf(const format::Node& node) const {
  const PrimType type = TypeOf(node);
  if (trains_ && type == PrimType_Dropout) return PrimType_DropoutTraining;
  if (!trains_ || type != PrimType_FusedBatchNorm) return type;
  const MsNode norm(file_, node, kFusedBatchNormFields, {});
  return norm.Int("mode") != 0 && norm.output_count() == 5 ? PrimType_BatchNormTraining : type;
}

void BasicBlocks::Import(const BasicBlock& block, Bindings& bindings) {
  // Loops are imported until their shapes settle, which nesting could make endless.
  constexpr size_t kStepsPerNode = 64;
  file_.Spend(kStepsPerNode * (1 + block.nodes.size()));
  for (const uint32_t index : block.nodes) {
    const format::Node& node = file_.node(index);
    const auto source = std::make_shared<SourceNode>(SourceNode{TextOf(node.name()), nnacl::NameOf(TypeOf(node))});
    const Cursor cursor(Cursor::Current().next, {{source}});
    Within([&] { return ToString(*source); }, [&] { ImportNode(node, bindings); });
  }
}

Values BasicBlocks::Find(const Indices& tensors, const Bindings& bindings, const format::Node* reader) {
  Values values;
  for (const uint32_t index : tensors) {
    const auto bound = bindings.find(index);
    Value& constant = constants_[index];
    if (bound == bindings.end() && !constant) {
      const format::Tensor& tensor = file_.tensor(index);
      Within([&] { return StrCat("tensor ", index, " ", Quoted(TextOf(tensor.name()))); },
             [&] {
               constant = file_.ConstantAt(index);
               if (const Integers shape = DeclaredShape(tensor); !constant && std::ranges::count(shape, 0) > 0)
                 constant = Value(Array::Allocate(ReadDtype(tensor.dtype()), shape));
               if (!constant) Fail("it has no data, and nothing computes it before it is read");
               if (constant.dtype() == DataType_Undefined) Fail("it has no element type");
               constant = IsQuantized(tensor) ? Dequantized(constant, tensor, file_, reader)
                                              : Cast(constant, Computed(constant.dtype()));
               constant->name = TextOf(tensor.name());
             });
    }
    values.push_back(bound == bindings.end() ? constant : bound->second);
  }
  return values;
}

void BasicBlocks::ImportNode(const format::Node& node, Bindings& bindings) {
  const Indices inputs = file_.Read(node.inputs()), outputs = file_.Read(node.outputs());
  const PrimType type = RoleOf(node);
  Values results;
  if (type == PrimType_PartialFusion) {
    results = {Partial(
        [this, target = TargetOf(file_, node)](const Values& arguments) { return RunToEnd(*this, target, arguments); },
        Find(inputs, bindings))};
  } else {
    const Importer& importer = *FindImporter(type);
    const MsNode view(file_, node, importer.fields, Find(inputs, bindings, &node));
    results = importer.one ? Values{importer.one(view)} : importer.many(view);
  }
  // Later nodes read the new value under the old index.
  if (type == PrimType_TensorArrayWrite) bindings[inputs[0]] = results[0];
  for (const auto [input, output] : UpdatedInputs(type)) bindings[inputs[input]] = results[output];
  // In the places of the running statistics, this format repeats the scale and the offset.
  if (type == PrimType_BatchNormTraining)
    std::ranges::copy(Find({inputs[1], inputs[2]}, bindings), results.begin() + 1);
  // Outputs that only MindSpore Lite's own kernels read stay unbound.
  for (size_t i = 0; i < std::min(outputs.size(), results.size()); ++i) {
    if (results[i]) bindings.try_emplace(outputs[i], AsDeclared(results[i], outputs[i]));
  }
}

// Sizes and indices are int32 in this format, unless a tensor says otherwise.
Value BasicBlocks::AsDeclared(Value value, uint32_t tensor) const {
  const format::Tensor& declared = file_.tensor(tensor);
  if (IsQuantized(declared) && IsFloat(value.dtype())) value = Dequantized(Quantized(value, declared), declared, file_);
  if (value.dtype() == DataType_Int64 && ReadDtype(declared.dtype()) != DataType_Int64)
    value = Cast(value, DataType_Int32);
  if (value->name.empty()) value->name = TextOf(declared.name());
  return value;
}

}  // namespace linnet::converter::ms
