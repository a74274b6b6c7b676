// Scales one plane of a camera's frame. Only a build with libyuv has it.
#ifndef RUNTIME_EXTRAS_CAMERA_PLANE_SCALING_H_
#define RUNTIME_EXTRAS_CAMERA_PLANE_SCALING_H_

#include <cstddef>
#include <cstdint>

namespace linnet {

struct Plane {
  const uint8_t* data;
  int stride, width, height;
};

// In bytes, for planes up to that wide.
uint64_t ScalingScratchSize(int plane_width, int width, int height);

// An axis that shrinks to under half gets a box filter, and any other a bilinear one. A flat colour keeps its value.
// `scratch` is aligned to 4 bytes.
void ScalePlane(const Plane& plane, int width, int height, uint8_t* scaled, std::byte* scratch);

}  // namespace linnet

#endif  // RUNTIME_EXTRAS_CAMERA_PLANE_SCALING_H_
