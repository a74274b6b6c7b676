#include "converter/import/folder/decoder.h"

#include "converter/import/common/indexed_graph.h"
#include "converter/import/onnx/part.h"
#include "converter/ir/rewrite/patch.h"
#include "converter/ir/shorthand.h"

namespace linnet::converter::folder {
namespace {

constexpr char kBranchInput[] = "use_cache_branch";
// Whisper's 30 seconds.
constexpr int64_t kSpeechFrames = 3000;

bool IsCache(const Port& input) { return input.name.starts_with("past"); }
bool IsCrossCache(const Port& input) { return IsCache(input) && input.name.find(".encoder.") != std::string::npos; }

bool HasInput(const OnnxPart& part, std::string_view name) {
  return std::ranges::count(part.inputs(), name, &Port::name) > 0;
}

std::string PresentOf(const Port& past, const OnnxPart& part) {
  for (const std::string& name : NamesOfPresent(past.name)) {
    if (part.HasOutput(name)) return name;
  }
  Fail("the decoder has no output to go with ", Quoted(past.name));
}

// The caches and what joins the graphs are float32. A float16 model's roundings of them are then dropped like its
// others.
Value Narrowed(const Value& wide, DataType dtype) {
  Value narrow = Cast(wide, dtype);
  if (narrow != wide && narrow->producer && IsFloat(dtype)) narrow->producer->narrows_result = true;
  return narrow;
}

Value Ones(const Value& length) { return Expand(Scalar(DataType_Int64, 1), {1, length}); }

// The tensor that the final product reads, if each row of the logits comes from its own row of that alone.
std::optional<std::string_view> FindHiddenStates(OnnxPart& part) {
  const NameSet products{"MatMul", "MatMulNBits", "MatMulInteger", "MatMulBnb4"};
  const NameSet by_rows{"Add",      "Cast", "Constant", "DequantizeLinear", "Div", "DynamicQuantizeLinear",
                        "Identity", "Mul",  "Tanh"};
  std::unordered_map<std::string_view, const onnx::NodeProto*> producers;
  for (const onnx::NodeProto& node : part.graph().node()) {
    if (node.output_size() > 0 && node.input_size() > 0) producers[node.output(0)] = &node;
  }
  const auto made_by = [&](std::string_view name, const NameSet& types) {
    return producers.contains(name) && types.contains(producers[name]->op_type());
  };
  std::string_view name = "logits";
  while (made_by(name, by_rows)) name = producers.extract(name).mapped()->input(0);
  if (!made_by(name, products)) return std::nullopt;
  name = producers[name]->input(0);
  if (made_by(name, {"DynamicQuantizeLinear"})) name = producers[name]->input(0);
  const auto head = part.NodesBetween({name}, {"logits"});
  const auto keeps_rows = [&](const onnx::NodeProto* node) {
    return products.contains(node->op_type()) || by_rows.contains(node->op_type()) ||
           part.NodesBetween({}, {node->output(0)});
  };
  return head && std::ranges::all_of(*head, keeps_rows) ? std::optional(name) : std::nullopt;
}

// With `is_head`, `x` is the logits of a graph whose hidden states have no name outside a branch.
Value LastRow(const Value& x, bool is_head) {
  const Node* node = is_head ? x->producer : nullptr;
  const auto is_weight = [](const Value& input) { return !input || (input.is_constant() && input.rank() <= 2); };
  if (node && node->bodies.empty() && !node->inputs().empty() && node->input(0).has_rank() &&
      node->input(0).rank() == 3 && std::ranges::all_of(std::span(node->inputs()).subspan(1), is_weight)) {
    const bool multiplies = node->type == PrimType_MatMulFusion || node->type == PrimType_FullConnection ||
                            node->type == PrimType_BlockedFullConnection;
    const bool maps = node->op().fusion == nnacl::Fusion::kElementwise &&
                      (node->inputs().size() == 1 || (node->inputs().size() == 2 && node->input(1).rank() <= 1));
    if (multiplies || maps) {
      Value row = RebuildWith(*node, {{0, LastRow(node->input(0), maps)}});
      if (row->producer) row->producer->narrows_result = node->narrows_result;
      return row;
    }
  }
  return Slice(x, {-1}, {INT32_MAX}, {1});
}

// From an If on whether the length is above a constant.
uint32_t ShortLengthOf(const Graph& graph) {
  for (const Node& node : graph.nodes()) {
    const Node* test = node.type == PrimType_If ? node.input(0)->producer : nullptr;
    if (test && test->type == PrimType_Greater && test->input(0)->elements)
      return static_cast<uint32_t>(std::clamp<double>(test->input(1).scalar().value_or(0), 0, INT32_MAX));
  }
  return 0;
}

class DecoderBuilder {
 public:
  DecoderBuilder(const GraphFiles& files, OnnxPart& decoder, const DecoderSizes& sizes, const Options& options,
                 Report& report, bool takes_chunks)
      : sizes_(sizes), decoder_(decoder), takes_chunks_(takes_chunks) {
    if (files.encoder.empty()) return;
    encoder_.emplace(files.encoder.string(), options, report);
    if (files.first_decoder != files.decoder) first_decoder_.emplace(files.first_decoder.string(), options, report);
  }

