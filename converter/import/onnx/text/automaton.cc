// Thompson's construction, and then the subset construction. A state also knows what kind of character led to it, which
// with the next character decides the anchors and word boundaries.
#include "converter/import/onnx/text/automaton.h"

#include <map>

namespace linnet::converter {
namespace {

using Kind = Regex::Kind;

// A table of 4 MB, and about a second of work.
constexpr size_t kMaxEntries = 1 << 20;
constexpr size_t kMaxSteps = 1 << 18;
constexpr int64_t kMaxWork = int64_t{1} << 24;

[[noreturn]] void TooComplex() { Unsupported("the pattern needs too large an automaton; simplify its repeats"); }

enum class Neighbour { kEdge, kNewline, kWord, kOther };

bool Holds(Kind condition, Neighbour before, Neighbour after) {
  switch (condition) {
    case Kind::kTextStart:
      return before == Neighbour::kEdge;
    case Kind::kTextEnd:
      return after == Neighbour::kEdge;
    case Kind::kLineStart:
      return before <= Neighbour::kNewline;
    case Kind::kLineEnd:
      return after <= Neighbour::kNewline;
    case Kind::kWordBoundary:
    case Kind::kNoWordBoundary:
      return ((before == Neighbour::kWord) != (after == Neighbour::kWord)) == (condition == Kind::kWordBoundary);
    default:
      return true;
  }
}

class Compiler {
 public:
  // With `keeps_order`, a state lists its steps by preference, and drops those that come after a match.
  Compiler(const Regex& regex, bool keeps_order)
      : keeps_order_(keeps_order), start_(Compile(regex, kAccept)), visited_(steps_.size()) {
    FindBounds();
  }

  // A column for each range of characters.
  Automaton BuildAutomaton() {
    std::vector<int32_t> samples{0};
    samples.insert(samples.end(), bounds_.begin(), bounds_.end());
    samples.push_back(kEdge);
    const std::vector<int32_t> table = Table(samples);
    return {Constant(DataType_Int32, {std::ssize(bounds_)}, bounds_.data()),
            Constant(DataType_Int32, {std::ssize(states_) + 1, std::ssize(samples)}, table.data())};
  }

  // Unicode's classes have thousands of ranges, so those that no step tells apart share a column.
  Scanner BuildScanner() {
    Scanner scanner;
    std::vector<int32_t> samples;
    std::map<std::vector<bool>, size_t> columns;
    if (bounds_.empty() || bounds_[0] != 0) bounds_.insert(bounds_.begin(), 0);
    for (const int32_t start : bounds_) {
      Spend(steps_.size());
      std::vector<bool> members{has_conditions_ && start == '\n'};
      for (const Step& step : steps_) members.push_back(step.characters && step.characters->Contains(start));
      const auto [column, is_new] = columns.try_emplace(std::move(members), samples.size());
      if (is_new) samples.push_back(start);
      scanner.starts.push_back(start);
      scanner.classes.push_back(column->second);
    }
    samples.push_back(kEdge);
    scanner.columns = samples.size();
    for (const int32_t entry : Table(samples)) scanner.entries.push_back(entry < 0 ? entry & 1 : entry);
    if (std::max(2 * states_.size() + 1, samples.size()) > UINT16_MAX) TooComplex();
    for (size_t before = 0; before < samples.size(); ++before) {
      const auto first_row =
          std::span(scanner.entries).subspan(scanner.entries[before] / 2 * samples.size(), samples.size());
      if (std::ranges::any_of(first_row, [](uint16_t entry) { return entry % 2 != 0; }))
        Unsupported("Linnet does not support a pattern that matches the empty text");
    }
    return scanner;
  }

 private:
  // In the place of a character.
  static constexpr int32_t kEdge = -1;

  // It takes a character, tests a condition, or just forks.
  struct Step {
    Kind kind = Kind::kChoice;
    std::vector<int> next;
    const CodeSet* characters = nullptr;
  };
  using Steps = std::vector<int>;
  using State = std::pair<Steps, Neighbour>;
  static constexpr int kAccept = 0;

  void Spend(size_t work) {
    work_ += static_cast<int64_t>(work);
    if (work_ > kMaxWork || steps_.size() > kMaxSteps) TooComplex();
  }

  int Add(Step step) {
    steps_.push_back(std::move(step));
    return static_cast<int>(steps_.size()) - 1;
  }

  // All characters of a column behave as its sample does.
  std::vector<int32_t> Table(const std::vector<int32_t>& samples) {
    std::vector<int32_t> table;
    for (const int32_t sample : samples) table.push_back(2 * RowOf({start_}, NeighbourOf(sample)));
    // The list grows as it is worked through.
    for (size_t done = 0; done < states_.size();) {
      if (states_.size() * samples.size() > kMaxEntries) TooComplex();
      const State& state = *states_[done++];
      std::map<Neighbour, Steps> reached;
      for (const int32_t sample : samples) {
        const auto [entry, is_new] = reached.try_emplace(NeighbourOf(sample));
        if (is_new || looks_ahead_) entry->second = Reach(state, sample);
        const bool accepts = std::ranges::count(entry->second, kAccept) > 0;
        table.push_back(2 * RowOf(Advance(entry->second, sample), entry->first) + (accepts ? 1 : 0));
      }
    }
    return table;
  }

