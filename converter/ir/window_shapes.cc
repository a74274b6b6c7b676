// Symbolic shapes of convolutions and pools.
#include "converter/ir/operator_rules.h"
#include "converter/ir/invocation.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/nn/window.h"

namespace linnet::converter {
namespace {

// Stands in for unknown sizes while the window is read. Only a wider window is left to the run to check.
constexpr int64_t kRoomySize = 1 << 12;

bool IsPool(const Draft& draft) { return draft.inputs.size() == 1; }

// The operator's own code reads the attributes, and gives the sizes that are static.
std::optional<nnacl::Window> ReadWindow(const Draft& draft) {
  Arrays samples = Samples(draft.inputs);
  const Value& x = draft.inputs[0];
  for (int axis = 1; axis + 1 < x.rank(); ++axis)
    samples[0].tensor.shape_[axis] = x.static_dim(axis).value_or(kRoomySize);
  const Invocation probe(draft.type, std::move(samples), draft.attributes, 1);
  const auto read = IsPool(draft)                                  ? nnacl::PoolWindow
                    : draft.type == PrimType_Conv2dTransposeFusion ? nnacl::ConvTransposeWindow
                                                                   : nnacl::ConvWindow;
  nnacl::Window window;
  return read(probe.call(), window) == NNACL_OK ? std::optional(window) : std::nullopt;
}

// Only sizes that are equal for an empty input too are given as polynomials.
Dim OutputSize(const Draft& draft, const Dim& input, const nnacl::WindowAxis& axis) {
  if (input.is_static()) return axis.output;
  const bool same = draft.Get(nnacl::kPadMode) != nnacl::PadMode::kExplicit;
  if (draft.type == PrimType_Conv2dTransposeFusion) {
    return draft.Get(nnacl::kOutputSize).empty() ? (input - axis.input) * axis.stride + axis.output : axis.output;
  }
  if (same) return Quotient(input + (axis.stride - 1), axis.stride);
  if (draft.Get(nnacl::kCeilMode)) {
    return Dim::Function("ceil window", Sizes{input, axis.extent(), axis.stride, axis.pad_begin, axis.pad_end});
  }
  const Dim span = input + (axis.pad_begin + axis.pad_end - axis.extent() + axis.stride);
  return span.is_never_negative() ? Quotient(span, axis.stride) : Dim::Function("window", Sizes{span, axis.stride});
}

}  // namespace

Sizes WindowedShape(const Draft& draft) {
  const Value &x = draft.inputs[0], &weight = draft.inputs[IsPool(draft) ? 0 : 1];
  if (x.rank() < 3 || weight.rank() != x.rank()) Fail("it cannot slide a window over ", ToString(x.shape()));
  Sizes shape = UnknownSizes(x.rank());
  shape.front() = x.dim(0);
  shape.back() = IsPool(draft) ? x.dim(-1) : weight.dim(0);
  if (!IsPool(draft)) {
    const Dim wanted = weight.dim(-1) * draft.Get(nnacl::kGroups);
    if (wanted.is_static() && x.static_dim(-1).value_or(wanted.value()) != wanted.value()) {
      Fail("the input has ", x.dim(-1).value(), " channels, but the weight is for ", wanted.value());
    }
    if (!weight.static_shape()) return shape;
  }
  if (const std::optional<nnacl::Window> window = ReadWindow(draft)) {
    for (int i = 0; i < window->rank; ++i) shape[i + 1] = OutputSize(draft, x.dim(i + 1), window->axes[i]);
  }
  return shape;
}

}  // namespace linnet::converter
