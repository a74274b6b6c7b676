#include "converter/passes/passes.h"

namespace linnet::converter {
namespace {

constexpr Pass kPipeline[] = {
    {"simplify shapes", SimplifyShapes},
    {"merge duplicates", MergeDuplicates},
    {"pack weights", PackWeights},
};

}  // namespace

std::span<const Pass> Pipeline() { return kPipeline; }

void RunPass(const Pass& pass, Graph& graph) {
  Within([&] { return "the pass " + Quoted(pass.name); }, [&] { pass.run(graph); });
  RemoveDeadCode(graph);
}

}  // namespace linnet::converter
