// Rules of the operators on strings.

#include "converter/rules/common.h"

namespace linnet::converter {
namespace {

// The parts of each string, and their counts.
Shapes PartsShapes(const Draft& draft) {
  Shapes shapes(draft.output_count, draft.inputs[0].shape());
  shapes[0].push_back(Dim::Unknown());
  return shapes;
}

const RuleTable kTextFamilyRules{
    {{PrimType_StringConcat}, {.shapes = BroadcastShapes}},
    {{PrimType_ReduceJoin}, {.shapes = ForAllOutputs<ReducedShape>}},
    {{PrimType_StringSplit, PrimType_FindMatches}, {.shapes = PartsShapes}},
    {{PrimType_LshProjection, PrimType_CustomExtractFeatures, PrimType_CustomPredict, PrimType_SkipGram},
     {.shapes = OfRanks<1>}},
};

}  // namespace
}  // namespace linnet::converter
