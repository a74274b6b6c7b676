// Writes messages in a model's chat format.
#ifndef RUNTIME_EXTRAS_TEXT_CHAT_H_
#define RUNTIME_EXTRAS_TEXT_CHAT_H_

#include "linnet/text.h"
#include "runtime/extras/text/tokenizer.h"

namespace linnet::text {

// It ends where the assistant's answer begins. `chat` is null for a model without a template.
Prompt FormatChat(const tables::Chat* chat, std::span<const linnet_message> messages);

}  // namespace linnet::text

#endif  // RUNTIME_EXTRAS_TEXT_CHAT_H_
