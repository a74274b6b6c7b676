// Steps that go element by element to, from and between bytes.
#include "nnacl/ops/nn/linear.h"
#include "nnacl/ops/quantized/integer_layers.h"
#include "nnacl/ops/quantized/quantize.h"
#include "runtime/providers/native/native.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

// `function(kernels, begin, end)` does a range of `size` parts of the step's output.
template <typename Function>
class Ranges final : public NativeKernel {
 public:
  Ranges(const char* kernel_name, const Step& step, const Target& target, int64_t size, Function function)
      : NativeKernel(kernel_name, target, 2 * kMoveWork * static_cast<double>(step.outputs[0]->count())),
        size_(size),
        function_(std::move(function)) {}

  nnacl::Status Run(const Workspace& workspace) override {
    return ForRanges(workspace, size_, [&](int64_t begin, int64_t end, float*) { function_(kernels_, begin, end); });
  }

 private:
  int64_t size_;
  Function function_;
};

template <typename Function>
std::unique_ptr<Kernel> MakeRanges(const char* name, const Step& step, const Target& target, int64_t size,
                                   Function function) {
  return std::make_unique<Ranges<Function>>(name, step, target, size, std::move(function));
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

std::unique_ptr<Kernel> BindScaling(std::span<const Step> steps, const Target& target) {
  const nnacl::Call call = steps.front().call();
  const bool quantizes = call.type() == PrimType_Quantize;
  const DataType stored = (quantizes ? call.output() : call.input(0)).dtype();
  const int64_t columns = call.input(1).count();
  const bool is_int16 = stored == DataType_Int16;
  if (is_int16 ? columns != 1 : !nnacl::kInt8Types.contains(stored) || !HasPlainScales(call)) return nullptr;
  const auto convert = [=](const nnacl::Kernels& kernels, int64_t begin, int64_t end) {
    const Tensor &x = call.input(0), *zero = call.optional_input(2);
    const int32_t zero_point = is_int16 && zero ? *zero->data<int16_t>() : nnacl::ByteAt(zero, 0);
    const nnacl::QuantizationParameters scales{ElementsOf(&call.input(1)), columns > 1, zero_point,
                                               stored != DataType_UInt8, is_int16};
    const int64_t at = begin * columns, byte = is_int16 ? 2 * at : at;
    quantizes
        ? kernels.Quantize(ElementsOf(&x) + at, scales, end - begin, columns, call.output().data<uint8_t>() + byte)
        : kernels.Dequantize(x.data<uint8_t>() + byte, scales, end - begin, columns, call.output().data<float>() + at);
  };
  return MakeRanges(quantizes ? "quantize" : "dequantize", steps.front(), target, call.output().count() / columns,
                    convert);
}

std::unique_ptr<Kernel> BindAdd(std::span<const Step> steps, const Target& target) {
  const nnacl::Call call = steps.front().call();
  nnacl::Rescale rescale = nnacl::RescaleOf(call);
  rescale.input_scale = call.Get(nnacl::kInputScale);
  rescale.input_zero_point = static_cast<int32_t>(call.Get(nnacl::kInputZeroPoint));
  const auto add = [=](const nnacl::Kernels& kernels, int64_t begin, int64_t end) {
    nnacl::Rescale part = rescale;
    part.byte_residual = call.input(1).data<uint8_t>() + begin;
    kernels.Int8Add(call.input(0).data<uint8_t>() + begin, part, end - begin, call.output().data<uint8_t>() + begin);
  };
  return MakeRanges("int8_add", steps.front(), target, call.output().count(), add);
}

std::unique_ptr<Kernel> BindLookup(std::span<const Step> steps, const Target& target) {
  const nnacl::Call call = steps.front().call();
  const auto look_up = [=](const nnacl::Kernels& kernels, int64_t begin, int64_t end) {
    kernels.LookUp(call.input(0).data<uint8_t>() + begin, call.input(1).data<uint8_t>(), end - begin,
                   call.output().data<uint8_t>() + begin);
  };
  std::unique_ptr<Kernel> kernel = MakeRanges("table", steps.front(), target, call.output().count(), look_up);
  kernel->overwritable = {call.inputs[0]};
  return kernel;
}

LINNET_KERNEL(Quantize, DataType_Float32, Format_Plain, BindScaling);
LINNET_KERNEL(Dequantize, DataType_Float32, Format_Plain, BindScaling);
LINNET_KERNEL(QuantizedAdd, DataType_UInt8, Format_Plain, BindAdd);
LINNET_KERNEL(TableLookup, nnacl::kInt8Types, Format_Plain, BindLookup);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