  // Returns the step from which matching `regex` leads to `next`.
  int Compile(const Regex& regex, int next) {
    Spend(1);
    if (regex.kind == Kind::kRepeat) return CompileRepeat(regex, next);
    if (regex.kind == Kind::kSequence) {
      for (size_t i = regex.parts.size(); i-- > 0;) next = Compile(regex.parts[i], next);
      return next;
    }
    if (regex.kind != Kind::kChoice) return Add({regex.kind, {next}, &regex.characters});
    Step fork;
    for (const Regex& part : regex.parts) fork.next.push_back(Compile(part, next));
    return Add(std::move(fork));
  }

  int CompileRepeat(const Regex& regex, int exit) {
    const Regex& part = regex.parts[0];
    const auto either = [&](int again) { return regex.is_lazy ? Steps{exit, again} : Steps{again, exit}; };
    int next = exit;
    if (regex.most == Regex::kUnbounded) {
      next = Add({});
      const int again = Compile(part, next);
      steps_[next].next = either(again);
    }
    for (int i = regex.least; i < regex.most; ++i) next = Add({.next = either(Compile(part, next))});
    for (int i = 0; i < regex.least; ++i) next = Compile(part, next);
    return next;
  }

  void FindBounds() {
    const auto cut_at = [&](const CodeSet& set) {
      Spend(set.ranges().size());
      for (const auto& [first, last] : set.ranges()) bounds_.insert(bounds_.end(), {first, last + 1});
    };
    for (const Step& step : steps_) {
      if (step.characters) cut_at(*step.characters);
      looks_ahead_ = looks_ahead_ || step.kind == Kind::kAhead || step.kind == Kind::kNotAhead;
      has_conditions_ = has_conditions_ || step.kind > Kind::kNotAhead;
    }
    if (has_conditions_) {
      cut_at(word_);
      cut_at(CodeSet("\n\n"));
    }
    std::ranges::sort(bounds_);
    bounds_.erase(std::unique(bounds_.begin(), bounds_.end()), bounds_.end());
  }

  Neighbour NeighbourOf(int32_t code) const {
    if (!has_conditions_ || code < 0) return Neighbour::kEdge;
    return code == '\n' ? Neighbour::kNewline : word_.Contains(code) ? Neighbour::kWord : Neighbour::kOther;
  }

  // The steps that a state gets to without taking a character.
  Steps Reach(const State& state, int32_t next) {
    Steps reached, pending(state.first.rbegin(), state.first.rend());
    while (!pending.empty()) {
      const int index = pending.back();
      pending.pop_back();
      if (visited_[index]) continue;
      visited_[index] = true;
      reached.push_back(index);
      const Step& step = steps_[index];
      if (keeps_order_ && index == kAccept) break;
      const bool passes = step.kind == Kind::kAhead || step.kind == Kind::kNotAhead
                              ? step.characters->Contains(next) == (step.kind == Kind::kAhead)
                              : step.kind != Kind::kCharacter && Holds(step.kind, state.second, NeighbourOf(next));
      if (passes) pending.insert(pending.end(), step.next.rbegin(), step.next.rend());
    }
    for (const int index : reached) visited_[index] = false;
    return reached;
  }

  Steps Advance(const Steps& reached, int32_t code) {
    Spend(reached.size());
    Steps next;
    for (const int index : reached) {
      const Step& step = steps_[index];
      if (step.kind == Kind::kCharacter && step.characters->Contains(code)) next.push_back(step.next[0]);
    }
    if (!keeps_order_) std::ranges::sort(next);
    next.erase(std::unique(next.begin(), next.end()), next.end());
    return next;
  }

  int32_t RowOf(Steps steps, Neighbour before) {
    if (steps.empty()) return -1;
    const auto [entry, is_new] = rows_.try_emplace({std::move(steps), before}, states_.size() + 1);
    if (is_new) states_.push_back(&entry->first);
    return entry->second;
  }

  const bool keeps_order_;
  const CodeSet word_{kWordCharacters};
  int64_t work_ = 0;
  std::vector<Step> steps_{Step{}};
  int start_;
  std::vector<bool> visited_;
  bool has_conditions_ = false, looks_ahead_ = false;
  std::vector<int32_t> bounds_;
  std::map<State, int32_t> rows_;
  std::vector<const State*> states_;
};

}  // namespace

Automaton CompileAutomaton(const Regex& regex) { return Compiler(regex, false).BuildAutomaton(); }

Scanner CompileScanner(const Regex& regex) { return Compiler(regex, true).BuildScanner(); }

}  // namespace linnet::converter
