// Builds the nodes that dequantise a whole constant in each run, for readers that take no codes.
#ifndef CONVERTER_PASSES_QUANTIZED_DECODING_H_
#define CONVERTER_PASSES_QUANTIZED_DECODING_H_

#include "converter/ir/constants/encoding.h"
#include "converter/ir/constants/weight_only.h"

namespace linnet::converter {

// It prepares the constants once, and builds at the cursor any number of times.
class Decoder {
 public:
  explicit Decoder(const Encoding& encoding);
  // From a form that the file has anyway.
  explicit Decoder(QuantizedWeight weight);

  // The float32 elements, before any rounding.
  Value Build() const;

 private:
  Value Spread(const Value& parameters) const;

  Integers shape_, block_shape_;
  // The codes are in one of these two. The first may hold them in rows of another length, with padding at the end.
  QuantizedWeight panels_;
  Value plain_;
  // One for each block, or one for all. They are left out if they change nothing.
  Value scales_, zero_points_;
};

}  // namespace linnet::converter

#endif  // CONVERTER_PASSES_QUANTIZED_DECODING_H_
