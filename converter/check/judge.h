// Compares what a tuned run computed with the imported graph, and finds who is to blame for a difference.
#ifndef CONVERTER_CHECK_JUDGE_H_
#define CONVERTER_CHECK_JUDGE_H_

#include "converter/check/compare.h"
#include "converter/check/interpreter.h"
#include "converter/check/tuned_run.h"
#include "converter/passes/passes.h"

namespace linnet::converter {

// The imported graph, and how the finished one came from it.
struct History {
  // The first pass after which `is_right` no longer holds or fails; null if there is none. It runs them all again.
  const Pass* FirstWrongPass(const std::function<bool(const Graph&)>& is_right) const;

  Graph& plain;
  std::span<const Pass> passes;
  const Graph& finished;
};

// Ends the conversion. `culprit` is "the pass ..." or "the kernel ...".
[[noreturn]] void FailCheck(const std::string& fault, const std::string& culprit);

// The first values to get source tensors are the inputs.
Known KnownInputs(const Arrays& inputs);

// A tensor of the tuned run.
struct Subject {
  // What it should equal, in the plain graph; and itself, in the finished one.
  Value plain, finished;
  Arrays results;
  // Its place among the outputs, if it is one.
  std::optional<size_t> output;
};

enum class Verdict {
  kAgrees,
  // There is nothing to compare it with.
  kRandom,
  // It differs, but NaN went into it, or rounding alone can change its shape.
  kUndecided,
};

class Judge {
 public:
  Judge(const History& history, const Arrays& inputs, Observations observations);

  // One of each kind comes first, so that a budget that runs out has seen the most different calls.
  std::vector<Subject> Subjects() const;
  // Fails on a mismatch, and throws OverBudget. Where the whole would take over `share` operations, it compares a
  // subset.
  Verdict Examine(Subject subject, Budget& budget, double share);
  double worst_error() const { return worst_error_; }
  // The branches and loop bodies that a comparison has covered.
  size_t seen_bodies() const { return seen_bodies_.size(); }

 private:
  // All that the run showed, but for the subject itself.
  Known KnownBesides(const Subject& subject) const;
  // False if a trial fails or gives other shapes.
  bool AddPerturbed(const Subject& subject, const Subset* subset, Budget& budget, Expectation& expectation) const;
  std::string Culprit(const Subject& subject, const std::function<bool(const Arrays&)>& agrees) const;

  const History& history_;
  const Arrays& inputs_;
  const DryRun shapes_;
  Observations observations_;
  double worst_error_ = 0;
  std::unordered_set<const Graph*> seen_bodies_;
};

}  // namespace linnet::converter

#endif  // CONVERTER_CHECK_JUDGE_H_
