// The attributes of the operators on strings, and the reading of UTF-8.
#ifndef NNACL_OPS_TEXT_TEXT_H_
#define NNACL_OPS_TEXT_TEXT_H_

#include "nnacl/core/attribute.h"

namespace nnacl {

// StringSplit. Without a delimiter it splits at runs of ASCII white space, and gives no empty parts.
inline constexpr Text kDelimiter{"delimiter"};
// Negative for no limit.
inline constexpr Int kMaxSplits{"max_splits", -1};

// MatchAutomaton and FindMatches take (x, bounds, table). The ascending `bounds` cut the code points into intervals.
// The table has a row for each state, a column for each interval, and a last column for the edge of the text. An entry
// is twice the next state, plus 1 if a match ends just before that character. A negative state ends the walk. Row 0
// gives the first state, by the character before the match.

// FindMatches passes over matches of fewer characters.
inline constexpr Int kMinLength{"min_length", 1};

inline constexpr int32_t kMaxCodePoint = 0x10FFFF;

// Takes the first character off `text`, which is not empty. A byte that is not valid UTF-8 reads as U+FFFD.
int32_t TakeCodePoint(std::string_view& text);

}  // namespace nnacl

#endif  // NNACL_OPS_TEXT_TEXT_H_
