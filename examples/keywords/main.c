/* Names the word in the first second of speech.wav, on a bare microcontroller. docs/standalone.md walks through it.
 * Two compiled models share one arena: `mfcc` for each 20 ms, and then `keywords` for all of them. */
#include <math.h>

#include "../wav.h"
#include "keywords.h"
#include "mfcc.h"

enum { kWindow = MFCC_INPUT_0_BYTES / sizeof(float), kCoefficients = MFCC_OUTPUT_0_BYTES / sizeof(float) };
enum { kHop = kRate / 50, kFrames = KEYWORDS_INPUT_0_BYTES / kCoefficients };

static const char* const kWords[KEYWORDS_OUTPUT_0_BYTES] = {"down",  "go",   "left", "no",  "off",       "on",
                                                            "right", "stop", "up",   "yes", "(silence)", "(unknown)"};

static _Alignas(64) char arena[KEYWORDS_ARENA_BYTES > MFCC_ARENA_BYTES ? KEYWORDS_ARENA_BYTES : MFCC_ARENA_BYTES];
static int16_t samples[kRate];
static int8_t features[kFrames][kCoefficients];

/* A real board would fill the samples from its microphone. */
static const char* listen(void) {
  FILE* file = fopen("speech.wav", "rb");
  uint32_t count = 0;
  const char* problem = find_samples(file, &count);
  if (!problem && fread(samples, sizeof *samples, count < kRate ? count : kRate, file) == 0)
    problem = "the WAV file has no samples";
  if (file) fclose(file);
  return problem;
}

static int find_features(void) {
  /* The model was trained on clips whose highest sample is 1. */
  int peak = 1;
  for (int i = 0; i < kRate; ++i) peak = samples[i] > peak ? samples[i] : peak;
  for (int frame = 0; frame < kFrames; ++frame) {
    float sound[kWindow], mfcc[kCoefficients];
    for (int i = 0; i < kWindow; ++i) sound[i] = (float)samples[frame * kHop + i] / (float)peak;
    if (mfcc_run(arena, (const void*[]){sound}, (void*[]){mfcc}) != 0) return 1;
    for (int i = 0; i < kCoefficients; ++i) {
      const float code = rintf(mfcc[i] / KEYWORDS_INPUT_0_SCALE) + KEYWORDS_INPUT_0_ZERO_POINT;
      features[frame][i] = (int8_t)fminf(fmaxf(code, INT8_MIN), INT8_MAX);
    }
  }
  return 0;
}

int main(void) {
  int8_t scores[KEYWORDS_OUTPUT_0_BYTES];
  const char* problem = listen();
  if (!problem && (find_features() != 0 || keywords_run(arena, (const void*[]){features}, (void*[]){scores}) != 0))
    problem = "a model failed";
  if (problem) {
    printf("error: %s\n", problem);
    return 1;
  }
  int best = 0;
  for (int i = 1; i < KEYWORDS_OUTPUT_0_BYTES; ++i) best = scores[i] > scores[best] ? i : best;
  printf("%s (%d%%)\n", kWords[best],
         (int)(100 * KEYWORDS_OUTPUT_0_SCALE * (float)(scores[best] - KEYWORDS_OUTPUT_0_ZERO_POINT)));
  return 0;
}
