// Turns a camera's frame into an input.
#ifndef RUNTIME_SESSION_CAMERA_H_
#define RUNTIME_SESSION_CAMERA_H_

#include "linnet/linnet.h"
#include "runtime/memory.h"

namespace linnet {

struct Picture {
  linnet_tensor tensor;
  linnet_transform to_frame;
};

// The tensor lies in `memory`.
Result<Picture> ConvertFrame(const linnet_frame& frame, const linnet_frame_options& options,
                             const linnet_value_info& input, Buffer& memory);

}  // namespace linnet

#endif  // RUNTIME_SESSION_CAMERA_H_
