// Puts the codes of encoded constants in the place of their floats. A layer or a Gather reads them itself if its kernel
// takes their encoding. For any other reader, nodes dequantise the whole constant in each run.
#include <unordered_map>

#include "converter/ir/constants/content.h"
#include "converter/ir/graph.h"
#include "converter/ir/permutation.h"
#include "converter/passes/kernel_weights.h"
#include "converter/passes/passes.h"
#include "converter/passes/quantized/decoding.h"
#include "nnacl/ops/common/attributes.h"

namespace linnet::converter {
namespace {

bool GathersRows(const Use& use) {
  const Node& node = *use.node;
  return node.type == PrimType_Gather && use.index == 0 && node.input(0).rank() >= 2 && node.output().has_rank() &&
         node.input(0).axis(node.Get(nnacl::kAxis)) == 0 && IsBulky(node.input(0).tensor());
}

bool IsLayerWeight(const Use& use) {
  const Node& node = *use.node;
  return node.type != PrimType_NONE && node.type != PrimType_Gather && TakesQuantizedWeight(node, use.index) &&
         node.input(use.index)->encoding->rounding == DataType_Undefined;
}

// A shape rule needs its operands before the run, and a bias is nothing next to its layer's weights.
bool NeedsFloats(const Use& use) {
  if (use.node->type == PrimType_NONE) return false;
  const nnacl::Operand& operand = use.node->op().input(use.index);
  return (operand.flags & nnacl::kValue) != 0 || operand.name == std::string_view("bias");
}

// In panels. Empty if no kernel takes the encoding, or if the padding and the scales for each row would add much.
std::optional<QuantizedWeight> KernelForm(const Encoding& encoding) {
  constexpr int64_t kSlackBytes = 1 << 14;
  std::optional<QuantizedWeight> weight = AsQuantizedWeight(encoding);
  if (!weight) return weight;
  weight = weight->Packed();
  // Panels have no codes of under 4 bits.
  const int64_t bytes = std::max(encoding.bytes(), encoding.codes.tensor.count() / 2);
  return static_cast<int64_t>(weight->bytes()) <= bytes + bytes / 4 + kSlackBytes ? weight : std::nullopt;
}

// The order of axes in which `original` is `other`, if there is one.
std::optional<Integers> OrderThatGives(const Value& original, const Value& other) {
  constexpr int kMaxRank = 5;
  if (original.dtype() != other.dtype() || original.rank() != other.rank() || other.rank() > kMaxRank)
    return std::nullopt;
  Integers perm = Iota(other.rank());
  do {
    if (Permuted(original.shape(), perm) != other.shape()) continue;
    const Value moved = Transpose(Value(*original->constant), perm);
    if (moved.is_constant() && SameBytes()(moved->constant->bytes(), other->constant->bytes())) return perm;
  } while (std::ranges::next_permutation(perm).found);
  return std::nullopt;
}

// How one constant is stored.
struct StoredWeight {
  Value constant;
  std::optional<QuantizedWeight> quantized;
  // The scales of a fully connected layer's columns, which it applies to its input instead.
  Value input_scales;
  std::optional<Decoder> decoder;
  // Another constant, of which this is a transpose.
  const ValueInfo* original = nullptr;
  Integers perm;
};

class WeightStorer {
 public:
  explicit WeightStorer(Graph& graph) {
    Collect(graph);
    for (const Values& forms : forms_) ChooseStorage(forms);
  }

  // `loop` is the outermost Loop around the graph. Constants are dequantised before it, and not on each trip.
  void Visit(Graph& graph, Node* loop = nullptr) {
    for (Node& node : graph.nodes()) {
      for (const auto& body : node.bodies) Visit(*body, !loop && node.type == PrimType_Loop ? &node : loop);
      for (size_t i = 0; i < node.inputs().size(); ++i) Store({&node, i}, loop ? *loop : node);
    }
  }

