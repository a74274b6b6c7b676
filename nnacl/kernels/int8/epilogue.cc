// Turns a batch of a product's sums into results.
#include "nnacl/kernels/int8/epilogue.h"

#include "nnacl/kernels/int8/rescale.h"

namespace nnacl::NNACL_TIER {
namespace {

void SubtractWeightZeroPoints(const Int8GemmArgs& gemm, const Sums& sums) {
  const auto* zero_points = reinterpret_cast<const uint8_t*>(gemm.rescale.weight_zero_points) + sums.column;
  ForEachVector(sums.columns, [&](int64_t i, auto part) {
    const Bits zeros = SignedByte(LoadBytes(zero_points + i, part), 0);
    for (int64_t r = 0; r < sums.rows; ++r) {
      uint32_t* sum = sums.data + r * kSumsPitch + i;
      StoreBits(sum, LoadBits(sum) - zeros * SplatBits(gemm.row_sums[sums.row + r]));
    }
  });
}

// Row by row, so that each takes one store.
template <bool kAdds, int kVectors = kTileVectors>
void RequantizeToInt8(const Int8GemmArgs& gemm, const Sums& sums) {
  if constexpr (kVectors > 1) {
    if (sums.columns <= (kVectors - 1) * kLanes) return RequantizeToInt8<kAdds, kVectors - 1>(gemm, sums);
  }
  const Rescale& rescale = gemm.rescale;
  const int64_t columns = sums.columns, stride = gemm.y.row_stride;
  const Part last(columns - (kVectors - 1) * kLanes);
  const ColumnScales<kVectors> scales(rescale, sums.column, columns);
  const Residual residual(rescale, sums.column);
  const Bounds bounds(rescale.activation);
  const int32_t zero_point = rescale.zero_point;
  uint8_t* y = static_cast<uint8_t*>(gemm.y.data) + sums.column;
  int64_t at = sums.row * stride;
  for (const uint32_t *from = sums.data, *end = from + sums.rows * kSumsPitch; from != end;
       from += kSumsPitch, at += stride) {
    Vec values[kTileVectors]{};
    NNACL_UNROLL for (int v = 0; v < kVectors; ++v) {
      Vec value = scales.Apply(LoadBits(from + v * kLanes), v);
      if (kAdds)
        value = v + 1 < kVectors ? residual.Add(value, at + v * kLanes, Whole{})
                                 : residual.Add(value, at + v * kLanes, last);
      values[v] = bounds.Apply(value);
    }
    StoreRounded(y + at, values, zero_point, columns);
  }
}

// Several narrow rows lie one after another, and so share a store. It returns how many rows it has done.
template <bool kAdds, int kVectors>
int64_t RequantizeNarrowRows(const Int8GemmArgs& gemm, const Sums& sums) {
  constexpr int kRows = kTileVectors / kVectors;
  const Rescale& rescale = gemm.rescale;
  const ColumnScales<kVectors> scales(rescale, 0);
  const Residual residual(rescale, 0);
  const Bounds bounds(rescale.activation);
  const int32_t zero_point = rescale.zero_point;
  auto* y = static_cast<uint8_t*>(gemm.y.data);
  const int64_t rows = sums.rows / kRows * kRows;
  int64_t at = sums.row * kVectors * kLanes;
  for (const uint32_t *from = sums.data, *end = from + rows * kSumsPitch; from != end;
       from += kRows * kSumsPitch, at += kTileVectors * kLanes) {
    Vec values[kTileVectors];
    NNACL_UNROLL for (int i = 0; i < kTileVectors; ++i) {
      const int v = i % kVectors;
      const Vec value = scales.Apply(LoadBits(from + i / kVectors * kSumsPitch + v * kLanes), v);
      values[i] = bounds.Apply(kAdds ? residual.Add(value, at + i * kLanes, Whole{}) : value);
    }
    StoreRounded(y + at, values, zero_point, kTileVectors * kLanes);
  }
  return rows;
}

template <bool kAdds>
void RequantizeRows(const Int8GemmArgs& gemm, Sums sums) {
  // With shorter vectors, few layers are narrower than a tile.
  if constexpr (kLanes == kPanel) {
    const int64_t width = sums.columns == gemm.y.row_stride ? sums.columns : 0;
    const int64_t done = width == kLanes       ? RequantizeNarrowRows<kAdds, 1>(gemm, sums)
                         : width == 2 * kLanes ? RequantizeNarrowRows<kAdds, 2>(gemm, sums)
                                               : 0;
    if (done == sums.rows) return;
    sums = {sums.data + done * kSumsPitch, sums.row + done, sums.rows - done, sums.column, sums.columns};
  }
  RequantizeToInt8<kAdds>(gemm, sums);
}

template <bool kAdds>
void WriteFloatsOrSums(const Int8GemmArgs& gemm, const Sums& sums) {
  const int64_t stride = gemm.y.row_stride, end = (sums.row + sums.rows) * stride;
  Results y = gemm.y;
  y.columns = sums.column + sums.columns;
  for (int64_t column = sums.column; column < y.columns; column += kLanes) {
    const Rescaler rescaler(gemm.rescale, y, column);
    const Residual residual(gemm.rescale, column);
    float* to = static_cast<float*>(y.data) + column;
    const uint32_t* from = sums.data + (column - sums.column);
    for (int64_t at = sums.row * stride; at != end; at += stride, from += kSumsPitch) {
      if (y.type == Results::Type::kSums) {
        Store(to + at, FromBits(LoadBits(from)), rescaler.part);
      } else {
        const Vec value = rescaler.Scaled(ToFloats(LoadBits(from)));
        Store(to + at, rescaler.Clamped(kAdds ? residual.Add(value, at, rescaler.part) : value), rescaler.part);
      }
    }
  }
  ActivateBatch(gemm, sums);
}

// For a whole tile's width.
void WritePlainFloats(const Int8GemmArgs& gemm, const Sums& sums) {
  const Rescale& rescale = gemm.rescale;
  const ColumnScales<kTileVectors> scales(rescale, sums.column);
  const int64_t stride = gemm.y.row_stride, start = sums.row * stride + sums.column;
  const Block y{static_cast<float*>(gemm.y.data) + start, stride, sums.rows, sums.columns};
  const float* residual = rescale.residual ? rescale.residual + start : nullptr;
  const uint32_t* from = sums.data;
  for (int64_t at = 0; at != y.rows * stride; at += stride, from += kSumsPitch) {
    Vec values[kTileVectors];
    NNACL_UNROLL for (int v = 0; v < kTileVectors; ++v) values[v] = scales.Apply(LoadBits(from + v * kLanes), v);
    if (residual) {
      NNACL_UNROLL for (int v = 0; v < kTileVectors; ++v) values[v] += Load(residual + at + v * kLanes);
    }
    NNACL_UNROLL for (int v = 0; v < kTileVectors; ++v) Store(y.data + at + v * kLanes, values[v]);
  }
  ActivateAfterwards(rescale.activation, y);
}

}  // namespace

void Requantize(const Int8GemmArgs& gemm, const Sums& sums) {
  if (gemm.rescale.weight_zero_points) SubtractWeightZeroPoints(gemm, sums);
  if (sums.columns == kTileVectors * kLanes && GivesPlainFloats(gemm)) return WritePlainFloats(gemm, sums);
  const bool adds = !Residual::IsAbsent(gemm.rescale);
  if (gemm.y.type == Results::Type::kInt8)
    return adds ? RequantizeRows<true>(gemm, sums) : RequantizeRows<false>(gemm, sums);
  adds ? WriteFloatsOrSums<true>(gemm, sums) : WriteFloatsOrSums<false>(gemm, sums);
}

}  // namespace nnacl::NNACL_TIER
