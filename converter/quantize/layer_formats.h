// Which precisions each layer can have in a mode, and its rounded weights in each.
#ifndef CONVERTER_QUANTIZE_LAYER_FORMATS_H_
#define CONVERTER_QUANTIZE_LAYER_FORMATS_H_

#include "converter/quantize/calibration.h"

namespace linnet::converter {

// From the least to the most. The four in the middle have weights of 8 or 7 bits, and are those of LayerFormat::Kind.
enum class Precision { kInt4, kStatic, kDynamic, kBlocks, kWeightOnly, kFloat16, kFloat32 };

// Of the weights and the input in kBlocks. An outlier among the inputs spoils only its own block.
inline constexpr int64_t kInt8Block = 128;

// One for each layer.
using Choice = std::vector<Precision>;

class LayerFormats {
 public:
  // It borrows all of its arguments.
  LayerFormats(std::span<const Layer> layers, const Quantization& request, const Calibration& calibration);

  std::span<const Layer> layers() const { return layers_; }
  // In order. The first is the mode's own, and the last is kFloat32.
  std::span<const Precision> Offered(size_t layer) const { return offered_[layer]; }
  // The least precisions on offer that are no lower than these, and that go together.
  Choice AtLeast(Choice wanted) const;
  Choice Lowest() const { return AtLeast(Choice(layers_.size(), Precision::kInt4)); }
  // Whether its input can stay in bytes, from the layer that computes it.
  bool CanReadInt8(size_t layer) const;

  // These two round the weights when they are first asked for. The results last until DropAllBut.
  const LayerFormat& Of(size_t layer, Precision precision);
  FormatPlan PlanOf(const Choice& choice, const Progress& progress = {});
  void DropAllBut(const Choice& choice);

 private:
  const Calibrated* InputOf(const Layer& layer) const;
  std::vector<Precision> PrecisionsFor(size_t index) const;
  LayerFormat Make(const Layer& layer, Precision precision) const;
  LayerFormat InInt4(const Layer& layer) const;
  LayerFormat InRows(const Layer& layer, Precision precision) const;
  LayerFormat InBlocks(const Layer& layer, Precision precision) const;

  std::span<const Layer> layers_;
  const Quantization& request_;
  const Calibration& calibration_;
  std::unordered_map<const Node*, size_t> indices_;
  std::vector<std::vector<Precision>> offered_;
  std::map<std::pair<size_t, Precision>, LayerFormat> made_;
};

}  // namespace linnet::converter

#endif  // CONVERTER_QUANTIZE_LAYER_FORMATS_H_
