// The geometry of a step with a window, and what planning asks of it.
#ifndef RUNTIME_PROVIDERS_NATIVE_GEOMETRY_H_
#define RUNTIME_PROVIDERS_NATIVE_GEOMETRY_H_

#include <optional>

#include "nnacl/drivers/geometry.h"
#include "nnacl/ops/nn/window.h"
#include "runtime/providers/native/native.h"

namespace linnet::native::inline LINNET_ELEMENT {

using drivers::WindowAxis;

using drivers::FirstInput, drivers::Geometry, drivers::ImageStrides, drivers::InputsUnder, drivers::IsPlain,
    drivers::OutputsOfTap, drivers::PlainAxis, drivers::Range;

// Empty for more than two spatial axes, or an image too large for offsets of 32 bits.
std::optional<Geometry> GeometryOf(const nnacl::Call& call);

// A pointwise layer takes its pixels as images of any shape, if they are evenly spaced. Empty for any other layer.
std::optional<Geometry> Reshaped(const Geometry& geometry, int64_t batch, int64_t height, int64_t width);

// As matrix products, such groups would leave most lanes idle.
bool HasNarrowGroups(const Geometry& geometry, int lanes);

// With fewer, a matrix product spends its time on reading weights from beyond L2.
inline constexpr int64_t kPixelsToRepayWeights = 96;
// Where memory counts, a band has just enough to repay a microkernel's call.
inline constexpr int64_t kPixelsOfSmallBand = 48;

// Whether that many threads had better share an image's output channels than its rows. Rows stay on one core from layer
// to layer, but each thread then reads all the weights.
bool SharesOutChannels(const Geometry& geometry, bool multiplies, int64_t ways);

// Of all windows' taps, those that are not in the padding.
double ShareInside(const Geometry& geometry);

// Of the direct algorithm.
inline double DirectFlops(const Geometry& geometry) {
  return 2 * static_cast<double>(geometry.taps() * geometry.group_channels()) *
         static_cast<double>(geometry.batch * geometry.pixels() * geometry.out_channels);
}

// As few and as long sequences as the layer allows.
Geometry Flattened(const Geometry& geometry);

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_GEOMETRY_H_
