// linnet inspect
#include <cstdio>

#include "cli/assignments.h"
#include "cli/commands.h"
#include "cli/graphviz.h"
#include "common/json.h"
#include "common/made_up.h"
#include "common/untuned.h"
#include "schema/container.h"

namespace linnet::tools {
namespace {

struct Weights {
  uint64_t elements = 0;
  uint64_t bytes = 0;
};

// What the file holds, bodies included.
struct Census {
  std::map<std::string, size_t> operators;
  std::map<std::string, Weights> weights;
};

// What one run on made-up inputs costs, or why there was none.
struct Trial {
  std::vector<Shape> shapes;
  double flops = 0;
  size_t arena_bytes = 0;
  UntunedNodes untuned;
  std::string failure;
};

using Values = std::vector<const linnet_value_info*>;

Values InputsOf(const Model& model) {
  Values values(model.input_count());
  for (size_t i = 0; i < values.size(); ++i) values[i] = &model.input(i);
  return values;
}

Values InputsWithDefaultsOf(const Model& model) {
  Values values(model.default_count());
  for (size_t i = 0; i < values.size(); ++i) values[i] = &model.input(model.input_count() + i);
  return values;
}

Values OutputsOf(const Model& model) {
  Values values(model.output_count());
  for (size_t i = 0; i < values.size(); ++i) values[i] = &model.output(i);
  return values;
}

Values StateOf(const Model& model) {
  Values values(model.state_count());
  for (size_t i = 0; i < values.size(); ++i) values[i] = &model.state(i);
  return values;
}

Census TakeCensus(const schema::Model& model) {
  Census census;
  // Tensors of several graphs may share their bytes.
  std::map<std::pair<uint64_t, uint64_t>, const schema::Tensor*> stored;
  for (const schema::Graph* graph : *model.graphs()) {
    for (const schema::Node* node : *graph->nodes()) ++census.operators[schema::EnumNamePrimType(node->type())];
    for (const schema::Tensor* tensor : *graph->tensors()) {
      if (tensor->storage() != schema::Storage::Activation && tensor->size() > 0)
        stored[{tensor->offset(), tensor->size()}] = tensor;
    }
  }
  for (const auto& [range, tensor] : stored) {
    Weights& weights = census.weights[linnet_dtype_name(static_cast<linnet_dtype>(tensor->dtype()))];
    weights.elements += CountOf(tensor->shape() ? Shape(tensor->shape()->begin(), tensor->shape()->end()) : Shape());
    weights.bytes += tensor->size();
  }
  return census;
}

Trial RunOnce(const Model& model, const std::map<std::string, Shape>& shapes) {
  std::map<std::string, Shape> given;
  for (const auto& [name, shape] : shapes) given[model.input(Take(model.FindInput(name))).name] = shape;
  Trial trial;
  try {
    Session session = Take(Session::Create(model, {.profiling = true}));
    std::vector<Array> inputs;
    for (const linnet_value_info* input : InputsOf(model)) {
      const auto found = given.find(input->name);
      trial.shapes.push_back(ChooseShape(*input, found == given.end() ? std::nullopt : std::optional(found->second)));
      inputs.push_back(MakeUp(*input, trial.shapes.back()));
      Check(session.SetInput(inputs.size() - 1, inputs.back().view()));
    }
    Check(session.Run());
    for (size_t i = 0; i < session.profile_count(); ++i) trial.flops += session.profile(i).flops;
    trial.arena_bytes = session.memory();
    // The first run's times are mostly those of touching memory for the first time.
    Check(session.ResetState());
    Check(session.Run());
    for (size_t i = 0; i < session.profile_count(); ++i) {
      const linnet_profile_entry& call = session.profile(i);
      trial.untuned.Add(call.node, call.op, call.provider, call.seconds);
    }
  } catch (const Failure& failure) {
    // Made-up shapes may well not suit the model, but the user's must.
    if (!given.empty()) throw;
    trial.failure = failure.what();
  }
  return trial;
}

Json ToJson(const Values& values) {
  Json list = Json::array();
  for (const linnet_value_info* value : values) {
    Json shape = value->rank < 0 ? Json() : Json::array();
    for (int axis = 0; axis < value->rank; ++axis) {
      const char* symbol = value->symbols[axis];
      shape.push_back(value->shape[axis] >= 0 ? Json(value->shape[axis]) : symbol != nullptr ? Json(symbol) : Json());
    }
    list.push_back({{"name", value->name}, {"dtype", TypeText(*value)}, {"shape", std::move(shape)}});
    if (value->alias) list.back()["alias"] = value->alias;
    if (value->scale != 0) list.back().update({{"scale", value->scale}, {"zero_point", value->zero_point}});
  }
  return list;
}

void PrintJson(const Model& model, size_t file_size, const Census& census, const std::optional<Trial>& trial) {
  Json json = {{"inputs", ToJson(InputsOf(model))}, {"outputs", ToJson(OutputsOf(model))},
               {"state", ToJson(StateOf(model))},   {"metadata", model.metadata()},
               {"file_bytes", file_size},           {"operators", census.operators},
               {"weights", Json::object()}};
  json["inputs_with_defaults"] = ToJson(InputsWithDefaultsOf(model));
  json["attachments"] = Json::object();
  for (const auto& [name, data] : model.attachments()) json["attachments"][name] = {{"bytes", data.size()}};
  for (const auto& [dtype, weights] : census.weights) {
    json["weights"][dtype] = {{"elements", weights.elements}, {"bytes", weights.bytes}};
  }
  if (trial && trial->failure.empty()) {
    json["run"] = {{"input_shapes", trial->shapes}, {"flops", trial->flops}, {"arena_bytes", trial->arena_bytes}};
    Json& untuned = json["run"]["reference_nodes"] = Json::array();
    for (const auto& [name, op, share] : trial->untuned.Sorted())
      untuned.push_back({{"node", name}, {"op", op}, {"share", share}});
  } else if (trial) {
    json["run"] = {{"error", trial->failure}};
  }
  std::puts(JsonText(json, 2).c_str());
}

void PrintSection(const char* heading, std::string_view alignment, const std::vector<Row>& rows) {
  if (rows.empty()) return;
  std::puts(heading);
  PrintTable(alignment, rows);
}

void PrintValues(const char* heading, const Values& values) {
  std::vector<Row> rows;
  for (const linnet_value_info* value : values) {
    std::string more = value->scale == 0 ? "" : Printf("scale %.9g, zero point %d", value->scale, value->zero_point);
    if (value->alias) more += StrCat(more.empty() ? "" : ", ", "alias ", Quoted(value->alias));
    rows.push_back({Visible(value->name), TypeText(*value), ShapeText(*value), more});
  }
  PrintSection(heading, "llll", rows);
}

void PrintTrial(const Model& model, const Trial& trial) {
  if (!trial.failure.empty()) {
    std::printf(
        "Arithmetic and arena size are unknown, because a run on made-up inputs failed; try --input-shape:\n  %s\n",
        trial.failure.c_str());
    return;
  }
  std::vector<Row> rows = {{"arithmetic", Printf("%.4g GFLOP", trial.flops / 1e9)},
                           {"arena", BytesText(trial.arena_bytes)}};
  for (size_t i = 0; i < model.input_count(); ++i) {
    const std::string shape = ShapeText(trial.shapes[i]);
    if (shape != ShapeText(model.input(i))) rows.push_back({"with " + Visible(model.input(i).name), shape});
  }
  PrintSection("One run", "ll", rows);
  trial.untuned.Print();
}

void PrintText(const Model& model, size_t file_size, const Census& census, const std::optional<Trial>& trial) {
  PrintValues("Inputs", InputsOf(model));
  PrintValues("Inputs with defaults", InputsWithDefaultsOf(model));
  PrintValues("Outputs", OutputsOf(model));
  PrintValues("State", StateOf(model));
  std::vector<Row> rows;
  for (const auto& [key, value] : model.metadata()) rows.push_back({Visible(key), Visible(value)});
  PrintSection("Metadata", "ll", std::exchange(rows, {}));
  for (const auto& [name, data] : model.attachments()) rows.push_back({Visible(name), BytesText(data.size())});
  PrintSection("Attachments", "lr", std::exchange(rows, {}));
  for (const auto& [op, count] : census.operators) rows.push_back({op, StrCat(count)});
  PrintSection("Operators", "lr", std::exchange(rows, {}));
  for (const auto& [dtype, weights] : census.weights) {
    rows.push_back({dtype, StrCat(weights.elements, " elements"), BytesText(weights.bytes)});
  }
  rows.push_back({"whole file", "", BytesText(file_size)});
  PrintSection("Weights", "lrr", rows);
  if (trial) PrintTrial(model, *trial);
}

}  // namespace

void InspectCommand(const InspectArguments& arguments) {
  const std::map<std::string, Shape> shapes = ParseInputShapes(arguments.input_shapes);
  const Model model = Take(Model::Load(arguments.model));
  Check(model.VerifyChecksum());
  const InputFile file(arguments.model);
  const schema::Model& stored = *Take(schema::Verify(file.bytes(), file.name())).model;
  if (arguments.graphviz) {
    std::fputs(Graphviz(stored).c_str(), stdout);
    return;
  }
  const std::optional<Trial> trial = arguments.no_run ? std::nullopt : std::optional(RunOnce(model, shapes));
  (arguments.json ? PrintJson : PrintText)(model, file.bytes().size(), TakeCensus(stored), trial);
}

}  // namespace linnet::tools
