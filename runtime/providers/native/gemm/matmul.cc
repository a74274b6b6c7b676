// Plans products of two activations.
#include "nnacl/drivers/matmul.h"

#include "nnacl/core/strided.h"
#include "runtime/providers/native/driven.h"
#include "runtime/providers/native/grid.h"
#include "runtime/providers/native/typed/products.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

std::unique_ptr<Kernel> BindMatMul(std::span<const Step> steps, const Target& target) {
  const Tensor &a = *steps[0].inputs[0], &b = *steps[0].inputs[1], &y = *steps[0].outputs[0];
  if (a.rank() < 2 || b.rank() < 2) return nullptr;
  // A matrix that meets only one vector would not repay its packing, or fill a tile.
  const bool takes_dots = b.dim(-1) == 1 ? a.stride(-1) == 1 : a.dim(-2) == 1 && b.stride(-2) == 1;
  if (kElementSize == 4 && takes_dots && a.dim(-1) >= KernelsOf(target).lanes && !target.is_standalone)
    return MakeRowProducts(steps[0], target);

  // Matrices that follow one another and meet the same right one are one tall matrix.
  const bool is_tall = b.count(0, b.rank() - 2) == 1 && nnacl::IsContiguous(a) && a.stride(-2) == a.dim(-1);
  const int64_t depth = a.dim(-1), width = y.dim(-1), height = is_tall ? y.count() / width : y.dim(-2);
  const double products = static_cast<double>(y.count()) * static_cast<double>(depth);
  auto kernel = MakeDriven<drivers::MatMul>("matmul", target, products / 2);
  kernel->flops = 2 * products;
  kernel->AddOperands({&a, &b, &y});
  const auto strides_of = [&](const Tensor& x) {
    Shape strides = nnacl::BroadcastStrides(x, y.rank());
    std::ranges::copy(nnacl::StridesOf(x).last(2), strides.end() - 2);
    return AxesOf(strides);
  };
  Shape batch = is_tall ? Shape::Filled(y.rank(), 1) : Shape(nnacl::ShapeOf(y));
  batch[y.rank() - 2] = batch[y.rank() - 1] = 1;
  drivers::MatMul& driver = kernel->driver = {
      .matrices = MakeGrid(batch, 1), .a_strides = strides_of(a), .b_strides = strides_of(b), .depth = depth};

  const int64_t lines = std::max<int64_t>(target.caches.l2 / 4 / kElementSize / depth, KernelsOf(target).tile_columns);
  const int64_t ways = CeilDiv(kernel->min_tasks(), driver.matrices.cells());
  driver.columns = Partition(width, std::max(CeilDiv(width, lines), width > height ? ways : 1), kPanelWidth);
  driver.rows = Partition(height, CeilDiv(ways, driver.columns.parts()));
  driver.band = std::min(lines, driver.rows.largest());
  kernel->Reserve(depth * RoundUp(driver.columns.largest(), kPanelWidth));
  driver.spare = kernel->Reserve(a.stride(-1) == 1 ? 0 : driver.band * depth);
  return kernel;
}

LINNET_KERNEL(MatMulFusion, kElementType, Format_Plain, BindMatMul);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
