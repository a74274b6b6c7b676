#include "converter/emit/standalone/refusals.h"

#include "converter/emit/standalone/text.h"
#include "converter/ir/failure.h"
#include "nnacl/ops/control/control_flow.h"

namespace linnet::standalone {
namespace {

using converter::BadOption, converter::Unsupported;

constexpr std::string_view kHeading =
    "standalone code has fixed shapes and no heap, so these parts cannot be compiled:";

std::string LineOf(const Node& node, std::string_view reason) {
  return StrCat("\n  node ", Quoted(node.name), " (", nnacl::NameOf(node.op->type), "): ", reason);
}

const char* ProblemOf(DataType dtype) {
  return dtype == DataType_String ? "it has strings" : dtype == DataType_Handle ? "it has lists" : nullptr;
}

class Survey {
 public:
  explicit Survey(const Model& model) : model_(model) {}

  // `varies` says of each input whether its elements may differ from run to run.
  void Visit(const Graph& graph, const std::vector<bool>& inputs_vary) {
    std::vector<bool> varies(graph.values.size());
    for (size_t i = 0; i < graph.inputs.size(); ++i) varies[graph.inputs[i]] = inputs_vary[i];
    for (const Node& node : graph.nodes) {
      std::vector<bool> given;
      bool any = node.op->impure || node.op->data_dependent_shape, shape_varies = false;
      for (size_t i = 0; i < node.inputs.size(); ++i) {
        const int flags = node.op->input(i).flags;
        given.push_back(node.inputs[i] != kAbsent && varies[node.inputs[i]] && (flags & nnacl::kShapeOnly) == 0);
        any = any || given.back();
        shape_varies = shape_varies || (given.back() && (flags & nnacl::kValue) != 0);
      }
      const bool has_bodies = VisitBodies(node, given);
      if (const char* problem =
              ProblemOfNode(graph, node, !has_bodies && (shape_varies || node.op->data_dependent_shape)))
        lines += LineOf(node, problem);
      for (const int32_t output : node.outputs) {
        if (output != kAbsent) varies[output] = any;
      }
    }
  }

  std::string lines;

 private:
  bool VisitBodies(const Node& node, std::vector<bool> given) {
    if (node.op->type == PrimType_If) {
      for (const nnacl::Body& body : {nnacl::kThenBody, nnacl::kElseBody})
        Visit(model_.graphs[node.Get(body)], {given.begin() + 1, given.end()});
    } else if (node.op->type == PrimType_Loop) {
      const Graph& body = model_.graphs[node.Get(nnacl::kLoopBody)];
      given.resize(body.inputs.size());
      std::fill_n(given.begin(), 2 + node.Get(nnacl::kCarriedCount), true);
      Visit(body, given);
    }
    return node.op->type == PrimType_If || node.op->type == PrimType_Loop;
  }

  static const char* ProblemOfNode(const Graph& graph, const Node& node, bool shape_varies) {
    for (const std::span<const int32_t> operands : {node.inputs, node.outputs}) {
      for (const int32_t value : operands) {
        if (const char* problem = value == kAbsent ? nullptr : ProblemOf(graph.values[value].tensor.dtype()))
          return problem;
      }
    }
    if (node.op->type == PrimType_Custom) return "a custom operator needs the runtime";
    if (node.op->type == PrimType_LshProjection) return "it needs FarmHash";
    if (node.op->grows_in_place()) return "its state grows";
    return shape_varies ? "its shape depends on the data" : nullptr;
  }

  const Model& model_;
};

// "[batch,3,?]"
std::string DeclaredShape(const linnet_value_info& input) {
  if (input.rank < 0) return "of any rank";
  std::vector<std::string> sizes;
  for (int axis = 0; axis < input.rank; ++axis)
    sizes.push_back(input.shape[axis] >= 0 ? std::to_string(input.shape[axis])
                    : input.symbols[axis]  ? CommentText(input.symbols[axis])
                                           : "?");
  return StrCat("[", Joined(sizes, ","), "]");
}

}  // namespace

std::vector<Tensor> FixedInputs(const Model& model, const CompileOptions& options) {
  const std::span declared = std::span(model.inputs).first(model.inputs.size() - model.defaults);
  for (const auto& [name, shape] : options.input_shapes) {
    if (std::ranges::count(declared, name, &linnet_value_info::name) == 0)
      BadOption("the model has no input ", Quoted(name));
  }
  std::vector<Tensor> inputs;
  std::string open;
  // Axes that must be equal share the address of their name.
  std::map<const char*, int64_t> named_sizes;
  for (const linnet_value_info& input : declared) {
    std::vector<int64_t> shape(input.shape, input.shape + std::max(input.rank, 0));
    const auto given = options.input_shapes.find(input.name);
    if (given != options.input_shapes.end()) {
      bool fits = input.rank < 0 || given->second.size() == shape.size();
      shape.resize(given->second.size(), -1);
      for (size_t axis = 0; fits && axis < shape.size(); ++axis) {
        const int64_t size = given->second[axis];
        const char* symbol = input.rank < 0 ? nullptr : input.symbols[axis];
        fits = size < 0 || (shape[axis] < 0 ? !symbol || named_sizes.try_emplace(symbol, size).first->second == size
                                            : shape[axis] == size);
        shape[axis] = std::max(shape[axis], size);
      }
      if (!fits) BadOption("the shape that is given for ", Quoted(input.name), " does not fit ", DeclaredShape(input));
    }
    if ((input.rank < 0 && given == options.input_shapes.end()) ||
        std::ranges::any_of(shape, [](int64_t size) { return size < 0; })) {
      open += StrCat("\n  ", Quoted(input.name), " is ", DeclaredShape(input));
      continue;
    }
    if (!nnacl::IsValidShape(shape)) BadOption("the shape of ", Quoted(input.name), " is too large");
    inputs.push_back(nnacl::MakeTensor(static_cast<DataType>(input.dtype), shape));
  }
  if (!open.empty())
    BadOption("standalone code has fixed shapes; give these inputs theirs with --input-shape NAME=1,3,224,224:", open);
  return inputs;
}

void CheckCompilable(const Model& model) {
  if (model.training) Unsupported("a training file cannot be compiled; compile the model that it exports");
  const Graph& main = model.graphs[0];
  Survey survey(model);
  std::vector<bool> vary;
  for (const int32_t input : main.inputs) vary.push_back(!main.values[input].has_default);
  for (const auto& [role, values] : {std::pair("input", main.inputs), {"output", main.outputs}}) {
    for (const int32_t value : values) {
      if (const char* problem = ProblemOf(main.values[value].tensor.dtype()))
        survey.lines += StrCat("\n  ", role, " ", Quoted(main.values[value].name), ": ", problem);
    }
  }
  survey.Visit(main, vary);
  if (!survey.lines.empty()) Unsupported(kHeading, survey.lines);
}

void Refuse(const Node& node, std::string_view reason) { Unsupported(kHeading, LineOf(node, reason)); }

}  // namespace linnet::standalone
