// Compares constants by what they hold.
#ifndef CONVERTER_IR_CONSTANTS_CONTENT_H_
#define CONVERTER_IR_CONSTANTS_CONTENT_H_

#include <unordered_set>

#include "converter/ir/value.h"

namespace linnet::converter {

struct BytesHash {
  size_t operator()(Bytes bytes) const;
};

struct SameBytes {
  bool operator()(Bytes a, Bytes b) const;
};

// Finds, for each constant, the first that it was shown with the same type, shape, bytes and kind of encoding. One
// with a derivation equals no other.
class ConstantPool {
 public:
  const Value& Canonical(const Value& constant) {
    return constant->derivation ? constant : *constants_.insert(constant).first;
  }

 private:
  struct Hash {
    size_t operator()(const Value& constant) const;
  };
  struct Same {
    bool operator()(const Value& a, const Value& b) const;
  };

  std::unordered_set<Value, Hash, Same> constants_;
};

}  // namespace linnet::converter

#endif  // CONVERTER_IR_CONSTANTS_CONTENT_H_
