// The plan of a convolution, pool or fully connected step that computes its output band by band.
#ifndef RUNTIME_PROVIDERS_NATIVE_CONV_LAYER_H_
#define RUNTIME_PROVIDERS_NATIVE_CONV_LAYER_H_

#include "nnacl/drivers/layer.h"
#include "runtime/providers/native/epilogue.h"
#include "runtime/providers/native/geometry.h"

namespace linnet::native::inline LINNET_ELEMENT {

struct Layer {
  // Multiply-adds for each output element.
  int64_t depth() const { return geometry.taps() * geometry.group_channels(); }

  const Step* step;
  Geometry geometry;
  const char* name;
  // Completes a driver that has its geometry and its bands, and returns the elements of scratch memory that one needs.
  // A layer on bytes has none.
  int64_t (*prepare)(const Step& step, DrivenKernel& kernel, drivers::Layer& driver, const Target& target);
  // Whether it is a matrix product, which needs many pixels a band to repay the reading of its weights.
  bool multiplies = false;
  // Whether each band also packs them.
  bool packs_weights = false;
  bool can_read_ring = true;
};

// Any convolution, and fully connected layers.
Layer MakeGemmLayer(const Step& step, const Geometry& geometry, const Target& target);

// A convolution of one group whose windows lie largely in the padding. The channels of the input are neighbours.
bool IsMostlyPadding(const Geometry& geometry);
Layer MakeTapLayer(const Step& step, const Geometry& geometry);

// Pools, and convolutions whose groups are narrower than a vector. The channels of the input are neighbours.
Layer MakeWindowLayer(const Step& step, const Geometry& geometry);

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_CONV_LAYER_H_
