// What passes ask before they make a weight of their own from one that other nodes read too.
#ifndef CONVERTER_PASSES_SHARED_WEIGHTS_H_
#define CONVERTER_PASSES_SHARED_WEIGHTS_H_

#include "converter/ir/value.h"

namespace linnet::converter {

// Whether a constant has one reader, or so few and is so small that a copy for each would not show in the file.
inline bool CanCopyForEachReader(const Value& weight) {
  constexpr uint64_t kMaxCopiedBytes = 1 << 15;
  return weight->uses.size() <= 1 || nnacl::ByteSize(weight.tensor()) <= kMaxCopiedBytes / (weight->uses.size() - 1);
}

}  // namespace linnet::converter

#endif  // CONVERTER_PASSES_SHARED_WEIGHTS_H_
