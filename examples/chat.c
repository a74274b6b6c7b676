/* Chats in the terminal:  chat MODEL.lnt */
#include <stdio.h>
#include <string.h>

#include "linnet/text.h"

enum { kMaxMessages = 64, kMaxText = 4096 };

int main(int argc, char** argv) {
  static char texts[kMaxMessages][kMaxText];
  linnet_message messages[kMaxMessages];
  linnet_model* model = NULL;
  linnet_generator* generator = NULL;
  linnet_status status = linnet_model_load_file(argc == 2 ? argv[1] : "model.lnt", &model);
  if (!status) status = linnet_generator_create(model, NULL, &generator);
  for (size_t count = 0; !status && count < kMaxMessages && fgets(texts[count], kMaxText, stdin); count += 2) {
    messages[count] = (linnet_message){"user", {texts[count], strcspn(texts[count], "\r\n")}};
    status = linnet_generator_start_chat(generator, messages, count + 1);
    char* answer = texts[count + 1];
    size_t size = 0;
    const linnet_piece* piece = NULL;
    while (!status && !(status = linnet_generator_next(generator, &piece)) && piece) {
      if (piece->text.size > kMaxText - size) break;
      memcpy(answer + size, piece->text.data, piece->text.size);
      size += fwrite(piece->text.data, 1, piece->text.size, stdout);
      fflush(stdout);
    }
    messages[count + 1] = (linnet_message){"assistant", {answer, size}};
    putchar('\n');
  }
  if (status) fprintf(stderr, "error: %s\n", linnet_last_error());
  linnet_generator_free(generator);
  linnet_model_free(model);
  return status != LINNET_OK;
}
