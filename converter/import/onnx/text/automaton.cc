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
  explicit Compiler(const Regex& regex) : start_(Compile(regex, kAccept)), visited_(steps_.size()) { FindBounds(); }

  Automaton Build() {
    const size_t columns = bounds_.size() + 2;
    std::vector<int32_t> table;
    for (size_t column = 0; column < columns; ++column) table.push_back(2 * RowOf({start_}, NeighbourOf(column)));
    // The list grows as it is worked through.
    for (size_t done = 0; done < states_.size();) {
      if (states_.size() * columns > kMaxEntries) TooComplex();
      const State& state = *states_[done++];
      std::map<Neighbour, Steps> reached;
      for (size_t column = 0; column < columns; ++column) {
        const auto [entry, is_new] = reached.try_emplace(NeighbourOf(column));
        if (is_new) entry->second = Reach(state, entry->first);
        const bool accepts = std::ranges::count(entry->second, kAccept) > 0;
        table.push_back(2 * RowOf(Advance(entry->second, column), entry->first) + (accepts ? 1 : 0));
      }
    }
    return {Constant(DataType_Int32, {std::ssize(bounds_)}, bounds_.data()),
            Constant(DataType_Int32, {std::ssize(states_) + 1, static_cast<int64_t>(columns)}, table.data())};
  }

 private:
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
    int next = exit;
    if (regex.most == Regex::kUnbounded) {
      next = Add({});
      const int again = Compile(part, next);
      steps_[next].next = {again, exit};
    }
    for (int i = regex.least; i < regex.most; ++i) next = Add({.next = {Compile(part, next), exit}});
    for (int i = 0; i < regex.least; ++i) next = Compile(part, next);
    return next;
  }

  void FindBounds() {
    const auto cut_at = [&](const CodeSet& set) {
      Spend(set.ranges().size());
      for (const auto& [first, last] : set.ranges()) bounds_.insert(bounds_.end(), {first, last + 1});
    };
    for (const Step& step : steps_) {
      if (step.kind == Kind::kCharacter) cut_at(*step.characters);
      has_conditions_ = has_conditions_ || step.kind > Kind::kCharacter;
    }
    if (has_conditions_) {
      cut_at(word_);
      cut_at(CodeSet("\n\n"));
    }
    std::ranges::sort(bounds_);
    bounds_.erase(std::unique(bounds_.begin(), bounds_.end()), bounds_.end());
  }

  // All characters of a column behave alike. -1 stands for the edge of the text.
  int32_t SampleOf(size_t column) const { return column > bounds_.size() ? -1 : column == 0 ? 0 : bounds_[column - 1]; }

  Neighbour NeighbourOf(size_t column) const {
    const int32_t code = SampleOf(column);
    if (!has_conditions_ || code < 0) return Neighbour::kEdge;
    return code == '\n' ? Neighbour::kNewline : word_.Contains(code) ? Neighbour::kWord : Neighbour::kOther;
  }

  // The steps that a state gets to without taking a character.
  Steps Reach(const State& state, Neighbour after) {
    Steps reached, pending = state.first;
    while (!pending.empty()) {
      const int index = pending.back();
      pending.pop_back();
      if (visited_[index]) continue;
      visited_[index] = true;
      reached.push_back(index);
      const Step& step = steps_[index];
      if (step.kind != Kind::kCharacter && Holds(step.kind, state.second, after)) {
        pending.insert(pending.end(), step.next.begin(), step.next.end());
      }
    }
    for (const int index : reached) visited_[index] = false;
    return reached;
  }

  Steps Advance(const Steps& reached, size_t column) {
    Spend(reached.size());
    Steps next;
    for (const int index : reached) {
      const Step& step = steps_[index];
      if (step.kind == Kind::kCharacter && step.characters->Contains(SampleOf(column))) next.push_back(step.next[0]);
    }
    std::ranges::sort(next);
    next.erase(std::unique(next.begin(), next.end()), next.end());
    return next;
  }

  int32_t RowOf(Steps steps, Neighbour before) {
    if (steps.empty()) return -1;
    const auto [entry, is_new] = rows_.try_emplace({std::move(steps), before}, states_.size() + 1);
    if (is_new) states_.push_back(&entry->first);
    return entry->second;
  }

  const CodeSet word_{kWordCharacters};
  int64_t work_ = 0;
  std::vector<Step> steps_{Step{}};
  int start_;
  std::vector<bool> visited_;
  bool has_conditions_ = false;
  std::vector<int32_t> bounds_;
  std::map<State, int32_t> rows_;
  std::vector<const State*> states_;
};

}  // namespace

Automaton CompileAutomaton(const Regex& regex) { return Compiler(regex).Build(); }

}  // namespace linnet::converter
