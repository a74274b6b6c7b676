#include "converter/check/judge.h"

#include <cmath>
#include <sstream>

#include "converter/ir/hash.h"

namespace linnet::converter {
namespace {

constexpr double kTolerance = 1e-4;
// A fused call skips the roundings to float16 and the like between its nodes.
constexpr double kNarrowTolerance = 2e-2;
// Some 100 units in the last place of a float32: more than a kernel's rounding, and far less than any fault.
constexpr double kPerturbation = 0x1p-17;
// For work that only a mismatch causes. A few times any sensible budget.
constexpr double kAmpleWork = 1e11;

std::optional<size_t> IdOf(const Value& value) {
  const std::optional<SourceTensor>& source_tensor = value->source_tensor;
  return source_tensor ? std::optional(source_tensor->id) : std::nullopt;
}

// The values of a main graph by the ids of their source tensors.
std::unordered_map<size_t, Value> BySourceTensor(const Graph& graph) {
  std::unordered_map<size_t, Value> values;
  for (const Node& node : graph.nodes()) {
    for (const Value& output : node.outputs) {
      if (const std::optional<size_t> id = IdOf(output)) values.emplace(*id, output);
    }
  }
  return values;
}

// Equal for calls that are likely to take the same path through the same kernel.
uint64_t KindOf(const Subject& subject) {
  const Node* node = subject.finished->producer;
  if (!node || subject.results.empty()) return 0;
  const nnacl::Tensor& result = subject.results[0].tensor;
  uint64_t kind = Mix(node->type, HashBytes(result.shape_, result.rank() * sizeof(int64_t)));
  for (const Value& input : node->inputs())
    kind = Mix(kind, input.is_constant() ? input.tensor().count() : input ? -1 : -2);
  return kind;
}

std::string Describe(const Arrays& results) {
  return results.size() == 1 ? ToString(Value(results[0]).type()) : StrCat("a list of ", results.size());
}

std::string DescribeFault(const Subject& subject, const Interpreter& reference, const Expectation& expectation) {
  Origin origin;
  std::for_each(reference.nodes().rbegin(), reference.nodes().rend(),
                [&](const Node* node) { origin.Merge(node->origin); });
  std::ranges::reverse(origin.sources);
  std::ostringstream text;
  text << "the result of " << (origin.sources.empty() ? Quoted(subject.plain->name) : ToString(origin));
  const double error = expectation.ErrorOf(subject.results);
  if (!SameShapes(subject.results, expectation.plain)) {
    text << " is " << Describe(subject.results) << ", and should be " << Describe(expectation.plain);
  } else if (std::isinf(error)) {
    text << " has wrong elements";
  } else {
    text.precision(2);
    text << " has a relative error of " << error;
  }
  return text.str();
}

}  // namespace

const Pass* History::FirstWrongPass(const std::function<bool(const Graph&)>& is_right) const {
  const std::unique_ptr<Graph> graph = Clone(plain);
  for (const Pass& pass : passes) {
    RunPass(pass, *graph);
    try {
      if (!is_right(*graph)) return &pass;
    } catch (const Failure&) {
      return &pass;
    } catch (const OverBudget&) {
      return &pass;
    }
  }
  return nullptr;
}

void FailCheck(const std::string& fault, const std::string& culprit) {
  throw Failure(Code::kInternal,
                StrCat("the self-check failed: ", fault, ". The cause is ", culprit,
                       ". This is a fault in Linnet; please report it. --no-check writes the file regardless"));
}

Known KnownInputs(const Arrays& inputs) {
  return [&inputs](const Value& value) {
    const size_t id = IdOf(value).value_or(inputs.size());
    return id < inputs.size() ? std::optional(inputs[id]) : std::nullopt;
  };
}

Judge::Judge(const History& history, const Arrays& inputs, Observations observations)
    : history_(history), inputs_(inputs), shapes_(history.plain, inputs), observations_(std::move(observations)) {
  // The observer cannot tell outputs by their names, and other tensors may be computed from them.
  for (size_t i = 0; i < history.plain.outputs().size(); ++i) {
    const Value& output = history.plain.outputs()[i];
    if (!output->producer || output.dtype() == DataType_Handle || observations_.outputs[i].size() != 1) continue;
    observations_.observed.try_emplace(IdOf(output).value_or(0), ObservedTensor{{}, observations_.outputs[i][0]});
  }
  // Shape arithmetic is gone from the finished graph, so subjects would have to follow it back to the inputs.
  for (const Node& node : history.plain.nodes()) {
    const Array* sizes = node.type == PrimType_Shape ? shapes_.Find(node.output()) : nullptr;
    if (sizes && sizes->tensor.data_)
      observations_.observed.try_emplace(IdOf(node.output()).value_or(0), ObservedTensor{{}, *sizes});
  }
}

std::vector<Subject> Judge::Subjects() const {
  std::vector<Subject> subjects;
  const std::unordered_map<size_t, Value> plain = BySourceTensor(history_.plain);
  for (const auto& [id, observation] : observations_.observed) {
    if (observation.value && plain.contains(id))
      subjects.push_back({plain.at(id), observation.value, {observation.array}});
  }
  for (size_t i = 0; i < observations_.outputs.size(); ++i) {
    subjects.push_back({history_.plain.outputs()[i], history_.finished.outputs()[i], observations_.outputs[i], i});
  }
  std::unordered_map<uint64_t, size_t> seen;
  std::vector<std::vector<Subject>> rounds;
  for (Subject& subject : subjects) {
    const size_t round = seen[KindOf(subject)]++;
    if (round == rounds.size()) rounds.emplace_back();
    rounds[round].push_back(std::move(subject));
  }
  subjects.clear();
  for (std::vector<Subject>& round : rounds) std::ranges::move(round, std::back_inserter(subjects));
  return subjects;
}

Known Judge::KnownBesides(const Subject& subject) const {
  return [this, own = IdOf(subject.plain)](const Value& value) -> std::optional<Array> {
    const std::optional<SourceTensor>& source_tensor = value->source_tensor;
    if (!source_tensor || source_tensor->id < inputs_.size()) return KnownInputs(inputs_)(value);
    const auto found = observations_.observed.find(source_tensor->id);
    if (source_tensor->id == own || found == observations_.observed.end()) return std::nullopt;
    return AsSourceTensor(found->second.array, *source_tensor);
  };
}

bool Judge::AddPerturbed(const Subject& subject, const Subset* subset, Budget& budget, Expectation& expectation) const {
  // In opposite pairs, so that whatever lies next to a threshold crosses it in one of them. Random signs can
  // cancel and leave an average of bytes on its tie, so the first pair has none.
  for (const unsigned trial : {0, 1, 2, 3, 4, 5}) {
    Budget overdraft(kAmpleWork, &budget);
    Interpreter interpreter(KnownBesides(subject), overdraft);
    interpreter.Restrict(subset);
    interpreter.Perturb(trial % 2 == 0 ? kPerturbation : -kPerturbation, trial / 2);
    try {
      expectation.perturbed.push_back(interpreter.Compute(subject.plain));
    } catch (const Failure&) {
      return false;
    }
    if (!SameShapes(expectation.perturbed.back(), expectation.plain)) return false;
  }
  return true;
}

std::string Judge::Culprit(const Subject& subject, const std::function<bool(const Arrays&)>& agrees) const {
  std::vector<std::string> kernels;
  const Pass* pass = history_.FirstWrongPass([&](const Graph& graph) {
    const Value value =
        subject.output ? graph.outputs()[*subject.output] : BySourceTensor(graph)[IdOf(subject.plain).value_or(0)];
    if (!value) return true;
    // An output may have become a value with another source tensor, which must be computed here too.
    const Known others = KnownBesides(subject);
    Budget budget(kAmpleWork);
    Interpreter interpreter(
        [&](const Value& other) { return other == value && other->producer ? std::nullopt : others(other); }, budget);
    Arrays results = interpreter.Compute(value);
    if (!subject.output) results[0] = AsImported(results[0], value->source_tensor.value_or(SourceTensor()));
    kernels.clear();
    for (const Node* node : interpreter.nodes()) {
      auto [call, end] =
          observations_.kernels.equal_range(node->origin.sources.empty() ? "" : node->origin.sources[0]->name);
      for (; call != end; ++call) {
        if (std::ranges::count(kernels, call->second) == 0) kernels.push_back(call->second);
      }
    }
    return agrees(results);
  });
  if (pass) return "the pass " + Quoted(pass->name);
  std::string list;
  for (const std::string& kernel : kernels) list += StrCat(list.empty() ? "the " : " or the ", kernel);
  return list.empty() ? "the runtime" : list;
}

Verdict Judge::Examine(Subject subject, Budget& budget, double share) {
  Interpreter reference(KnownBesides(subject), budget);
  const Array* whole = shapes_.Find(subject.plain);
  const auto has_whole_shape = [&](const Arrays& results) { return whole && SameShapes(results, {*whole}); };
  const std::optional<Subset> chosen =
      has_whole_shape(subject.results)
          ? Subset::Choose(subject.plain, reference.NodesFor(subject.plain), shapes_, share)
          : std::nullopt;
  const Subset* subset = chosen ? &*chosen : nullptr;
  const auto picked = [&](const Arrays& results) {
    return subset && has_whole_shape(results) ? Arrays{subset->Pick(results[0])} : results;
  };
  reference.Restrict(subset);
  subject.results = picked(subject.results);
  Expectation expectation;
  try {
    expectation.plain = reference.Compute(subject.plain);
  } catch (const Failure&) {
    // The made-up inputs are wrong for a node that the passes found to be needless.
    return Verdict::kUndecided;
  }
  // Those that depend on data were not known in advance.
  for (const Node* node : reference.nodes()) {
    if (node->type != PrimType_Shape) continue;
    observations_.observed.try_emplace(IdOf(node->output()).value_or(0),
                                       ObservedTensor{{}, reference.Get(node->output())});
  }
  if (reference.met_random()) return Verdict::kRandom;
  const double tolerance = reference.met_narrow_float() ? kNarrowTolerance : kTolerance;
  double error = expectation.ErrorOf(subject.results);
  if (error > tolerance) {
    if (reference.met_nan() || !AddPerturbed(subject, subset, budget, expectation)) return Verdict::kUndecided;
    error = expectation.ErrorOf(subject.results);
  }
  if (error > tolerance) {
    FailCheck(DescribeFault(subject, reference, expectation), Culprit(subject, [&](const Arrays& results) {
                return expectation.ErrorOf(picked(results)) <= tolerance;
              }));
  }
  worst_error_ = std::max(worst_error_, error);
  seen_bodies_.insert(reference.bodies().begin(), reference.bodies().end());
  return Verdict::kAgrees;
}

}  // namespace linnet::converter
