// Joins a folder's graphs into the one that the text library drives: input_ids [1, n] and perhaps position_ids give the
// logits of the next token. An encoder-decoder's first run also has encoder_input. All caches are state, and only grow.
#ifndef CONVERTER_IMPORT_FOLDER_DECODER_H_
#define CONVERTER_IMPORT_FOLDER_DECODER_H_

#include "converter/import/folder/layout.h"
#include "converter/ir/model.h"
#include "converter/options.h"
#include "converter/report.h"

namespace linnet::converter::folder {

// What the graphs leave open, or 0.
struct DecoderSizes {
  int64_t head_size = 0;
  // Of speech.
  int64_t mel_count = 0;
};

struct Decoder {
  Model model;
  // The most tokens for which GenAI's graph takes the first rotations of LongRoPE, or 0.
  uint32_t short_length = 0;
};

// Empty for a lone graph without a cache, such as an embedding model.
std::optional<Decoder> ImportDecoder(const GraphFiles& files, const DecoderSizes& sizes, const Options& options,
                                     Report& report);

}  // namespace linnet::converter::folder

#endif  // CONVERTER_IMPORT_FOLDER_DECODER_H_
