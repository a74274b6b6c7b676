// The C API of the text library.
#include <algorithm>

#include "linnet/text.h"
#include "runtime/extras/text/answer.h"
#include "runtime/extras/text/chat.h"
#include "runtime/extras/text/utf8.h"

namespace linnet::text {

// The part of a handle that keeps a second call out while one is under way.
struct Exclusive {
  std::atomic<bool> is_busy = false;
};

namespace {

// Runs the body of an API function, unless one of its pointers is null.
template <typename Body>
linnet_status Guard(const char* function, std::initializer_list<const void*> pointers, const Body& body) noexcept {
  try {
    if (std::ranges::count(pointers, nullptr) > 0)
      throw Failure(LINNET_INVALID_ARGUMENT, std::string(function) + " got a null pointer");
    body();
    return LINNET_OK;
  } catch (const Failure& failure) {
    return linnet_set_last_error(failure.status, failure.what());
  } catch (const std::bad_alloc&) {
    return linnet_set_last_error(LINNET_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& exception) {
    return linnet_set_last_error(LINNET_INTERNAL_ERROR, exception.what());
  }
}

// The same, with the handle to itself.
template <typename Body>
linnet_status Guard(const char* function, Exclusive* handle, std::initializer_list<const void*> pointers,
                    const Body& body) {
  if (!handle) return Guard(function, {handle}, [] {});
  if (handle->is_busy.exchange(true))
    return linnet_set_last_error(LINNET_INVALID_ARGUMENT, "another call of this handle is under way");
  const linnet_status status = Guard(function, pointers, body);
  handle->is_busy = false;
  return status;
}

// An array without elements may be null.
const void* Unless0(const void* data, size_t count) { return count == 0 ? "" : data; }

void Set(Settings& settings, std::string_view name, double value) {
  constexpr double kMaxExactInteger = 0x1p53, kHuge = 1e30;
  double seed = 0;
  struct Row {
    std::string_view name;
    double* value;
    double low, high;
    bool is_whole;
    const char* range;
  };
  const Row rows[]{
      {"max_tokens", &settings.max_tokens, 0, INFINITY, true, "a whole number from 0"},
      {"temperature", &settings.sampling.temperature, 0, kHuge, false, "a number from 0"},
      {"top_k", &settings.sampling.top_k, 0, kHuge, true, "a whole number from 0"},
      {"top_p", &settings.sampling.top_p, 0, 1, false, "from 0 to 1"},
      {"min_p", &settings.sampling.min_p, 0, 1, false, "from 0 to 1"},
      {"repetition_penalty", &settings.sampling.repetition_penalty, 1 / kHuge, kHuge, false, "a number above 0"},
      {"seed", &seed, 0, kMaxExactInteger, true, "a whole number from 0 to 2^53"},
      {"timestamps", &settings.timestamps, 0, 1, true, "0 or 1"},
      {"translate", &settings.translate, 0, 1, true, "0 or 1"},
  };
  const Row* row = std::ranges::find(rows, name, &Row::name);
  if (row == std::end(rows)) {
    std::string names;
    for (const Row& other : rows) names.append(names.empty() ? "" : ", ").append(other.name);
    BadInput("there is no setting \"" + std::string(name) + "\"; there are " + names);
  }
  if (!(value >= row->low && value <= row->high) || (row->is_whole && value != std::floor(value)))
    BadInput(std::string(name) + " must be " + row->range);
  *row->value = value;
  if (row->value == &seed) settings.seed = static_cast<uint64_t>(seed);
}

Settings PublishersSettings(const tables::Generation& stored) {
  Settings settings;
  Set(settings, "temperature", stored.temperature());
  Set(settings, "top_k", stored.top_k());
  Set(settings, "top_p", stored.top_p());
  Set(settings, "min_p", stored.min_p());
  Set(settings, "repetition_penalty", stored.repetition_penalty());
  settings.translate = stored.speech() && stored.speech()->translates() ? 1 : 0;
  return settings;
}

const tables::Generation& GenerationOf(const Tables& tables) {
  if (!tables->generation())
    throw Failure(LINNET_INVALID_MODEL, "the model has a tokenizer, but no decoder with a KV cache");
  return *tables->generation();
}

}  // namespace
}  // namespace linnet::text

namespace text = linnet::text;
using text::Guard;
using text::Unless0;

struct linnet_tokenizer : text::Exclusive {
  explicit linnet_tokenizer(const linnet_model* model) : tables(model) {}

  const text::Tables tables;
  const text::Tokenizer tokenizer{*tables->tokenizer()};
  text::Ids ids;
  std::string decoded;
};

struct linnet_generator : text::Exclusive {
  linnet_generator(const linnet_model* model, const linnet_options* options)
      : tables(model), decoder(model, options, stored) {}

  void Begin(std::unique_ptr<text::Answer> next) {
    answer = std::move(next);
    is_answering = true;
    decoder.is_cancelled = false;
  }

