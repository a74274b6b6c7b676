/* run_model MODEL.lnt: takes the raw bytes of each input from in0, in1 and so on, and writes out0, out1 and so on. The
 * inputs' shapes are fixed. It prints the tier. Tests build it against the libraries of other platforms.
 * With TRAINS defined it takes a training file, and runs what that exports after one step. */
#include <linnet/linnet.h>
#include <linnet/trainer.h>
#include <stdio.h>
#include <stdlib.h>

static void require(linnet_status status) {
  if (status == LINNET_OK) return;
  fprintf(stderr, "error: %s\n", linnet_last_error());
  exit(1);
}

static FILE* open_numbered(const char* stem, size_t number, const char* mode) {
  char name[32];
  snprintf(name, sizeof name, "%s%d", stem, (int)number);
  FILE* file = fopen(name, mode);
  if (!file) exit(2);
  return file;
}

static linnet_tensor read_input(const linnet_model* model, size_t index) {
  const linnet_value_info* info = linnet_model_input(model, index);
  linnet_tensor input = {.dtype = info->dtype, .rank = info->rank, .size = linnet_dtype_size(info->dtype)};
  for (int axis = 0; axis < info->rank; ++axis) input.size *= (size_t)(input.shape[axis] = info->shape[axis]);
  void* data = malloc(input.size);
  if (fread(data, 1, input.size, open_numbered("in", index, "rb")) != input.size) exit(2);
  input.data = data;
  return input;
}

#ifdef TRAINS
static linnet_model* trained(const linnet_model* model) {
  linnet_trainer* trainer = NULL;
  linnet_model* exported = NULL;
  require(linnet_trainer_create(model, NULL, &trainer));
  for (size_t i = 0; i < linnet_model_input_count(model); ++i) {
    const linnet_tensor input = read_input(model, i);
    require(linnet_trainer_set_input(trainer, i, &input));
  }
  require(linnet_trainer_set(trainer, "learning_rate", 0.1));
  require(linnet_trainer_step(trainer, NULL));
  require(linnet_trainer_export(trainer, "exported.lnt"));
  require(linnet_model_load_file("exported.lnt", &exported));
  return exported;
}
#endif

int main(int argc, char** argv) {
  linnet_model* model = NULL;
  linnet_options* options = NULL;
  linnet_session* session = NULL;
  require(linnet_model_load_file(argv[argc - 1], &model));
#ifdef TRAINS
  model = trained(model);
#endif
  require(linnet_options_create(&options));
  require(linnet_options_set_threads(options, 2));
  require(linnet_session_create(model, options, &session));
  for (size_t i = 0; i < linnet_model_input_count(model); ++i) {
    const linnet_tensor input = read_input(model, i);
    require(linnet_session_set_input(session, i, &input));
  }
  require(linnet_session_run(session));
  for (size_t i = 0; i < linnet_model_output_count(model); ++i) {
    linnet_tensor output;
    require(linnet_session_output(session, i, &output));
    fwrite(output.data, 1, output.size, open_numbered("out", i, "wb"));
  }
  puts(linnet_isa());
  return 0;
}
