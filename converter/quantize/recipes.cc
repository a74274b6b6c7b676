#include "converter/quantize/recipes.h"

#include <cmath>

#include "converter/quantize/rounding.h"
#include "nnacl/ops/common/attributes.h"

namespace linnet::converter {
namespace {

using Kind = Recipe::Kind;

// With a float16 scale and a zero point, a weight takes 4.75 bits.
constexpr int64_t kNibbleBlock = 32;
// An outlier among the inputs of a layer spoils only its own block.
constexpr int64_t kByteBlock = 128;
// For embeddings and the layers that share them. Seven bits multiply as fast as any, and lose next to nothing.
constexpr int64_t kTableBlock = 64;
constexpr int kTableBits = 7;

std::span<const float> NumbersOf(const Value& constant) {
  return {constant.tensor().data<float>(), static_cast<size_t>(constant.tensor().count())};
}

class RecipeMaker {
 public:
  RecipeMaker(const Quantization& request, const Calibration& calibration)
      : request_(request), calibration_(calibration) {}

  Recipe For(const Layer& layer) {
    Recipe recipe = Choose(layer);
    if (recipe.kind == Kind::kFloat) recipe.bytes = NumbersOf(layer.weight()).size_bytes();
    return recipe;
  }

 private:
  Recipe Choose(const Layer& layer) {
    const Node& node = *layer.node;
    const Value& weight = layer.weight();
    if (request_.mode == QuantizationMode::kFloat16) {
      return Shared(weight, Kind::kWidened, "float16", [&] {
        const Value narrow = AsFloat16(weight);
        return narrow ? CompactWeight{narrow}.Packed() : CompactWeight();
      });
    }
    if (!std::ranges::all_of(NumbersOf(weight), [](float number) { return std::isfinite(number); }))
      return {.note = "a weight is not finite"};
    const bool is_dense = node.type == PrimType_FullConnection;
    if (request_.mode == QuantizationMode::kInt4) return InNibbles(layer, is_dense ? Kind::kBlocks : Kind::kWidened);
    if (request_.mode == QuantizationMode::kInt8 && layer.can_calibrate && !(is_dense && HasOutliers(node.input(0))))
      return InBytes(layer, Kind::kStatic);
    if (!is_dense && layer.can_calibrate && node.Get(nnacl::kGroups) == 1) return InBytes(layer, Kind::kDynamic);
    const auto gathers = [](const Use& use) { return use.node->type == PrimType_Gather; };
    const int64_t block_size = std::ranges::any_of(weight->uses, gathers) ? kTableBlock : is_dense ? kByteBlock : 0;
    return Shared(weight, is_dense ? Kind::kBlocks : Kind::kWidened, ByteFormat(),
                  [&] { return RoundBlocks(weight, request_.weight_bits, block_size); });
  }

  // Whether a few large elements, as transformers have them, leave the others too few steps of a static range.
  bool HasOutliers(const Value& input) const {
    // Rounding leaves a mean square of a twelfth of the squared step.
    constexpr double kLargestError = 0.025;
    const auto& [channels, coding, serves_residuals] = calibration_.at(input.get());
    double mean_square = 0;
    for (size_t c = 0; c < channels.size(); ++c)
      mean_square += channels.mean_square(c) / static_cast<double>(channels.size());
    return coding && coding->steps[0] > kLargestError * std::sqrt(12 * mean_square);
  }

  std::string ByteFormat() const { return StrCat("int", request_.weight_bits); }

  // A weight that several layers read is rounded and stored once.
  Recipe Shared(const Value& weight, Kind kind, const std::string& format,
                const std::function<CompactWeight()>& round) {
    const auto [entry, is_new] = compact_.try_emplace(weight.get());
    if (is_new) entry->second = round();
    if (!entry->second.codes) return {.note = "a weight overflows float16"};
    const bool is_storage_only = kind == Kind::kWidened && request_.mode != QuantizationMode::kFloat16;
    return {.kind = kind,
            .format = format,
            .note = is_storage_only ? "computed in float32" : "",
            .compact = entry->second,
            .bytes = entry->second.bytes()};
  }

