// Plans the steps that go element by element to, from and between bytes.
#include "runtime/providers/native/ops/elementwise.h"

#include "nnacl/core/strided.h"
#include "nnacl/drivers/int8_elementwise.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/common/lines.h"
#include "nnacl/ops/quantized/integer_layers.h"
#include "runtime/providers/native/driven.h"
#include "runtime/providers/native/int8/on_bands.h"
#include "runtime/providers/native/int8/scaling.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

template <typename Driver>
std::unique_ptr<Kernel> MakeOfElements(const char* name, const Step& step, const Target& target, const Driver& driver) {
  auto kernel = MakeDriven<Driver>(name, target, 2 * kMoveWork * static_cast<double>(step.outputs[0]->count()));
  kernel->AddOperandsOf(step);
  kernel->driver = driver;
  return kernel;
}

template <bool kQuantizes>
std::unique_ptr<Kernel> BindScaling(std::span<const Step> steps, const Target& target) {
  const Step& step = steps.front();
  const std::optional<drivers::Codes> codes = CodesOf(step, /*on_any_axis=*/true);
  if (!codes) return nullptr;
  if (!kQuantizes && CodesOf(step)) {
    if (std::unique_ptr<Kernel> kernel = BindOnBands(steps, target)) return kernel;
    if (std::unique_ptr<Kernel> kernel = BindElementwiseOfCodes(steps, target)) return kernel;
  }
  const int64_t channels = step.inputs[1]->count(),
                plane = channels == 1 ? 1 : nnacl::Lines(*step.inputs[0], step.call().Get(nnacl::kAxis)).step,
                columns = plane > 1 ? plane : channels;
  return MakeOfElements(
      kQuantizes ? "quantize" : "dequantize", step, target,
      drivers::Scaling<kQuantizes>{step.outputs[0]->count() / columns, columns, *codes, plane > 1 ? channels : 0});
}

std::unique_ptr<Kernel> BindAdd(std::span<const Step> steps, const Target& target) {
  const nnacl::Call call = steps.front().call();
  nnacl::Rescale rescale = nnacl::RescaleOf(call);
  rescale.input_scale = call.Get(nnacl::kInputScale);
  rescale.input_zero_point = static_cast<int32_t>(call.Get(nnacl::kInputZeroPoint));
  return MakeOfElements("int8_add", steps.front(), target, drivers::Int8Add{call.output().count(), rescale});
}

// Empty unless the last axis is contiguous, and the others are evenly spaced.
std::optional<int64_t> RowStrideOf(const Tensor& x) {
  Shape rows = nnacl::ShapeOf(x).first(x.rank() - 1), strides = nnacl::StridesOf(x).first(x.rank() - 1);
  nnacl::Coalesce(rows, {&strides, 1});
  return x.stride(-1) == 1 && rows.size() == 1 ? std::optional(strides[0]) : std::nullopt;
}

std::unique_ptr<Kernel> BindLookup(std::span<const Step> steps, const Target& target) {
  const nnacl::Call call = steps.front().call();
  const auto* table = call.input(1).data<uint8_t>();
  bool flips = table != nullptr;
  for (int byte = 0; flips && byte <= UINT8_MAX; ++byte) flips = table[byte] == (byte ^ 0x80);
  const Tensor &x = call.input(0), &y = call.output();
  const bool is_contiguous = nnacl::IsContiguous(x) && nnacl::IsContiguous(y);
  std::unique_ptr<Kernel> kernel = MakeOfElements(
      "table", steps.front(), target,
      is_contiguous ? drivers::TableLookup{y.count(), 1, 1, 1, flips}
                    : drivers::TableLookup{y.count() / y.dim(-1), y.dim(-1), *RowStrideOf(x), *RowStrideOf(y), flips});
  if (is_contiguous) kernel->overwritable = {&x};
  return kernel;
}

// A shorter row would not fill a vector.
bool HasLongRows(const Tensor& x) { return x.rank() > 1 && x.dim(-1) >= 16 && RowStrideOf(x); }
bool TakesChannels(const nnacl::Call& call, size_t input) { return input == 0 && HasLongRows(call.input(0)); }
bool GivesChannels(const nnacl::Call& call) { return HasLongRows(call.output()); }

LINNET_KERNEL(Quantize, DataType_Float32, Format_Plain, BindScaling<true>);
LINNET_KERNEL(Dequantize, DataType_Float32, Format_Plain, BindScaling<false>);
LINNET_KERNEL(QuantizedAdd, DataType_UInt8, Format_Plain, BindAdd);
LINNET_KERNEL(TableLookup, nnacl::kInt8Types, Format_Plain, BindLookup, TakesChannels, GivesChannels);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
