#include "runtime/dispatch/float16_weights.h"

#include <bit>

namespace linnet {

template <typename Visit>
void Float16Weights::ForEachPiece(const KnownFloats& floats, const Visit& visit) const {
  if (floats.dtype == DataType_Float32) return visit(reinterpret_cast<const float*>(floats.data), floats.count, 0);
  constexpr int64_t kPieceSize = 64 * nnacl::kPanelWidth;
  std::array<float, kPieceSize> piece;
  const nnacl::QuantizedPanels panel{.type = nnacl::QuantizedPanels::Type::kBFloat16,
                                     .codes = reinterpret_cast<const uint8_t*>(floats.data)};
  for (int64_t first = 0; first < floats.count; first += kPieceSize) {
    const int64_t count = std::min(kPieceSize, floats.count - first);
    kernels_.DequantizePanel(panel, 0, first / nnacl::kPanelWidth, (first + count) / nnacl::kPanelWidth, piece.data());
    visit(piece.data(), count, first);
  }
}

float Float16Weights::Magnitude(const KnownFloats& floats, bool is_stored) {
  Entry passing;
  Entry& entry = is_stored ? EntryOf(floats) : passing;
  if (!entry.magnitude) {
    nnacl::MagnitudeRange range;
    ForEachPiece(floats, [&](const float* piece, int64_t count, int64_t /*first*/) {
      kernels_.FindMagnitudes(piece, count, range);
    });
    entry.magnitude = std::bit_cast<float>(range.max);
  }
  return *entry.magnitude;
}

const std::byte* Float16Weights::Narrowed(const KnownFloats& floats) {
  Entry& entry = EntryOf(floats);
  if (entry.copy) return entry.copy->data();
  Buffer copy(allocator_);
  Narrow(floats, copy.Reserve(floats.count * sizeof(nnacl::Float16)));
  return entry.copy.emplace(std::move(copy)).data();
}

const std::byte* Float16Weights::Narrowed(const KnownFloats& floats, Pool& memory) const {
  return Narrow(floats, memory.Allocate(floats.count * sizeof(nnacl::Float16)));
}

const std::byte* Float16Weights::Narrow(const KnownFloats& floats, std::byte* copy) const {
  if constexpr (kHasFloat16) {
    ForEachPiece(floats, [&](const float* piece, int64_t count, int64_t first) {
      kernels_.float16->FromFloat32(piece, count, reinterpret_cast<nnacl::Float16*>(copy) + first);
    });
  }
  return copy;
}

}  // namespace linnet
