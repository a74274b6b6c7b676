#include "converter/import/folder/generation.h"

#include "converter/import/folder/spelling.h"

namespace linnet::converter::folder {
namespace {

// Of a token such as "<|de|>".
std::string CodeOf(const std::string& language) { return ReplacedAll(ReplacedAll(language, "<|", ""), "|>", ""); }

double InRange(const Json& settings, const char* name, double otherwise, int64_t low, int64_t high) {
  const double value = NumberAt(settings, name, otherwise);
  if (value < static_cast<double>(low) || value > static_cast<double>(high))
    Fail(Quoted(name), " is not from ", low, " to ", high);
  return value;
}

}  // namespace

Configuration::Configuration(const Path& folder) : folder_(folder) {
  Json config = ReadJson(folder / "config.json");
  const Json genai = ReadJson(folder / "genai_config.json"), generation = ReadJson(folder / "generation_config.json");
  if (config.is_null() && genai.is_null()) throw Failure(Code::kFile, folder.string() + ": it lacks \"config.json\"");
  // Old models have these among their sizes.
  for (const char* name : {"do_sample", "temperature", "top_k", "top_p", "repetition_penalty", "forced_decoder_ids"}) {
    if (config.is_object() && generation.is_object()) config.erase(name);
  }
  // A later one overrides.
  for (const Json& part :
       {config, Field(config, "text_config"), ReadJson(folder / "preprocessor_config.json"), generation,
        Field(genai, "model"), Field(Field(genai, "model"), "decoder"), Field(genai, "search")}) {
    for (auto entry = part.begin(); part.is_object() && entry != part.end(); ++entry) {
      if (!entry->is_null()) settings_[entry.key()] = *entry;
    }
  }
}

DecoderSizes Configuration::sizes() const {
  constexpr int64_t kMaxHeadSize = 1 << 16, kMaxMels = 256;
  DecoderSizes sizes;
  Reading(folder_, [&] {
    sizes.head_size = static_cast<int64_t>(
        InRange(settings_, settings_.contains("head_size") ? "head_size" : "head_dim", 0, 0, kMaxHeadSize));
    if (is_speech()) sizes.mel_count = static_cast<int64_t>(InRange(settings_, "num_mel_bins", 80, 1, kMaxMels));
  });
  return sizes;
}

uint32_t Configuration::Context(std::initializer_list<const char*> names) const {
  // For a model with relative positions, which names no limit.
  constexpr uint32_t kUsualContext = 2048;
  for (const char* name : names) {
    if (settings_.contains(name)) return static_cast<uint32_t>(InRange(settings_, name, 0, 2, INT32_MAX));
  }
  return kUsualContext;
}

std::unique_ptr<tables::SpeechT> Configuration::ReadSpeech(Report& report) const {
  for (const auto& [name, usual] :
       {std::pair("sampling_rate", 16'000), {"n_fft", 400}, {"hop_length", 160}, {"chunk_length", 30}}) {
    if (NumberAt(settings_, name, usual) != usual) Unsupported(Quoted(name), " is not Whisper's ", usual);
  }
  if (!settings_.contains("no_timestamps_token_id"))
    throw Failure(Code::kFile, "it lacks a \"generation_config.json\" with no_timestamps_token_id");
  auto speech = std::make_unique<tables::SpeechT>();
  speech->mel_count = sizes().mel_count;
  speech->no_timestamps_id = IdOf(Field(settings_, "no_timestamps_token_id"));
  speech->max_first_timestamp =
      static_cast<int32_t>(InRange(settings_, "max_initial_timestamp_index", -1, -1, INT16_MAX));
  std::vector<std::string> languages;
  if (FlagAt(settings_, "is_multilingual", settings_.contains("lang_to_id"))) {
    for (const auto& [token, id] : settings_.at("lang_to_id").get_ref<const Json::object_t&>()) {
      languages.push_back(CodeOf(token));
      speech->language_ids.push_back(IdOf(id));
    }
    speech->transcribe_id = IdOf(settings_.at("task_to_id").at("transcribe"));
    speech->translate_id = IdOf(settings_.at("task_to_id").at("translate"));
    for (const Json& forced : Field(settings_, "forced_decoder_ids")) {
      const int32_t id = forced.at(1).is_null() ? -1 : IdOf(forced.at(1));
      const size_t index = std::ranges::find(speech->language_ids, id) - speech->language_ids.begin();
      if (index < languages.size()) speech->language = languages[index];
      speech->translates = speech->translates || id == speech->translate_id;
    }
    speech->translates = TextAt(settings_, "task", speech->translates ? "translate" : "") == "translate";
    if (const std::string code = CodeOf(TextAt(settings_, "language", "")); std::ranges::count(languages, code) > 0) {
      speech->language = code;
    } else if (!code.empty()) {
      report.notes.push_back(StrCat("Linnet knows languages by their codes, and not as ", Quoted(code),
                                    "; give the code when you transcribe."));
    }
  }
  speech->languages = StoredStrings(languages);
  return speech;
}

std::unique_ptr<tables::GenerationT> Configuration::ReadGeneration(bool has_encoder, Report& report) const {
  // The default of `transformers`.
  constexpr double kUsualTopK = 50;
  constexpr int64_t kHuge = 1'000'000;
  auto stored = std::make_unique<tables::GenerationT>();
  Reading(folder_, [&] {
    stored->context =
        Context({"context_length", "max_target_positions", "max_position_embeddings", "n_positions", "max_seq_len"});
    stored->stop_ids = IdsOf(Field(settings_, "eos_token_id"));
    if (has_encoder) {
      stored->encoder_context = Context({"max_position_embeddings", "n_positions"});
      stored->decoder_prompt = {IdOf(
          Field(settings_, settings_.contains("decoder_start_token_id") ? "decoder_start_token_id" : "bos_token_id"))};
      if (settings_.contains("forced_bos_token_id"))
        stored->decoder_prompt.push_back(IdOf(Field(settings_, "forced_bos_token_id")));
    }
    stored->temperature =
        FlagAt(settings_, "do_sample") ? static_cast<float>(InRange(settings_, "temperature", 1, 0, kHuge)) : 0;
    stored->top_k = static_cast<uint32_t>(InRange(settings_, "top_k", kUsualTopK, 0, INT32_MAX));
    stored->top_p = static_cast<float>(InRange(settings_, "top_p", 1, 0, 1));
    stored->min_p = static_cast<float>(InRange(settings_, "min_p", 0, 0, 1));
    stored->repetition_penalty = static_cast<float>(InRange(settings_, "repetition_penalty", 1, 0, kHuge));
    if (stored->repetition_penalty * kHuge < 1) Fail("\"repetition_penalty\" is not above 0");
    if (is_speech()) stored->speech = ReadSpeech(report);
    stored->suppressed = IdsOf(Field(settings_, "suppress_tokens"));
    stored->suppressed_first = IdsOf(Field(settings_, "begin_suppress_tokens"));
    const auto do_without = [&](const char* what) {
      report.notes.push_back(StrCat("Linnet generates without the setting ", what, "."));
    };
    bool bans_phrases = false;
    for (const Json& word : Field(settings_, "bad_words_ids")) {
      const std::vector<int32_t> ids = IdsOf(word);
      bans_phrases = bans_phrases || ids.size() > 1;
      if (ids.size() == 1 && std::ranges::count(stored->stop_ids, ids[0]) == 0) stored->suppressed.push_back(ids[0]);
    }
    if (bans_phrases) do_without("bad_words_ids, where a word has several tokens");
    if (settings_.contains("sequence_bias")) do_without("sequence_bias");
    for (const auto& [name, neutral] : {std::pair("num_beams", 1),
                                        {"no_repeat_ngram_size", 0},
                                        {"encoder_no_repeat_ngram_size", 0},
                                        {"min_length", 0},
                                        {"min_new_tokens", 0},
                                        {"typical_p", 1}}) {
      if (NumberAt(settings_, name, neutral) != neutral) do_without(name);
    }
    const Json& rope = Field(settings_, settings_.contains("rope_parameters") ? "rope_parameters" : "rope_scaling");
    if (const std::string type = TextAt(rope, rope.contains("rope_type") ? "rope_type" : "type", "");
        type == "longrope" || type == "su") {
      constexpr char kLength[] = "original_max_position_embeddings";
      stored->short_length =
          static_cast<uint32_t>(InRange(settings_.contains(kLength) ? settings_ : rope, kLength, 0, 0, INT32_MAX));
    }
  });
  return stored;
}

}  // namespace linnet::converter::folder
