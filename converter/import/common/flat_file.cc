#include "converter/import/common/flat_file.h"

namespace linnet::converter {
namespace {

constexpr size_t kStepsPerByte = 16, kSpareSteps = 1 << 24;

}  // namespace

FlatFile::FlatFile(const std::string& path)
    : mapping_(OrThrow(MapFile(path))), steps_left_(kStepsPerByte * bytes().size() + kSpareSteps) {}

void FlatFile::Spend(size_t steps) const {
  if (steps > steps_left_)
    Unsupported("it asks for too much work for its size: its graph is too entangled, or a tensor too large");
  steps_left_ -= steps;
}

flatbuffers::Verifier VerifierOf(Bytes bytes) {
  constexpr int kDeepestTable = 8;
  const size_t size = std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  return {reinterpret_cast<const uint8_t*>(bytes.data()), size, kDeepestTable, static_cast<uint32_t>(size / 4)};
}

bool IsMeantAs(const std::string& path, const char* identifier, std::string_view ending) {
  constexpr size_t kHeaderSize = 8;
  Result<SharedBytes> file = MapFile(path);
  return path.ends_with(ending) || (file.ok() && file->bytes.size() >= kHeaderSize &&
                                    flatbuffers::BufferHasIdentifier(file->bytes.data(), identifier));
}

std::string TextOf(const flatbuffers::String* text) { return text ? text->str() : ""; }

Bytes BytesOf(const flatbuffers::Vector<uint8_t>* list) {
  return list ? as_bytes(std::span(list->data(), list->size())) : Bytes();
}

int32_t WordAt(Bytes data, size_t index) {
  int32_t word = 0;
  if (index >= data.size() / sizeof word) Fail("its data ends early");
  std::memcpy(&word, data.data() + index * sizeof word, sizeof word);
  return word;
}

Value ReadStrings(Bytes data) {
  std::vector<std::string> strings;
  for (int32_t i = 0; i < WordAt(data, 0); ++i) {
    const int32_t begin = WordAt(data, i + 1), end = WordAt(data, i + 2);
    if (begin < 0 || end < begin || end > std::ssize(data)) Fail("it has a string out of range");
    strings.emplace_back(reinterpret_cast<const char*>(data.data()) + begin, end - begin);
  }
  return Constant(strings);
}

}  // namespace linnet::converter
