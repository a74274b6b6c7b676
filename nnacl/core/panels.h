// Format_Panels for each type. A panel holds 16 rows of a matrix [N, K], so that one vector has a lane for each row:
//   floats             [K][16]
//   int8, uint8        [K / 4][16][4]
//   uint4              [K / 8][16][4], where a byte has element k in its low half and k + 4 in its high half
// K is padded with zeros to a multiple of 4 for bytes, and of 32 for uint4. After the last panel, float32 has one more
// row of 16. int8 has the sum of each row as an int32, and then a flag for each 8 elements of each panel's depth.
#ifndef NNACL_CORE_PANELS_H_
#define NNACL_CORE_PANELS_H_

#include "nnacl/core/tensor.h"

namespace nnacl {

inline constexpr TypeSet kPanelTypes =
    k16BitFloats | SetOf(DataType_Float32, DataType_Int8, DataType_UInt8, DataType_UInt4);
inline constexpr int64_t kPanelRowBytes = kPanelWidth * sizeof(float);

inline int64_t DepthOf(const Tensor& matrix) { return matrix.count(1, matrix.rank()); }

inline int64_t PanelBytes(const Tensor& matrix) {
  const int64_t depth = DepthOf(matrix), size = static_cast<int64_t>(SizeOf(matrix.dtype()));
  if (matrix.dtype() == DataType_UInt4) return RoundUp(depth, 32) / 2 * kPanelWidth;
  return (size == 1 ? RoundUp(depth, 4) : depth * size) * kPanelWidth;
}

inline const int32_t* RowSumsOf(const Tensor& panels) {
  return reinterpret_cast<const int32_t*>(panels.data<std::byte>() +
                                          CeilDiv(panels.dim(0), kPanelWidth) * PanelBytes(panels));
}

// A flag is 0 if those elements are light: in each row, the first two of both fours add up to at most 128 in either
// sign, and so do the last two. Their products with any bytes then add up within 16 bits.
inline int64_t FlagsPerPanel(const Tensor& panels) { return CeilDiv(DepthOf(panels), 8); }
inline const uint8_t* HeavyFlagsOf(const Tensor& panels) {
  return reinterpret_cast<const uint8_t*>(RowSumsOf(panels) + RoundUp(panels.dim(0), kPanelWidth));
}

// Reads the elements of a matrix of one of kPanelTypes, in either format.
class MatrixReader {
 public:
  struct Place {
    uint64_t byte;
    int shift = 0;
  };

  explicit MatrixReader(const Tensor& matrix)
      : matrix_(matrix), size_(SizeOf(matrix.dtype())), depth_(DepthOf(matrix)), panel_bytes_(PanelBytes(matrix)) {}

  Place PlaceOf(uint64_t n, uint64_t k) const {
    if (matrix_.format_ == Format_Plain) return {(n * depth_ + k) * size_};
    const uint64_t panel = n / kPanelWidth * panel_bytes_, lane = n % kPanelWidth;
    if (size_ > 1) return {panel + (k * kPanelWidth + lane) * size_};
    if (matrix_.dtype() != DataType_UInt4) return {panel + k / 4 * kPanelRowBytes + lane * 4 + k % 4};
    return {panel + k / 8 * kPanelRowBytes + lane * 4 + k % 4, static_cast<int>(k & 4)};
  }

  // For the integer types.
  int Code(int64_t n, int64_t k) const {
    const Place place = PlaceOf(n, k);
    const uint8_t byte = matrix_.data<uint8_t>()[place.byte];
    if (matrix_.dtype() == DataType_UInt4) return byte >> place.shift & 0xF;
    return matrix_.dtype() == DataType_Int8 ? static_cast<int8_t>(byte) : int{byte};
  }

  // For the floats.
  float Real(int64_t n, int64_t k) const;

 private:
  const Tensor& matrix_;
  uint64_t size_, depth_, panel_bytes_;
};

}  // namespace nnacl

#endif  // NNACL_CORE_PANELS_H_
