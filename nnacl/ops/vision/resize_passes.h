// Resize works on one axis after another, and so does its gradient.
#ifndef NNACL_OPS_VISION_RESIZE_PASSES_H_
#define NNACL_OPS_VISION_RESIZE_PASSES_H_

#include <algorithm>

#include "nnacl/ops/vision/resize.h"

namespace nnacl {

enum ResizeInput : size_t { kResized, kResizeRoi, kResizeScales, kResizeSizes };

// One term of an output's weighted sum. An index of -1 in the first tap marks an output outside the input.
struct ResizeTap {
  int64_t index;
  double weight;
};

Status InferResize(const Call& call);

// The axes that change. Those that shrink come first, so no pass makes more than the larger of input and output.
Shape ResizedAxes(const Call& call);

int64_t TapCount(const Call& call, const ResizeAxis& axis);
// So many for each output.
void ComputeTaps(const Call& call, const ResizeAxis& axis, int64_t count, ResizeTap* table);

// The scratch memory is two buffers, which take turns to hold what lies between passes, and then the taps. This gives
// where the second buffer and the taps start.
std::array<int64_t, 2> ResizeScratchOffsets(const Call& call);

// What so many passes make: the input, a tensor in the scratch memory, or the output.
Tensor AfterResizePasses(const Call& call, int passes);

// Resizes the middle axis of [rows, input, run].
struct ResizePass {
  // Computes its taps, for a tensor that the passes before it have made.
  ResizePass(const Call& call, const Tensor& from, int axis);

  const Call& call;
  int64_t rows, input, output, run, tap_count;
  ResizeTap* table;

  template <typename T>
  void Pick(const T* source, T* target) const {
    for (int64_t row = 0; row < rows; ++row, source += input * run) {
      for (const ResizeTap& tap : std::span(table, output)) {
        if (run == 1) {
          *target++ = source[tap.index];
        } else {
          target = std::copy_n(source + tap.index * run, run, target);
        }
      }
    }
  }

  template <typename T>
  void Blend(const T* source, T* target, T outside) const {
    for (int64_t row = 0; row < rows; ++row, source += input * run) {
      for (int64_t i = 0; i < output && !call.Stopped(tap_count * run); ++i, target += run) {
        const std::span taps(table + i * tap_count, tap_count);
        std::fill_n(target, run, taps[0].index < 0 ? outside : 0);
        if (taps[0].index < 0) continue;
        for (const ResizeTap& tap : taps) {
          const auto weight = static_cast<T>(tap.weight);
          // An input that has no share must not spread its NaN or infinity.
          if (weight == 0) continue;
          const T* slice = source + tap.index * run;
          for (int64_t k = 0; k < run; ++k) target[k] += weight * slice[k];
        }
      }
    }
  }

  // The transpose of Blend.
  template <typename T>
  void Spread(const T* target, T* source) const {
    std::fill_n(source, rows * input * run, 0);
    for (int64_t row = 0; row < rows; ++row, source += input * run) {
      for (int64_t i = 0; i < output && !call.Stopped(tap_count * run); ++i, target += run) {
        const std::span taps(table + i * tap_count, tap_count);
        if (taps[0].index < 0) continue;
        for (const ResizeTap& tap : taps) {
          for (int64_t k = 0; k < run; ++k) source[tap.index * run + k] += static_cast<T>(tap.weight) * target[k];
        }
      }
    }
  }
};

}  // namespace nnacl

#endif  // NNACL_OPS_VISION_RESIZE_PASSES_H_