  // Only fully connected layers bear 4 bits, and not the last, nor one whose weights are also embeddings.
  Recipe InNibbles(const Layer& layer, Kind kind) {
    const Value& weight = layer.weight();
    const auto is_inner_layer = [](const Use& use) {
      const auto is_result = [](const Use& next) { return next.node->type == PrimType_NONE; };
      return use.node->type == PrimType_FullConnection && std::ranges::none_of(use.node->output()->uses, is_result);
    };
    if (!std::ranges::all_of(weight->uses, is_inner_layer))
      return Shared(weight, kind, StrCat("int", kTableBits),
                    [&] { return RoundBlocks(weight, kTableBits, kTableBlock); });
    Importance importance;
    if (const auto found = calibration_.find(layer.node->input(0).get()); found != calibration_.end()) {
      for (size_t c = 0; c < found->second.channels.size(); ++c)
        importance.push_back(static_cast<float>(found->second.channels.mean_square(c)));
    }
    return Shared(weight, kind, "int4", [&] { return RoundBlocks(weight, 4, kNibbleBlock, importance); });
  }

  Recipe InBytes(const Layer& layer, Kind kind) const {
    const Node& node = *layer.node;
    const nnacl::Tensor& original = layer.weight().tensor();
    const int64_t filters = original.dim(0), depth = original.dim(-1), taps = original.count() / filters / depth;
    const int64_t filters_a_group = filters / node.Get(nnacl::kGroups);
    // Calls `visit(filter, index of the weight, channel of the input)`.
    const auto for_each_weight = [&](const auto& visit) {
      for (int64_t n = 0, index = 0; n < filters; ++n) {
        for (int64_t tap = 0, first = n / filters_a_group * depth; tap < taps; ++tap) {
          for (int64_t c = first; c < first + depth; ++c) visit(n, index++, c);
        }
      }
    };
    const auto input = calibration_.find(node.input(0).get()), residual = calibration_.find(node.input(3).get());
    Recipe recipe{.kind = kind,
                  .format = ByteFormat(),
                  .bias = node.input(2),
                  .bytes = static_cast<size_t>(original.count() + 8 * filters)};
    if (kind == Kind::kStatic) recipe.input = input->second.coding;
    if (residual != calibration_.end() && residual->second.serves_residuals) recipe.residual = residual->second.coding;
    std::vector<float> steps(depth * node.Get(nnacl::kGroups), 1);
    if (recipe.input && recipe.input->steps.size() > 1) steps = recipe.input->steps;

    Array rounded = Array::CopyOf(original);
    auto* numbers = rounded.tensor.data<float>();
    for_each_weight([&](int64_t, int64_t index, int64_t c) { numbers[index] *= steps[c]; });
    RoundRows(rounded.tensor, request_.weight_bits);
    if (input != calibration_.end()) {
      // The rounding errors do not cancel on an input whose mean is not zero, as after a ReLU. The bias makes up for
      // that.
      std::vector<float> shifts(filters), means(steps.size());
      for (size_t c = 0; c < means.size(); ++c) means[c] = static_cast<float>(input->second.channels.mean(c));
      for_each_weight([&](int64_t n, int64_t index, int64_t c) {
        shifts[n] += (original.data<float>()[index] - numbers[index] / steps[c]) * means[c];
      });
      if (!recipe.bias || recipe.bias.is_constant())
        recipe.bias = recipe.bias ? recipe.bias + Constant(shifts) : Constant(shifts);
    }
    recipe.rounded = Value(std::move(rounded));
    recipe.rounded->provenance = {DataType_Int8};
    return recipe;
  }

  const Quantization& request_;
  const Calibration& calibration_;
  std::unordered_map<const ValueInfo*, CompactWeight> compact_;
};

}  // namespace

std::vector<Recipe> MakeRecipes(Graph& graph, const Quantization& request, const Calibration& calibration,
                                const Progress& progress) {
  const std::vector<Layer> layers = LayersOf(graph);
  RecipeMaker maker(request, calibration);
  std::vector<Recipe> recipes;
  for (const Layer& layer : layers) {
    progress("round", static_cast<double>(recipes.size()) / static_cast<double>(layers.size()));
    recipes.push_back(maker.For(layer));
  }
  return recipes;
}

}  // namespace linnet::converter
