// Checked reading of the stored tables, which are untrusted. Whatever is out of range fails the call.
#ifndef RUNTIME_EXTRAS_TEXT_TABLES_H_
#define RUNTIME_EXTRAS_TEXT_TABLES_H_

#include <span>
#include <vector>

#include "runtime/extras/text/failure.h"
#include "runtime/extras/text/tables_generated.h"

namespace linnet::text {

// A verified copy of a model's tables.
class Tables {
 public:
  explicit Tables(const linnet_model* model);

  const tables::Text* operator->() const { return tables::GetText(words_.data()); }

 private:
  std::vector<uint64_t> words_;
};

template <typename T>
const T& Required(const T* table) {
  if (!table) DamagedTables();
  return *table;
}

template <typename T>
std::span<const T> SpanOf(const flatbuffers::Vector<T>* list) {
  return list ? std::span(list->data(), list->size()) : std::span<const T>();
}

template <typename T>
T At(const flatbuffers::Vector<T>* list, size_t index) {
  if (index >= flatbuffers::VectorLength(list)) DamagedTables();
  return list->Get(index);
}

inline std::string_view ViewOf(const flatbuffers::String* text) {
  return text ? std::string_view(text->c_str(), text->size()) : "";
}

inline size_t CountOf(const tables::Strings& strings) { return strings.ends()->size(); }
std::string_view StringAt(const tables::Strings& strings, size_t index);
// The count if it is not among them. They ascend.
size_t IndexOf(const tables::Strings& strings, std::string_view wanted);

uint16_t ValueAt(const tables::Ranges& ranges, int32_t code);

// Of `count` ascending strings, visits those that `text` begins with, the shortest first: visit(index, size).
template <typename StringOf, typename Visit>
void ForEachPrefix(size_t count, const StringOf& string_of, std::string_view text, const Visit& visit) {
  // Real tokens are far shorter. It keeps crafted ones from making the work quadratic.
  constexpr size_t kMaxTokenSize = 1024;
  size_t low = 0, high = count;
  for (size_t size = 1; size <= std::min(text.size(), kMaxTokenSize) && low < high; ++size) {
    const int byte = static_cast<uint8_t>(text[size - 1]);
    const auto first_from = [&](int wanted) {
      size_t begin = low;
      for (size_t end = high; begin < end;) {
        const size_t middle = (begin + end) / 2;
        const std::string_view string = string_of(middle);
        (string.size() < size || static_cast<uint8_t>(string[size - 1]) < wanted) ? begin = middle + 1 : end = middle;
      }
      return begin;
    };
    low = first_from(byte);
    high = first_from(byte + 1);
    if (low < high && string_of(low).size() == size) visit(low, size);
  }
}

}  // namespace linnet::text

#endif  // RUNTIME_EXTRAS_TEXT_TABLES_H_
