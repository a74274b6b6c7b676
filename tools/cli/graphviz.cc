#include "cli/graphviz.h"

#include "base/status.h"
#include "common/text.h"
#include "nnacl/core/operator.h"

namespace linnet::tools {
namespace {

// DOT reads quotes, backslashes and HTML entities within a label.
std::string Escaped(const flatbuffers::String* name) {
  std::string text;
  for (const char c : Visible(flatbuffers::GetString(name))) {
    if (c == '"' || c == '\\') text += '\\';
    text += c;
    if (c == '&') text += "amp;";
  }
  return text;
}

class Drawing {
 public:
  Drawing(const schema::Model& model, size_t index)
      : model_(model), index_(index), graph_(*model.graphs()->Get(index)), sources_(graph_.tensors()->size()) {}

  std::string Draw() {
    for (const int32_t input : *graph_.inputs()) sources_[input] = Terminal("in", input);
    for (size_t i = 0; i < graph_.nodes()->size(); ++i) DrawNode(i);
    for (const int32_t output : *graph_.outputs()) Connect(output, Terminal("out", output));
    if (index_ == 0) return text_;
    return StrCat("subgraph cluster_", index_, " {\n  label=\"body ", index_, "\";\n", text_, "}\n");
  }

 private:
  const schema::Tensor& tensor(int32_t value) const { return *graph_.tensors()->Get(value); }

  std::string TypeOf(int32_t value) const {
    std::string sizes = tensor(value).unknown_rank() ? "..." : "";
    for (size_t axis = 0; axis < flatbuffers::VectorLength(tensor(value).shape()); ++axis) {
      const int64_t size = tensor(value).shape()->Get(axis);
      const auto symbol = static_cast<uint64_t>(-2 - std::min<int64_t>(size, -1));
      const bool named = symbol < flatbuffers::VectorLength(model_.symbols());
      sizes += StrCat(axis > 0 ? "," : "", named      ? Escaped(model_.symbols()->Get(symbol))
                                           : size < 0 ? "?"
                                                      : StrCat(size));
    }
    return StrCat(nnacl::NameOf(static_cast<DataType>(tensor(value).dtype())), " [", sizes, "]");
  }

  std::string Terminal(const char* role, int32_t value) {
    std::string id = StrCat("g", index_, role, value);
    text_ += StrCat("  ", id, " [shape=ellipse, label=\"", Escaped(tensor(value).name()), "\"];\n");
    return id;
  }

  void Connect(int32_t value, const std::string& target) {
    if (!sources_[value].empty())
      text_ += StrCat("  ", sources_[value], " -> ", target, " [label=\"", TypeOf(value), "\"];\n");
  }

  void DrawNode(size_t place) {
    const schema::Node& node = *graph_.nodes()->Get(place);
    const nnacl::Operator& op = *nnacl::FindOperator(static_cast<int>(node.type()));
    const std::string id = StrCat("g", index_, "n", place);
    std::string label = StrCat(nnacl::NameOf(op.type), "\\n", Escaped(node.name()));
    for (size_t i = 0; i < node.inputs()->size(); ++i) {
      const int32_t input = node.inputs()->Get(i);
      if (input < 0) continue;
      // Constants have no source, and are listed within the node.
      if (sources_[input].empty()) label += StrCat("\\n", op.input(i).name, ": ", TypeOf(input));
      Connect(input, id);
    }
    for (size_t i = 0; i < flatbuffers::VectorLength(node.attributes()); ++i) {
      const schema::Attribute& given = *node.attributes()->Get(i);
      // A custom operator has attributes that nothing declares.
      const nnacl::Attribute* found = op.FindAttribute(given.key()->c_str());
      if (!found) continue;
      const nnacl::Attribute& declared = *found;
      if (declared.type == nnacl::Attribute::Type::kGraph) {
        label += StrCat("\\n", declared.key, ": body ", given.ints()->Get(0));
      } else if (declared.type == nnacl::Attribute::Type::kChoice) {
        label += StrCat("\\n", declared.key, ": ", nnacl::ChoiceName(declared, given.ints()->Get(0)));
      }
    }
    text_ += StrCat("  ", id, " [label=\"", label, "\"];\n");
    for (const int32_t output : *node.outputs()) {
      if (output >= 0) sources_[output] = id;
    }
  }

  const schema::Model& model_;
  size_t index_;
  const schema::Graph& graph_;
  // For each tensor, the DOT node that makes it.
  std::vector<std::string> sources_;
  std::string text_;
};

}  // namespace

std::string Graphviz(const schema::Model& model) {
  std::string text =
      "digraph model {\n  node [shape=box, fontname=Helvetica];\n  edge [fontname=Helvetica, fontsize=10];\n";
  for (size_t i = 0; i < model.graphs()->size(); ++i) text += Drawing(model, i).Draw();
  return text + "}\n";
}

}  // namespace linnet::tools
