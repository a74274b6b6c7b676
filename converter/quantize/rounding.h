// Rounds weights [N, K...], with the scales that leave the least error.
#ifndef CONVERTER_QUANTIZE_ROUNDING_H_
#define CONVERTER_QUANTIZE_ROUNDING_H_

#include "converter/ir/compact.h"

namespace linnet::converter {

// How much an error in each element of a row counts: the mean square of the input that it is multiplied with. A list
// that is shorter than the row repeats, as the channels of a convolution do, and an empty one counts all alike.
using Importance = std::vector<float>;

// Each row [taps..., channels] becomes whole multiples of one scale, up to 127 of them or for 7 bits 64, and stays
// float32.
void RoundRows(nnacl::Tensor& weight, int bits);

// Codes of 4, 7 or 8 bits. A block size of 0 means a whole row.
CompactWeight RoundBlocks(const Value& weight, int bits, int64_t block_size, const Importance& importance = {});

}  // namespace linnet::converter

#endif  // CONVERTER_QUANTIZE_ROUNDING_H_
