// Rules of the operators that only .ms files use. Most of those are lowered before any rule is asked.

#include "converter/rules/common.h"

namespace linnet::converter {
namespace {

const RuleTable kCompatFamilyRules{
    {{PrimType_Splice}, {.shapes = OfRanks<3>}},
};

}  // namespace
}  // namespace linnet::converter
