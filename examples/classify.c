/* Prints the five likeliest classes of a PNG or JPEG photo.
 *
 *   classify MODEL.lnt PHOTO
 *
 * Any ImageNet classifier will do. `scripts/benchmark/setup resnet18` exports timm/resnet18.a1_in1k from huggingface.co
 * as ONNX, and `linnet convert` makes the .lnt file of that. */
#include <limits.h>
#include <math.h>
#include <stb_image.h>
#include <stdlib.h>

#include "check.h"
#include "exif.h"

/* Null on failure. The caller frees it. */
static uint8_t* read_file(const char* path, int* size) {
  FILE* file = fopen(path, "rb");
  if (!file) return NULL;
  const long length = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : 0;
  uint8_t* bytes = length > 0 && length < INT_MAX && fseek(file, 0, SEEK_SET) == 0 ? malloc(length) : NULL;
  *size = bytes ? (int)fread(bytes, 1, length, file) : 0;
  fclose(file);
  return bytes;
}

static bool set_photo(linnet_session* session, const char* path) {
  int size = 0, width = 0, height = 0;
  uint8_t* file = read_file(path, &size);
  stbi_uc* pixels = file ? stbi_load_from_memory(file, size, &width, &height, NULL, 4) : NULL;
  const struct Orientation turn = read_orientation(file, size);
  free(file);
  if (!pixels) return fail("the photo cannot be read as a PNG or JPEG file");
  const linnet_frame frame = {LINNET_RGBA, width, height, {{pixels, (size_t)width * height * 4, width * 4, 4}}};
  const linnet_frame_options options = {.rotation = turn.rotation,
                                        .mirror = turn.mirror,
                                        .fit = LINNET_FIT_COVER,
                                        .mean = {123.675F, 116.28F, 103.53F},
                                        .deviation = {58.395F, 57.12F, 57.375F}};
  const bool is_set = succeeded(linnet_session_set_input_frame(session, 0, &frame, &options, NULL));
  stbi_image_free(pixels);
  return is_set;
}

static bool print_best(const linnet_tensor* output) {
  if (output->dtype != LINNET_FLOAT32) return fail("the model's first output holds no float32 scores");
  const float* scores = output->data;
  const size_t count = output->size / sizeof(float);
  float ceiling = INFINITY;
  for (int place = 0; place < 5; ++place) {
    size_t best = count;
    for (size_t i = 0; i < count; ++i) {
      if (scores[i] < ceiling && (best == count || scores[i] > scores[best])) best = i;
    }
    if (best == count) break;
    ceiling = scores[best];
    printf("class %zu, score %g\n", best, ceiling);
  }
  return true;
}

int main(int argc, char** argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: classify MODEL.lnt PHOTO\n");
    return 2;
  }
  linnet_model* model = NULL;
  linnet_session* session = NULL;
  linnet_tensor output;
  const bool done = succeeded(linnet_model_load_file(argv[1], &model)) &&
                    succeeded(linnet_session_create(model, NULL, &session)) && set_photo(session, argv[2]) &&
                    succeeded(linnet_session_run(session)) && succeeded(linnet_session_output(session, 0, &output)) &&
                    print_best(&output);
  linnet_session_free(session);
  linnet_model_free(model);
  return done ? 0 : 1;
}
