// Functions as values. They exist only while a model is imported: a call builds the body in its place.
#ifndef CONVERTER_IMPORT_COMMON_FUNCTIONS_H_
#define CONVERTER_IMPORT_COMMON_FUNCTIONS_H_

#include "converter/ir/builder.h"

namespace linnet::converter {

using Function = std::function<Values(const Values&)>;

// `function`, with its first arguments bound.
Value Partial(Function function, Values bound);

// The results of `option(i)`. A bool selector picks 0 when true and 1 when false. An integer is the index, and a run
// fails if that is not below `count`.
Values Choose(const Value& selector, int64_t count, const std::function<Values(int64_t)>& option);

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_COMMON_FUNCTIONS_H_
