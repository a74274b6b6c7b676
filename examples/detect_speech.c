/* Finds speech in a WAV file, frame by frame, as an audio thread would.
 *
 *   linnet convert silero_vad.onnx --input-value sr=16000 --state state=stateN
 *   detect_speech silero_vad.lnt AUDIO.wav
 *
 * The model is src/silero_vad/data/silero_vad.onnx of github.com/snakers4/silero-vad. The audio is mono, with 16 bits
 * at 16 kHz. Each line is a frame's time and its probability of speech. */
#include <string.h>

#include "check.h"
#include "wav.h"

/* The model also hears the end of the frame before. */
enum { kFrame = 512, kContext = 64 };

static bool detect(linnet_session* session, FILE* audio, uint32_t count) {
  /* Each run reads and writes these in place, so they are set once. */
  float samples[kContext + kFrame] = {0}, probability = 0;
  const linnet_tensor input = {LINNET_FLOAT32, 2, {1, kContext + kFrame}, samples, sizeof samples};
  if (!succeeded(linnet_session_set_input(session, 0, &input)) ||
      !succeeded(linnet_session_set_output(session, 0, &probability, sizeof probability)) ||
      !succeeded(linnet_session_prepare(session, false))) {
    return false;
  }
  unsigned char bytes[kFrame][2];
  for (uint32_t start = 0; count - start >= kFrame && fread(bytes, sizeof bytes, 1, audio) == 1; start += kFrame) {
    memcpy(samples, samples + kFrame, kContext * sizeof(float));
    for (int i = 0; i < kFrame; ++i) samples[kContext + i] = (int16_t)little_endian(bytes[i], 2) / 32768.0F;
    if (!succeeded(linnet_session_run(session))) return false;
    printf("%.3f s  %.6f%s\n", (double)start / kRate, probability, probability > 0.5F ? "  speech" : "");
  }
  return true;
}

int main(int argc, char** argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: detect_speech silero_vad.lnt AUDIO.wav\n");
    return 2;
  }
  linnet_model* model = NULL;
  linnet_session* session = NULL;
  FILE* audio = fopen(argv[2], "rb");
  uint32_t count = 0;
  const char* problem = find_samples(audio, &count);
  const bool done =
      (!problem || fail(problem)) && succeeded(linnet_model_load_file(argv[1], &model)) &&
      (linnet_model_input_count(model) == 1 || fail("convert with --input-value sr=16000 --state state=stateN")) &&
      succeeded(linnet_session_create(model, NULL, &session)) && detect(session, audio, count);
  linnet_session_free(session);
  linnet_model_free(model);
  if (audio) fclose(audio);
  return done ? 0 : 1;
}
