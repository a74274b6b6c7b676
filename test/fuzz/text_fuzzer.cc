// Any bytes as the text library's tables: encode, decode, and write chats.
#include "fuzz/exercise.h"
#include "fuzz/wild.h"
#include "runtime/extras/text/chat.h"
#include "runtime/extras/text/utf8.h"
#include "support/model_builder.h"

namespace linnet::fuzz {
namespace {

namespace tables = text::tables;

// The tables and the lists of sound tables. Unicode's data is most of the bytes, so a mutation picks a part first.
class Parts {
 public:
  explicit Parts(const tables::Text& root) {
    const tables::Tokenizer& tokenizer = *root.tokenizer();
    Add(&tokenizer, tokenizer.added(), tokenizer.character_kinds(), tokenizer.normalizer(), tokenizer.pre_tokenizer(),
        tokenizer.vocabulary(), tokenizer.sorted_ids(), tokenizer.byte_ids(), tokenizer.inner_prefix(),
        tokenizer.merge_ends(), tokenizer.merge_rights(), tokenizer.merge_ranks(), tokenizer.merge_results(),
        tokenizer.scores(), tokenizer.ids_before(), tokenizer.decoded());
    if (const tables::Chat* chat = root.chat()) Add(chat, chat->turns(), chat->keywords(), chat->reasoning_end());
  }

  std::vector<std::span<const uint8_t>> all;

 private:
  template <typename... Part>
  void Add(const Part*... parts) {
    ((parts ? AddOne(*parts) : void()), ...);
  }

  template <typename T>
  void AddOne(const flatbuffers::Vector<T>& list) {
    all.emplace_back(list.Data() - sizeof(uint32_t), sizeof(uint32_t) + list.size() * sizeof(T));
    if constexpr (!std::is_arithmetic_v<T>) {
      for (const auto* item : list) Add(item);
    }
  }

  template <typename Table>
  requires std::derived_from<typename Table::NativeTableType, flatbuffers::NativeTable>
  void AddOne(const Table& table) {
    const auto& fields = reinterpret_cast<const flatbuffers::Table&>(table);
    all.emplace_back(reinterpret_cast<const uint8_t*>(&table),
                     flatbuffers::ReadScalar<uint16_t>(fields.GetVTable() + 2));
    if constexpr (requires { table.ends(); }) Add(table.ends(), table.bytes());
    if constexpr (requires { table.starts(); }) Add(table.starts());
    if constexpr (requires { table.values(); }) Add(table.values());
    if constexpr (requires { table.classes(); }) Add(table.classes());
    if constexpr (requires { table.entries(); }) Add(table.entries());
    if constexpr (requires { table.keys(); }) Add(table.keys(), table.breaks(), table.pattern());
    if constexpr (requires { table.text(); }) Add(table.text());
  }
};

test::File ModelWith(Bytes stored) {
  test::ModelBuilder builder;
  const int constant = builder.Constant(DataType_UInt8, {std::ssize(stored)}, stored);
  builder.Output(constant);
  schema::AttachmentT& attachment = *builder.model().attachments.emplace_back(std::make_unique<schema::AttachmentT>());
  attachment.name = "linnet.text";
  attachment.offset = builder.graph().tensors[constant]->offset;
  attachment.size = stored.size();
  return builder.Finish();
}

std::string DrawText(Dice& dice) {
  constexpr std::array kParts{"the",
                              " and",
                              "Hello",
                              "'s",
                              " ",
                              "  ",
                              "\n",
                              "2024",
                              "?!",
                              "é",
                              "e\u0323\u0301",
                              "İ",
                              "ﬁ",
                              "한",
                              "你好",
                              "▁",
                              "🇩🇪",
                              "\u200D",
                              "<s>",
                              "[CLS]",
                              "<|im_end|>",
                              "</think>",
                              "aaaaaaaaaaaaaaaaaaaaaaaa"};
  std::string text;
  for (size_t count = dice.Below(24); count > 0; --count) text += dice.Among(kParts);
  return text;
}

// Any other exception would be an internal error of the C API.
template <typename Action>
void MayRefuse(const Action& action) {
  try {
    action();
  } catch (const text::Failure& failure) {
    Require(*failure.what() != '\0', "a refusal has a message");
  }
}

void Decode(const text::Tokenizer& tokenizer, const text::Ids& ids, Dice& dice) {
  text::Detokenizer detokenizer(tokenizer, dice.OneIn(2));
  std::string decoded;
  for (const int32_t id : ids) detokenizer.Add(id, decoded);
  for (int i = 0; i < 8; ++i) detokenizer.Add(static_cast<int32_t>(dice.Below(600)) - 2, decoded);
  detokenizer.Finish(decoded);
  for (std::string_view rest = decoded; !rest.empty(); rest.remove_prefix(text::FirstCharacter(rest).size))
    Require(text::FirstCharacter(rest).code >= 0, "a decoded text is UTF-8");
}

text::Prompt DrawChat(const tables::Chat* chat, Dice& dice) {
  constexpr std::array kRoles{"system", "user", "assistant", "user"};
  std::array<std::string, kRoles.size()> contents;
  std::vector<linnet_message> messages;
  for (size_t i = dice.Below(2), end = 2 + dice.Below(3); i < end; ++i) {
    contents[i] = DrawText(dice);
    messages.push_back({kRoles[i], {contents[i].data(), contents[i].size()}});
  }
  return text::FormatChat(chat, messages);
}

}  // namespace

void Fuzz(Bytes input) {
  Dice dice(input);
  const test::File file = ModelWith(input);
  const Owned<linnet_model> model = Load(file);
  Require(model != nullptr, StrCat("a model loads whatever its attachment is: ", linnet_last_error()));
  MayRefuse([&] {
    const text::Tables stored(model.get());
    const text::Tokenizer tokenizer(*stored->tokenizer());
    for (int i = 0; i < 2; ++i) {
      MayRefuse([&] { Decode(tokenizer, tokenizer.Encode({.text = DrawText(dice)}, true), dice); });
      MayRefuse([&] { Decode(tokenizer, tokenizer.Encode(DrawChat(stored->chat(), dice), false), dice); });
    }
  });
}

}  // namespace linnet::fuzz

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity, unsigned seed) {
  namespace tables = linnet::text::tables;
  linnet::fuzz::Dice dice(seed);
  flatbuffers::Verifier verifier(data, size);
  if (dice.OneIn(16) || !tables::VerifyTextBuffer(verifier)) return LLVMFuzzerMutate(data, size, capacity);
  const linnet::fuzz::Parts parts(*tables::GetText(data));
  const std::span part = dice.Among(parts.all);
  // The first entries are those of ASCII, which every text meets.
  const size_t begin = part.data() - data, reach = dice.OneIn(2) ? 256 : part.size();
  const size_t length = std::max(std::min(part.size(), reach), sizeof(uint64_t));
  linnet::fuzz::OverwriteNumber({data + begin, std::min(length, size - begin)}, dice);
  return size;
}
