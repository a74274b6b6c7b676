#include "converter/ir/value.h"

#include <cstring>

#include "base/memory.h"
#include "converter/ir/builder.h"
#include "nnacl/ops/common/number.h"

namespace linnet::converter {
namespace {

// Room for a pair of pads an axis, and for a few shapes side by side.
constexpr int64_t kMaxTrackedElements = 32;

thread_local uint64_t memory_limit = UINT64_MAX, memory_taken = 0;

template <typename Number>
std::vector<Number> Converted(const Value& value) {
  if (value->derivation) Unsupported("it needs a fixed operand, and gets one that is trained; narrow --trainable");
  constexpr DataType kType = std::is_integral_v<Number> ? DataType_Int64 : DataType_Float64;
  const nnacl::Tensor& tensor = value.tensor();
  const auto copy = [&]<typename T>(T) {
    return std::vector<Number>(tensor.data<T>(), tensor.data<T>() + tensor.count());
  };
  if (tensor.dtype() == kType) return copy(Number{});
  if (tensor.dtype() == DataType_Int32) return copy(int32_t{});
  if (tensor.dtype() == DataType_Bool) return copy(uint8_t{});
  if (tensor.dtype() == DataType_Float32 && kType == DataType_Float64) return copy(float{});
  if (!nnacl::kNumeric.contains(tensor.dtype())) return Converted<Number>(Cast(value, kType));
  std::vector<Number> numbers(tensor.count());
  nnacl::Tensor converted = nnacl::MakeTensor(kType, nnacl::ShapeOf(tensor), numbers.data());
  nnacl::ConvertNumbers(tensor, converted, {});
  return numbers;
}

}  // namespace

bool Type::operator==(const Type& other) const {
  return dtype == other.dtype && shape == other.shape && format == other.format && container == other.container &&
         is_placeholder == other.is_placeholder &&
         (element == other.element || (element && other.element && *element == *other.element));
}

std::string ToString(const Type& type) {
  return StrCat(nnacl::NameOf(type.dtype), " ", type.shape ? ToString(*type.shape) : "of unknown rank");
}

const Dim& Varying() {
  static const Dim varying = Dim::Function("varying");
  return varying;
}

Type Join(const Type& a, const Type& b) {
  if (a.is_placeholder != b.is_placeholder) return a.is_placeholder ? b : a;
  if (a.dtype != b.dtype) Fail("one value is ", nnacl::NameOf(a.dtype), " or ", nnacl::NameOf(b.dtype), " by turns");
  Type joined = a;
  if (a.shape && b.shape && a.shape->size() == b.shape->size()) {
    Sizes shape = *a.shape;
    std::ranges::transform(shape, *b.shape, shape.begin(),
                           [](const Dim& x, const Dim& y) { return x == y ? x : Varying(); });
    joined.shape = std::move(shape);
  } else {
    joined.shape.reset();
  }
  if (b.element) joined.element = a.element ? std::make_shared<const Type>(Join(*a.element, *b.element)) : b.element;
  return joined;
}

MemoryScope::MemoryScope(uint64_t limit) : outer_limit_(std::exchange(memory_limit, limit)) {}

MemoryScope::~MemoryScope() { memory_limit = outer_limit_; }

uint64_t MemoryScope::Limit() { return memory_limit; }

uint64_t MemoryScope::Taken() { return memory_taken; }

Array Array::Allocate(DataType dtype, nnacl::Dims shape, Format format) {
  if (shape.size() > nnacl::kMaxRank) Unsupported("a tensor has ", shape.size(), " axes, and Linnet takes up to 8");
  if (!nnacl::IsValidShape(shape)) Fail("the shape ", ToString(Sizes(shape.begin(), shape.end())), " is not valid");
  Array array{nnacl::MakeTensor(dtype, shape, nullptr, format)};
  const size_t size = nnacl::ByteSize(array.tensor);
  if (memory_taken + size > memory_limit) throw OverMemoryLimit(memory_taken + size, memory_limit);
  auto* const bytes = new std::byte[size]();
  memory_taken += size;
  const std::shared_ptr<std::byte> memory(bytes, [size](const std::byte* freed) {
    memory_taken -= size;
    delete[] freed;
  });
  array.tensor.data_ = memory.get();
  array.owner = memory;
  return array;
}

Array Array::CopyOf(const nnacl::Tensor& tensor) {
  Array array = Allocate(tensor.dtype(), nnacl::ShapeOf(tensor), tensor.format_);
  std::copy_n(tensor.data<std::byte>(), nnacl::ByteSize(tensor), array.tensor.data<std::byte>());
  if (tensor.dtype() != DataType_String) return array;

  const auto owner = std::make_shared<std::pair<std::shared_ptr<const void>, std::string>>(array.owner, "");
  const std::span strings(array.tensor.data<NnaclString>(), tensor.count());
  for (const NnaclString& string : strings) owner->second.append(string.data, string.size);
  const char* next = owner->second.data();
  for (NnaclString& string : strings) string.data = std::exchange(next, next + string.size);
  array.owner = owner;
  return array;
}

Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

Value::Value(Type type) : info_(std::make_shared<ValueInfo>()) {
  if (type.shape) {
    for (Dim& size : *type.shape) {
      if (size == Varying()) size = Dim::Unknown();
    }
  }
  info_->type = std::move(type);
  info_->type.is_placeholder = false;
}

Value::Value(Array constant) : info_(std::make_shared<ValueInfo>()) {
  const nnacl::Dims shape = nnacl::ShapeOf(constant.tensor);
  info_->type = {constant.tensor.dtype(), Sizes(shape.begin(), shape.end()), constant.tensor.format_};
  info_->constant = std::move(constant);
}

Value Value::Literal(int64_t number) {
  Value literal = Constant(DataType_Int64, {}, &number);
  literal->is_literal = true;
  return literal;
}

Value Value::Literal(double number) {
  Value literal = Constant(DataType_Float64, {}, &number);
  literal->is_literal = true;
  return literal;
}

ValueInfo* Value::operator->() const {
  if (!info_) Fail("an operand is missing");
  return info_.get();
}

const Sizes& Value::shape() const {
  const std::optional<Sizes>& shape = type().shape;
  if (!shape)
    Unsupported("it needs the rank of an operand, which is unknown; fix the inputs' shapes with --input-shape");
  return *shape;
}

int Value::axis(int64_t axis) const {
  if (axis < -rank() || axis >= rank()) Fail("axis ", axis, " is out of range for the shape ", ToString(shape()));
  return static_cast<int>(axis < 0 ? axis + rank() : axis);
}

std::optional<int64_t> Value::static_dim(int64_t axis) const {
  return has_rank() && dim(axis).is_static() ? std::optional(dim(axis).value()) : std::nullopt;
}

std::optional<Integers> Value::static_shape() const { return has_rank() ? StaticValues(shape()) : std::nullopt; }

const nnacl::Tensor& Value::tensor() const {
  const std::optional<Array>& constant = (*this)->constant;
  if (!constant) Unsupported(info_->name.empty() ? "an operand" : Quoted(info_->name), " must be a constant");
  return constant->tensor;
}

Integers Value::integers() const { return Converted<int64_t>(*this); }

std::vector<double> Value::numbers() const { return Converted<double>(*this); }

std::optional<double> Value::scalar() const {
  if (!is_constant() || info_->derivation || tensor().count() != 1 || dtype() == DataType_String) return std::nullopt;
  return numbers().front();
}

Value Constant(DataType dtype, const Integers& shape, const void* data) {
  if (!nnacl::IsValidShape(shape)) Fail("the shape ", ToString(Sizes(shape.begin(), shape.end())), " is not valid");
  return Value(Array::CopyOf(nnacl::MakeTensor(dtype, shape, data)));
}

Value Constant(const Integers& vector) { return Constant(DataType_Int64, {std::ssize(vector)}, vector.data()); }

Value Constant(const std::vector<float>& vector) {
  return Constant(DataType_Float32, {std::ssize(vector)}, vector.data());
}

Value Constant(const std::vector<double>& vector) {
  return Constant(DataType_Float64, {std::ssize(vector)}, vector.data());
}

Value Constant(const std::vector<std::string>& vector) {
  std::vector<NnaclString> strings;
  strings.reserve(vector.size());
  for (const std::string& string : vector) strings.push_back({string.data(), string.size()});
  return Constant(DataType_String, {std::ssize(vector)}, strings.data());
}

bool IsFloat(DataType dtype) {
  constexpr nnacl::TypeSet kNarrowFloats =
      nnacl::SetOf(DataType_Float16, DataType_BFloat16, DataType_Float8E4M3FN, DataType_Float8E4M3FNUZ,
                   DataType_Float8E5M2, DataType_Float8E5M2FNUZ, DataType_Float4E2M1, DataType_Float8E8M0);
  return (nnacl::kFloats | kNarrowFloats).contains(dtype);
}

std::optional<Sizes> ElementsOf(const Value& value) {
  if (value->elements) return value->elements;
  if (!(nnacl::kIndices | DataType_Bool).contains(value.dtype()) || !value.has_rank()) return std::nullopt;
  const Dim count = Product(value.shape());
  if (!count.is_static() || count.value() > kMaxTrackedElements) return std::nullopt;
  Sizes elements(count.value());
  if (value.is_constant()) {
    std::ranges::copy(value.integers(), elements.begin());
    return elements;
  }
  // Kept, so that all readers see the same unknowns.
  std::ranges::generate(elements, Dim::AnyInteger);
  return value->elements = elements;
}

}  // namespace linnet::converter
