#include "converter/quantize/layer_formats.h"

#include <cmath>

#include "converter/passes/windows.h"
#include "converter/quantize/rounding.h"
#include "nnacl/ops/nn/linear.h"

namespace linnet::converter {
namespace {

using Kind = LayerFormat::Kind;

// With a float16 scale and a zero point, a weight takes 4.75 bits.
constexpr int64_t kNibbleBlock = 32;
// For embeddings and the layers that share them. Seven bits multiply as fast as any, and lose next to nothing.
constexpr int64_t kTableBlock = 64;
constexpr int kTableBits = 7;
// No more weights than this are not worth dequantising in each run: that saves 12 KB at most, and its step keeps float
// layers from being fused.
constexpr int64_t kMaxSmallWeights = 4096;

bool IsDense(const Node& node) { return node.type == PrimType_FullConnection; }

// Whether it is a fully connected layer on each pixel.
bool IsPerPixel(const Node& node) {
  if (node.type != PrimType_Conv2DFusion || node.Get(nnacl::kGroups) != 1) return false;
  const nnacl::Tensor& weight = node.input(nnacl::kLayerWeight).tensor();
  const int rank = weight.rank() - 2;
  return weight.count(1, rank + 1) == 1 && WindowList(node, nnacl::kStrides, rank, 1) == Integers(rank, 1) &&
         WindowList(node, nnacl::kPads, 2 * rank, 0) == Integers(2 * rank, 0);
}

bool IsEmbedding(const Value& weight) {
  return std::ranges::any_of(weight->uses, [](const Use& use) { return use.node->type == PrimType_Gather; });
}

// As in a squeeze-and-excite gate or a classifier. Finding the range of one row in each run costs nothing, whereas a
// few dozen samples say little about it.
bool ReadsOneRow(const Node& node, const Calibrated* input) {
  const Value& x = node.input(0);
  if (input && input->channels.is_one_row()) return true;
  return !IsDense(node) && x.has_rank() && Product(std::span(x.shape()).subspan(1, x.rank() - 2)) == 1;
}

bool HasUsableRange(const Calibrated& input, bool is_dense) {
  double mean_square = 0;
  for (size_t c = 0; c < input.channels.size(); ++c)
    mean_square += input.channels.mean_square(c) / static_cast<double>(input.channels.size());
  if (!input.coding || mean_square == 0) return false;
  // A few large elements, as transformers have them, leave the others too few steps. Rounding leaves a mean square of a
  // twelfth of the squared step.
  constexpr double kMaxError = 0.025;
  return !is_dense || input.coding->steps[0] <= kMaxError * std::sqrt(12 * mean_square);
}

std::vector<float> ForEachChannel(const Calibrated* input, double (ChannelStatistics::*figure)(size_t) const) {
  std::vector<float> figures(input ? input->channels.size() : 0);
  for (size_t c = 0; c < figures.size(); ++c) figures[c] = static_cast<float>((input->channels.*figure)(c));
  return figures;
}

}  // namespace

LayerFormats::LayerFormats(std::span<const Layer> layers, const Quantization& request, const Calibration& calibration)
    : layers_(layers), request_(request), calibration_(calibration) {
  for (size_t i = 0; i < layers.size(); ++i) {
    indices_[layers[i].node] = i;
    offered_.push_back(PrecisionsFor(i));
  }
}

const Calibrated* LayerFormats::InputOf(const Layer& layer) const {
  const auto found = layer.can_calibrate ? calibration_.find(layer.node->input(0).get()) : calibration_.end();
  return found == calibration_.end() ? nullptr : &found->second;
}

bool LayerFormats::CanReadInt8(size_t layer) const {
  const Calibrated* input = InputOf(layers_[layer]);
  return input && input->byte_writer;
}

std::vector<Precision> LayerFormats::PrecisionsFor(size_t index) const {
  const Layer& layer = layers_[index];
  const Node& node = *layer.node;
  const Value& weight = layer.weight();
  if (request_.mode == QuantizationMode::kFloat16) return {Precision::kFloat16, Precision::kFloat32};
  if (!IsFinite(weight.tensor())) return {Precision::kFloat32};
  std::vector<Precision> offered;
  const Calibrated* input = InputOf(layer);
  const bool has_blocks = IsDense(node) || IsPerPixel(node);
  // A weight that several layers read is stored once only if all of them can take it in one form.
  const auto is_alike = [&](const Use& use) {
    return use.node->type == node.type && &use.node->graph() == &node.graph();
  };
  if (request_.mode == QuantizationMode::kInt4) {
    offered.push_back(Precision::kInt4);
  } else if (layer.can_calibrate && std::ranges::all_of(weight->uses, is_alike) &&
             !(has_blocks && ReadsOneRow(node, input))) {
    // The depthwise kernel multiplies in float32 in any case. Rounding a float for it would only cost time and
    // accuracy.
    if (input && HasUsableRange(*input, IsDense(node)) && (!IsDepthwise(node) || CanReadInt8(index)))
      offered.push_back(Precision::kStatic);
    if (!IsDense(node) && node.Get(nnacl::kGroups) == 1) offered.push_back(Precision::kDynamic);
  }
  if (has_blocks) offered.push_back(Precision::kBlocks);
  const bool is_small = weight.tensor().count() <= kMaxSmallWeights;
  if (!is_small || offered.empty() || IsDepthwise(node)) offered.push_back(Precision::kWeightOnly);
  if (!is_small) offered.push_back(Precision::kFloat16);
  offered.push_back(Precision::kFloat32);
  return offered;
}

Choice LayerFormats::AtLeast(Choice wanted) const {
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (IsDepthwise(*layers_[i].node) && offered_[i][0] == Precision::kStatic &&
        wanted[indices_.at(InputOf(layers_[i])->byte_writer)] > Precision::kDynamic) {
      wanted[i] = std::max(wanted[i], Precision::kWeightOnly);
    }
    wanted[i] = *std::ranges::lower_bound(offered_[i], wanted[i]);
  }
  return wanted;
}

