#include "common/array.h"

#include "common/failure.h"
#include "nnacl/ops/common/number.h"

namespace linnet::tools {
namespace {

nnacl::Tensor AsTensor(const TensorView& view) {
  return {.data_type_ = static_cast<DataType>(view.dtype), .data_ = const_cast<void*>(view.data)};
}

void Store(const TensorView& view, size_t index, nnacl::Number number) {
  nnacl::Tensor tensor = AsTensor(view);
  nnacl::StoreNumber(tensor, index, number);
}

}  // namespace

Array::Array(linnet_dtype dtype, Shape shape)
    : dtype_(dtype), shape_(std::move(shape)), bytes_(CountOf(shape_) * linnet_dtype_size(dtype)) {}

void Array::SetReal(size_t index, double number) { Store(view(), index, number); }

void Array::SetInteger(size_t index, int64_t number) { Store(view(), index, number); }

void Array::SetText(size_t index, std::string text) {
  const std::string& kept = *texts_.emplace_back(std::make_unique<std::string>(std::move(text)));
  reinterpret_cast<linnet_string*>(bytes_.data())[index] = {kept.data(), kept.size()};
}

bool IsNumeric(linnet_dtype dtype) { return nnacl::kNumeric.contains(static_cast<DataType>(dtype)); }

bool IsInteger(linnet_dtype dtype) {
  return dtype == LINNET_BOOL || nnacl::kIntegers.contains(static_cast<DataType>(dtype));
}

size_t CountOf(std::span<const int64_t> shape) {
  if (!nnacl::IsValidShape(shape)) {
    Fail("no tensor can have the shape ", Visible(ShapeText(shape)), ": the limits are ", LINNET_MAX_RANK, " axes and ",
         nnacl::kMaxElements, " elements");
  }
  return nnacl::MakeTensor(DataType_UInt8, shape).count();
}

double RealAt(const TensorView& tensor, size_t index) { return nnacl::LoadReal(AsTensor(tensor), index); }

}  // namespace linnet::tools
