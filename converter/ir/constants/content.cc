#include "converter/ir/constants/content.h"

#include <cstring>

#include "converter/ir/constants/encoding.h"
#include "converter/ir/hash.h"

namespace linnet::converter {
namespace {

Bytes BytesOf(const Value& constant) { return Array{constant.tensor()}.bytes(); }

}  // namespace

// Weights are hashed again by each pass that merges, so only spots of a large one are read.
size_t BytesHash::operator()(Bytes bytes) const {
  constexpr size_t kSpot = 64, kSpots = 1024;
  if (bytes.size() <= kSpot * kSpots) return HashBytes(bytes.data(), bytes.size());
  uint64_t hash = bytes.size();
  for (size_t i = 0; i < kSpots; ++i) hash = Mix(hash, HashBytes(bytes.data() + i * (bytes.size() / kSpots), kSpot));
  return hash;
}

bool SameBytes::operator()(Bytes a, Bytes b) const {
  return a.size() == b.size() && (a.empty() || a.data() == b.data() || std::memcmp(a.data(), b.data(), a.size()) == 0);
}

size_t ConstantPool::Hash::operator()(const Value& constant) const {
  return Mix(BytesHash()(BytesOf(constant)), BytesHash()(as_bytes(nnacl::ShapeOf(constant.tensor()))));
}

bool ConstantPool::Same::operator()(const Value& a, const Value& b) const {
  const auto form = [](const Value& constant) {
    const Encoding* encoding = constant->encoding.get();
    return std::tuple(constant->is_stored, encoding ? encoding->codes.tensor.dtype() : DataType_Undefined,
                      encoding ? encoding->rounding : DataType_Undefined);
  };
  return a.type() == b.type() && form(a) == form(b) && SameBytes()(BytesOf(a), BytesOf(b));
}

}  // namespace linnet::converter
