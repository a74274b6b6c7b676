// Chooses the inputs and the outputs between which a model is imported.
#ifndef CONVERTER_IMPORT_COMMON_CUTTING_H_
#define CONVERTER_IMPORT_COMMON_CUTTING_H_

#include <functional>
#include <string>
#include <unordered_set>
#include <vector>

#include "converter/options.h"

namespace linnet::converter {

using Names = std::vector<std::string_view>;
using NameSet = std::unordered_set<std::string_view>;

// Skips a name that is empty or has been seen.
void AppendNew(Names& names, NameSet& seen, std::string_view name);

// Fails if the options cut the graph at a name that is no tensor of it.
void CheckCutNames(const Options& options, const std::function<bool(const std::string&)>& is_tensor);

// `own` are the model's. The inputs that the options name come first, and the outputs that they add last.
Names ChosenInputs(const Options& options, const Names& own);
Names ChosenOutputs(const Options& options, const Names& own);

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_COMMON_CUTTING_H_
