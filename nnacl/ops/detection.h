// The attributes of the operators on regions and boxes.
#ifndef NNACL_OPS_DETECTION_H_
#define NNACL_OPS_DETECTION_H_

#include "nnacl/attribute.h"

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

// NonMaxSuppression: boxes are (x, y, width, height) around a centre, and not two opposite corners.
inline constexpr Flag kCentredBoxes{"centred", false};

}  // namespace nnacl

#endif  // NNACL_OPS_DETECTION_H_
