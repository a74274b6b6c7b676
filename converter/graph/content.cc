#include "converter/graph/content.h"

#include <cstring>

#include "converter/graph/hash.h"

namespace linnet::converter {
namespace {

Bytes BytesOf(const Value& constant) { return Array{constant.tensor()}.bytes(); }

}  // namespace

size_t BytesHash::operator()(Bytes bytes) const { return HashBytes(bytes.data(), bytes.size()); }

bool SameBytes::operator()(Bytes a, Bytes b) const {
  return a.size() == b.size() && (a.empty() || a.data() == b.data() || std::memcmp(a.data(), b.data(), a.size()) == 0);
}

size_t ConstantPool::Hash::operator()(const Value& constant) const {
  return Mix(BytesHash()(BytesOf(constant)), BytesHash()(as_bytes(nnacl::ShapeOf(constant.tensor()))));
}

bool ConstantPool::Same::operator()(const Value& a, const Value& b) const {
  return a.type() == b.type() && SameBytes()(BytesOf(a), BytesOf(b));
}

}  // namespace linnet::converter
