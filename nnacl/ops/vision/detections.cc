// DetectionPostProcess: decodes the boxes of an SSD and picks the best, as TensorFlow Lite's operator does.
#include <cmath>
#include <numeric>
#include <tuple>

#include "nnacl/core/operator.h"
#include "nnacl/ops/common/sort.h"
#include "nnacl/ops/vision/suppression.h"

namespace nnacl {
namespace {

// What the offsets of y, x, height and width are divided by.
constexpr Floats kOffsetScales{"scale", kRequired};
constexpr Float kIouThreshold{"nms_iou_threshold", kRequired};
constexpr Float kScoreThreshold{"nms_score_threshold", 0};
constexpr Int kMaxDetections{"max_detections", kRequired};
// Suppresses within each class. Otherwise each box competes once, with its best class.
constexpr Flag kByClass{"use_regular_nms", false};
constexpr Int kMaxPerClass{"detections_per_class", 100};
constexpr Int kClassesPerBox{"max_classes_per_detection", 1};
// The scores may have one more column before these, for the background.
constexpr Int kClassCount{"num_classes", kRequired};

enum Output : size_t { kDetectedBoxes, kDetectedClasses, kDetectedScores, kDetectionCount };

Status InferDetections(const Call& call) {
  const Tensor &offsets = call.input(0), &scores = call.input(1), &anchors = call.input(2);
  const int64_t classes = call.Get(kClassCount), most = call.Get(kMaxDetections), each = call.Get(kClassesPerBox);
  if (anchors.rank() != 2 || anchors.dim(1) != 4 || offsets.rank() != 3 || scores.rank() != 3 || offsets.dim(2) < 4 ||
      Shape{offsets.dim(0), offsets.dim(1), scores.dim(0), scores.dim(1)} !=
          Shape{1, anchors.dim(0), 1, anchors.dim(0)} ||
      classes < 1 || (scores.dim(2) != classes && scores.dim(2) - 1 != classes)) {
    return call.Fail("boxes {}, scores {} and anchors {} must be [1,n,4], [1,n,{} or one more] and [n,4]", offsets,
                     scores, anchors, classes);
  }
  const float overlap = call.Get(kIouThreshold);
  if (call.Get(kOffsetScales).size() != 4 || !(overlap > 0 && overlap <= 1) || each < 1 ||
      !IsValidShape(Shape{most, each})) {
    return call.Fail("it needs four scales, an nms_iou_threshold above 0 and up to 1, and counts that are positive");
  }
  NNACL_TRY(call.SetShape({1, most * each, 4}, kDetectedBoxes));
  NNACL_TRY(call.SetShape({1, most * each}, kDetectedClasses));
  NNACL_TRY(call.SetShape({1, most * each}, kDetectedScores));
  NNACL_TRY(call.SetShape({1}, kDetectionCount));
  return call.ReserveScratch({(anchors.dim(0) + 1) * (classes + 5), sizeof(int64_t)});
}

class Detector {
 public:
  explicit Detector(const Call& call)
      : call_(call),
        anchors_(call.input(2).dim(0)),
        classes_(call.Get(kClassCount)),
        columns_(call.input(1).dim(2)),
        scores_(call.input(1).data<float>()),
        candidates_(call.scratch<int64_t>()),
        kept_(candidates_ + anchors_),
        corners_(reinterpret_cast<float*>(kept_ + (anchors_ + 1) * classes_ + 1)) {
    Decode();
    for (Tensor* output : call.outputs) std::fill_n(output->data<float>(), output->count(), 0.0F);
  }

  int64_t DetectByClass() const {
    // These become positions within the scores.
    int64_t* end = kept_;
    for (int64_t column = columns_ - classes_; column < columns_ && !call_.Stopped(anchors_); ++column) {
      for (int64_t* stop = Suppress(scores_ + column, columns_, call_.Get(kMaxPerClass), end); end != stop; ++end)
        *end = *end * columns_ + column;
    }
    const int64_t count = std::min<int64_t>(end - kept_, call_.Get(kMaxDetections));
    SortBest({kept_, end}, count);
    for (int64_t i = 0; i < count; ++i) Write(i, kept_[i]);
    return count;
  }

