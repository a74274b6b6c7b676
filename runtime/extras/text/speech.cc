// Whisper's decoding, as `transformers` does it by default: 30 seconds at a time, each window on its own.
#include <algorithm>
#include <deque>

#include "runtime/extras/text/answer.h"
#include "runtime/extras/text/audio.h"

namespace linnet::text {
namespace {

constexpr size_t kWindowFrames = 3000, kFramesPerTimestamp = 2;
constexpr double kFrameSeconds = static_cast<double>(kSamplesPerFrame) / kSampleRate;

void Forbid(std::span<float> logits, int64_t begin, int64_t end) {
  const auto place = [&](int64_t id) { return logits.begin() + std::clamp<int64_t>(id, 0, std::ssize(logits)); };
  if (begin < end) std::fill(place(begin), place(end), -INFINITY);
}

class SpeechAnswer final : public Answer {
 public:
  SpeechAnswer(const Engine& engine, const Settings& settings, std::vector<float> samples)
      : Answer(engine, settings), detokenizer_(engine.tokenizer, false) {
    language = settings.language.empty() ? ViewOf(stored_.language()) : settings.language;
    if (!settings.stop_strings.empty() || !settings.stop_ids.empty())
      BadInput("speech takes no stop strings or tokens");
    if (!language.empty()) LanguageId();
    if (settings.translate != 0 && !is_multilingual()) BadInput("the model knows only English, and cannot translate");
    has_timestamps_ = settings.timestamps != 0 || samples.size() > kWindowFrames * kSamplesPerFrame;
    if (samples.empty()) return;
    samples.resize(std::max(samples.size(), kWindowFrames * kSamplesPerFrame));
    frames_ = samples.size() / kSamplesPerFrame;
    features_ = LogMelSpectrogram(samples, stored_.mel_count());
  }

  Segment Next() override {
    while (pieces_.empty() && seek_ < frames_) Step();
    if (pieces_.empty()) return {};
    Segment piece = std::move(pieces_.front());
    pieces_.pop_front();
    return piece;
  }

 private:
  bool is_multilingual() const { return stored_.language_ids()->size() > 0; }
  int64_t first_timestamp() const { return int64_t{stored_.no_timestamps_id()} + 1; }
  bool IsTimestamp(int32_t id) const { return id >= first_timestamp(); }
  size_t window_frames() const { return std::min(kWindowFrames, frames_ - seek_); }

  int32_t LanguageId() const {
    for (size_t i = 0; i < CountOf(*stored_.languages()); ++i) {
      if (StringAt(*stored_.languages(), i) == language) return At(stored_.language_ids(), i);
    }
    if (is_multilingual() || language != "en")
      BadInput(R"(the model does not know that language; give a code such as "en")");
    return -1;
  }

  void DetectLanguage() {
    const std::span<const float> logits = Read(sequence_, true);
    const std::span candidates = SpanOf(stored_.language_ids());
    const auto logit_of = [&](int32_t id) { return id >= 0 && id < std::ssize(logits) ? logits[id] : -INFINITY; };
    language = StringAt(*stored_.languages(), std::ranges::max_element(candidates, {}, logit_of) - candidates.begin());
  }

  void BeginWindow() {
    window_.assign(stored_.mel_count() * kWindowFrames, 0);
    for (size_t mel = 0; mel < stored_.mel_count(); ++mel)
      std::copy_n(&features_[mel * frames_ + seek_], window_frames(), &window_[mel * kWindowFrames]);
    engine_.decoder.Restart(
        {LINNET_FLOAT32, 3, {1, stored_.mel_count(), kWindowFrames}, window_.data(), window_.size() * sizeof(float)});
    sequence_ = {At(engine_.stored.decoder_prompt(), 0)};
    if (is_multilingual()) {
      if (language.empty()) DetectLanguage();
      sequence_.insert(sequence_.end(),
                       {LanguageId(), settings_.translate != 0 ? stored_.translate_id() : stored_.transcribe_id()});
    }
    if (!has_timestamps_) sequence_.push_back(stored_.no_timestamps_id());
    prompt = sequence_;
  }

  std::span<const int32_t> window_ids() const { return std::span(sequence_).subspan(prompt.size()); }

