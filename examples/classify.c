/* Runs a classifier on one input, and prints the class with the highest score.
 *
 *   classify MODEL.lnt INPUT.raw
 *
 * The model takes one float32 tensor, and the file holds its raw elements. Sizes that the model leaves open are 1. */
#include <linnet/linnet.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static bool succeeded(linnet_status status) {
  if (status != LINNET_OK) fprintf(stderr, "error: %s\n", linnet_last_error());
  return status == LINNET_OK;
}

static linnet_tensor describe_input(const linnet_value_info* info) {
  linnet_tensor input = {.dtype = LINNET_FLOAT32, .rank = info->rank, .size = sizeof(float)};
  for (int axis = 0; axis < info->rank; ++axis) {
    input.shape[axis] = info->shape[axis] < 0 ? 1 : info->shape[axis];
    input.size *= (size_t)input.shape[axis];
  }
  return input;
}

static bool read_exactly(const char* path, void* data, size_t size) {
  FILE* file = fopen(path, "rb");
  const bool whole = file && data && fread(data, 1, size, file) == size && fgetc(file) == EOF;
  if (file) fclose(file);
  if (!whole) fprintf(stderr, "error: cannot read %s as exactly %zu bytes\n", path, size);
  return whole;
}

static bool print_best(const linnet_tensor* output) {
  if (output->dtype != LINNET_FLOAT32 || output->size == 0) {
    fprintf(stderr, "error: the model's first output holds no float32 scores\n");
    return false;
  }
  const float* scores = output->data;
  size_t best = 0;
  for (size_t i = 1; i < output->size / sizeof(float); ++i) {
    if (scores[i] > scores[best]) best = i;
  }
  printf("class %zu, score %g\n", best, scores[best]);
  return true;
}

static bool classify(const linnet_model* model, const char* path) {
  if (linnet_model_input_count(model) != 1) {
    fprintf(stderr, "error: the model does not take exactly one input\n");
    return false;
  }
  linnet_tensor input = describe_input(linnet_model_input(model, 0));
  void* elements = malloc(input.size);
  input.data = elements;

  linnet_session* session = NULL;
  linnet_tensor output;
  const bool done = read_exactly(path, elements, input.size) &&
                    succeeded(linnet_session_create(model, NULL, &session)) &&
                    succeeded(linnet_session_set_input(session, 0, &input)) && succeeded(linnet_session_run(session)) &&
                    succeeded(linnet_session_output(session, 0, &output)) && print_best(&output);
  linnet_session_free(session);
  free(elements);
  return done;
}

int main(int argc, char** argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: classify MODEL.lnt INPUT.raw\n");
    return 2;
  }
  linnet_model* model = NULL;
  const bool done = succeeded(linnet_model_load_file(argv[1], &model)) && classify(model, argv[2]);
  linnet_model_free(model);
  return done ? 0 : 1;
}
