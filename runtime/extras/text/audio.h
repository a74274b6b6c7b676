// Whisper's front end.
#ifndef RUNTIME_EXTRAS_TEXT_AUDIO_H_
#define RUNTIME_EXTRAS_TEXT_AUDIO_H_

#include <cstdint>
#include <span>
#include <vector>

namespace linnet::text {

inline constexpr int kSampleRate = 16'000, kSamplesPerFrame = 160;

// To kSampleRate, without what lies above half of the lower rate.
std::vector<float> Resampled(std::span<const float> samples, int sample_rate);

// [mel_count, frames], with a frame for every kSamplesPerFrame samples, of which there are at least 400.
std::vector<float> LogMelSpectrogram(std::span<const float> samples, size_t mel_count);

}  // namespace linnet::text

#endif  // RUNTIME_EXTRAS_TEXT_AUDIO_H_
