// Plans a fully connected layer that multiplies blocks of integers.
#include "nnacl/drivers/blocked.h"

#include "nnacl/ops/quantized/integer_layers.h"
#include "runtime/providers/native/epilogue.h"
#include "runtime/providers/native/gemm/quantized_weights.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

std::unique_ptr<Kernel> BindBlocked(std::span<const Step> steps, const Target& target) {
  const nnacl::Call call = steps[0].call();
  const nnacl::QuantizedWeights weights(call);
  if (!IsAllInPanels(weights) || (weights.block_size % nnacl::kBlockRun != 0 && weights.block_size < weights.depth))
    return nullptr;
  const int64_t depth = weights.depth, rows = call.input(0).count() / depth;
  // With few rows, the time goes to fetching the weights.
  const double work = static_cast<double>(weights.codes.count()) * (2 + 0.4 * static_cast<double>(rows));
  auto kernel = MakeDriven<drivers::Blocked>(weights.codes.dtype() == DataType_UInt4 ? "int4_blocks" : "int8_blocks",
                                             target, work);
  kernel->flops = 2 * static_cast<double>(call.output().count()) * static_cast<double>(depth);
  drivers::Blocked& driver = kernel->driver = {
      .epilogue = AddLayer(*kernel, steps[0]),
      // A band passes each panel, so it has to stay in L2.
      .bands = Partition(rows, CeilDiv(rows * depth, target.caches.l2 / 2), drivers::Blocked::kRowsPerTask),
      .columns = Partition::ForThreads(call.output().dim(-1), kernel->threads, kPanelWidth),
      .code_stride = RoundUp(depth, nnacl::kBlockRun),
      .blocks = CeilDiv(depth, weights.block_size)};
  driver.weights = AddWeights(*kernel, weights, call.Get(nnacl::kNarrowWeights));
  kernel->scratch_size =
      driver.bands.largest() * (driver.code_stride + driver.blocks * sizeof(nnacl::QuantizedRows::Summary));
  OfferResidual(*kernel, steps.first(1));
  return kernel;
}

LINNET_KERNEL(BlockedFullConnection, DataType_Float32, Format_Panels, BindBlocked);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
