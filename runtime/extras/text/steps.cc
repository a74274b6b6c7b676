#include "runtime/extras/text/steps.h"

#include <algorithm>
#include <unordered_set>

#include "runtime/extras/text/utf8.h"

namespace linnet::text {
namespace {

using tables::StepKind;

// A part of a text, which a pattern matches or passes over.
struct Segment {
  size_t begin, end;
  bool matches;
};

// The matches from left to right, and what lies between them.
std::vector<Segment> Scan(const tables::Automaton& automaton, std::string_view text) {
  const size_t columns = automaton.columns(), edge = columns - 1;
  const auto entry = [&](size_t state, size_t column) { return At(automaton.entries(), state * columns + column); };
  // The states in which earlier walks entered each block of the text. Those that a later walk can reach lie beyond the
  // earlier one's match, so in the same state it would find nothing either. That keeps the time linear.
  constexpr size_t kBlockSize = 16;
  std::unordered_set<uint64_t> visited;
  std::vector<Segment> segments;
  size_t done = 0, before = edge;
  for (size_t start = 0; start < text.size();) {
    size_t end = start;
    for (size_t at = start, state = entry(0, before) / 2; state != 0;) {
      const Character next = at < text.size() ? FirstCharacter(text.substr(at)) : Character{};
      const uint16_t found = entry(state, at < text.size() ? ValueAt(*automaton.classes(), next.code) : edge);
      if (found % 2 != 0) end = at;
      state = at < text.size() ? found / 2 : 0;
      at += next.size;
      if (state != 0 && at % kBlockSize < next.size && !visited.insert(uint64_t{at} << 16 | state).second) break;
    }
    if (end > start) {
      if (done < start) segments.push_back({done, start, false});
      segments.push_back({start, done = end, true});
    }
    start = end > start ? end : start + FirstCharacter(text.substr(start)).size;
    before = ValueAt(*automaton.classes(), LastCharacter(text.substr(0, start)).code);
  }
  if (done < text.size()) segments.push_back({done, text.size(), false});
  return segments;
}

void Split(const tables::Step& step, std::string_view text, std::vector<std::string>& pieces) {
  using enum tables::Delimiters;
  std::vector<Segment> segments = Scan(Required(step.pattern()), text);
  for (Segment& segment : segments) segment.matches ^= step.inverts();
  for (size_t i = 0; i < segments.size(); ++i) {
    const auto [begin, end, is_delimiter] = segments[i];
    if (is_delimiter && step.delimiters() == Removed) continue;
    const bool follows_delimiter = i > 0 && segments[i - 1].matches;
    const bool joins = (step.delimiters() == MergedWithPrevious && is_delimiter && !follows_delimiter) ||
                       (step.delimiters() == MergedWithNext && !is_delimiter && follows_delimiter) ||
                       (step.delimiters() == Contiguous && is_delimiter == follows_delimiter);
    (joins && i > 0 ? pieces.back() : pieces.emplace_back()) += text.substr(begin, end - begin);
  }
}

// A text that the steps are making. Crafted tables could double it with each.
class Output {
 public:
  explicit Output(size_t limit) : limit_(limit) {}

  void operator+=(std::string_view more) {
    if (more.size() > limit_ - text.size()) DamagedTables();
    text += more;
  }

  std::string text;

