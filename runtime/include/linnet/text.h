/* Linnet's text library: tokenizers, text generation, chat and speech recognition, from a model that
 * `linnet convert FOLDER` has made. It is a library of its own, linnet_text, over linnet.h, whose rules hold here too.
 * All text is UTF-8. A handle belongs to one thread at a time, but for linnet_generator_cancel. */
#ifndef LINNET_TEXT_H_
#define LINNET_TEXT_H_

#include "linnet/linnet.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Tokenizers ---- */

typedef struct linnet_tokenizer linnet_tokenizer;

/* It keeps a copy of what it needs, so the model may be freed. */
LINNET_API linnet_status linnet_tokenizer_create(const linnet_model* model, linnet_tokenizer** tokenizer);
LINNET_API void linnet_tokenizer_free(linnet_tokenizer* tokenizer);

typedef enum linnet_encode_flag {
  /* Leaves out the tokens that go around a text, such as [CLS] and [SEP]. */
  LINNET_ENCODE_BARE = 1,
  /* The text of a special token stays text. */
  LINNET_ENCODE_LITERAL = 2,
} linnet_encode_flag;

/* `flags` is 0 or a sum of those. It neither pads nor truncates. Each result lasts until the tokenizer's next call. */
LINNET_API linnet_status linnet_tokenizer_encode(linnet_tokenizer* tokenizer, const char* text, size_t size, int flags,
                                                 const int32_t** ids, size_t* count);
LINNET_API linnet_status linnet_tokenizer_decode(linnet_tokenizer* tokenizer, const int32_t* ids, size_t count,
                                                 int keep_special_tokens, linnet_string* text);

/* ---- Generators ---- */

typedef struct linnet_generator linnet_generator;

/* It has a session of its own, with those options, which may be null. The model may be freed. */
LINNET_API linnet_status linnet_generator_create(const linnet_model* model, const linnet_options* options,
                                                 linnet_generator** generator);
LINNET_API void linnet_generator_free(linnet_generator* generator);

/* A setting holds from the next start until it is changed, and begins as the publisher has it.
 *   max_tokens            of one answer, or of 30 seconds of speech; by default until the context is full
 *   temperature           0 takes the likeliest token
 *   top_k, top_p, min_p   which tokens may be drawn; 0, 1 and 0 allow all
 *   repetition_penalty    1 is none
 *   seed                  each start then draws the same numbers; by default each draws others
 *   timestamps            1 gives speech as segments with their times; audio of over 30 seconds always is
 *   translate             1 gives speech in English */
LINNET_API linnet_status linnet_generator_set(linnet_generator* generator, const char* name, double value);
/* An answer ends before the first of these strings, or at one of these tokens as well as at the model's own. Speech
 * takes neither. */
LINNET_API linnet_status linnet_generator_set_stops(linnet_generator* generator, const linnet_string* strings,
                                                    size_t string_count, const int32_t* ids, size_t id_count);
/* Of speech, such as "de". With null it is the publisher's, or else detected. */
LINNET_API linnet_status linnet_generator_set_language(linnet_generator* generator, const char* language);
/* Takes back all of those. */
LINNET_API linnet_status linnet_generator_reset_settings(linnet_generator* generator);

typedef struct linnet_message {
  /* "system", "user" or "assistant" */
  const char* role;
  linnet_string content;
} linnet_message;

/* Each of these three ends the answer under way, and prepares another, unless it fails. They copy their arguments, and
 * do not run the model yet. What a prompt has in common with the tokens before it is not read again, so give a chat all
 * its messages each time. The text of a special token is that token in a prompt, and stays text in a message. */
LINNET_API linnet_status linnet_generator_start(linnet_generator* generator, const char* prompt, size_t size);
LINNET_API linnet_status linnet_generator_start_chat(linnet_generator* generator, const linnet_message* messages,
                                                     size_t count);
/* One channel, from -1 to 1, of any length, at 1,000 to 384,000 samples a second. */
LINNET_API linnet_status linnet_generator_start_speech(linnet_generator* generator, const float* samples, size_t count,
                                                       int sample_rate);

typedef struct linnet_piece {
  /* Whole characters, and never empty. A zero follows them. */
  linnet_string text;
  /* Of a segment of speech, in seconds. Without timestamps they are 0. */
  double start, end;
} linnet_piece;

/* Runs the model until there is more text. The piece lasts until the next call, and is null at the end. */
LINNET_API linnet_status linnet_generator_next(linnet_generator* generator, const linnet_piece** piece);

/* From any thread: ends the answer. The call of linnet_generator_next that is under way, or the next, fails with
 * LINNET_CANCELLED. The chat so far is kept. */
LINNET_API linnet_status linnet_generator_cancel(linnet_generator* generator);

/* Of the latest answer, so far. */
typedef struct linnet_answer {
  /* The prompt's tokens, and how many of those had been read before. */
  const int32_t* prompt_ids;
  size_t prompt_count, reused_count;
  /* With the stop token, if one came. */
  const int32_t* ids;
  size_t count;
  /* Until the first token, and since. */
  double prompt_seconds, decoding_seconds;
  /* Of speech, once it is known, or null. */
  const char* language;
  /* Whether it ended at max_tokens or at the end of the context. */
  int is_cut_off;
} linnet_answer;

/* It lasts until the generator's next call. */
LINNET_API const linnet_answer* linnet_generator_answer(linnet_generator* generator);

#ifdef __cplusplus
}
#endif

#endif /* LINNET_TEXT_H_ */