  Decoder Build() && {
    const Cursor cursor(model_.graph->result(), {});
    model_.decoder.emplace();
    const Dim count = takes_chunks_ ? Dim::Function("tokens") : Dim(1);
    ids_ = AddInput({"input_ids", {DataType_Int64, Sizes{1, count}}, {"", takes_chunks_ ? "tokens" : ""}});
    if (HasInput(decoder_, "position_ids"))
      positions_ = AddInput({"position_ids", ids_.type(), model_.interface.inputs[0].symbols});
    for (const Port& input : decoder_.inputs()) {
      if (IsCache(input)) AddCache(input);
    }
    if (!past_length_) Unsupported("the decoder has no cache that grows with its tokens");
    if (encoder_) AppendCrossCaches();
    AddOutputs();
    const uint32_t short_length = encoder_ ? 0 : ShortLengthOf(*model_.graph);
    return {std::move(model_), short_length};
  }

 private:
  struct Cache {
    Port declared;
    // Of its length, if it has one.
    std::optional<int> axis;
    Value past, present;
  };

  Value AddInput(Port port) {
    model_.graph->inputs.emplace_back(port.type)->name = port.name;
    model_.interface.inputs.push_back(std::move(port));
    return model_.graph->inputs.back();
  }

  void AddCache(const Port& declared) {
    if (!declared.type.shape || !IsFloat(declared.type.dtype))
      Unsupported("the cache ", Quoted(declared.name), " is ", ToString(declared.type));
    if (IsCrossCache(declared) && !encoder_) Fail("the decoder attends to an encoder, which the folder lacks");
    Cache& cache = caches_.emplace_back(Cache{declared});
    Port port{
        declared.name, {DataType_Float32, declared.type.shape}, std::vector<std::string>(declared.type.shape->size())};
    for (int axis = 0; Dim & size : *port.type.shape) {
      const std::string& symbol = declared.symbols[axis];
      if (!size.is_static() && axis == 0) {
        size = 1;
      } else if (!size.is_static() && !cache.axis &&
                 (symbol.find("past") != symbol.npos || symbol.find("seq") != symbol.npos || axis == 2)) {
        cache.axis = axis;
        size = Dim::Function(port.symbols[axis] = IsCrossCache(declared) ? "past_encoded" : "past_tokens");
      } else if (!size.is_static()) {
        if (sizes_.head_size <= 0)
          Unsupported("nothing says how long axis ", axis, " of the cache ", Quoted(declared.name), " is");
        size = sizes_.head_size;
      }
      ++axis;
    }
    cache.past = AddInput(std::move(port));
    cache.past->becomes_state = true;
    if (declared.type.dtype == DataType_Float16) model_.decoder->has_narrow_caches = true;
    if (cache.axis && !past_length_ && !IsCrossCache(declared)) past_length_ = SizeOf(cache.past, *cache.axis);
  }