  const text::Tables tables;
  const text::tables::Generation& stored = text::GenerationOf(tables);
  const text::Tokenizer tokenizer{*tables->tokenizer()};
  text::Decoder decoder;
  const text::Engine engine{stored, tokenizer, decoder};
  text::Settings settings = text::PublishersSettings(stored);
  std::unique_ptr<text::Answer> answer;
  bool is_answering = false;
  // What the calls hand out.
  text::Segment segment;
  linnet_piece piece{};
  linnet_answer summary{};
};

linnet_status linnet_tokenizer_create(const linnet_model* model, linnet_tokenizer** tokenizer) {
  if (tokenizer) *tokenizer = nullptr;
  return Guard(__func__, {model, tokenizer}, [&] {
    text::Check(linnet_model_verify_checksum(model));
    *tokenizer = new linnet_tokenizer(model);
  });
}

void linnet_tokenizer_free(linnet_tokenizer* tokenizer) { delete tokenizer; }

linnet_status linnet_tokenizer_encode(linnet_tokenizer* tokenizer, const char* text, size_t size, int flags,
                                      const int32_t** ids, size_t* count) {
  return Guard(__func__, tokenizer, {Unless0(text, size), ids, count}, [&] {
    text::Prompt prompt{{text, text + size}};
    if ((flags & LINNET_ENCODE_LITERAL) != 0) prompt.literals = {{0, size}};
    tokenizer->ids = tokenizer->tokenizer.Encode(prompt, (flags & LINNET_ENCODE_BARE) == 0);
    *ids = tokenizer->ids.data();
    *count = tokenizer->ids.size();
  });
}

linnet_status linnet_tokenizer_decode(linnet_tokenizer* tokenizer, const int32_t* ids, size_t count,
                                      int keep_special_tokens, linnet_string* text) {
  return Guard(__func__, tokenizer, {Unless0(ids, count), text}, [&] {
    text::Detokenizer detokenizer(tokenizer->tokenizer, keep_special_tokens != 0);
    std::string& decoded = tokenizer->decoded;
    decoded.clear();
    for (const int32_t id : std::span(ids, count)) detokenizer.Add(id, decoded);
    detokenizer.Finish(decoded);
    *text = {decoded.c_str(), decoded.size()};
  });
}

linnet_status linnet_generator_create(const linnet_model* model, const linnet_options* options,
                                      linnet_generator** generator) {
  if (generator) *generator = nullptr;
  return Guard(__func__, {model, generator}, [&] { *generator = new linnet_generator(model, options); });
}

void linnet_generator_free(linnet_generator* generator) { delete generator; }

linnet_status linnet_generator_set(linnet_generator* generator, const char* name, double value) {
  return Guard(__func__, generator, {name}, [&] { text::Set(generator->settings, name, value); });
}

linnet_status linnet_generator_set_stops(linnet_generator* generator, const linnet_string* strings, size_t string_count,
                                         const int32_t* ids, size_t id_count) {
  return Guard(__func__, generator, {Unless0(strings, string_count), Unless0(ids, id_count)}, [&] {
    std::vector<std::string> copies;
    for (const auto& [data, size] : std::span(strings, string_count)) {
      if (!data || size == 0) text::BadInput("a stop string is empty");
      text::CheckUtf8(copies.emplace_back(data, size), "a stop string");
    }
    generator->settings.stop_ids.assign(ids, ids + id_count);
    generator->settings.stop_strings = std::move(copies);
  });
}

linnet_status linnet_generator_set_language(linnet_generator* generator, const char* language) {
  return Guard(__func__, generator, {}, [&] { generator->settings.language = language ? language : ""; });
}

linnet_status linnet_generator_reset_settings(linnet_generator* generator) {
  return Guard(__func__, generator, {}, [&] { generator->settings = text::PublishersSettings(generator->stored); });
}

linnet_status linnet_generator_start(linnet_generator* generator, const char* prompt, size_t size) {
  return Guard(__func__, generator, {Unless0(prompt, size)}, [&] {
    text::Ids ids = generator->tokenizer.Encode({{prompt, prompt + size}}, true);
    generator->Begin(text::StartText(generator->engine, generator->settings, std::move(ids), size > 0));
  });
}

linnet_status linnet_generator_start_chat(linnet_generator* generator, const linnet_message* messages, size_t count) {
  return Guard(__func__, generator, {Unless0(messages, count)}, [&] {
    text::Ids ids = generator->tokenizer.Encode(text::FormatChat(generator->tables->chat(), {messages, count}), false);
    generator->Begin(text::StartText(generator->engine, generator->settings, std::move(ids), false));
  });
}

linnet_status linnet_generator_start_speech(linnet_generator* generator, const float* samples, size_t count,
                                            int sample_rate) {
  return Guard(__func__, generator, {Unless0(samples, count)}, [&] {
    generator->Begin(text::StartSpeech(generator->engine, generator->settings, {samples, count}, sample_rate));
  });
}

linnet_status linnet_generator_next(linnet_generator* generator, const linnet_piece** piece) {
  if (piece) *piece = nullptr;
  return Guard(__func__, generator, {piece}, [&] {
    // A failure ends the answer too.
    if (!std::exchange(generator->is_answering, false)) return;
    if (generator->decoder.is_cancelled) throw text::Failure(LINNET_CANCELLED, "the answer was cancelled");
    const auto& [text, start, end] = generator->segment = generator->answer->Next();
    generator->is_answering = !text.empty();
    if (!text.empty()) *piece = &(generator->piece = {{text.c_str(), text.size()}, start, end});
  });
}

linnet_status linnet_generator_cancel(linnet_generator* generator) {
  return Guard(__func__, {generator}, [&] { generator->decoder.Cancel(); });
}

const linnet_answer* linnet_generator_answer(linnet_generator* generator) {
  if (!generator) return nullptr;
  if (const text::Answer* answer = generator->answer.get()) {
    generator->summary = {answer->prompt.data(),
                          answer->prompt.size(),
                          answer->reused,
                          answer->ids.data(),
                          answer->ids.size(),
                          answer->prompt_seconds,
                          answer->decoding_seconds,
                          answer->language.empty() ? nullptr : answer->language.c_str(),
                          answer->is_cut_off ? 1 : 0};
  }
  return &generator->summary;
}
