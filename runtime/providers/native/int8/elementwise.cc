// Plans the steps that go element by element to, from and between bytes.
#include "nnacl/drivers/int8_elementwise.h"
#include "nnacl/ops/quantized/integer_layers.h"
#include "nnacl/ops/quantized/quantize.h"
#include "runtime/providers/native/driven.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

template <typename Driver>
std::unique_ptr<Kernel> MakeOfElements(const char* name, const Step& step, const Target& target, const Driver& driver) {
  auto kernel = MakeDriven<Driver>(name, target, 2 * kMoveWork * static_cast<double>(step.outputs[0]->count()));
  kernel->AddOperandsOf(step);
  kernel->driver = driver;
  return kernel;
}

// One scale, or one for each index of the last axis; and one zero point.
bool HasPlainScales(const nnacl::Call& call) {
  if (call.input(1).count() == 1) return true;
  const int64_t axis = call.Get(nnacl::kAxis);
  if (call.Get(nnacl::kScaleBlock) != 0 || (axis != -1 && axis != call.input(0).rank() - 1)) return false;
  const Tensor* zero_points = call.optional_input(2);
  if (!zero_points) return true;
  const auto* zeros = zero_points->data<uint8_t>();
  return zeros && std::count(zeros, zeros + zero_points->count(), *zeros) == zero_points->count();
}

template <bool kQuantizes>
std::unique_ptr<Kernel> BindScaling(std::span<const Step> steps, const Target& target) {
  const nnacl::Call call = steps.front().call();
  const DataType stored = (kQuantizes ? call.output() : call.input(0)).dtype();
  const int64_t columns = call.input(1).count();
  const bool is_int16 = stored == DataType_Int16;
  if (is_int16 ? columns != 1 : !nnacl::kInt8Types.contains(stored) || !HasPlainScales(call)) return nullptr;
  return MakeOfElements(
      kQuantizes ? "quantize" : "dequantize", steps.front(), target,
      drivers::Scaling<kQuantizes>{call.output().count() / columns, columns, stored != DataType_UInt8, is_int16});
}

std::unique_ptr<Kernel> BindAdd(std::span<const Step> steps, const Target& target) {
  const nnacl::Call call = steps.front().call();
  nnacl::Rescale rescale = nnacl::RescaleOf(call);
  rescale.input_scale = call.Get(nnacl::kInputScale);
  rescale.input_zero_point = static_cast<int32_t>(call.Get(nnacl::kInputZeroPoint));
  return MakeOfElements("int8_add", steps.front(), target, drivers::Int8Add{call.output().count(), rescale});
}

std::unique_ptr<Kernel> BindLookup(std::span<const Step> steps, const Target& target) {
  const nnacl::Call call = steps.front().call();
  const auto* table = call.input(1).data<uint8_t>();
  bool flips = table != nullptr;
  for (int byte = 0; flips && byte <= UINT8_MAX; ++byte) flips = table[byte] == (byte ^ 0x80);
  std::unique_ptr<Kernel> kernel =
      MakeOfElements("table", steps.front(), target, drivers::TableLookup{call.output().count(), flips});
  kernel->overwritable = {call.inputs[0]};
  return kernel;
}

LINNET_KERNEL(Quantize, DataType_Float32, Format_Plain, BindScaling<true>);
LINNET_KERNEL(Dequantize, DataType_Float32, Format_Plain, BindScaling<false>);
LINNET_KERNEL(QuantizedAdd, DataType_UInt8, Format_Plain, BindAdd);
LINNET_KERNEL(TableLookup, nnacl::kInt8Types, Format_Plain, BindLookup);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
