#include "runtime/extras/text/tables.h"

#include <algorithm>
#include <cstring>

namespace linnet::text {

Tables::Tables(const linnet_model* model) {
  const linnet_attachment* found = nullptr;
  for (size_t i = 0; (found = linnet_model_attachment(model, i)) && std::string_view(found->name) != "linnet.text";)
    ++i;
  if (!found)
    throw Failure(LINNET_INVALID_MODEL,
                  "the model has no tokenizer; convert the publisher's folder: linnet convert FOLDER");
  if (found->size < sizeof(uint64_t) || found->size >= FLATBUFFERS_MAX_BUFFER_SIZE) DamagedTables();
  words_.resize(found->size / sizeof(uint64_t) + 1);
  std::memcpy(words_.data(), found->data, found->size);
  flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(words_.data()), found->size);
  if (!tables::VerifyTextBuffer(verifier)) DamagedTables();
}

std::string_view StringAt(const tables::Strings& strings, size_t index) {
  const size_t end = At(strings.ends(), index), begin = index == 0 ? 0 : strings.ends()->Get(index - 1);
  if (begin > end || end > strings.bytes()->size()) DamagedTables();
  return {reinterpret_cast<const char*>(strings.bytes()->data()) + begin, end - begin};
}

size_t IndexOf(const tables::Strings& strings, std::string_view wanted) {
  size_t low = 0;
  for (size_t high = CountOf(strings); low < high;) {
    const size_t middle = (low + high) / 2;
    StringAt(strings, middle) < wanted ? low = middle + 1 : high = middle;
  }
  return low < CountOf(strings) && StringAt(strings, low) == wanted ? low : CountOf(strings);
}

uint16_t ValueAt(const tables::Ranges& ranges, int32_t code) {
  const std::span starts = SpanOf(ranges.starts());
  return At(ranges.values(),
            std::ranges::upper_bound(starts, static_cast<uint32_t>(std::max(code, 0))) - starts.begin() - 1);
}

}  // namespace linnet::text