 private:
  void Collect(Graph& graph) {
    for (const Node& node : graph.nodes()) {
      for (const auto& body : node.bodies) Collect(*body);
      for (const Value& input : node.inputs()) {
        // The codes of a weight that training will change would stay as they are.
        if (!input || !input->encoding || input->derivation ||
            !weights_.try_emplace(input.get(), StoredWeight{input}).second)
          continue;
        const auto [entry, is_new] = sources_.try_emplace(input->encoding->source, forms_.size());
        if (is_new) forms_.emplace_back();
        forms_[entry->second].push_back(input);
      }
    }
  }

  // `forms` come from one tensor of the source model, which should be stored only once.
  void ChooseStorage(Values forms) {
    for (const Value& form : forms) {
      const auto takes_codes = [](const Use& use) { return IsLayerWeight(use) || GathersRows(use); };
      if (std::ranges::any_of(form->uses, takes_codes)) weights_[form.get()].quantized = KernelForm(*form->encoding);
    }
    std::ranges::stable_partition(forms, [&](const Value& form) { return weights_[form.get()].quantized.has_value(); });
    if (forms.size() == 1 && !weights_[forms[0].get()].quantized) ScaleInputs(weights_[forms[0].get()]);
    for (const Value& form : std::span(forms).subspan(1)) {
      const std::optional<Integers> perm = IsBulky(form.tensor()) ? OrderThatGives(forms[0], form) : std::nullopt;
      if (perm) weights_[form.get()] = {.constant = form, .original = forms[0].get(), .perm = *perm};
    }
  }

  // x (codes * scales)' is (x * scales) codes', if the scales vary only from column to column.
  static void ScaleInputs(StoredWeight& weight) {
    Encoding encoding = *weight.constant->encoding;
    const float zero_point = encoding.parameters[0].zero_point;
    const auto is_dense = [](const Use& use) {
      return use.node->type == PrimType_FullConnection && IsLayerWeight(use);
    };
    const auto is_alike = [&](const Encoding::Parameters& own) { return own.zero_point == zero_point; };
    if (!IsBulky(weight.constant.tensor()) || !std::ranges::all_of(weight.constant->uses, is_dense) ||
        weight.constant.rank() != 2 || encoding.block_counts()[0] > 1 ||
        !std::ranges::all_of(encoding.parameters, is_alike))
      return;
    std::vector<float> scales(encoding.shape()[1]);
    for (int64_t k = 0; k < std::ssize(scales); ++k) scales[k] = encoding.parameters[k / encoding.block_shape[1]].scale;
    encoding.block_shape = encoding.shape();
    encoding.parameters = {{.zero_point = zero_point}};
    weight.quantized = KernelForm(encoding);
    if (weight.quantized) weight.input_scales = Constant(scales);
  }

  // Gives dequantised elements the constant's rounding and type.
  static Value Finished(const Value& wide, const Value& constant) {
    const DataType rounding = constant->encoding ? constant->encoding->rounding : DataType_Undefined;
    return Cast(rounding == DataType_Undefined ? wide : Cast(wide, rounding), constant.dtype());
  }

  Value Dequantised(StoredWeight& weight) {
    if (weight.original) return Transpose(Dequantised(weights_.at(weight.original)), weight.perm);
    if (!weight.decoder)
      weight.decoder = weight.quantized ? Decoder(*weight.quantized) : Decoder(*weight.constant->encoding);
    return Finished(weight.decoder->Build(), weight.constant);
  }

  static void GatherFrom(const QuantizedWeight& table, const Node& gather) {
    const Value rows = Finished(table.Rows(gather.input(1)), gather.input(0));
    if (rows->producer) rows->type.shape = gather.output().type().shape;
    ReplaceUses(gather.output(), rows);
  }

