// Reads WAV files.
#ifndef TOOLS_CLI_WAV_H_
#define TOOLS_CLI_WAV_H_

#include <vector>

#include "common/files.h"

namespace linnet::tools {

struct Audio {
  // The mean of the channels, from -1 to 1.
  std::vector<float> samples;
  int sample_rate = 0;
};

// Of integers with 8 to 32 bits, of floats, or in the telephone's A-law or mu-law.
Audio ReadWav(const InputFile& file);

}  // namespace linnet::tools

#endif  // TOOLS_CLI_WAV_H_
