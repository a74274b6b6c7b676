// Rounds weights [N, K...], with the scales that leave the least error.
#ifndef CONVERTER_QUANTIZE_ROUNDING_H_
#define CONVERTER_QUANTIZE_ROUNDING_H_

#include "converter/quantize/layers.h"

namespace linnet::converter {

// What is known of each channel of the input that the weights multiply. Any of the lists may be empty.
struct InputChannels {
  int64_t groups = 1;
  // The size of a step of the input's bytes, for the weights to take over.
  std::vector<float> steps;
  // Rounding errors do not cancel on an input whose mean is not zero, as after a ReLU. The bias makes up for that.
  std::vector<float> means;
  // How much an error counts. Only for one group.
  std::vector<float> mean_squares;
};

// These take float32 weights, plain or in panels, and fill in a layer_format's weights, their size and its bias shifts.

// Each row [taps..., channels] becomes int8 codes with one scale, up to 127 or for 7 bits 64.
LayerFormat RoundRows(const nnacl::Tensor& weight, int bits, const InputChannels& input);

// Codes of 4, 7 or 8 bits, in `shape`. A block size of 0 means a whole row.
LayerFormat RoundBlocks(const nnacl::Tensor& weight, nnacl::Dims shape, int bits, int64_t block_size,
                        const InputChannels& input);

// Without weights if a finite one would become infinite.
LayerFormat RoundToFloat16(const nnacl::Tensor& weight);

bool IsFinite(const nnacl::Tensor& weight);

}  // namespace linnet::converter

#endif  // CONVERTER_QUANTIZE_ROUNDING_H_
