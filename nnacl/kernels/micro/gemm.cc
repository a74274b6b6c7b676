// The int8 GEMM of microcontrollers. They have no cache to block for, so the loops only save loads and registers:
//
//   for each tile of four rows                 gather its runs, once for all columns
//     for each panel of weights
//       for each column                        four sums along the whole depth
//       requantise the panel's sums
//
// Rows that fill no tile go one at a time, with four columns.
#include "nnacl/kernels/micro/requantizer.h"
#include "nnacl/kernels/tuning.h"

namespace nnacl::NNACL_TIER {
namespace {

static_assert(kPackedRows == kMicroTileRows);

[[gnu::noinline]] void MultiplyTile(const void* packed, const int8_t* weights, int depth, int32_t* sums,
                                    const int32_t* end) {
  for (; sums != end; ++sums, weights += 4) DotRows(packed, weights, depth, sums);
}

// Of whole panels.
[[gnu::noinline]] void MultiplyRow(const void* row, const int8_t* panel, int panel_stride, int depth, int32_t* sums,
                                   const int32_t* end) {
  for (; sums < end; panel += panel_stride) {
    NNACL_UNROLL for (int column = 0; column < kPanel; column += 4) DotColumns(row, panel + 4 * column, depth, sums);
  }
}

// Less its zero point.
[[gnu::noinline]] uint32_t SumOfRow(const Int8GemmArgs& gemm, const uint8_t* a) {
  auto sum = static_cast<uint32_t>(-gemm.depth * gemm.rescale.input_zero_point);
  for (int run = 0; run < gemm.runs; ++run) {
    for (int k = 0; k < static_cast<int>(gemm.run_length); ++k) sum += a[gemm.run_offsets[run] + k];
  }
  return sum;
}

}  // namespace

void Int8Gemm(const Int8GemmArgs& gemm) {
  const auto rows = static_cast<int>(gemm.y.rows), runs = static_cast<int>(gemm.runs),
             length = static_cast<int>(gemm.run_length), a_stride = static_cast<int>(gemm.a_stride);
  const auto first = static_cast<int>(gemm.b.first_column), end = first + static_cast<int>(gemm.y.columns),
             depth = runs * length, panel_stride = static_cast<int>(gemm.b.panel_stride);
  const auto row_at = [&](int row) { return gemm.a + (gemm.row_offsets ? gemm.row_offsets[row] : row * a_stride); };
  const int8_t* zero_points = gemm.rescale.weight_zero_points;
  const Requantizer requantizer(gemm.rescale, gemm.y, gemm.column_sums + first,
                                kInputOrigin - gemm.rescale.input_zero_point);
  alignas(16) int32_t sums[kMicroTileRows * kPanel];
  for (int row = 0, count = 0; row < rows; row += count) {
    count = rows - row >= kMicroTileRows ? kMicroTileRows : 1;
    for (int r = 0; r < count; ++r) {
      const uint8_t* a = row_at(row + r);
      if (zero_points) gemm.row_sums[row + r] = static_cast<int32_t>(SumOfRow(gemm, a));
      for (int run = 0; run < runs; ++run) {
        const uint8_t* x = a + gemm.run_offsets[run];
        count > 1 ? PackRun(x, length, gemm.scratch, r, run * length, depth)
                  : CopyRun(x, length, static_cast<uint8_t*>(gemm.scratch) + run * length);
      }
    }
    for (unsigned column = first, columns = 0; column < static_cast<unsigned>(end); column += columns) {
      // One row has the room of a whole tile.
      const unsigned lane = column % kPanel, room = (count > 1 ? kPanel : kMicroTileRows * kPanel) - lane;
      columns = end - column < room ? end - column : room;
      const int8_t* panel = gemm.b.data + column / kPanel * panel_stride;
      count > 1 ? MultiplyTile(gemm.scratch, panel + 4 * lane, depth, sums + lane, sums + lane + columns)
                : MultiplyRow(gemm.scratch, panel, panel_stride, depth, sums, sums + lane + columns);
      for (unsigned i = 0; zero_points && i < count * columns; ++i) {
        int32_t& sum = sums[i / columns * kPanel + lane + i % columns];
        sum = static_cast<int32_t>(sum - static_cast<uint32_t>(gemm.row_sums[row + i / columns]) *
                                             zero_points[column - first + i % columns]);
      }
      requantizer.Write({sums + lane, row, count, static_cast<int>(column - first), static_cast<int>(columns)});
    }
  }
}

}  // namespace nnacl::NNACL_TIER
