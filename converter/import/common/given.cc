#include "converter/import/common/given.h"

#include "converter/ir/builder.h"
#include "converter/ir/invocation.h"
#include "nnacl/ops/common/representable.h"

namespace linnet::converter {
namespace {

Value Copied(const linnet_tensor& given) {
  const auto dtype = static_cast<DataType>(given.dtype);
  if (given.dtype >= LINNET_LIST || nnacl::SizeOf(dtype) == 0) BadOption("it is not a tensor");
  const nnacl::Dims shape(given.shape, std::clamp(given.rank, 0, LINNET_MAX_RANK));
  if (given.rank != std::ssize(shape) || !nnacl::IsValidShape(shape)) BadOption("its shape is not valid");
  const nnacl::Tensor tensor = nnacl::MakeTensor(dtype, shape, given.data);
  if (given.size != nnacl::ByteSize(tensor) || (given.size > 0 && !given.data))
    BadOption("its size does not match its shape");
  return Value(Array::CopyOf(tensor));
}

Value Converted(const Value& given, DataType dtype) {
  if (given.dtype() == dtype) return given;
  if (given.dtype() == DataType_String || dtype == DataType_String || dtype == DataType_Handle) {
    BadOption("it is ", nnacl::NameOf(given.dtype()), ", but the model takes ", nnacl::NameOf(dtype));
  }
  if (nnacl::FindUnrepresentable(given.tensor(), dtype))
    BadOption("it has a number that ", nnacl::NameOf(dtype), " cannot hold");
  return Cast(given, dtype);
}

}  // namespace

Value GivenValue(const linnet_tensor& given, const Port& input) {
  return Within([&] { return "the value for " + Quoted(input.name); },
                [&] {
                  Value value = Converted(Copied(given), input.type.dtype);
                  const Integers shape(given.shape, given.shape + given.rank);
                  if (Fits(shape, input.type)) return value;
                  const std::optional<Integers> fixed = StaticValues(input.type.shape.value_or(Sizes()));
                  if (!fixed || value.tensor().count() != 1) {
                    BadOption("it has shape ", ToString(value.shape()), ", but the model takes ", ToString(input.type));
                  }
                  const Value scalar = Reshape(value, Integers{}), target = Constant(*fixed);
                  return Value(Evaluate(PrimType_BroadcastTo, Samples({scalar, target}), {}, 1)[0]);
                });
}

bool Fits(const Integers& shape, const Type& type) {
  const auto fits = [](int64_t size, const Dim& wanted) { return size == -1 || !wanted.is_static() || wanted == size; };
  return !type.shape || std::ranges::equal(shape, *type.shape, fits);
}

void CheckInputNames(const Options& options, const std::vector<std::string_view>& inputs) {
  const auto check = [&](const std::string& name) {
    if (std::ranges::count(inputs, name) == 0)
      BadOption("it has no input ", Quoted(name), "; its inputs are ", QuotedList(inputs));
  };
  for (const auto& entry : options.input_shapes) check(entry.first);
  for (const auto& entry : options.input_values) check(entry.first);
}

std::string QuotedList(const std::vector<std::string_view>& names) {
  constexpr size_t kShown = 12;
  std::string list;
  for (size_t i = 0; i < std::min(names.size(), kShown); ++i) list += StrCat(i > 0 ? ", " : "", Quoted(names[i]));
  return names.size() > kShown ? StrCat(list, " and ", names.size() - kShown, " more") : names.empty() ? "none" : list;
}

}  // namespace linnet::converter
