// Takes the tensors that a caller puts into the options.
#ifndef CONVERTER_IMPORT_COMMON_GIVEN_H_
#define CONVERTER_IMPORT_COMMON_GIVEN_H_

#include "converter/ir/model.h"
#include "converter/options.h"

namespace linnet::converter {

// A constant copy, to stand for `input`. Numbers are cast to its type, and one number fills a shape that is fixed.
// Fails on a tensor that does not fit.
Value GivenValue(const linnet_tensor& given, const Port& input);

// Whether `shape` has the rank and the fixed sizes of `type`. A size of -1 fits any.
bool Fits(const Integers& shape, const Type& type);

// Fails if the options give a shape or a value for something that is none of these inputs.
void CheckInputNames(const Options& options, const std::vector<std::string_view>& inputs);

// "a", "b", "c", cut short after a few.
std::string QuotedList(const std::vector<std::string_view>& names);

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_COMMON_GIVEN_H_
