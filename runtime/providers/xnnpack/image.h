// XNNPACK's windows slide over two axes. A signal of one axis is an image of one row.
#ifndef RUNTIME_PROVIDERS_XNNPACK_IMAGE_H_
#define RUNTIME_PROVIDERS_XNNPACK_IMAGE_H_

#include "nnacl/ops/nn/window.h"

namespace linnet::xnnpack {

// Only for a window of one or two axes.
struct ImageWindow {
  explicit ImageWindow(const nnacl::Window& window)
      : is_signal(window.rank == 1),
        rows(is_signal ? nnacl::WindowAxis{1, 1, 1, 1, 1, 0, 0} : window.axes[0]),
        columns(window.axes[window.rank - 1]) {}

  // The shape of an operand, or of one that broadcasts to the output, with the axis of the rows.
  nnacl::Shape ShapeOf(const nnacl::Tensor& tensor) const {
    nnacl::Shape shape = nnacl::ShapeOf(tensor);
    if (is_signal && shape.size() == 3) shape.insert(1, 1);
    return shape;
  }

  bool is_signal;
  nnacl::WindowAxis rows, columns;
};

}  // namespace linnet::xnnpack

#endif  // RUNTIME_PROVIDERS_XNNPACK_IMAGE_H_
