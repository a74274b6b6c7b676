#include "runtime/extras/text/answer.h"

#include <algorithm>
#include <chrono>

namespace linnet::text {
namespace {

// Goes on from a prompt, or for an encoder-decoder answers it.
class TextAnswer final : public Answer {
 public:
  TextAnswer(const Engine& engine, const Settings& settings, Ids given, bool continues_prompt)
      : Answer(engine, settings), detokenizer_(engine.tokenizer, false, continues_prompt && !has_encoder()) {
    const size_t room = has_encoder() ? engine.stored.encoder_context() : engine.stored.context() - 1;
    if (given.empty()) BadInput("the prompt has no tokens");
    if (given.size() > room)
      BadInput("the prompt has " + std::to_string(given.size()) + " tokens, and the model's context has room for " +
               std::to_string(room));
    prompt = std::move(given);
    const std::span first = has_encoder() ? SpanOf(engine.stored.decoder_prompt()) : std::span<const int32_t>(prompt);
    sequence_.assign(first.begin(), first.end());
  }

  Segment Next() override {
    size_t ready = 0;
    while (ready == 0 && !has_ended_) {
      has_ended_ = !HasRoom(sequence_, ids.size()) || !Choose(NextLogits(), sequence_);
      has_ended_ ? detokenizer_.Finish(unsent_) : detokenizer_.Add(ids.back(), unsent_);
      ready = ReadySize();
    }
    Segment piece{unsent_.substr(0, ready)};
    unsent_.erase(0, ready);
    return piece;
  }

 private:
  bool has_encoder() const { return engine_.stored.decoder_prompt()->size() > 0; }

  std::span<float> NextLogits() {
    if (ids.empty() && has_encoder()) {
      source_.assign(prompt.begin(), prompt.end());
      engine_.decoder.Restart(
          {LINNET_INT64, 2, {1, std::ssize(source_)}, source_.data(), source_.size() * sizeof(int64_t)});
    } else if (ids.empty()) {
      reused = engine_.decoder.Rewind(sequence_);
    }
    const std::span logits = Read(sequence_, ids.empty());
    Suppress(logits, ids.empty());
    return logits;
  }

  // Up to the first stop string, which ends the answer, or else to what may yet become one.
  size_t ReadySize() {
    size_t stop = std::string::npos, ready = unsent_.size();
    for (const std::string& string : settings_.stop_strings) {
      stop = std::min(stop, unsent_.find(string));
      for (size_t at = unsent_.size() - std::min(string.size(), unsent_.size()); at < ready && !has_ended_; ++at) {
        if (string.starts_with(std::string_view(unsent_).substr(at))) ready = at;
      }
    }
    if (stop == std::string::npos) return ready;
    has_ended_ = true;
    is_cut_off = false;
    return stop;
  }

  Detokenizer detokenizer_;
  Ids sequence_;
  std::vector<int64_t> source_;
  std::string unsent_;
  bool has_ended_ = false;
};

}  // namespace

Answer::Answer(const Engine& engine, const Settings& settings)
    : engine_(engine), settings_(settings), random_(settings.seed ? *settings.seed : std::random_device()()) {}

std::span<float> Answer::Read(std::span<const int32_t> sequence, bool is_prompt) {
  const auto start = std::chrono::steady_clock::now();
  const std::span logits = engine_.decoder.Read(sequence);
  (is_prompt ? prompt_seconds : decoding_seconds) +=
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return logits;
}

void Answer::Suppress(std::span<float> logits, bool is_first) const {
  for (const auto* list : {engine_.stored.suppressed(), is_first ? engine_.stored.suppressed_first() : nullptr}) {
    for (const int32_t id : SpanOf(list)) {
      if (id >= 0 && id < std::ssize(logits)) logits[id] = -INFINITY;
    }
  }
}

bool Answer::Choose(std::span<float> logits, Ids& sequence) {
  const int32_t id = Sample(logits, settings_.sampling, sequence, random_);
  sequence.push_back(id);
  ids.push_back(id);
  return std::ranges::count(SpanOf(engine_.stored.stop_ids()), id) + std::ranges::count(settings_.stop_ids, id) == 0;
}

bool Answer::HasRoom(const Ids& sequence, size_t count) {
  const bool has_room = sequence.size() < engine_.stored.context() && static_cast<double>(count) < settings_.max_tokens;
  is_cut_off = is_cut_off || !has_room;
  return has_room;
}

std::unique_ptr<Answer> StartText(const Engine& engine, const Settings& settings, Ids prompt, bool continues_prompt) {
  if (engine.stored.speech()) BadInput("the model takes speech, and no text");
  return std::make_unique<TextAnswer>(engine, settings, std::move(prompt), continues_prompt);
}

}  // namespace linnet::text