const LayerFormat& LayerFormats::Of(size_t layer, Precision precision) {
  if (const auto found = made_.find({layer, precision}); found != made_.end()) return found->second;
  // A weight that several layers read is rounded once, unless each has bytes of its own to multiply.
  const Layer& own = layers_[layer];
  for (const Use& use :
       precision == Precision::kStatic || precision == Precision::kDynamic ? std::vector<Use>() : own.weight()->uses) {
    const auto sibling = indices_.find(use.node);
    const auto found = sibling == indices_.end() ? made_.end() : made_.find({sibling->second, precision});
    if (found != made_.end() && use.node->type == own.node->type) return made_[{layer, precision}] = found->second;
  }
  return made_[{layer, precision}] = Make(own, precision);
}

FormatPlan LayerFormats::PlanOf(const Choice& choice, const Progress& progress) {
  FormatPlan plan;
  for (size_t i = 0; i < choice.size(); ++i) {
    if (progress) progress("round", static_cast<double>(i) / static_cast<double>(choice.size()));
    plan.push_back(&Of(i, choice[i]));
  }
  return plan;
}

void LayerFormats::DropAllBut(const Choice& choice) {
  std::erase_if(made_, [&](const auto& entry) { return choice[entry.first.first] != entry.first.second; });
}

LayerFormat LayerFormats::Make(const Layer& layer, Precision precision) const {
  const nnacl::Tensor& weight = layer.weight().tensor();
  const size_t bytes = weight.count() * sizeof(float);
  if (precision == Precision::kInt4) return InInt4(layer);
  if (precision <= Precision::kDynamic) return InRows(layer, precision);
  if (precision <= Precision::kWeightOnly) return InBlocks(layer, precision);
  if (precision == Precision::kFloat32) {
    const bool is_only_choice = offered_[indices_.at(layer.node)].size() == 1;
    return {.note = is_only_choice ? "a weight is not finite" : "", .bytes = bytes};
  }
  LayerFormat layer_format = RoundToFloat16(weight);
  if (!layer_format.quantized.codes) return {.note = "a weight overflows float16", .bytes = bytes};
  layer_format.kind = Kind::kWeightOnly;
  layer_format.format = "float16";
  return layer_format;
}

