// Numbers, bytes and the names in a model as C++ text, out of which nothing can break.
#ifndef CONVERTER_EMIT_STANDALONE_TEXT_H_
#define CONVERTER_EMIT_STANDALONE_TEXT_H_

#include <span>
#include <string>
#include <vector>

#include "runtime/model/model.h"

namespace linnet::standalone {

// For a comment of either kind: printable ASCII, without anything that could end the comment or go on to the next line.
std::string CommentText(std::string_view text);

// "float32 [1,3,224,224]"
std::string TypeText(const Tensor& tensor);

std::string FloatLiteral(float number);

// One string literal a line, which compilers read many times faster than numbers.
void AppendByteLiterals(Bytes bytes, std::string& text);

std::string Joined(std::span<const std::string> parts, std::string_view separator = ", ");

// A statement as lines of at most 120 columns where it can be, broken after commas.
std::string Wrapped(std::string_view statement, size_t indent);

std::string UpperCase(std::string text);

}  // namespace linnet::standalone

#endif  // CONVERTER_EMIT_STANDALONE_TEXT_H_
