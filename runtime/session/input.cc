#include "runtime/session/input.h"

namespace linnet {
namespace {

nnacl::Dims ShapeOf(const linnet_tensor& tensor) { return {tensor.shape, static_cast<size_t>(tensor.rank)}; }

template <typename T>
std::span<const T> ElementsOf(const linnet_tensor& tensor) {
  return {static_cast<const T*>(tensor.data), tensor.size / sizeof(T)};
}

std::string Describe(nnacl::Dims shape, const char* const* symbols = nullptr) {
  std::string text;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const std::string symbol = symbols && symbols[axis] ? Quoted(symbols[axis]) : "\"?\"";
    text += axis > 0 ? "," : "";
    text += symbols && shape[axis] < 0 ? symbol.substr(1, symbol.size() - 2) : std::to_string(shape[axis]);
  }
  return StrCat("[", text, "]");
}

// `depth` counts the lists around `given`.
Status Check(const char* role, const linnet_tensor& given, const linnet_value_info& declared, size_t depth) {
  const auto refuse = [&](const auto&... reason) {
    return Error(Code::kInvalidInput, depth > 0 ? "an item of " : "", role, " ", Quoted(declared.name), " ", reason...);
  };
  const bool is_list = depth < declared.container_count;
  const linnet_dtype wanted = is_list ? LINNET_LIST : declared.dtype;
  if (given.dtype != wanted) {
    return refuse("has type ", linnet_dtype_name(given.dtype), ", but the model takes ", linnet_dtype_name(wanted));
  }
  if (given.rank < 0 || given.rank > LINNET_MAX_RANK)
    return refuse("has rank ", given.rank, ", but the most is ", LINNET_MAX_RANK);
  if (!nnacl::IsValidShape(ShapeOf(given)) || (is_list && given.rank != 1)) {
    return refuse("has the invalid shape ", Describe(ShapeOf(given)));
  }
  if (!FitsDeclaredShape(ShapeOf(given), declared)) {
    return refuse("has shape ", Describe(ShapeOf(given)), ", but the model takes ",
                  Describe(std::span(declared.shape, declared.rank), declared.symbols));
  }
  const size_t element = linnet_dtype_size(given.dtype);
  const uint64_t size = nnacl::MakeTensor(DataType_UInt8, ShapeOf(given)).count() * uint64_t{element};
  if (given.size != size)
    return refuse("has ", given.size, " bytes, but shape ", Describe(ShapeOf(given)), " needs ", size);
  if (size == 0) return {};
  if (!given.data) return refuse("has no data");
  if (const size_t alignment = std::min(element, alignof(int64_t));
      reinterpret_cast<uintptr_t>(given.data) % alignment != 0) {
    return refuse("is not aligned to ", alignment, " bytes");
  }
  if (given.dtype == LINNET_STRING) {
    const auto lacks_data = [](const linnet_string& text) { return text.size > 0 && !text.data; };
    if (std::ranges::any_of(ElementsOf<linnet_string>(given), lacks_data)) return refuse("has a string without data");
  }
  if (!is_list) return {};
  if (declared.containers[depth] == LINNET_CONTAINER_OPTIONAL && given.shape[0] > 1) {
    return refuse("has ", given.shape[0], " items, but is an optional");
  }
  for (const linnet_tensor& item : ElementsOf<linnet_tensor>(given)) LINNET_TRY(Check(role, item, declared, depth + 1));
  return {};
}

template <typename T>
std::span<T> CopyBytes(const T*& data, size_t size, Pool& pool) {
  std::byte* copy = pool.Allocate(size);
  std::copy_n(reinterpret_cast<const std::byte*>(data), size, copy);
  data = reinterpret_cast<T*>(copy);
  return {reinterpret_cast<T*>(copy), size / sizeof(T)};
}

// Makes the tensor, and all that it points to, lie in the pool.
void MoveInto(Pool& pool, linnet_tensor& tensor) {
  const auto copy = [&]<typename T>(T) {
    const auto* elements = static_cast<const T*>(tensor.data);
    const std::span<T> copied = CopyBytes(elements, tensor.size, pool);
    tensor.data = elements;
    return copied;
  };
  if (tensor.dtype == LINNET_LIST) {
    for (linnet_tensor& item : copy(linnet_tensor{})) MoveInto(pool, item);
  } else if (tensor.dtype == LINNET_STRING) {
    for (linnet_string& text : copy(linnet_string{})) CopyBytes(text.data, text.size, pool);
  } else {
    copy(std::byte{});
  }
}

Tensor Import(const linnet_tensor& given, Context& context) {
  Tensor tensor = nnacl::MakeTensor(static_cast<DataType>(given.dtype), ShapeOf(given), given.data);
  if (given.dtype != LINNET_LIST) return tensor;
  tensor.data_ = context.allocate_(&context, nnacl::ByteSize(tensor));
  if (!tensor.data_) throw std::bad_alloc();
  std::ranges::transform(ElementsOf<linnet_tensor>(given), tensor.data<int64_t>(),
                         [&](const linnet_tensor& item) { return context.heap.Box(Import(item, context)); });
  return tensor;
}

}  // namespace

Status CheckIndex(const char* role, size_t index, size_t count) {
  if (index < count) return {};
  return Error(Code::kInvalidArgument, "there is no ", role, " ", index, "; the model has ", count);
}

bool FitsDeclaredShape(nnacl::Dims shape, const linnet_value_info& declared) {
  const auto fits = [](int64_t size, int64_t wanted) { return wanted < 0 || size == wanted; };
  return declared.rank < 0 || std::ranges::equal(shape, std::span(declared.shape, declared.rank), fits);
}

Result<Tensor> CheckedState(const char* role, const linnet_tensor& given, const linnet_value_info& declared) {
  LINNET_TRY(Check(role, given, declared, 0));
  return nnacl::MakeTensor(static_cast<DataType>(given.dtype), ShapeOf(given), given.data);
}

Status Input::Set(const linnet_tensor& given, bool is_output) {
  Unset();
  LINNET_TRY(Check("input", given, *declared_, 0));
  linnet_tensor kept = given;
  // An empty one is "copied" so that its data is never null.
  if (is_output || given.dtype == LINNET_LIST || given.dtype == LINNET_STRING || given.size == 0) {
    std::swap(copies_[0], copies_[1]);
    copies_[0].Reset();
    MoveInto(copies_[0], kept);
  }
  tensor_ = kept;
  return {};
}

Status Input::UseDefault() {
  if (!default_) return Error(Code::kInvalidArgument, "input ", Quoted(declared_->name), " has no default");
  tensor_.reset();
  uses_default_ = true;
  return {};
}

void Input::ReserveCopies() {
  // This writes nothing, and Set resets a pool before it uses it.
  for (Pool& pool : copies_) {
    pool.Reset();
    pool.Allocate(tensor_ ? tensor_->size : 0);
  }
}

Result<Tensor> Input::Get(Context& context) const {
  if (uses_default_) return *default_;
  if (!tensor_) return Error(Code::kInvalidInput, "input ", Quoted(declared_->name), " is missing");
  return Import(*tensor_, context);
}

}  // namespace linnet