  // What a decoder takes, by the names of `transformers`. With `encoded`, it is the run that makes the cross caches.
  Value ArgumentFor(const Port& input, const Value& encoded) const {
    const std::string& name = input.name;
    const Value count = SizeOf(ids_, 1), before = encoded ? Constant(Integers{0}) : past_length_;
    if (name == "input_ids") return ids_;
    if (name == "position_ids") return positions_ ? positions_ : Unsqueeze(Range(before, before + count), {0});
    if (name == "cache_position") return Range(before, before + count);
    if (name == "attention_mask" || name == "decoder_attention_mask") return Ones(before + count);
    if (name == "token_type_ids") return Expand(Scalar(DataType_Int64, 0), ShapeOf(ids_));
    if (name == "num_logits_to_keep" || name == "logits_to_keep") return Scalar(DataType_Int64, 1);
    if (name == kBranchInput) return Reshape(Scalar(DataType_Bool, encoded ? 0 : 1), {1});
    if (name == "encoder_attention_mask" && encoder_) return Ones(encoded ? SizeOf(encoded, 1) : encoded_length_);
    // A cached branch at most asks for its length.
    if (name == "encoder_hidden_states" && encoder_)
      return encoded ? encoded : Expand(Scalar(DataType_Float32, 0), {1, encoded_length_, hidden_size_});
    const auto cache = std::ranges::find(caches_, name, [](const Cache& own) { return own.declared.name; });
    if (cache == caches_.end()) Unsupported("Linnet does not know what to give the decoder as ", Quoted(name));
    return cache->present && !encoded ? cache->present : cache->past;
  }

  OnnxPart::Given ArgumentsOf(const OnnxPart& part, const Value& encoded = {}) const {
    OnnxPart::Given given;
    for (const Port& input : part.inputs()) {
      const Value argument = ArgumentFor(input, encoded);
      (given[input.name] = Narrowed(argument, input.type.dtype))->becomes_state = argument->becomes_state;
    }
    return given;
  }

  Value Encode(const Value& source) {
    OnnxPart::Given given;
    for (const Port& input : encoder_->inputs()) {
      const bool is_source = input.name == (sizes_.mel_count > 0 ? "input_features" : "input_ids");
      if (!is_source && input.name != "attention_mask")
        Unsupported("Linnet does not know what to give the encoder as ", Quoted(input.name));
      const Value fixed = sizes_.mel_count > 0 ? Reshape(source, {1, sizes_.mel_count, kSpeechFrames}) : source;
      given[input.name] = Narrowed(is_source ? fixed : Ones(SizeOf(source, -1)), input.type.dtype);
    }
    return Cast(WithRank(encoder_->Import(given, {"last_hidden_state"})[0], 3), DataType_Float32);
  }

  // A run without encoder_input appends nothing. So cross-attention is computed once, and the rest needs no branch.
  void AppendCrossCaches() {
    const bool is_speech = sizes_.mel_count > 0;
    Integers empty = is_speech ? Integers{1, sizes_.mel_count, 0} : Integers{1, 0};
    Port port{"encoder_input",
              {is_speech ? DataType_Float32 : DataType_Int64, Sizes(empty.begin(), empty.end())},
              std::vector<std::string>(empty.size())};
    port.type.shape->back() = Dim::Function(port.symbols.back() = "encoded");
    port.default_value = Value(Array::Allocate(port.type.dtype, empty));
    const Value source = AddInput(std::move(port));
    OnnxPart& first = first_decoder_ ? *first_decoder_ : decoder_;
    std::vector<Cache*> crossing;
    std::vector<std::string> names;
    for (Cache& cache : caches_) {
      if (!IsCrossCache(cache.declared) || !cache.axis) continue;
      crossing.push_back(&cache);
      names.push_back(PresentOf(cache.declared, first));
    }
    if (crossing.empty()) Unsupported("the decoder has no caches for cross-attention");
    const auto shaped = [](const Cache& cache, int64_t length) {
      Sizes shape = cache.past.shape();
      shape[*cache.axis] = length;
      return *StaticValues(shape);
    };
    const auto computed = [&] {
      const Value encoded = Encode(source);
      hidden_size_ = encoded.dim(2).value();
      Values rows = first.Import(ArgumentsOf(first, encoded), {names.begin(), names.end()});
      for (size_t i = 0; i < rows.size(); ++i)
        rows[i] = Reshape(Cast(rows[i], DataType_Float32), shaped(*crossing[i], -1));
      return rows;
    };
    const auto nothing = [&] {
      Values rows;
      for (const Cache* cache : crossing) rows.emplace_back(Array::Allocate(DataType_Float32, shaped(*cache, 0)));
      return rows;
    };
    const Values rows = If(Greater(SizeOf(source, -1), 0), computed, nothing);
    // One length for all, so that attention fuses.
    const Value length = SizeOf(rows[0], *crossing[0]->axis);
    for (size_t i = 0; i < rows.size(); ++i) {
      Cache& cache = *crossing[i];
      const Value shape = ShapeOf(cache.past), axis = *cache.axis;
      const Value tied =
          ReshapeExactly(rows[i], {Slice(shape, {0}, {axis}), length, Slice(shape, {*cache.axis + 1}, {INT32_MAX})});
      cache.present = Concat({cache.past, tied}, *cache.axis);
    }
    encoded_length_ = SizeOf(crossing[0]->present, *crossing[0]->axis);
  }