 private:
  size_t limit_;
};

// Whether `key` has a replacement, which it then appends.
bool AppendMapped(const tables::Step& step, std::string_view key, Output& output) {
  const size_t index = IndexOf(Required(step.keys()), key);
  if (index < CountOf(*step.keys())) output += StringAt(Required(step.values()), index);
  return index < CountOf(*step.keys());
}

void Map(const tables::Step& step, std::string_view text, Output& output) {
  for (size_t size = 0; !text.empty(); text.remove_prefix(size)) {
    size = FirstCharacter(text).size;
    if (!AppendMapped(step, text.substr(0, size), output)) output += text.substr(0, size);
  }
}

size_t ClusterSize(const tables::Step& step, std::string_view text) {
  constexpr size_t kClasses = 32;
  size_t size = 0;
  for (size_t before = 0; size < text.size();) {
    const Character next = FirstCharacter(text.substr(size));
    const size_t own = ValueAt(Required(step.classes()), next.code);
    if (size > 0 && At(step.breaks(), before * kClasses + own) != 0) break;
    size += next.size;
    before = own;
  }
  return size;
}

void MapClusters(const tables::Step& step, std::string_view text, Output& output) {
  constexpr size_t kMaxMappedCluster = 5;
  for (size_t size = 0; !text.empty(); text.remove_prefix(size)) {
    size = ClusterSize(step, text);
    bool is_mapped = false;
    for (size_t prefix = 1; !is_mapped && prefix <= size && size <= kMaxMappedCluster; ++prefix)
      is_mapped = AppendMapped(step, text.substr(0, prefix), output);
    if (!is_mapped) Map(step, text.substr(0, size), output);
  }
}

struct Marked {
  std::string_view text;
  uint16_t combining_class;
};

std::vector<Marked> WithClasses(const tables::Step& step, std::string_view text) {
  std::vector<Marked> characters;
  while (!text.empty()) {
    const auto [code, size] = FirstCharacter(text);
    characters.push_back({text.substr(0, size), ValueAt(Required(step.classes()), code)});
    text.remove_prefix(size);
  }
  return characters;
}

void Reorder(const tables::Step& step, std::string_view text, Output& output) {
  std::vector<Marked> characters = WithClasses(step, text);
  for (auto first = characters.begin(); first != characters.end();) {
    const auto end =
        std::find_if(first + 1, characters.end(), [](const Marked& next) { return next.combining_class == 0; });
    if (end - first > 1) std::ranges::stable_sort(first, end, {}, &Marked::combining_class);
    first = end;
  }
  for (const Marked& character : characters) output += character.text;
}

void Compose(const tables::Step& step, std::string_view text, Output& output) {
  // The latest starter, and the marks after it that have not joined it.
  std::string starter, marks;
  uint16_t last_class = 0;
  for (const auto& [character, own_class] : WithClasses(step, text)) {
    const bool may_join = !starter.empty() && (marks.empty() || last_class < own_class);
    const size_t index = may_join ? IndexOf(Required(step.keys()), starter + std::string(character)) : SIZE_MAX;
    if (may_join && index < CountOf(*step.keys())) {
      starter = StringAt(Required(step.values()), index).substr(0, sizeof(int32_t));
    } else if (own_class == 0) {
      output += std::exchange(starter, character) + std::exchange(marks, "");
    } else {
      marks += character;
      last_class = own_class;
    }
  }
  output += starter + marks;
}

void Rewrite(const tables::Step& step, std::string_view text, bool is_first, Output& output) {
  const std::string_view own = ViewOf(step.text());
  switch (step.kind()) {
    case StepKind::Map:
      return Map(step, text, output);
    case StepKind::MapClusters:
      return MapClusters(step, text, output);
    case StepKind::Reorder:
      return Reorder(step, text, output);
    case StepKind::Compose:
      return Compose(step, text, output);
    case StepKind::Replace:
    case StepKind::Surround:
      for (const auto& [begin, end, matches] : Scan(Required(step.pattern()), text)) {
        if (matches) output += own;
        if (!matches || step.kind() == StepKind::Surround) output += text.substr(begin, end - begin);
        if (matches && step.kind() == StepKind::Surround) output += own;
      }
      return;
    case StepKind::Prepend:
    case StepKind::EnsurePrefix:
    case StepKind::EnsureFirstPrefix:
      if (step.kind() == StepKind::Prepend ||
          (!text.starts_with(own) && (is_first || step.kind() == StepKind::EnsurePrefix)))
        output += own;
      return output += text;
    default:
      throw Failure(LINNET_UNSUPPORTED, "the model's tokenizer needs a newer version of Linnet");
  }
}

}  // namespace

std::vector<std::string> ApplySteps(const Steps& steps, std::string_view text, bool is_first) {
  // One character decomposes to at most 18, and a marker of three bytes may go before each.
  constexpr size_t kMaxGrowth = 64, kMaxSteps = 64;
  if (steps.size() > kMaxSteps) DamagedTables();
  std::vector<std::string> pieces(text.empty() ? 0 : 1, std::string(text));
  for (const tables::Step* step : steps) {
    std::vector<std::string> results;
    size_t room = kMaxGrowth * (text.size() + 1);
    for (const std::string& piece : pieces) {
      if (step->kind() == StepKind::Split) {
        Split(*step, piece, results);
        continue;
      }
      Output output(room);
      Rewrite(*step, piece, is_first && &piece == pieces.data(), output);
      room -= output.text.size();
      if (!output.text.empty()) results.push_back(std::move(output.text));
    }
    // Only what the text begins with is first, and not what comes after a delimiter that was removed.
    if (step->kind() == StepKind::Split && !results.empty()) is_first = is_first && pieces[0].starts_with(results[0]);
    pieces = std::move(results);
  }
  return pieces;
}

}  // namespace linnet::text
