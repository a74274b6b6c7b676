// Matrices of codes of a few bits, as ONNX Runtime packs them, in the forms that need not be constants.
#ifndef CONVERTER_IMPORT_ONNX_MICROSOFT_NBITS_H_
#define CONVERTER_IMPORT_ONNX_MICROSOFT_NBITS_H_

#include "converter/import/onnx/importer.h"

namespace linnet::converter {

// [rows, columns] with a byte for each code. `packed` has rows of whole bytes, each with its first code in the lowest
// bits.
Value UnpackCodes(const Value& packed, int64_t bits, int64_t rows, int64_t columns);

// The weight (codes[n, k] - zero_points[n, block]) * scales[n, block].
struct NBitsMatrix {
  // Multiplies float32 rows by its transpose. Constant codes keep their size in the file.
  Value Multiply(const Value& x) const;

  // Without zero points, the middle code is zero.
  Value codes, scales, zero_points;
  // The block of each column. Without it, that is k / block_size.
  Value column_blocks;
  int64_t bits = 0, block_size = 0;
  // Whether the input may be rounded to 8 bits.
  bool may_round = false;
};

// MatMulNBits with g_idx, or with weights that are not constants. Empty for any other.
Value ImportIrregularMatMulNBits(OnnxNode& node);

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_MICROSOFT_NBITS_H_