  void AddOutputs() {
    const std::optional<std::string_view> hidden = takes_chunks_ ? FindHiddenStates(decoder_) : std::nullopt;
    std::vector<std::string> names{std::string(hidden.value_or("logits"))};
    for (const Cache& cache : caches_) {
      if (!cache.present) names.push_back(PresentOf(cache.declared, decoder_));
    }
    const Values results = decoder_.Import(ArgumentsOf(decoder_), {names.begin(), names.end()});
    Value last = LastRow(WithRank(results[0], 3), !hidden);
    if (hidden) last = decoder_.Import({{names[0], last}}, {"logits"})[0];
    Values outputs{Reshape(Cast(last, DataType_Float32), {1, -1})};
    model_.interface.outputs.push_back({"logits", outputs[0].type()});
    for (size_t next = 1; const Cache& cache : caches_) {
      outputs.push_back(cache.present ? cache.present : Cast(results[next++], DataType_Float32));
      model_.interface.outputs.push_back(
          {model_.decoder->caches[cache.declared.name] = NamesOfPresent(cache.declared.name)[0],
           outputs.back().type()});
    }
    model_.graph->SetOutputs(outputs);
  }

  const DecoderSizes& sizes_;
  OnnxPart& decoder_;
  const bool takes_chunks_;
  std::optional<OnnxPart> encoder_, first_decoder_;
  Model model_{std::make_unique<Graph>()};
  std::vector<Cache> caches_;
  Value ids_, positions_, past_length_, encoded_length_;
  int64_t hidden_size_ = 0;
};

}  // namespace

std::optional<Decoder> ImportDecoder(const GraphFiles& files, const DecoderSizes& sizes, const Options& options,
                                     Report& report) {
  OnnxPart decoder(files.decoder.string(), options, report);
  if (files.encoder.empty() && std::ranges::none_of(decoder.inputs(), IsCache)) return std::nullopt;
  if (AsksForCut(options) || !options.input_shapes.empty() || !options.input_values.empty() || !options.state.empty())
    BadOption("a decoder in a folder has its own inputs, outputs and state; to choose others, convert its .onnx file");
  if (!decoder.HasOutput("logits")) Unsupported(files.decoder.string(), " has a cache, but no output \"logits\"");
  const auto build = [&](bool takes_chunks) {
    return DecoderBuilder(files, decoder, sizes, options, report, takes_chunks).Build();
  };
  // An encoder takes the prompt, and its decoder starts from a few tokens.
  if (!files.encoder.empty()) return build(false);
  if (!HasInput(decoder, kBranchInput) && !files.decoder.filename().string().starts_with("decoder_with_past"))
    return build(true);
  try {
    Decoder cached = build(true);
    cached.model.decoder->may_take_one_token = true;
    return cached;
  } catch (const Failure&) {
    // Its shapes allow only the one token that it was traced with.
    return build(false);
  }
}

}  // namespace linnet::converter::folder
