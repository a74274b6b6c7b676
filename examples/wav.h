/* Finds the samples in a WAV file that is mono, with 16 bits at 16 kHz. */
#ifndef EXAMPLES_WAV_H_
#define EXAMPLES_WAV_H_

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { kRate = 16000 };

static uint32_t little_endian(const unsigned char* bytes, int count) {
  uint32_t number = 0;
  while (count-- > 0) number = number << 8 | bytes[count];
  return number;
}

/* Leaves the file at its first sample. It returns what is wrong, or NULL. */
static const char* find_samples(FILE* file, uint32_t* count) {
  unsigned char head[12], format[16] = {0};
  if (!file || fread(head, 12, 1, file) != 1 || memcmp(head, "RIFF", 4) != 0 || memcmp(head + 8, "WAVE", 4) != 0)
    return "the audio cannot be read as a WAV file";
  while (fread(head, 8, 1, file) == 1) {
    const uint32_t size = little_endian(head + 4, 4);
    if (memcmp(head, "data", 4) == 0) {
      *count = size / 2;
      const bool fits = little_endian(format + 2, 2) == 1 && little_endian(format + 4, 4) == kRate &&
                        little_endian(format + 14, 2) == 16;
      return fits ? NULL : "the audio must be mono, with 16 bits at 16 kHz: sox IN -c 1 -b 16 -r 16k OUT.wav";
    }
    const size_t read =
        memcmp(head, "fmt ", 4) == 0 && size >= sizeof format ? fread(format, 1, sizeof format, file) : 0;
    if (fseek(file, (long)(size + size % 2 - read), SEEK_CUR) != 0) break;
  }
  return "the WAV file has no samples";
}

#endif /* EXAMPLES_WAV_H_ */
