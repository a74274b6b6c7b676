#include "converter/check/check.h"

#include <deque>
#include <sstream>

#include "converter/check/branches.h"
#include "converter/check/inputs.h"
#include "converter/check/judge.h"
#include "nnacl/custom_register.h"
#include "nnacl/ops/control/custom.h"

namespace linnet::converter {
namespace {

constexpr double kBillion = 1e9;
constexpr std::string_view kRaiseBudget = "raise --check-budget";
constexpr std::string_view kGiveInputs = "give real inputs with --check-input";

CheckReport NotChecked(std::string_view reason, std::string_view advice) {
  return {.summary = StrCat("Not checked: ", reason, "; to check it, ", advice, ".")};
}

bool HasLoop(Graph& graph) {
  bool found = false;
  ForEachNode(graph, [&](const Node& node) { found = found || node.type == PrimType_Loop; });
  return found;
}

// The name of a custom operator that is not registered, or nothing.
std::string MissingOperator(Graph& graph) {
  std::string missing;
  ForEachNode(graph, [&](const Node& node) {
    const std::string_view name = node.Get(nnacl::kCustomName);
    if (node.type == PrimType_Custom && !NnaclFindCustom(name.data(), name.size())) missing = Quoted(name);
  });
  return missing;
}

// Whether a whole graph runs on the reference kernels. It gets half of what is left, and kUnsupported if that is short.
Status TryReference(const Graph& graph, const Arrays& inputs, Budget& budget) {
  Budget share(budget.left() / 2, &budget);
  try {
    Interpreter(KnownInputs(inputs), share).RunAll(graph);
    return {};
  } catch (const Failure& failure) {
    return {Code::kInvalidInput, failure.message};
  } catch (const OverBudget&) {
    return {Code::kUnsupported, ""};
  }
}

// A run that fails is Linnet's fault if the imported graph takes the same inputs.
void BlameFailedRun(const History& history, const Arrays& inputs, const Status& failure, Budget& budget) {
  const double before = budget.left();
  const bool is_too_large = failure.code() == Code::kOutOfMemory || failure.code() == Code::kOverLimit;
  if (is_too_large || !TryReference(history.plain, inputs, budget).ok()) return;
  const Pass* pass = history.FirstWrongPass([&](const Graph& graph) {
    Budget again(2 * before);
    return TryReference(graph, inputs, again).code() != Code::kInvalidInput;
  });
  FailCheck("the converted model refuses inputs that the source takes: " + failure.message(),
            pass ? "the pass " + Quoted(pass->name) : "the runtime");
}

CheckReport Compare(Judge& judge, size_t dropped, size_t bodies, Budget& budget, const Options& options) {
  const std::vector<Subject> subjects = judge.Subjects();
  CheckReport report{.comparable = subjects.size() + dropped};
  size_t undecided = 0;
  const double total = budget.left();
  // At first each gets about its share, so that a few costly ones do not crowd out the many others.
  constexpr double kMaxShares = 2;
  std::vector<Subject> unaffordable;
  for (const bool is_rationed : {true, false}) {
    const std::vector<Subject> turns = is_rationed ? subjects : std::exchange(unaffordable, {});
    for (size_t i = 0; i < turns.size(); ++i) {
      if (options.progress) options.progress("check", std::clamp(1 - budget.left() / total, 0.0, 1.0));
      const double share = budget.left() / static_cast<double>(turns.size() - i);
      Budget ration(is_rationed ? std::min(kMaxShares * share, budget.left()) : budget.left(), &budget);
      try {
        const Verdict verdict = judge.Examine(turns[i], ration, share);
        report.compared += verdict == Verdict::kAgrees;
        report.comparable -= verdict == Verdict::kRandom;
        undecided += verdict == Verdict::kUndecided;
      } catch (const OverBudget&) {
        unaffordable.push_back(turns[i]);
      }
    }
  }
  report.worst_error = judge.worst_error();
  std::ostringstream text;
  text.precision(2);
  text << "Checked " << report.compared << " of " << report.comparable << " tensors; the largest error is "
       << report.worst_error << ".";
  if (!unaffordable.empty())
    text << " " << unaffordable.size() << " did not fit the work budget; " << kRaiseBudget << ".";
  if (undecided > 0) text << " " << undecided << " met NaN or an unstable shape; " << kGiveInputs << ".";
  if (const size_t unseen = bodies - judge.seen_bodies(); unseen > 0) {
    text << " These inputs left out " << unseen << " of its branches and loop bodies; try others with --check-input.";
  }
  if (dropped > 0) text << " " << dropped << " did not fit the budget's memory; " << kRaiseBudget << ".";
  report.summary = text.str();
  return report;
}

}  // namespace

SelfCheck::SelfCheck(Model& imported, std::span<const Pass> passes, const Options& options)
    : model_(imported), passes_(passes), options_(options) {
  if (!(options.check_budget > 0)) BadOption("the check's budget must be positive");
  size_t count = 0;
  for (const Value& input : imported.graph->inputs) input->source_tensor = SourceTensor{count++};
  ForEachNode(*imported.graph, [&](const Node& node) {
    for (const Value& output : node.outputs) {
      if (output.type().format == Format_Plain) output->source_tensor = SourceTensor{count++};
    }
  });
  plain_ = Clone(*imported.graph);
}

CheckReport SelfCheck::Run() const {
  if (options_.progress) options_.progress("check", 0);
  if (const std::string missing = MissingOperator(*plain_); !missing.empty()) {
    return NotChecked(StrCat("the custom operator ", missing, " is not registered"), "load it with --plugin");
  }
  InputGuesses guesses(model_.interface.inputs, options_.check_inputs);
  Budget budget(options_.check_budget * kBillion);

  const bool may_not_end = HasLoop(*plain_);
  Status first_failure;
  bool was_too_costly = false;
  // Inputs with more tensors than can be kept get a second turn, if no smaller ones will do.
  std::deque<Arrays> second_turns;
  for (std::optional<Arrays> inputs; (inputs = guesses.Next()) || !second_turns.empty();) {
    const bool is_first_turn = inputs.has_value();
    if (!inputs) {
      inputs = std::move(second_turns.front());
      second_turns.pop_front();
    }
    const TakenPath plain(*plain_, *inputs), finished(*model_.graph, *inputs);
    const DryRun cost(finished.graph(), *inputs);
    if (cost.tuned_work() > budget.left() || cost.peak_bytes() > budget.max_bytes()) {
      was_too_costly = true;
      continue;
    }
    if (is_first_turn && cost.total_bytes() > budget.max_bytes()) {
      second_turns.push_back(std::move(*inputs));
      continue;
    }
    budget.Spend(cost.tuned_work());
    // A loop must first be seen to end.
    Status status = may_not_end ? TryReference(plain.graph(), *inputs, budget) : Status();
    if (status.code() == Code::kUnsupported) {
      return NotChecked("the model has a loop, and did not end within the work budget",
                        StrCat(kRaiseBudget, " or ", kGiveInputs));
    }
    if (status.ok()) {
      const History history{plain.graph(), passes_, finished.graph()};
      TunedRun tuned(finished.graph(), model_.interface);
      Result<Observations> observations = tuned.Run(*inputs, budget.max_bytes());
      if (observations.ok()) {
        const size_t dropped = observations->dropped;
        Judge judge(history, *inputs, std::move(*observations));
        return Compare(judge, dropped, BodyCount(*plain_) - plain.inlined_branches(), budget, options_);
      }
      status = observations.status();
      BlameFailedRun(history, *inputs, status, budget);
    }
    if (first_failure.ok()) first_failure = status;
  }
  if (first_failure.ok() && was_too_costly)
    return NotChecked("one run of the model is beyond the budget's work or memory", kRaiseBudget);
  if (first_failure.ok()) return NotChecked("an input has an unknown rank, or is too large to make up", kGiveInputs);
  if (!options_.check_inputs.empty() && guesses.all_given())
    BadOption("the model refuses the inputs for the check: ", first_failure.message());
  return NotChecked(StrCat("the model refused all made-up inputs (", first_failure.message(), ")"), kGiveInputs);
}

}  // namespace linnet::converter
