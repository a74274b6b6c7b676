#include "runtime/providers/native/int8/scaling.h"

#include "nnacl/ops/quantized/quantize.h"

namespace linnet::native {
namespace {

bool HasScalesByChannel(const nnacl::Call& call, bool on_any_axis) {
  const int64_t axis = call.Get(nnacl::kAxis);
  if (call.Get(nnacl::kScaleBlock) != 0 || (!on_any_axis && axis != -1 && axis != call.input(0).rank() - 1))
    return false;
  const Tensor* zero_points = call.optional_input(2);
  if (!zero_points) return true;
  const auto* zeros = zero_points->data<uint8_t>();
  return zeros && zero_points->rank() == 1 &&
         std::count(zeros, zeros + zero_points->count(), *zeros) == zero_points->count();
}

}  // namespace

std::optional<nnacl::drivers::Codes> CodesOf(const Step& step, bool on_any_axis) {
  const nnacl::Call call = step.call();
  if (call.type() != PrimType_Quantize && call.type() != PrimType_Dequantize) return std::nullopt;
  const DataType stored = (call.type() == PrimType_Quantize ? call.output() : call.input(0)).dtype();
  const bool is_int16 = stored == DataType_Int16, has_one_scale = call.input(1).count() == 1;
  if (is_int16 ? !has_one_scale
               : !nnacl::kInt8Types.contains(stored) || !(has_one_scale || HasScalesByChannel(call, on_any_axis)))
    return std::nullopt;
  return nnacl::drivers::Codes{stored != DataType_UInt8, is_int16};
}

}  // namespace linnet::native
