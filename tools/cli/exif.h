// The orientation that a camera notes in a JPEG file, whose pixels it leaves as the sensor saw them.
#ifndef TOOLS_CLI_EXIF_H_
#define TOOLS_CLI_EXIF_H_

#include <string_view>

namespace linnet::tools {

// Leads from an upright pixel to the stored one: first swap x and y, then mirror.
struct Orientation {
  bool transposed = false;
  bool mirror_x = false;
  bool mirror_y = false;
};

// Upright for a file that is no JPEG or has no such note.
Orientation ReadOrientation(std::string_view file);

}  // namespace linnet::tools

#endif  // TOOLS_CLI_EXIF_H_
