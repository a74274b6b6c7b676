#include "converter/import/onnx/trainables.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <regex>

#include "base/checksum.h"
#include "converter/import/common/given.h"
#include "converter/import/onnx/new_head.h"
#include "converter/import/onnx/scope.h"
#include "converter/ir/builder.h"
#include "converter/ir/derivation.h"
#include "converter/ir/failure.h"

namespace linnet::converter {
namespace {

// The library's matcher takes stack in proportion to both.
constexpr size_t kMaxPatternLength = 16 << 10, kMaxNameLength = 1 << 10;

class NamePattern {
 public:
  explicit NamePattern(const std::string& pattern) {
    if (pattern.size() > kMaxPatternLength)
      BadOption("the pattern of trainable weights is longer than ", kMaxPatternLength, " bytes");
    try {
      regex_.assign(pattern, std::regex::ECMAScript | std::regex::nosubs);
    } catch (const std::regex_error& error) {
      BadOption("the pattern ", Quoted(pattern),
                " is no regular expression (\".*\" selects every weight): ", error.what());
    }
  }

  bool Matches(std::string_view name) const {
    return name.size() <= kMaxNameLength && std::regex_match(name.begin(), name.end(), regex_);
  }

 private:
  std::regex regex_;
};

// Whether an operand says how its operator works, and is not something that it learns.
bool IsSetting(const std::string& op_type, int input) {
  static const std::map<std::string_view, int> kFirstSetting{{"BatchNormalization", 3},
                                                             {"Clip", 1},
                                                             {"DequantizeLinear", 1},
                                                             {"Dropout", 1},
                                                             {"MatMulNBits", 1},
                                                             {"NonMaxSuppression", 2},
                                                             {"OneHot", 1},
                                                             {"Pad", 1},
                                                             {"Pow", 1},
                                                             {"QuantizeLinear", 1},
                                                             {"Range", 0},
                                                             {"Resize", 1},
                                                             {"RotaryEmbedding", 1},
                                                             {"Upsample", 1}};
  const auto found = kFirstSetting.find(op_type);
  return op_type.starts_with("QLinear") || (found != kFirstSetting.end() && input >= found->second);
}

NameSet SettingsOf(const Schedule& schedule) {
  NameSet settings;
  for (const onnx::NodeProto* node : std::views::reverse(schedule.nodes)) {
    const std::string& op_type = node->op_type();
    const bool hands_on =
        (op_type == "Identity" || op_type == "Cast") && node->output_size() == 1 && settings.contains(node->output(0));
    for (int i = 0; i < node->input_size(); ++i) {
      if (hands_on || IsSetting(op_type, i)) settings.insert(node->input(i));
    }
  }
  return settings;
}

// Exporters store the numbers in formulas as scalars; PyTorch's also as vectors of one, with names of its own.
bool IsNumberInFormula(std::string_view name, const Value& value) {
  return value.rank() == 0 || (value.tensor().count() == 1 && name.starts_with("val_"));
}

// A mask is not.
bool IsFinite(const Value& constant) {
  const Value wide = Cast(constant, DataType_Float32);
  return std::ranges::all_of(std::span(wide.tensor().data<float>(), wide.tensor().count()),
                             [](float number) { return std::isfinite(number); });
}

uint32_t Extended(uint32_t checksum, Bytes bytes) { return Checksum({&bytes, 1}, checksum); }
uint32_t Extended(uint32_t checksum, std::string_view text) { return Extended(checksum, as_bytes(std::span(text))); }

}  // namespace

void ConstantsToInitializers(onnx::GraphProto& graph) {
  if (graph.initializer_size() > 0) return;
  auto& nodes = *graph.mutable_node();
  const auto is_no_weight = [](const onnx::NodeProto* node) {
    if (node->op_type() != "Constant" || !node->domain().empty() || node->output_size() != 1 ||
        node->attribute_size() != 1)
      return true;
    const onnx::TensorProto& tensor = node->attribute(0).t();
    const bool is_float = tensor.data_type() == DataType_Float32 || tensor.data_type() == DataType_Float16;
    return !is_float || std::ranges::all_of(tensor.dims(), [](int64_t size) { return size == 1; });
  };
  const auto kept = static_cast<int>(std::stable_partition(nodes.pointer_begin(), nodes.pointer_end(), is_no_weight) -
                                     nodes.pointer_begin());
  for (int i = kept; i < nodes.size(); ++i) {
    graph.add_initializer()->Swap(nodes[i].mutable_attribute(0)->mutable_t());
    graph.mutable_initializer(i - kept)->set_name(nodes[i].output(0));
  }
  nodes.DeleteSubrange(kept, nodes.size() - kept);
}

Trainables::Trainables(const onnx::GraphProto& graph, const Schedule& schedule, Scope& scope, const Training& options,
                       GraphUse use)
    : graph_(Cursor::Current().next.graph()), tracks_batches_(options.batch_norm), use_(use) {
  const NamePattern pattern(options.trainable);
  const NameSet settings = SettingsOf(schedule);
  for (const onnx::NodeProto* node : schedule.nodes) fingerprint_ = Extended(fingerprint_, node->SerializeAsString());
  Names candidates;
  bool has_match = options.trainable.empty() && options.new_head;
  for (const std::string_view name : InitializerNames(graph)) {
    const Value stored = schedule.used.contains(name) ? scope.Find(name) : Value();
    if (!stored.is_constant() || stored.dtype() == DataType_String) continue;
    fingerprint_ = Extended(fingerprint_, stored->constant->bytes());
    if (!IsFloat(stored.dtype()) || settings.contains(name) || stored.tensor().count() == 0) continue;
    candidates.push_back(name);
    const bool is_spelled_out = IsNumberInFormula(name, stored) && options.trainable.find(name) != std::string::npos;
    const bool matches =
        pattern.Matches(name) && (is_spelled_out || !IsNumberInFormula(name, stored)) && IsFinite(stored);
    has_match = has_match || matches;
    if (matches || (options.new_head && IsOfNewHead(name))) scope.Bind(name, Add(std::string(name), stored, false));
  }
  if (has_match) return;
  BadOption("the pattern ", Quoted(options.trainable),
            " matches the whole name of no initializer that can be trained; ",
            candidates.empty() ? "the model has none" : "those are " + QuotedList(candidates));
}

bool Trainables::TracksBatches() const { return tracks_batches_ && &Cursor::Current().next.graph() == &graph_; }

Value Trainables::AddStatistic(std::string name, const Value& stored) {
  if (!stored.is_constant() || stored->derivation)
    Unsupported("its statistics are not stored in the model, so they cannot follow the batches");
  if (names_.contains(name)) name = StrCat(name, "#", weights_.size());
  return Add(std::move(name), stored, true);
}

Value Trainables::Add(std::string name, const Value& stored, bool is_statistic) {
  const Array initial = *Cast(stored, DataType_Float32)->constant;
  const Value master(initial);
  MakeTrainable(master, name);
  fingerprint_ = Extended(fingerprint_, name);
  names_.insert(name);
  weights_.push_back({std::move(name), Value(initial), is_statistic});
  return Cast(master, stored.dtype());
}

void Trainables::AddTo(Model& model) const {
  if (!model.interface.variables.empty())
    Unsupported("it has the variable ", Quoted(model.interface.inputs.back().name),
                ", and a model with state cannot be trained");
  model.weights = weights_;
  model.fingerprint = fingerprint_;
  Values outputs = model.graph->outputs();
  outputs.insert(outputs.end(), next_statistics_.begin(), next_statistics_.end());
  model.graph->SetOutputs(outputs);
}

}  // namespace linnet::converter
