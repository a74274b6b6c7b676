// The nodes of a float graph that have weights, and copies of that graph with some of them quantised.
#ifndef CONVERTER_QUANTIZE_LAYERS_H_
#define CONVERTER_QUANTIZE_LAYERS_H_

#include "converter/ir/compact.h"
#include "converter/ir/graph.h"
#include "converter/quantize/statistics.h"

namespace linnet::converter {

struct Layer {
  const Value& weight() const { return node->input(weight_index); }

  Node* node;
  size_t weight_index;
  // A convolution or a fully connected layer of the main graph, whose input a run can show.
  bool can_calibrate;
};

// In an order that all copies of a graph share.
std::vector<Layer> LayersOf(Graph& graph);

// How a tensor that layers read is rounded to bytes: real = (byte - zero_point) * steps[channel].
struct Coding {
  // One for each channel, or one for all.
  std::vector<float> steps;
  int zero_point;
};

// What a layer becomes.
struct Recipe {
  enum class Kind {
    kFloat,
    // Bytes from `input` times rounded weights.
    kStatic,
    // The same, with a range that each run finds.
    kDynamic,
    kBlocks,
    // Only the weights are compact.
    kWidened,
  };

  Kind kind = Kind::kFloat;
  std::string format = "float32", note;
  // For the first two kinds: floats that are multiples of a scale for each row, and the bias that makes up for that.
  // With a step for each channel of the input, the weights hold those steps.
  Value rounded, bias;
  CompactWeight compact;
  std::optional<Coding> input, residual;
  size_t bytes = 0;
};

// The layer's results by that recipe, built at the cursor. Its residual stays a float unless `rounds_residual`.
Values Build(const Layer& layer, const Recipe& recipe, bool rounds_residual);

// Puts the results by their recipes in the place of the chosen layers.
void Apply(Graph& graph, std::span<const Recipe> recipes, const std::vector<bool>& chosen);

// Runs the passes that are left, for a graph that is to be loaded or written.
void Finish(Graph& graph);

}  // namespace linnet::converter

#endif  // CONVERTER_QUANTIZE_LAYERS_H_
