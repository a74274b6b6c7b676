// Image files as inputs.
#ifndef TOOLS_CLI_IMAGE_H_
#define TOOLS_CLI_IMAGE_H_

#include "cli/picture.h"
#include "common/array.h"
#include "common/files.h"

namespace linnet::tools {

// As typed; main.cc describes them.
struct ImageOptions {
  std::string size;
  bool crop = false;
  std::string scale = "1";
  std::string mean = "0";
  std::string deviation = "1";
  std::string channel_order = "rgb";
  std::string layout;
};

// The image in the type, the layout and the size that `input` takes.
Array ReadImage(const InputFile& file, const linnet_value_info& input, const ImageOptions& options);

}  // namespace linnet::tools

#endif  // TOOLS_CLI_IMAGE_H_
