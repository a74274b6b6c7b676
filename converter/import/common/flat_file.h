// What the importers of FlatBuffers share: a mapped file, a bound on the work that it asks for, and checked reading.
#ifndef CONVERTER_IMPORT_COMMON_FLAT_FILE_H_
#define CONVERTER_IMPORT_COMMON_FLAT_FILE_H_

// Nothing here parses numbers from text, for which FlexBuffers would otherwise need the compiled library.
#define FLATBUFFERS_LOCALE_INDEPENDENT 0
#include <flatbuffers/flatbuffers.h>

#include <cstring>

#include "converter/import/common/indexed_graph.h"
#include "converter/ir/value.h"

namespace linnet::converter {

class FlatFile {
 public:
  explicit FlatFile(const std::string& path);

  Bytes bytes() const { return mapping_.bytes; }

  // Tables can share one long list, and bodies are built in the place of each call, so a small file could ask for any
  // amount of work. This fails once it has asked for too much.
  void Spend(size_t steps) const;

  // A copy, which counts as work. Writers do not always align the elements, and the verifier does not look.
  template <typename Result, typename Element>
  std::vector<Result> Read(const flatbuffers::Vector<Element>* list) const {
    Spend(1 + flatbuffers::VectorLength(list));
    std::vector<Element> elements(flatbuffers::VectorLength(list));
    if (!elements.empty()) std::memcpy(elements.data(), list->Data(), elements.size() * sizeof(Element));
    return {elements.begin(), elements.end()};
  }
  Indices Read(const flatbuffers::Vector<uint32_t>* list) const { return Read<uint32_t, uint32_t>(list); }

 private:
  SharedBytes mapping_;
  mutable size_t steps_left_;
};

// It looks at no more than a FlatBuffer can hold.
flatbuffers::Verifier VerifierOf(Bytes bytes);

// Whether the file has that FlatBuffers identifier or that ending.
bool IsMeantAs(const std::string& path, const char* identifier, std::string_view ending);

template <typename T>
const T& ElementOf(const flatbuffers::Vector<flatbuffers::Offset<T>>* list, uint32_t index, const char* noun) {
  if (index >= flatbuffers::VectorLength(list))
    Fail("it is damaged: there is no ", noun, " ", static_cast<int32_t>(index));
  return *list->Get(index);
}

std::string TextOf(const flatbuffers::String* text);
Bytes BytesOf(const flatbuffers::Vector<uint8_t>* list);
int32_t WordAt(Bytes data, size_t index);
// A count, the offsets of the strings and of their end, and the bytes.
Value ReadStrings(Bytes data);

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_COMMON_FLAT_FILE_H_
