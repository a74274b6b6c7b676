// Plans the widening of weight-only quantised weights, on their own or within a fully connected step.
#include "nnacl/drivers/dequantize.h"

#include "runtime/providers/native/epilogue.h"
#include "runtime/providers/native/gemm/pairing.h"
#include "runtime/providers/native/gemm/quantized_weights.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

std::unique_ptr<Kernel> MakeDequantizeWeights(const Step& step, const Target& target) {
  auto kernel = MakeDriven<drivers::DequantizeWeights>("dequantize", target,
                                                       2 * kMoveWork * static_cast<double>(step.inputs[0]->count()));
  kernel->driver = {AddWeights(*kernel, nnacl::QuantizedWeights(step.call())),
                    CeilDiv(step.outputs[0]->dim(0), kPanelWidth)};
  kernel->AddOperands({step.outputs[0]});
  return kernel;
}

std::unique_ptr<Kernel> MakeDequantizeAndMultiply(const Step& weights_step, const Step& layer, const Target& target) {
  using Driver = drivers::DequantizeAndMultiply;
  const Tensor &x = *layer.inputs[0], &y = *layer.outputs[0];
  const int64_t rows = x.count(0, x.rank() - 1);
  auto kernel = MakeDriven<Driver>(
      "dequantize+gemm", target,
      static_cast<double>(weights_step.inputs[0]->count()) * (kMoveWork + 0.5 * static_cast<double>(rows)));
  kernel->steps = 2;
  kernel->unstored = {weights_step.outputs[0]};
  kernel->flops = 2 * static_cast<double>(y.count()) * static_cast<double>(x.dim(-1));
  // A few rows use each weight only once or twice, so a piece had better stay in L1.
  const int64_t room = rows <= 2 * int64_t{target.kernels->tile_rows} ? target.caches.l1 / 2 : target.caches.l2 / 8;
  // A band of the input stays in L2, unless it is too low to repay the widening.
  constexpr int64_t kMinBandRows = 256, kMaxGemvRows = 3, kStripWidth = 4 * kPanelWidth;
  const int64_t band_rows = std::max<int64_t>(target.caches.l2 / 2 / kElementSize / x.dim(-1), kMinBandRows);
  const nnacl::QuantizedWeights weights(weights_step.call());
  const int64_t pieces = CeilDiv(weights.depth * kElementSize * kStripWidth, room);
  Driver& driver = kernel->driver = {.epilogue = AddLayer(*kernel, layer),
                                     .rows = Partition(rows, CeilDiv(rows, band_rows)),
                                     .width = y.dim(-1),
                                     .strip_width = kStripWidth,
                                     .piece_depth = rows <= kMaxGemvRows && !weights.scales
                                                        ? 0
                                                        : RoundUp(CeilDiv(weights.depth, pieces), nnacl::kBlockRun)};
  driver.weights = AddWeights(*kernel, weights);
  // So many weights of 4 bits are zero that no panel would be paired.
  driver.pairs = weights_step.inputs[0]->dtype() != DataType_UInt4 &&
                 PairedTime(rows, weights.depth, driver.width, target) < 1 && !NeedsGemm(layer);
  if (driver.pairs) {
    kernel->name = "dequantize+paired_gemm";
    driver.rows = Partition(rows, CeilDiv(rows, kPairedBandRows));
    driver.strip_width = nnacl::kPairedTilePanels * kPanelWidth;
    driver.piece_depth = nnacl::PairedPassDepth(weights.depth);
  }
  kernel->Reserve(driver.piece_depth * driver.strip_width + kPanelWidth);
  if (driver.pairs)
    driver.paired_scratch = kernel->Reserve(nnacl::PairedScratchSize(driver.rows.largest(), driver.piece_depth));
  return kernel;
}

std::unique_ptr<Kernel> BindDequantize(std::span<const Step> steps, const Target& target) {
  const Step& weights_step = steps.front();
  if (!IsAllInPanels(nnacl::QuantizedWeights(weights_step.call()))) return nullptr;
  if (steps.size() > 1 && weights_step.last_reader == steps[1].index && steps[1].op->type == PrimType_FullConnection &&
      steps[1].inputs[1] == weights_step.outputs[0] && nnacl::IsContiguous(*steps[1].inputs[0])) {
    return MakeDequantizeAndMultiply(weights_step, steps[1], target);
  }
  return MakeDequantizeWeights(weights_step, target);
}

LINNET_KERNEL(WidenPanels, nnacl::k16BitFloats | nnacl::SetOf(DataType_UInt8, DataType_UInt4), Format_Panels,
              BindDequantize);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
