// Turns a word into tokens, by BPE, Unigram or WordPiece.
#ifndef RUNTIME_EXTRAS_TEXT_VOCABULARY_H_
#define RUNTIME_EXTRAS_TEXT_VOCABULARY_H_

#include "runtime/extras/text/tables.h"

namespace linnet::text {

using Ids = std::vector<int32_t>;

void AppendTokens(const tables::Tokenizer& tokenizer, std::string_view word, Ids& ids);

}  // namespace linnet::text

#endif  // RUNTIME_EXTRAS_TEXT_VOCABULARY_H_
