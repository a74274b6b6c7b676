#include "converter/import/onnx/any_rank.h"

#include "converter/ir/operands.h"

namespace linnet::converter {
namespace {

// Each operand whose rank is tested multiplies the branches by nine.
constexpr int kMaxTestedOperands = 2;

Values WantedOutputs(const OnnxNode& node, const Values& outputs) {
  Values wanted;
  for (size_t i = 0; i < node.output_count(); ++i) {
    if (!node.wants_output(i)) continue;
    if (i >= outputs.size() || !outputs[i]) Unsupported("Linnet cannot compute its output ", i);
    wanted.push_back(outputs[i]);
  }
  return wanted;
}

// The Ifs on the rank of one input.
struct RankBranches {
  // The outputs that the node wants, where the input has this rank or a higher one. A rank that the importer refuses
  // is an invalid branch, which If turns into an error of the runs that take it.
  Values From(int rank);

  const OnnxNode& node;
  const Importer& importer;
  size_t input;
  int tested_operands;
  // Why the lowest rank that could be right is not supported.
  std::optional<Failure> refusal;
};

Values ImportTestingRanks(const OnnxNode& node, const Importer& importer, int tested_operands) {
  try {
    OnnxNode attempt = node;
    Values outputs = importer.Apply(attempt);
    attempt.CheckAllAttributesRead();
    return outputs;
  } catch (const Failure& refusal) {
    const auto is_unknown = [](const Value& x) { return x && !x.has_rank() && x.dtype() != DataType_Handle; };
    const auto input = static_cast<size_t>(std::ranges::find_if(node.inputs(), is_unknown) - node.inputs().begin());
    // Importing for training registers weights, which must happen once.
    if (input == node.inputs().size() || tested_operands == kMaxTestedOperands || node.trainables()) throw;
    // One that names a node comes from within a body.
    if (refusal.code != Code::kUnsupported || refusal.located) throw;
    RankBranches branches{node, importer, input, tested_operands + 1};
    try {
      Values outputs = branches.From(0);
      for (size_t i = 0; i < node.output_count(); ++i) {
        if (!node.wants_output(i)) outputs.emplace(outputs.begin() + static_cast<ptrdiff_t>(i));
      }
      return outputs;
    } catch (const Failure&) {
      throw branches.refusal.value_or(refusal);
    }
  }
}

Values RankBranches::From(int rank) {
  if (rank > nnacl::kMaxRank) Fail("its operand has a rank that it does not take");
  const auto with_this_rank = [&] {
    OnnxNode ranked = node;
    ranked.SetInput(input, WithRank(node.input(input), rank));
    try {
      return WantedOutputs(node, ImportTestingRanks(ranked, importer, tested_operands));
    } catch (const Failure& failure) {
      if (!refusal && failure.code == Code::kUnsupported) refusal = failure;
      Fail(failure.message);
    }
  };
  return If(Equal(RankOf(node.input(input)), rank), with_this_rank, [&] { return From(rank + 1); });
}

}  // namespace

Values ImportForAnyRank(const OnnxNode& node, const Importer& importer) {
  return ImportTestingRanks(node, importer, 0);
}

}  // namespace linnet::converter
