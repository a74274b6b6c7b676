// Normalisers and pre-tokenizers.
#ifndef RUNTIME_EXTRAS_TEXT_STEPS_H_
#define RUNTIME_EXTRAS_TEXT_STEPS_H_

#include "runtime/extras/text/tables.h"

namespace linnet::text {

using Steps = flatbuffers::Vector<flatbuffers::Offset<tables::Step>>;

// What the steps make of `text`. No piece is empty. `is_first` says whether it begins the whole text.
std::vector<std::string> ApplySteps(const Steps& steps, std::string_view text, bool is_first);

}  // namespace linnet::text

#endif  // RUNTIME_EXTRAS_TEXT_STEPS_H_
