// A convolution, pool or fully connected step that computes its output band by band, from whichever rows are at hand.
#ifndef RUNTIME_PROVIDERS_NATIVE_CONV_LAYER_H_
#define RUNTIME_PROVIDERS_NATIVE_CONV_LAYER_H_

#include "runtime/providers/native/epilogue.h"
#include "runtime/providers/native/geometry.h"

namespace linnet::native::inline LINNET_ELEMENT {

// The rows of one image: all of them, or a ring that holds the latest few.
struct Rows {
  int64_t SlotOf(int64_t row) const { return row - origin < capacity ? row - origin : (row - origin) % capacity; }
  Element* operator[](int64_t row) const { return data + SlotOf(row) * strides.row; }
  // Where the rows from `row` up to `end` stop being evenly spaced.
  int64_t EndOfRun(int64_t row, int64_t end) const { return std::min(end, row + capacity - SlotOf(row)); }

  Element* data;
  ImageStrides strides;
  int64_t capacity;
  int64_t origin = 0;
};

struct Band {
  Rows input;
  // Of the output. The first channel starts a panel.
  int64_t begin, end, first_channel, end_channel;
  // These start at the first row and the first channel.
  Element* output;
  Epilogue epilogue;
  Element* scratch;
};

class Layer {
 public:
  Layer(const Step& step, const Geometry& geometry, const Target& target)
      : step(step), geometry(geometry), epilogue(step.call()), kernels_(KernelsOf(target)) {}
  virtual ~Layer() = default;

  // Gets ready for bands of up to `rows`, and returns the elements of scratch memory that one needs.
  virtual int64_t Prepare(int64_t rows, bool from_ring) = 0;
  virtual void Compute(const Band& band) const = 0;

  // Multiply-adds for each output element.
  int64_t depth() const { return geometry.taps() * geometry.group_channels(); }

  const Step& step;
  const Geometry geometry;
  const StepEpilogue epilogue;
  const char* name = "";
  // Whether it is a matrix product, which needs many pixels a band to repay the reading of its weights.
  bool multiplies = false;
  bool can_read_ring = true;

 protected:
  const Kernels& kernels_;
};

// Any convolution, and fully connected layers.
std::unique_ptr<Layer> MakeGemmLayer(const Step& step, const Geometry& geometry, const Target& target);

// A convolution of one group whose windows lie largely in the padding. The channels of the input are neighbours.
bool IsMostlyPadding(const Geometry& geometry);
std::unique_ptr<Layer> MakeTapLayer(const Step& step, const Geometry& geometry, const Target& target);

// Pools, and convolutions whose groups are narrower than a vector. The channels of the input are neighbours.
std::unique_ptr<Layer> MakeWindowLayer(const Step& step, const Geometry& geometry, const Target& target);

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_CONV_LAYER_H_
