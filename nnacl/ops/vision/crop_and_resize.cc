// CropAndResize, as TensorFlow defines it.
#include <cmath>

#include "nnacl/ops/common/indices.h"
#include "nnacl/ops/vision/detection.h"

namespace nnacl {
namespace {

Status InferCrops(const Call& call) {
  const Tensor &x = call.input(0), &boxes = call.input(1), &images = call.input(2);
  if (x.rank() != 4 || Shape{images.count(), 4} != ShapeOf(boxes)) {
    return call.Fail("the images {}, boxes {} and image indices {} must be [N,H,W,C], [n,4] and [n]", x, boxes, images);
  }
  Shape size;
  NNACL_TRY(ReadList(call, 3, size));
  if (size.size() != 2) return call.Fail("the size {} is not a height and a width", size);
  return call.SetShape({boxes.dim(0), size[0], size[1], x.dim(3)});
}

// The two pixels around a sample along one axis.
struct Sample {
  // The corners `from` and `to` are shares of the distance between the first pixel and the last.
  Sample(float from, float to, int64_t index, int64_t samples, int64_t pixels, bool nearest) {
    const auto last = static_cast<float>(pixels - 1);
    float at = samples > 1
                   ? from * last + static_cast<float>(index) * ((to - from) * last / static_cast<float>(samples - 1))
                   : (from + to) / 2 * last;
    is_inside = pixels > 0 && at >= 0 && at <= last;
    if (!is_inside) return;
    if (nearest) at = std::round(at);
    low = std::min(static_cast<int64_t>(at), pixels - 1);
    high = std::min(static_cast<int64_t>(std::ceil(at)), pixels - 1);
    weight = at - std::floor(at);
  }

  bool is_inside;
  int64_t low = 0, high = 0;
  float weight = 0;
};

Status CropAndResize(const Call& call) {
  const Tensor& x = call.input(0);
  Tensor& y = call.output();
  const bool nearest = call.Get(kCropMethod) == CropMethod::kNearest;
  const float outside = call.Get(kOutsideValue);
  float* next = y.data<float>();
  for (int64_t crop = 0, image = 0; crop < y.dim(0); ++crop) {
    NNACL_TRY(ResolveIndex(call, call.input(2), crop, x, 0, image));
    const float* box = call.input(1).data<float>() + crop * 4;
    for (int64_t pixel = 0; pixel < y.count(1, 3); ++pixel) {
      const Sample row(box[0], box[2], pixel / y.dim(2), y.dim(1), x.dim(1), nearest);
      const Sample column(box[1], box[3], pixel % y.dim(2), y.dim(2), x.dim(2), nearest);
      for (int64_t c = 0; c < y.dim(3); ++c) {
        const auto along = [&](int64_t line) {
          const float* start = x.data<float>() + image * x.stride(0) + line * x.stride(1) + c;
          return std::lerp(start[column.low * x.dim(3)], start[column.high * x.dim(3)], column.weight);
        };
        *next++ = row.is_inside && column.is_inside ? std::lerp(along(row.low), along(row.high), row.weight) : outside;
      }
    }
  }
  return NNACL_OK;
}

NNACL_OPERATOR(CropAndResize, InferCrops, CropAndResize,
               .summary = "Resamples boxes (y1, x1, y2, x2), from 0 to 1, of x [N, H, W, C] to one size.",
               .types = DataType_Float32,
               .inputs = {{"x"}, {"boxes"}, {"images", 0, kIndices}, {"size", kValue, kIndices}}, .outputs = {{"y"}},
               .attributes = {kCropMethod, kOutsideValue}, .cycles = 16);

}  // namespace
}  // namespace nnacl
