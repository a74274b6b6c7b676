// Walks a window over any number of axes in runs along the last one, which is what microkernels take.
#ifndef RUNTIME_PROVIDERS_NATIVE_TRAINING_TAP_RUNS_H_
#define RUNTIME_PROVIDERS_NATIVE_TRAINING_TAP_RUNS_H_

#include "runtime/providers/native/geometry.h"

namespace linnet::native::inline LINNET_ELEMENT {

// The pixels that one tap joins within a row of outputs. Outputs are neighbours, and inputs a stride apart.
struct TapRun {
  // `output` counts within the row, and `input` through the whole batch.
  int64_t tap, output, input, count;
};

class TapRuns {
 public:
  TapRuns(const nnacl::Window& window, int64_t batch) : window_(window), batch_(batch) {
    for (const WindowAxis& axis : leading()) rows_per_image_ *= axis.output;
  }

  const WindowAxis& along() const { return window_.spatial().back(); }
  int64_t rows_per_image() const { return rows_per_image_; }
  int64_t rows() const { return batch_ * rows_per_image_; }

  // The place of a row's first output.
  Shape PlaceOf(int64_t row) const {
    Shape place = Shape::Filled(window_.rank, 0);
    for (int axis = window_.rank - 2; axis >= 0; row /= window_.axes[axis--].output)
      place[axis] = row % window_.axes[axis].output;
    return place;
  }

  // In the order of the taps.
  template <typename Visit>
  void ForEach(int64_t row, const Visit& visit) const {
    const WindowAxis& x = along();
    const int64_t first_tap = x.FirstTapFrom(x.output - 1, 0), end_tap = x.FirstTapFrom(0, x.input);
    nnacl::ForEachTap(leading(), PlaceOf(row).begin(), row / rows_per_image_, [&](int64_t tap, int64_t input_row) {
      for (int64_t k = first_tap; k < end_tap; ++k) {
        const Range outputs = OutputsOfTap(x, k);
        if (outputs.size() == 0) continue;
        visit(TapRun{tap * x.kernel + k, outputs.begin,
                     input_row * x.input + FirstInput(x, outputs.begin) + k * x.dilation, outputs.size()});
      }
    });
  }

 private:
  std::span<const WindowAxis> leading() const { return window_.spatial().first(window_.rank - 1); }

  nnacl::Window window_;
  int64_t batch_, rows_per_image_ = 1;
};

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_TRAINING_TAP_RUNS_H_
