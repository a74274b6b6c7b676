#include "converter/import/folder/tokenizer.h"

#include <numeric>
#include <set>

#include "converter/import/folder/spelling.h"

namespace linnet::converter::folder {
namespace {

class TokenizerReader {
 public:
  TokenizerReader(const Json& file, tables::TokenizerT& stored) : file_(file), stored_(stored) {}

  void Read() {
    if (!model_.is_object()) Fail("it has no \"model\", so it is no tokenizer.json");
    if (const std::string version = TextAt(file_, "version", "1.0"); version != "1.0" && version != "2.0")
      Unsupported("Linnet reads the versions 1.0 and 2.0 of tokenizer.json, and not ", Quoted(version));
    ReadNormalizer(Field(file_, "normalizer"), stored_);
    ReadPieceNormalizer(Field(file_, "piece_normalizer"), stored_);
    ReadPreTokenizer(Field(file_, "pre_tokenizer"), stored_);
    if (FlagAt(model_, "byte_level")) stored_.is_byte_level = true;
    stored_.character_kinds = CharacterKinds();
    ReadAlgorithm();
    ReadVocabulary();
    ReadAddedTokens();
    StoreVocabulary();
    if (stored_.algorithm == tables::Algorithm::Bpe) ReadMerges();
    for (const Json* part : PartsOf(Field(file_, "post_processor"), "processors")) ReadPostProcessor(*part);
  }

 private:
  void ReadAlgorithm() {
    using enum tables::Algorithm;
    // Old files have no type.
    const std::string type = TextAt(model_, "type",
                                    model_.contains("merges")                     ? "BPE"
                                    : Field(model_, "vocab").is_array()           ? "Unigram"
                                    : model_.contains("max_input_chars_per_word") ? "WordPiece"
                                                                                  : "WordLevel");
    const std::map<std::string, tables::Algorithm> known{
        {"BPE", Bpe}, {"Unigram", Unigram}, {"WordPiece", WordPiece}, {"WordLevel", WordLevel}};
    if (!known.contains(type)) Unsupported("Linnet does not know the tokenizer model ", Quoted(type));
    stored_.algorithm = known.at(type);
    if (stored_.is_byte_level && stored_.algorithm != Bpe)
      Unsupported("Linnet supports ByteLevel only with BPE, and not with ", type);
    if (NumberAt(model_, "dropout", 0) != 0)
      Unsupported("Linnet does not support the dropout of merges, which is for training");
    stored_.inner_prefix = TextAt(model_, "continuing_subword_prefix", "");
    stored_.final_suffix = TextAt(model_, "end_of_word_suffix", "");
    stored_.fuses_unknown = FlagAt(model_, "fuse_unk");
    stored_.takes_whole_words = FlagAt(model_, "ignore_merges");
    if (stored_.algorithm == WordPiece)
      stored_.max_word_length = std::clamp<double>(NumberAt(model_, "max_input_chars_per_word"), 0, UINT32_MAX);
  }

  void SetToken(int32_t id, const std::string& token) {
    tokens_.resize(std::max<size_t>(tokens_.size(), id + 1));
    tokens_[id] = token;
  }

  int32_t Find(const std::string& token) const {
    const auto found = ids_.find(token);
    return found == ids_.end() ? -1 : found->second;
  }

  void ReadVocabulary() {
    // `tokenizers` scores an unknown character so far below the rarest token.
    constexpr double kUnknownPenalty = 10;
    const Json& vocabulary = model_.at("vocab");
    if (stored_.algorithm != tables::Algorithm::Unigram) {
      for (const auto& [token, id] : vocabulary.get_ref<const Json::object_t&>())
        SetToken(ids_[token] = IdOf(id), token);
      if (!Field(model_, "unk_token").is_null()) stored_.unknown_id = Find(TextAt(model_, "unk_token"));
      return;
    }
    std::vector<double> scores;
    for (const Json& entry : vocabulary) {
      const std::string token = entry.at(0).get<std::string>();
      SetToken(ids_[token] = static_cast<int32_t>(scores.size()), token);
      scores.push_back(entry.at(1).get<double>());
    }
    if (scores.empty()) Fail("its vocabulary is empty");
    const auto* bytes = reinterpret_cast<const uint8_t*>(scores.data());
    stored_.scores.assign(bytes, bytes + scores.size() * sizeof(double));
    stored_.unknown_score = std::ranges::min(scores) - kUnknownPenalty;
    if (const Json& unknown = Field(model_, "unk_id"); !unknown.is_null()) stored_.unknown_id = IdOf(unknown);
  }

  void ReadAddedTokens() {
    for (const Json& entry : Field(file_, "added_tokens")) {
      tables::AddedTokenT& token = *stored_.added.emplace_back(std::make_unique<tables::AddedTokenT>());
      token.text = TextAt(entry, "content");
      const int32_t id = ids_.contains(token.text) ? Find(token.text) : IdOf(Field(entry, "id"));
      token.id = id;
      token.is_special = FlagAt(entry, "special");
      token.is_normalized = FlagAt(entry, "normalized");
      token.is_single_word = FlagAt(entry, "single_word");
      token.takes_spaces_before = FlagAt(entry, "lstrip");
      token.takes_spaces_after = FlagAt(entry, "rstrip");
      SetToken(id, token.text);
      if (token.is_special) special_ids_.insert(id);
    }
  }

