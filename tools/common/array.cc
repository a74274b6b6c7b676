#include "common/array.h"

#include "common/failure.h"
#include "nnacl/ops/common/number.h"
#include "nnacl/ops/common/representable.h"

namespace linnet::tools {
namespace {

nnacl::Tensor AsTensor(const TensorView& view) {
  return {.data_type_ = static_cast<DataType>(view.dtype), .data_ = const_cast<void*>(view.data)};
}

}  // namespace

Array::Array(linnet_dtype dtype, Shape shape)
    : dtype_(dtype), shape_(std::move(shape)), bytes_(CountOf(shape_) * linnet_dtype_size(dtype)) {}

void Array::SetReal(size_t index, double number) {
  nnacl::Tensor tensor = AsTensor(view());
  nnacl::StoreNumber(tensor, index, number);
}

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

bool CanHold(linnet_dtype dtype, double number) { return nnacl::IsRepresentable(number, static_cast<DataType>(dtype)); }

void FailToHold(const linnet_value_info& input, const std::string& number, const char* advice) {
  Fail("input ", Quoted(input.name), " has type ", TypeText(input), ", which cannot hold ", number, advice);
}

Array ConvertFor(const linnet_value_info& input, const TensorView& numbers, Shape shape, std::string_view source) {
  const nnacl::Tensor given = nnacl::MakeTensor(static_cast<DataType>(numbers.dtype), numbers.dims(), numbers.data);
  if (const std::optional<int64_t> index = nnacl::FindUnrepresentable(given, static_cast<DataType>(input.dtype)))
    FailToHold(input, StrCat(Printf("%.15g", RealAt(numbers, *index)), ", from ", source));
  Array array(input.dtype, std::move(shape));
  nnacl::Tensor target = AsTensor(array.view());
  for (int64_t i = 0, count = given.count(), total = array.count(); i < total; ++i)
    nnacl::StoreNumber(target, i, nnacl::LoadNumber(given, i < count ? i : i % count));
  return array;
}

}  // namespace linnet::tools