// Only fully connected layers bear 4 bits, and not the last, nor one whose weights are also embeddings.
LayerFormat LayerFormats::InInt4(const Layer& layer) const {
  const nnacl::Tensor& weight = layer.weight().tensor();
  const auto is_inner_layer = [](const Use& use) {
    const auto is_result = [](const Use& next) { return next.node->type == PrimType_NONE; };
    return IsDense(*use.node) && std::ranges::none_of(use.node->output()->uses, is_result);
  };
  const bool is_inner = std::ranges::all_of(layer.weight()->uses, is_inner_layer);
  const int bits = is_inner ? 4 : kTableBits;
  LayerFormat layer_format = RoundBlocks(
      weight, nnacl::ShapeOf(weight), bits, is_inner ? kNibbleBlock : kTableBlock,
      {.mean_squares = ForEachChannel(is_inner ? InputOf(layer) : nullptr, &ChannelStatistics::mean_square)});
  layer_format.kind = IsDense(*layer.node) ? Kind::kBlocks : Kind::kWeightOnly;
  layer_format.format = StrCat("int", bits);
  if (layer_format.kind == Kind::kWeightOnly) layer_format.note = "computed in float32";
  return layer_format;
}

LayerFormat LayerFormats::InRows(const Layer& layer, Precision precision) const {
  const Calibrated* input = InputOf(layer);
  const std::optional<Coding> coding = precision == Precision::kStatic ? input->coding : std::nullopt;
  LayerFormat layer_format =
      RoundRows(layer.weight().tensor(), request_.weight_bits,
                {.groups = layer.node->Get(nnacl::kGroups),
                 .steps = coding && coding->steps.size() > 1 ? coding->steps : std::vector<float>(),
                 .means = ForEachChannel(input, &ChannelStatistics::mean)});
  layer_format.kind = coding ? Kind::kStatic : Kind::kDynamic;
  layer_format.format = StrCat("int", request_.weight_bits);
  layer_format.input = coding;
  const auto residual = calibration_.find(layer.node->input(nnacl::kLayerResidual).get());
  if (coding && residual != calibration_.end() && residual->second.serves_residuals)
    layer_format.residual = residual->second.coding;
  if (!coding && request_.mode == QuantizationMode::kInt8) layer_format.note = "dynamic range";
  return layer_format;
}

LayerFormat LayerFormats::InBlocks(const Layer& layer, Precision precision) const {
  const nnacl::Tensor& weight = layer.weight().tensor();
  const bool multiplies = precision == Precision::kBlocks;
  const int64_t block_size = IsEmbedding(layer.weight())          ? kTableBlock
                             : multiplies || IsDense(*layer.node) ? kInt8Block
                                                                  : 0;
  const nnacl::Shape shape =
      multiplies ? nnacl::Shape{weight.dim(0), weight.dim(-1)} : nnacl::Shape(nnacl::ShapeOf(weight));
  // Layers that share a format have no mean in common, and int4 may have learnt from made-up inputs.
  const bool corrects_bias = layer.weight()->uses.size() == 1 && !request_.sample_names.empty();
  const Calibrated* input = corrects_bias ? InputOf(layer) : nullptr;
  LayerFormat layer_format = RoundBlocks(weight, shape, request_.weight_bits, block_size,
                                         {.groups = input ? layer.node->Get(nnacl::kGroups) : 1,
                                          .means = ForEachChannel(input, &ChannelStatistics::mean)});
  layer_format.kind = multiplies ? Kind::kBlocks : Kind::kWeightOnly;
  layer_format.format = StrCat("int", request_.weight_bits);
  if (!multiplies) layer_format.note = "computed in float32";
  if (multiplies && request_.mode == QuantizationMode::kInt8) layer_format.note = "dynamic range per block";
  return layer_format;
}

}  // namespace linnet::converter
