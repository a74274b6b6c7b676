// The packing of weights.
#include "nnacl/ops/tensor/panels.h"

#include <bit>
#include <cstring>

#include "nnacl/core/operator.h"
#include "nnacl/core/panels.h"
#include "nnacl/ops/common/minifloat.h"

namespace nnacl {

float MatrixReader::Real(int64_t n, int64_t k) const {
  const uint64_t index = PlaceOf(n, k).byte / size_;
  if (matrix_.dtype() == DataType_Float32) return matrix_.data<float>()[index];
  const uint32_t bits = matrix_.data<uint16_t>()[index];
  if (matrix_.dtype() == DataType_BFloat16) return std::bit_cast<float>(bits << 16);
  return static_cast<float>(DecodeMinifloat(DataType_Float16, bits));
}

namespace {

Status InferPackPanels(const Call& call) {
  call.output().format_ = Format_Panels;
  if (call.input(0).rank() < 2) return call.Fail("{} is not a matrix", call.input(0));
  return InferLikeInput(call);
}

// Adds row `n` to what follows the panels of int8 weights.
void Summarize(std::span<const int8_t> row, int64_t n, Tensor& y) {
  uint8_t* flags = const_cast<uint8_t*>(HeavyFlagsOf(y)) + n / kPanelWidth * FlagsPerPanel(y);
  uint32_t sum = 0;
  for (size_t start = 0; start < row.size(); start += 8) {
    std::array<int, 4> loads{};
    for (size_t k = start; k < std::min(start + 8, row.size()); ++k) {
      loads[(k & 2) + (row[k] < 0)] += std::abs(row[k]);
      sum += row[k];
    }
    flags[start / 8] |= std::ranges::max(loads) > INT16_MAX / UINT8_MAX;
  }
  const_cast<int32_t*>(RowSumsOf(y))[n] = static_cast<int32_t>(sum);
}

Status PackPanels(const Call& call) {
  const Tensor& x = call.input(0);
  Tensor& y = call.output();
  const int64_t depth = DepthOf(x);
  const MatrixReader layout(y);
  std::memset(y.data_, 0, ByteSize(y));
  for (int64_t n = 0; n < x.dim(0); ++n) {
    if (SizeOf(x.dtype()) > 1) {
      WithElementSize(x.dtype(), [&]<typename T>(T) {
        T* lane = y.data<T>() + MatrixOffset(Format_Panels, depth, n, 0);
        for (int64_t k = 0; k < depth; ++k) lane[k * kPanelWidth] = x.data<T>()[n * depth + k];
      });
      continue;
    }
    for (int64_t k = 0; k < depth; ++k) {
      const auto [byte, shift] = layout.PlaceOf(n, k);
      y.data<uint8_t>()[byte] |= x.data<uint8_t>()[n * depth + k] << shift;
    }
    if (x.dtype() == DataType_Int8) Summarize({x.data<int8_t>() + n * depth, static_cast<size_t>(depth)}, n, y);
  }
  return NNACL_OK;
}

NNACL_OPERATOR(PackPanels, InferPackPanels, PackPanels, .summary = "Stores a matrix [N, K...] in panels of 16 rows.",
               .types = kPanelTypes, .inputs = {{"x"}}, .outputs = {{"y", kLikeInput}});

int64_t CodeBytes(const Tensor& panels) { return CeilDiv(panels.dim(0), kPanelWidth) * PanelBytes(panels); }

Status InferUnpackPanels(const Call& call) {
  Tensor& y = call.output();
  y.format_ = Format_Panels;
  call.SetType(DataType_Int8);
  const int64_t bits = call.Get(kCodeBits);
  if (bits != 2 && bits != 4) return call.Fail("the codes cannot have {} bits", bits);
  if (call.Get(kMatrixShape).size() < 2 || call.Get(kMatrixShape).size() > kMaxRank)
    return call.Fail("the shape is not that of a matrix");
  NNACL_TRY(call.SetShape(call.Get(kMatrixShape)));
  const int64_t saved = CodeBytes(y) - CodeBytes(y) / (8 / bits);
  if (call.input(0).count() == static_cast<int64_t>(ByteSize(y)) - saved) return NNACL_OK;
  return call.Fail("{} are not the bytes of {}", call.input(0), y);
}

// Eight codes at a time. A panel has a multiple of 64 bytes.
Status UnpackPanels(const Call& call) {
  constexpr uint64_t kEachByte = 0x0101'0101'0101'0101;
  const auto* packed = call.input(0).data<uint8_t>();
  auto* y = call.output().data<uint8_t>();
  const int64_t bits = call.Get(kCodeBits), size = CodeBytes(call.output()) / (8 / bits);
  const uint64_t mask = (1U << bits) - 1;
  for (int64_t shift = 0; shift < 8; shift += bits, y += size) {
    for (int64_t i = 0; i < size; i += sizeof(uint64_t)) {
      uint64_t codes = 0;
      std::memcpy(&codes, packed + i, sizeof codes);
      codes = codes >> shift & mask * kEachByte;
      codes |= (codes >> (bits - 1) & kEachByte) * (UINT8_MAX ^ mask);
      std::memcpy(y + i, &codes, sizeof codes);
    }
  }
  std::copy(packed + size, packed + call.input(0).count(), y);
  return NNACL_OK;
}

NNACL_OPERATOR(UnpackPanels, InferUnpackPanels, UnpackPanels,
               .summary = "Makes int8 panels of codes that are stored in 2 or 4 bits.", .types = DataType_UInt8,
               .inputs = {{"packed"}}, .outputs = {{"y"}}, .attributes = {kMatrixShape, kCodeBits});

}  // namespace
}  // namespace nnacl
