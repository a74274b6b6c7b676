// Turns a camera's frame into an input.
#ifndef RUNTIME_EXTRAS_CAMERA_FRAME_H_
#define RUNTIME_EXTRAS_CAMERA_FRAME_H_

#include "base/memory.h"
#include "linnet/linnet.h"

namespace linnet {

struct Picture {
  linnet_tensor tensor;
  linnet_transform to_frame;
};

// The tensor lies in `memory`.
Result<Picture> ConvertFrame(const linnet_frame& frame, const linnet_frame_options& options,
                             const linnet_value_info& input, Buffer& memory);

}  // namespace linnet

#endif  // RUNTIME_EXTRAS_CAMERA_FRAME_H_