  // A 16-bit table that a layer also reads, as tied embeddings are, shares that layer's panels.
  void ShareTable(const Use& use) {
    const Value& table = use.node->input(use.index);
    if (!table.is_constant() || !nnacl::k16BitFloats.contains(table.dtype()) || !GathersRows(use)) return;
    const auto found = sources_.find(table.tensor().data_);
    if (found == sources_.end()) return;
    const StoredWeight& weight = weights_.at(forms_[found->second][0].get());
    const Array& codes = weight.constant->encoding->codes;
    if (weight.quantized && nnacl::SameShape(codes.tensor, table.tensor()) &&
        SameBytes()(codes.bytes(), table->constant->bytes()))
      GatherFrom({.codes = weight.quantized->codes}, *use.node);
  }

  // So does a table of codes whose rows are dequantised, as ONNX Runtime's quantiser leaves tied embeddings.
  void ShareCodes(const Use& use) {
    if (!GathersRows(use)) return;
    const Value &table = use.node->input(use.index), &rows = use.node->output();
    if (rows->uses.size() != 1 || rows->uses[0].index != 0) return;
    const Node& reader = *rows->uses[0].node;
    if (reader.type != PrimType_Dequantize || reader.output().dtype() != DataType_Float32) return;
    const std::optional<double> scale = reader.input(1).scalar(),
                                zero_point = reader.input(2) ? reader.input(2).scalar() : 0;
    for (const Values& forms : forms_) {
      const Encoding& encoding = *forms[0]->encoding;
      const std::optional<QuantizedWeight>& quantized = weights_.at(forms[0].get()).quantized;
      if (quantized && !weights_.at(forms[0].get()).input_scales && encoding.parameters.size() == 1 &&
          encoding.parameters[0].scale == scale && encoding.parameters[0].zero_point == zero_point &&
          encoding.codes.tensor.dtype() == table.dtype() && nnacl::SameShape(encoding.codes.tensor, table.tensor()) &&
          SameBytes()(encoding.codes.bytes(), table->constant->bytes())) {
        const Value shared = quantized->Rows(use.node->input(1));
        if (shared->producer) shared->type.shape = rows.type().shape;
        return ReplaceUses(reader.output(), shared);
      }
    }
  }

  void Store(const Use& use, Node& outside_loops) {
    Node& node = *use.node;
    if (!node.input(use.index).is_constant()) return;
    const Origin origin{node.origin.sources, Cursor::Current().origin.pass};
    const Cursor cursor(node, origin);
    const auto found = weights_.find(node.input(use.index).get());
    if (found == weights_.end()) return IsFloat(node.input(use.index).dtype()) ? ShareTable(use) : ShareCodes(use);
    StoredWeight& weight = found->second;
    if (weight.quantized && GathersRows(use)) return GatherFrom(*weight.quantized, node);
    const bool is_layer_weight = IsLayerWeight(use);
    if (weight.quantized && is_layer_weight) {
      if (weight.input_scales) node.SetInput(0, node.input(0) * weight.input_scales);
      return node.SetInput(use.index, weight.quantized->Widened());
    }
    const nnacl::Tensor& floats = weight.constant.tensor();
    if (!IsBulky(floats) || NeedsFloats(use) ||
        weight.constant->encoding->bytes() >= static_cast<int64_t>(nnacl::ByteSize(floats)))
      return;
    // Each reader gets nodes of its own here, which MergeDuplicates shares where it can.
    const Cursor early(outside_loops, origin);
    const Value dequantised = Dequantised(weight);
    node.SetInput(use.index, is_layer_weight ? Emit(PrimType_PackPanels, {dequantised}) : dequantised);
  }

  std::unordered_map<const ValueInfo*, StoredWeight> weights_;
  // The constants that come from each tensor of the source model.
  std::vector<Values> forms_;
  std::unordered_map<const void*, size_t> sources_;
};

}  // namespace

void KeepWeightsQuantized(Graph& graph) { WeightStorer(graph).Visit(graph); }

}  // namespace linnet::converter
