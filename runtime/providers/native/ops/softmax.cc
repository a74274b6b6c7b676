// Plans Softmax and its logarithm, along any axis.
#include "nnacl/drivers/softmax.h"

#include "nnacl/drivers/column_softmax.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/common/lines.h"
#include "runtime/providers/native/driven.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

template <typename Driver>
std::unique_ptr<Driven<Driver>> MakeSoftmax(const Step& step, const Target& target) {
  auto kernel = MakeDriven<Driver>("softmax", target, step.op->cycles * static_cast<double>(step.inputs[0]->count()));
  kernel->AddOperandsOf(step);
  kernel->overwritable.push_back(step.inputs[0]);
  return kernel;
}

std::unique_ptr<Kernel> BindSoftmax(std::span<const Step> steps, const Target& target) {
  const Step& step = steps[0];
  const nnacl::Lines lines(*step.inputs[0], step.call().Get(nnacl::kAxis));
  const bool logarithm = step.op->type == PrimType_LogSoftmax;
  // Many rows that are much shorter than a vector go side by side instead.
  if (const int lanes = KernelsOf(target).lanes; lines.step == 1 && (2 * lines.length > lanes || lines.count < lanes)) {
    auto kernel = MakeSoftmax<drivers::Softmax>(step, target);
    kernel->driver = {lines.count, lines.length, logarithm};
    return kernel;
  }
  auto kernel = MakeSoftmax<drivers::ColumnSoftmax>(step, target);
  const int64_t side_by_side = lines.step == 1 ? lines.count : lines.step;
  const int64_t columns =
      std::min(side_by_side, RoundUp(CeilDiv(target.caches.l1 / 4 / kElementSize, lines.length), kElementsPerLine));
  kernel->Reserve(columns);
  kernel->driver = {.lines = lines.count,
                    .length = lines.length,
                    .step = lines.step,
                    .logarithm = logarithm,
                    .columns = columns,
                    .blocks_per_run = CeilDiv(side_by_side, columns),
                    .weights = kernel->Reserve(lines.length * columns),
                    .transposed = kernel->Reserve(lines.step == 1 ? lines.length * columns : 0)};
  return kernel;
}

LINNET_KERNEL(Softmax, kElementType, Format_Plain, BindSoftmax);
LINNET_KERNEL(LogSoftmax, kElementType, Format_Plain, BindSoftmax);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
