#include "cli/wav.h"

#include <bit>
#include <cstring>

namespace linnet::tools {
namespace {

enum WavEncoding : uint16_t { kPcm = 1, kIeeeFloat = 3, kALaw = 6, kMuLaw = 7, kExtensible = 0xFFFE };

// Little-endian. What lies past the end counts as zeros.
uint64_t NumberIn(std::string_view bytes, size_t offset, size_t size) {
  uint64_t number = 0;
  if (offset < bytes.size()) std::memcpy(&number, &bytes[offset], std::min(size, bytes.size() - offset));
  return number;
}

// G.711: a sign, three bits of exponent and four of mantissa, of which mu-law inverts all and A-law every other.
double Expanded(uint64_t stored, bool is_a_law) {
  const uint64_t code = stored ^ (is_a_law ? 0xD5 : 0xFF), exponent = code >> 4 & 7, mantissa = code & 15;
  const uint64_t level = !is_a_law       ? ((mantissa * 8 + 132) << exponent) - 132
                         : exponent == 0 ? mantissa * 16 + 8
                                         : (mantissa * 8 + 132) << exponent;
  return static_cast<double>(level) / ((code & 0x80) != 0 ? -32768 : 32768);
}

double SampleOf(uint64_t stored, uint64_t encoding, size_t size) {
  if (encoding == kIeeeFloat)
    return size == 4 ? std::bit_cast<float>(static_cast<uint32_t>(stored)) : std::bit_cast<double>(stored);
  if (encoding != kPcm) return Expanded(stored, encoding == kALaw);
  // Only samples of one byte are unsigned.
  return static_cast<double>(static_cast<int64_t>((size == 1 ? stored ^ 0x80 : stored) << (64 - 8 * size))) * 0x1p-63;
}

Audio DecodeWav(const InputFile& file, std::string_view format, std::string_view data) {
  const uint64_t encoding = NumberIn(format, NumberIn(format, 0, 2) == kExtensible ? 24 : 0, 2);
  const size_t channels = NumberIn(format, 2, 2), size = (NumberIn(format, 14, 2) + 7) / 8;
  // A sample may be the low bytes of a wider place.
  const size_t stride = std::max<size_t>(size, NumberIn(format, 12, 2) / std::max<size_t>(channels, 1));
  const bool is_known = encoding == kPcm         ? size >= 1 && size <= 4
                        : encoding == kIeeeFloat ? size == 4 || size == 8
                                                 : (encoding == kALaw || encoding == kMuLaw) && size == 1;
  if (channels == 0 || size == 0) Fail(file.name(), " is damaged: it does not say how its samples are stored");
  if (!is_known) Fail(file.name(), " is compressed; save it as PCM, as with: ffmpeg -i IN OUT.wav");
  Audio audio{std::vector<float>(data.size() / (channels * stride)),
              static_cast<int>(std::min<uint64_t>(NumberIn(format, 4, 4), INT32_MAX))};
  for (size_t at = 0; float& sample : audio.samples) {
    double sum = 0;
    for (size_t channel = 0; channel < channels; ++channel, at += stride)
      sum += SampleOf(NumberIn(data, at, size), encoding, size);
    sample = static_cast<float>(sum / static_cast<double>(channels));
  }
  return audio;
}

}  // namespace

Audio ReadWav(const InputFile& file) {
  constexpr size_t kFileHeader = 12, kChunkHeader = 8;
  std::string_view rest = file.chars(), format;
  if (rest.size() < kFileHeader || !(rest.starts_with("RIFF") || rest.starts_with("RF64")) ||
      rest.substr(8, 4) != "WAVE")
    Fail(file.name(), " is no WAV file; make it one, as with: ffmpeg -i IN OUT.wav");
  for (rest.remove_prefix(kFileHeader); rest.size() >= kChunkHeader;) {
    const uint64_t size = NumberIn(rest, 4, 4);
    const std::string_view chunk = rest.substr(kChunkHeader, size);
    if (rest.starts_with("fmt ")) format = chunk;
    // A program that writes to a pipe cannot go back for the size, and leaves it 0 or far too large.
    if (rest.starts_with("data")) return DecodeWav(file, format, size == 0 ? rest.substr(kChunkHeader) : chunk);
    rest.remove_prefix(std::min<uint64_t>(kChunkHeader + size + size % 2, rest.size()));
  }
  Fail(file.name(), " is damaged: it has no samples");
}

}  // namespace linnet::tools
