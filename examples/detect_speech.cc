// Streams audio through Silero VAD, and prints the probability of speech for each frame of 32 ms.
//
//   detect_speech silero_vad.lnt < AUDIO.raw
//
// The audio is float32 samples, mono, at 16 kHz. The model's state goes from each run to the next.
#include <array>
#include <cstdio>
#include <linnet/linnet.hpp>

namespace {

constexpr int64_t kSampleRate = 16000;
constexpr int64_t kFrame = 512;
// The model also hears the end of the frame before.
constexpr int64_t kContext = 64;
constexpr int64_t kStateSize = 128;

linnet::Outcome Detect(const char* path) {
  auto model = linnet::Model::Load(path);
  if (!model) return model;
  auto session = linnet::Session::Create(*model);
  if (!session) return session;

  // Each run reads these in place, so they are set once.
  std::array<float, kContext + kFrame> samples{};
  const std::array rate = {kSampleRate};
  if (auto set = session->SetInput("input", {samples, {1, kContext + kFrame}}); !set) return set;
  if (auto set = session->SetInput("sr", {rate, {}}); !set) return set;

  const std::array<float, 2 * kStateSize> silence{};
  linnet::TensorView state(silence, {2, 1, kStateSize});
  for (int frame = 0; std::fread(&samples[kContext], sizeof(float), kFrame, stdin) == kFrame; ++frame) {
    if (auto set = session->SetInput("state", state); !set) return set;
    if (auto ran = session->Run(); !ran) return ran;
    auto speech = session->Output("output");
    if (!speech) return speech;
    for (const float probability : speech->values<float>()) {
      std::printf("%.3f s  %.6f\n", 1.0 * frame * kFrame / kSampleRate, probability);
    }
    auto next_state = session->Output("stateN");
    if (!next_state) return next_state;
    state = *next_state;
    std::copy_n(samples.end() - kContext, kContext, samples.begin());
  }
  return {};
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fprintf(stderr, "usage: detect_speech silero_vad.lnt < AUDIO.raw\n");
    return 2;
  }
  const linnet::Outcome outcome = Detect(argv[1]);
  if (!outcome) std::fprintf(stderr, "error: %s\n", outcome.message().c_str());
  return outcome ? 0 : 1;
}
