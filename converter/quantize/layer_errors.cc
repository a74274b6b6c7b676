#include "converter/quantize/layer_errors.h"

#include <unordered_map>

#include "converter/ir/shorthand.h"
#include "converter/quantize/output_error.h"
#include "nnacl/core/panels.h"

namespace linnet::converter {
namespace {

// The scalars that a run gives for each layer.
enum LayerFigure : size_t { kSquaredError, kSquaredNorm, kInputCount, kOutputCount, kFigureCount };

// The If or Loop that each body belongs to.
using Owners = std::unordered_map<const Graph*, Node*>;

Values FiguresOf(const Layer& layer, const LayerFormat& layer_format) {
  Node& node = *layer.node;
  const Cursor cursor(*std::next(node.position()), {});
  const auto sum_of_squares = [](const Value& x) { return Reduce(nnacl::ReduceMode::kSumSquares, x); };
  const auto count = [](const Value& x) { return Cast(Emit(PrimType_Size, {x}), DataType_Float32); };
  const Value& y = node.output();
  return {sum_of_squares(Build(layer, layer_format, false)[0] - y), sum_of_squares(y),
          count(node.input(layer.weight_index == 0 ? 1 : 0)), count(y)};
}

// A float scalar of a body, as the main graph sees it: the sum over a loop's trips, or zero if its branch is not taken.
Value Hoisted(Value scalar, const Graph* home, const Owners& owners) {
  for (auto found = owners.find(home); found != owners.end(); found = owners.find(home)) {
    Node& owner = *found->second;
    const Cursor cursor(*std::next(owner.position()), {});
    for (const auto& body : owner.bodies) {
      Values outputs = body->outputs();
      outputs.push_back(body.get() == home ? scalar : Scalar(DataType_Float32, 0));
      body->SetOutputs(outputs);
    }
    const bool is_loop = owner.type == PrimType_Loop;
    const Value result(Type{DataType_Float32, is_loop ? Sizes{Varying()} : Sizes{}});
    owner.AddOutput(result);
    scalar = is_loop ? Reduce(nnacl::ReduceMode::kSum, result) : result;
    home = &owner.graph();
  }
  return scalar;
}

}  // namespace

std::vector<LayerMeasure> MeasureLayers(const Graph& graph, const Interface& interface, const FormatPlan& plan,
                                        const SampleSet& samples, const Progress& progress) {
  struct Measured {
    size_t layer;
    // Only to tell which layers share it.
    const void* weight;
    double products_per_output;
    RelativeError error;
  };
  std::vector<Measured> all;
  Trial trial(graph, interface, [&](Graph& copy) {
    Owners owners;
    ForEachNode(copy, [&](Node& node) {
      for (const auto& body : node.bodies) owners[body.get()] = &node;
    });
    const std::vector<Layer> layers = LayersOf(copy);
    Values figures;
    for (size_t i = 0; i < layers.size(); ++i) {
      if (!plan[i]) continue;
      const Layer& layer = layers[i];
      for (const Value& figure : FiguresOf(layer, *plan[i]))
        figures.push_back(Hoisted(figure, &layer.node->graph(), owners));
      const nnacl::Tensor& weight = layer.weight().tensor();
      all.push_back({i, weight.data_, layer.weight_index == 0 ? 1 : static_cast<double>(nnacl::DepthOf(weight))});
    }
    return figures;
  });

  std::vector<LayerMeasure> measures(plan.size());
  const auto count = static_cast<double>(samples.size());
  for (size_t sample = 0; sample < samples.size(); ++sample) {
    progress("measure layers", static_cast<double>(sample) / count);
    trial.Run(samples, sample);
    for (size_t i = 0; i < all.size(); ++i) {
      const auto figure = [&](LayerFigure which) { return *trial.Added(i * kFigureCount + which).data<float>(); };
      LayerMeasure& measure = measures[all[i].layer];
      all[i].error.Add(figure(kSquaredError), figure(kSquaredNorm));
      measure.inputs += figure(kInputCount) / count;
      measure.outputs += figure(kOutputCount) / count;
      measure.products = measure.outputs * all[i].products_per_output;
    }
  }
  // A merged decoder has each weight in two branches, and the samples may take only one.
  std::unordered_map<const void*, std::optional<double>> by_weight;
  for (const Measured& each : all) by_weight[each.weight] = std::max(by_weight[each.weight], each.error.Result());
  for (const Measured& each : all) {
    LayerMeasure& measure = measures[each.layer];
    measure.error = measure.outputs > 0 ? each.error.Result().value_or(0) : by_weight[each.weight];
  }
  return measures;
}

}  // namespace linnet::converter