  // No text spells a special token, so that a user's stays text even if the normaliser makes it look like one.
  void StoreVocabulary() {
    std::vector<std::string> strings = tokens_;
    const bool falls_back = FlagAt(model_, "byte_fallback");
    if (stored_.is_byte_level || falls_back) stored_.byte_ids.assign(UINT8_MAX + 1, -1);
    for (int byte = 0; falls_back && !stored_.is_byte_level && byte <= UINT8_MAX; ++byte)
      stored_.byte_ids[byte] = Find(ByteToken(byte));
    std::map<std::string, int32_t> spelt;
    for (const auto& [token, id] : ids_) {
      const std::optional<std::string> bytes = stored_.is_byte_level ? BytesOfLetters(token) : token;
      if (!bytes || token != tokens_[id]) continue;
      strings[id] = *bytes;
      if (stored_.is_byte_level && bytes->size() == 1) stored_.byte_ids[static_cast<uint8_t>(bytes->front())] = id;
      if (!special_ids_.contains(id)) spelt[*bytes] = id;
    }
    for (const auto& [text, id] : spelt) stored_.sorted_ids.push_back(id);
    stored_.vocabulary = StoredStrings(strings);
    stored_.first_token = Decode(Field(file_, "decoder"), tokens_);
    if (tokens_ != strings) stored_.decoded = StoredStrings(tokens_);
  }

  void ReadMerges() {
    // From the left and the right id to the rank and the result.
    std::map<std::pair<int32_t, int32_t>, std::pair<uint32_t, int32_t>> merges;
    uint32_t rank = 0;
    for (const Json& merge : model_.at("merges")) {
      const std::string first = (merge.is_string() ? merge : merge.at(0)).get<std::string>();
      if (merge.is_string() && first.starts_with("#version")) continue;
      const std::string left = merge.is_string() ? first.substr(0, first.find(' ')) : first;
      const std::string right = merge.is_string() ? first.substr(first.find(' ') + 1) : merge.at(1).get<std::string>();
      const int32_t result = Find(left + right.substr(std::min(stored_.inner_prefix.size(), right.size())));
      if (std::min({Find(left), Find(right), result}) < 0)
        Fail("it merges ", Quoted(left), " and ", Quoted(right), ", which its vocabulary lacks");
      if (!special_ids_.contains(result)) merges[{Find(left), Find(right)}] = {rank++, result};
    }
    stored_.merge_ends.resize(tokens_.size());
    for (const auto& [pair, merged] : merges) {
      ++stored_.merge_ends[pair.first];
      stored_.merge_rights.push_back(pair.second);
      stored_.merge_ranks.push_back(merged.first);
      stored_.merge_results.push_back(merged.second);
    }
    std::partial_sum(stored_.merge_ends.begin(), stored_.merge_ends.end(), stored_.merge_ends.begin());
  }

  void ReadPostProcessor(const Json& part) {
    const std::string type = TextAt(part, "type");
    std::vector<int32_t> before, after;
    if (type == "BertProcessing" || type == "RobertaProcessing") {
      before = {IdOf(part.at("cls").at(1))};
      after = {IdOf(part.at("sep").at(1))};
    } else if (type == "TemplateProcessing") {
      int texts = 0;
      for (const Json& piece : part.at("single")) {
        if (piece.contains("Sequence") || piece.contains("seq")) {
          ++texts;
          continue;
        }
        const Json& token =
            piece.contains("ids") ? piece : part.at("special_tokens").at(TextAt(piece.at("SpecialToken"), "id"));
        std::ranges::copy(IdsOf(token.at("ids")), std::back_inserter(texts == 0 ? before : after));
      }
      if (texts != 1) Unsupported("its TemplateProcessing does not have the text just once");
    } else if (type != "ByteLevel") {
      Unsupported("Linnet does not know the post-processor ", Quoted(type));
    }
    stored_.ids_before.insert(stored_.ids_before.begin(), before.begin(), before.end());
    stored_.ids_after.insert(stored_.ids_after.end(), after.begin(), after.end());
  }

  const Json& file_;
  const Json& model_ = Field(file_, "model");
  tables::TokenizerT& stored_;
  // Of the model, without the added tokens.
  std::unordered_map<std::string, int32_t> ids_;
  std::vector<std::string> tokens_;
  std::set<int32_t> special_ids_;
};

}  // namespace

std::unique_ptr<tables::TokenizerT> ReadTokenizer(const Path& path) {
  const Json file = ReadJson(path);
  auto stored = std::make_unique<tables::TokenizerT>();
  Reading(path, [&] { TokenizerReader(file, *stored).Read(); });
  return stored;
}

}  // namespace linnet::converter::folder
