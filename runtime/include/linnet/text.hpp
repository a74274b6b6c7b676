// The text library for C++. linnet/text.h has the contracts.
#ifndef LINNET_TEXT_HPP_
#define LINNET_TEXT_HPP_

#include <string_view>
#include <vector>

#include "linnet/linnet.hpp"
#include "linnet/text.h"

namespace linnet {
inline namespace api {

class Tokenizer {
 public:
  static Expected<Tokenizer> Create(const Model& model) {
    linnet_tokenizer* handle = nullptr;
    Outcome outcome = linnet_tokenizer_create(model.get(), &handle);
    Tokenizer tokenizer;
    tokenizer.handle_.reset(handle);
    return {std::move(outcome), std::move(tokenizer)};
  }

  // `flags` are those of linnet_encode_flag.
  Expected<std::vector<int32_t>> Encode(std::string_view text, int flags = 0) {
    const int32_t* ids = nullptr;
    size_t count = 0;
    Outcome outcome = linnet_tokenizer_encode(get(), text.data(), text.size(), flags, &ids, &count);
    return {std::move(outcome), {ids, ids + count}};
  }

  Expected<std::string> Decode(std::span<const int32_t> ids, bool keep_special_tokens = false) {
    linnet_string text{"", 0};
    Outcome outcome = linnet_tokenizer_decode(get(), ids.data(), ids.size(), keep_special_tokens ? 1 : 0, &text);
    return {std::move(outcome), {text.data, text.size}};
  }

  linnet_tokenizer* get() const { return handle_.get(); }

 private:
  struct Free {
    void operator()(linnet_tokenizer* tokenizer) const { linnet_tokenizer_free(tokenizer); }
  };

  std::unique_ptr<linnet_tokenizer, Free> handle_;
};

struct Message {
  std::string role, content;
};

// Start an answer, and then call Next until it gives null.
class Generator {
 public:
  static Expected<Generator> Create(const Model& model, const SessionOptions& options = {}) {
    linnet_generator* handle = nullptr;
    Outcome outcome =
        options.With([&](linnet_options* settings) { return linnet_generator_create(model.get(), settings, &handle); });
    Generator generator;
    generator.handle_.reset(handle);
    return {std::move(outcome), std::move(generator)};
  }

  Outcome Set(const std::string& name, double value) { return linnet_generator_set(get(), name.c_str(), value); }
  Outcome SetStops(std::span<const std::string> strings, std::span<const int32_t> ids = {}) {
    std::vector<linnet_string> views;
    for (const std::string& text : strings) views.push_back({text.data(), text.size()});
    return linnet_generator_set_stops(get(), views.data(), views.size(), ids.data(), ids.size());
  }
  Outcome SetLanguage(const std::string& language) { return linnet_generator_set_language(get(), language.c_str()); }
  Outcome ResetSettings() { return linnet_generator_reset_settings(get()); }

  Outcome Start(std::string_view prompt) { return linnet_generator_start(get(), prompt.data(), prompt.size()); }
  Outcome StartChat(std::span<const Message> messages) {
    std::vector<linnet_message> views;
    for (const auto& [role, content] : messages) views.push_back({role.c_str(), {content.data(), content.size()}});
    return linnet_generator_start_chat(get(), views.data(), views.size());
  }
  Outcome StartSpeech(std::span<const float> samples, int sample_rate) {
    return linnet_generator_start_speech(get(), samples.data(), samples.size(), sample_rate);
  }

  Expected<const linnet_piece*> Next() {
    const linnet_piece* piece = nullptr;
    Outcome outcome = linnet_generator_next(get(), &piece);
    return {std::move(outcome), piece};
  }
  // From any thread.
  Outcome Cancel() { return linnet_generator_cancel(get()); }
  const linnet_answer& answer() { return *linnet_generator_answer(get()); }

  linnet_generator* get() const { return handle_.get(); }

 private:
  struct Free {
    void operator()(linnet_generator* generator) const { linnet_generator_free(generator); }
  };

  std::unique_ptr<linnet_generator, Free> handle_;
};

}  // namespace api
}  // namespace linnet

#endif  // LINNET_TEXT_HPP_
