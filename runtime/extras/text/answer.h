// One answer of a generator, and the settings that it began with.
#ifndef RUNTIME_EXTRAS_TEXT_ANSWER_H_
#define RUNTIME_EXTRAS_TEXT_ANSWER_H_

#include <cmath>

#include "runtime/extras/text/decoder.h"
#include "runtime/extras/text/sampler.h"
#include "runtime/extras/text/tokenizer.h"

namespace linnet::text {

struct Settings {
  Sampling sampling;
  double max_tokens = INFINITY, timestamps = 0, translate = 0;
  std::optional<uint64_t> seed;
  std::vector<std::string> stop_strings;
  Ids stop_ids;
  // Empty to detect it.
  std::string language;
};

// What all answers of a generator work with.
struct Engine {
  const tables::Generation& stored;
  const Tokenizer& tokenizer;
  Decoder& decoder;
};

struct Segment {
  std::string text;
  double start = 0, end = 0;
};

class Answer {
 public:
  Answer(const Engine& engine, const Settings& settings);
  virtual ~Answer() = default;

  // The next piece, whose text is empty at the end.
  virtual Segment Next() = 0;

  Ids prompt, ids;
  size_t reused = 0;
  double prompt_seconds = 0, decoding_seconds = 0;
  std::string language;
  bool is_cut_off = false;

 protected:
  // Decoder::Read, timed.
  std::span<float> Read(std::span<const int32_t> sequence, bool is_prompt);
  // Rules out the tokens that the publisher does.
  void Suppress(std::span<float> logits, bool is_first) const;
  // Adds a token to `sequence` and to `ids`, and says whether it is no stop token.
  bool Choose(std::span<float> logits, Ids& sequence);
  // Whether there is room for another, after `count` new tokens.
  bool HasRoom(const Ids& sequence, size_t count);

  const Engine engine_;
  const Settings settings_;

 private:
  std::mt19937_64 random_;
};

// Both fail on what the model cannot take, and then change nothing.
std::unique_ptr<Answer> StartText(const Engine& engine, const Settings& settings, Ids prompt, bool continues_prompt);
std::unique_ptr<Answer> StartSpeech(const Engine& engine, const Settings& settings, std::span<const float> samples,
                                    int sample_rate);

}  // namespace linnet::text

#endif  // RUNTIME_EXTRAS_TEXT_ANSWER_H_
