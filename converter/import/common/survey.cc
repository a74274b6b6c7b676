#include "converter/import/common/survey.h"

#include "converter/ir/failure.h"

namespace linnet::converter {
namespace {

std::string Counted(size_t count, std::string_view noun) { return StrCat(count, " ", noun, count == 1 ? "" : "s"); }

}  // namespace

std::string MissingOperators::Entry::Place() const {
  return StrCat(Counted(count, "node"), count == 1 ? ", " : ", first ", Quoted(first_node));
}

void MissingOperators::Add(std::string_view op, std::string_view node, std::string_view advice) {
  ++entries_.try_emplace(Visible(op), Entry{std::string(node), std::string(advice)}).first->second.count;
}

void MissingOperators::FailIfAny() const {
  if (entries_.empty()) return;
  size_t name_width = 0, place_width = 0;
  for (const auto& [name, entry] : entries_) {
    name_width = std::max(name_width, name.size());
    place_width = std::max(place_width, entry.Place().size());
  }
  const auto padded = [](const std::string& text, size_t width) {
    return text + std::string(width + 3 - text.size(), ' ');
  };
  std::string list;
  for (const auto& [name, entry] : entries_)
    list += StrCat("\n  ", padded(name, name_width), padded(entry.Place(), place_width), entry.advice);
  Unsupported("it uses ", Counted(entries_.size(), "operator"), " that Linnet cannot convert", list);
}

}  // namespace linnet::converter
