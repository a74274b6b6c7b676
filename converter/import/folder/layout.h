// Finds the graphs in a folder of optimum, of Transformers.js or of ONNX Runtime GenAI.
#ifndef CONVERTER_IMPORT_FOLDER_LAYOUT_H_
#define CONVERTER_IMPORT_FOLDER_LAYOUT_H_

#include "converter/import/folder/json.h"

namespace linnet::converter::folder {

struct GraphFiles {
  // Empty unless it is an encoder-decoder.
  Path encoder;
  // The graph that takes a cache, or for a model without one the only graph.
  Path decoder;
  // Of an encoder-decoder: the graph that makes the caches of cross-attention. If they are merged, it is the decoder.
  Path first_decoder;
};

// Without a variant, it takes the only complete one, or else float32.
GraphFiles FindGraphs(const Path& folder, const std::string& variant);

}  // namespace linnet::converter::folder

#endif  // CONVERTER_IMPORT_FOLDER_LAYOUT_H_
