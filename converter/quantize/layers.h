// The nodes of a float graph that have weights, and what each of them can become.
#ifndef CONVERTER_QUANTIZE_LAYERS_H_
#define CONVERTER_QUANTIZE_LAYERS_H_

#include "converter/ir/constants/weight_only.h"
#include "converter/ir/graph.h"

namespace linnet::converter {

using Progress = std::function<void(std::string_view stage, double done)>;

struct Layer {
  // Float32, plain or in panels.
  const Value& weight() const { return node->input(weight_index); }

  Node* node;
  size_t weight_index;
  // A convolution or a fully connected layer of the main graph, whose input a run can show.
  bool can_calibrate;
};

// In an order that all copies of a graph share.
std::vector<Layer> LayersOf(Graph& graph);

bool IsDepthwise(const Node& node);

// How a tensor that layers read is rounded to bytes: real = (byte - zero_point) * steps[channel].
struct Coding {
  // One for each channel, or one for all.
  std::vector<float> steps;
  int zero_point;
};

// What a layer becomes.
struct LayerFormat {
  enum class Kind {
    kFloat,
    // Bytes from `input` times `codes`.
    kStatic,
    // The same, with a range that each run finds.
    kDynamic,
    // A range for each block of each row of the input, times `quantized`.
    kBlocks,
    // Float arithmetic on `quantized`.
    kWeightOnly,
  };

  Kind kind = Kind::kFloat;
  std::string format = "float32", note;
  // Int8, with a scale for each row. With a step for each channel of the input, these hold those steps.
  Value codes;
  std::vector<float> scales;
  bool is_narrow = false;
  QuantizedWeight quantized;
  // What the bias gains, to make up for the rounded weights. It may be empty.
  std::vector<float> bias_shifts;
  std::optional<Coding> input, residual;
  size_t bytes = 0;
};

// The format of each layer, or null for one that stays as it is.
using FormatPlan = std::vector<const LayerFormat*>;

// The layer's results by that format, built at the cursor. Its residual stays a float unless `rounds_residual`.
Values Build(const Layer& layer, const LayerFormat& layer_format, bool rounds_residual);

// Puts the results by their formats in the place of the layers.
void Apply(Graph& graph, const FormatPlan& plan);

// Runs the passes that are left, for a graph that is to be loaded or written.
void Finish(Graph& graph);

}  // namespace linnet::converter

#endif  // CONVERTER_QUANTIZE_LAYERS_H_