  // Timestamps come in pairs but for the first and the last, never go back, and win if they are likelier together than
  // any text.
  void KeepTimestampsInOrder(std::span<float> logits) const {
    const std::span own = window_ids();
    const int64_t first = std::clamp<int64_t>(first_timestamp(), 0, std::ssize(logits));
    Forbid(logits, first - 1, first);
    const bool ends_segment = own.size() >= 2 && IsTimestamp(own.back()) && !IsTimestamp(own[own.size() - 2]);
    if (ends_segment) Forbid(logits, 0, At(engine_.stored.stop_ids(), 0));
    if (!own.empty() && IsTimestamp(own.back()) && !ends_segment) Forbid(logits, first, INT32_MAX);
    const auto latest = std::find_if(own.rbegin(), own.rend(), [&](int32_t id) { return IsTimestamp(id); });
    if (latest != own.rend()) Forbid(logits, first, int64_t{*latest} + (ends_segment ? 0 : 1));
    if (own.empty()) Forbid(logits, 0, first);
    if (own.empty() && stored_.max_first_timestamp() >= 0)
      Forbid(logits, first + stored_.max_first_timestamp() + 1, INT32_MAX);
    const float best_text = first == 0 ? -INFINITY : std::ranges::max(logits.first(first));
    double odds = 0;
    for (const float logit : logits.subspan(first))
      odds += logit == -INFINITY ? 0 : std::exp(double{logit} - best_text);
    if (odds > 1) Forbid(logits, 0, first);
  }

  void Step() {
    if (sequence_.empty()) BeginWindow();
    bool goes_on = HasRoom(sequence_, window_ids().size());
    if (goes_on) {
      const std::span logits = Read(sequence_, window_ids().empty());
      Suppress(logits, window_ids().empty());
      if (has_timestamps_) KeepTimestampsInOrder(logits);
      goes_on = Choose(logits, sequence_);
      if (!goes_on) sequence_.pop_back();
    }
    if (!has_timestamps_) Emit(goes_on ? window_ids().last(1) : std::span<const int32_t>(), !goes_on);
    if (goes_on) return;
    seek_ += has_timestamps_ ? EmitSegments() : frames_;
    sequence_.clear();
  }

  void Emit(std::span<const int32_t> tokens, bool is_last, size_t first_frame = 0, size_t end_frame = 0) {
    Segment piece{"", static_cast<double>(first_frame) * kFrameSeconds, static_cast<double>(end_frame) * kFrameSeconds};
    for (const int32_t id : tokens) {
      if (!IsTimestamp(id)) detokenizer_.Add(id, piece.text);
    }
    if (is_last) detokenizer_.Finish(piece.text);
    if (!piece.text.empty()) pieces_.push_back(std::move(piece));
  }

  // Two timestamps in a row part two segments. Returns the frames that are done: a segment that the window cuts off is
  // left to the next.
  size_t EmitSegments() {
    const std::span own = window_ids();
    const auto frame_of = [&](int32_t id) {
      return IsTimestamp(id) ? (id - first_timestamp()) * kFramesPerTimestamp : 0;
    };
    size_t begin = 0;
    for (size_t i = 1; i < own.size(); ++i) {
      if (!IsTimestamp(own[i - 1]) || !IsTimestamp(own[i])) continue;
      Emit(own.subspan(begin, i - begin), true, seek_ + frame_of(own[begin]), seek_ + frame_of(own[i - 1]));
      begin = i;
    }
    const bool ends_whole = own.size() >= 2 && IsTimestamp(own.back()) && !IsTimestamp(own[own.size() - 2]);
    if (begin > 0 && !ends_whole) return std::max<size_t>(frame_of(own[begin - 1]), kFramesPerTimestamp);
    const size_t end = ends_whole ? frame_of(own.back()) : window_frames();
    Emit(own.subspan(begin), true, seek_ + (begin > 0 ? frame_of(own[begin]) : 0), seek_ + end);
    return window_frames();
  }

  const tables::Speech& stored_ = *engine_.stored.speech();
  Detokenizer detokenizer_;
  bool has_timestamps_;
  // Of the whole audio, and of the window that begins at frame `seek_`.
  std::vector<float> features_, window_;
  size_t frames_ = 0, seek_ = 0;
  // The window's prompt and its tokens so far. It is empty between windows.
  Ids sequence_;
  std::deque<Segment> pieces_;
};

}  // namespace

std::unique_ptr<Answer> StartSpeech(const Engine& engine, const Settings& settings, std::span<const float> samples,
                                    int sample_rate) {
  constexpr int kMinRate = 1'000, kMaxRate = 384'000;
  constexpr uint32_t kMaxMels = 256;
  // Whole 16-bit numbers would pass this, and be transcribed as noise.
  constexpr float kMaxAmplitude = 16;
  if (!engine.stored.speech()) BadInput("the model takes text, and no speech");
  if (engine.stored.speech()->mel_count() - 1 >= kMaxMels) DamagedTables();
  if (sample_rate < kMinRate || sample_rate > kMaxRate)
    BadInput("the sample rate is " + std::to_string(sample_rate) + ", and not from 1000 to 384000");
  if (!std::ranges::all_of(samples, [](float sample) { return std::abs(sample) <= kMaxAmplitude; }))
    BadInput("the samples are not from -1 to 1; divide 16-bit ones by 32768");
  return std::make_unique<SpeechAnswer>(engine, settings, Resampled(samples, sample_rate));
}

}  // namespace linnet::text