  int64_t DetectByBox() const {
    float* best = corners_ + 4 * anchors_;
    for (int64_t box = 0; box < anchors_; ++box) {
      best[box] = std::ranges::max(std::span(scores_ + (box + 1) * columns_ - classes_, classes_));
    }
    const int64_t count = Suppress(best, 1, call_.Get(kMaxDetections), kept_) - kept_, each = call_.Get(kClassesPerBox);
    const std::span positions(kept_ + count, classes_);
    for (int64_t i = 0; i < count; ++i) {
      std::iota(positions.begin(), positions.end(), (kept_[i] + 1) * columns_ - classes_);
      SortBest(positions, std::min(each, classes_));
      for (int64_t j = 0; j < std::min(each, classes_); ++j) Write(i * each + j, positions[j]);
    }
    return count;
  }

 private:
  // Anchors are (y, x, height, width), and corners (y1, x1, y2, x2).
  void Decode() const {
    const std::span scales = call_.Get(kOffsetScales);
    for (int64_t box = 0; box < anchors_; ++box) {
      const float *offset = call_.input(0).data<float>() + box * call_.input(0).dim(2),
                  *anchor = call_.input(2).data<float>() + box * 4;
      for (int axis = 0; axis < 2; ++axis) {
        const double centre = anchor[axis] + double{offset[axis]} / scales[axis] * anchor[axis + 2];
        const double half = std::exp(double{offset[axis + 2]} / scales[axis + 2]) * anchor[axis + 2] / 2;
        corners_[box * 4 + axis] = static_cast<float>(centre - half);
        corners_[box * 4 + axis + 2] = static_cast<float>(centre + half);
      }
    }
  }

  int64_t* Suppress(const float* scores, int64_t stride, int64_t limit, int64_t* kept) const {
    const float least = call_.Get(kScoreThreshold);
    int64_t* end = candidates_;
    for (int64_t box = 0; box < anchors_; ++box) {
      if (scores[box * stride] >= least) *end++ = box;
    }
    return Suppression{corners_, false, scores, stride, call_.Get(kIouThreshold), limit}.Run(call_, {candidates_, end},
                                                                                             kept);
  }

  // Of equal scores, the lower class wins, and then the lower box.
  void SortBest(std::span<int64_t> positions, int64_t count) const {
    const auto key = [&](int64_t position) {
      return std::tuple(std::fmin(-scores_[position], INFINITY), position % columns_, position);
    };
    PartialSort(call_, positions, count, [&](int64_t a, int64_t b) { return key(a) < key(b); });
  }

  void Write(int64_t row, int64_t position) const {
    std::copy_n(corners_ + position / columns_ * 4, 4, call_.output(kDetectedBoxes).data<float>() + row * 4);
    call_.output(kDetectedClasses).data<float>()[row] = static_cast<float>(position % columns_ - (columns_ - classes_));
    call_.output(kDetectedScores).data<float>()[row] = scores_[position];
  }

  const Call& call_;
  int64_t anchors_, classes_, columns_;
  const float* scores_;
  int64_t *candidates_, *kept_;
  float* corners_;
};

Status Detect(const Call& call) {
  const Detector detector(call);
  *call.output(kDetectionCount).data<float>() =
      static_cast<float>(call.Get(kByClass) ? detector.DetectByClass() : detector.DetectByBox());
  return NNACL_OK;
}

NNACL_OPERATOR(
    DetectionPostProcess, InferDetections, Detect,
    .summary =
        "Decodes an SSD's boxes against its anchors, and keeps the best that do not overlap. Unused rows are zero.",
    .types = DataType_Float32, .inputs = {{"boxes"}, {"scores"}, {"anchors"}},
    .outputs = {{"boxes"}, {"classes"}, {"scores"}, {"count"}},
    .attributes = {kOffsetScales, kIouThreshold, kScoreThreshold, kMaxDetections, kByClass, kMaxPerClass,
                   kClassesPerBox, kClassCount},
    .cycles = 256);

}  // namespace
}  // namespace nnacl
