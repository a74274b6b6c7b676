// The attributes of the operators on regions and boxes.
#ifndef NNACL_OPS_VISION_DETECTION_H_
#define NNACL_OPS_VISION_DETECTION_H_

#include "nnacl/core/attribute.h"

namespace nnacl {

// RoiAlign(x [N, H, W, C], regions [R, 4], images [R]) and ROIPooling(x, regions [R, 5]) -> [R, height, width, C]
// A region is (x1, y1, x2, y2). ROIPooling has the index of its image before that.
inline constexpr Int kPooledHeight{"pooled_h", kRequired};
inline constexpr Int kPooledWidth{"pooled_w", kRequired};
// From the units of the regions to pixels of x.
inline constexpr Float kRegionScale{"scale", 1};
// RoiAlign's samples along each side of a bin; 0 is about one for each pixel.
inline constexpr Int kSamplingRatio{"sampling_ratio", 0};
// Whether pixel centres lie at halves. If not, a region is at least one pixel wide and high.
inline constexpr Flag kHalfPixel{"half_pixel", false};
// Takes the largest weighted pixel of any sample, in place of the mean of the samples.
inline constexpr Flag kTakeLargest{"largest", false};

// PriorBox. Sizes and steps are in pixels of the image. An image size of 0 is that of input 1, and a step of 0 spreads
// the cells over the image.
inline constexpr Floats kMinSizes{"min_sizes", kRequired};
inline constexpr Floats kMaxSizes{"max_sizes"};
inline constexpr Floats kAspectRatios{"aspect_ratios"};
// One for all coordinates, or one for each. The default is 0.1.
inline constexpr Floats kVariances{"variances"};
inline constexpr Float kImageWidth{"image_size_w", 0};
inline constexpr Float kImageHeight{"image_size_h", 0};
inline constexpr Float kStepWidth{"step_w", 0};
inline constexpr Float kStepHeight{"step_h", 0};
inline constexpr Flag kClipBoxes{"clip", false};
// Adds the inverse of each aspect ratio.
inline constexpr Flag kFlip{"flip", true};
// Of a box's centre within its cell.
inline constexpr Float kCellOffset{"offset", 0.5F};

// CropAndResize.
enum class CropMethod { kBilinear, kNearest };
inline constexpr Choice<CropMethod> kCropMethod{"method", "bilinear nearest"};
inline constexpr Float kOutsideValue{"extrapolation_value", 0};

// NonMaxSuppression: boxes are (x, y, width, height) around a centre, and not two opposite corners.
inline constexpr Flag kCentredBoxes{"centred", false};

}  // namespace nnacl

#endif  // NNACL_OPS_VISION_DETECTION_H_
