#include "converter/import/onnx/tensors.h"

#include <bit>
#include <cstring>

#include "nnacl/ops/common/number.h"

namespace linnet::converter {
namespace {

static_assert(std::endian::native == std::endian::little, "ONNX's raw data is little-endian");

// Protobuf's own limit for a dense tensor within the file.
constexpr size_t kMaxDensifiedBytes = size_t{1} << 31;

// Of an element in a file. A bool takes a byte.
int StoredBits(DataType dtype) { return dtype == DataType_Bool ? 8 : nnacl::BitWidth(dtype); }

nnacl::Tensor Describe(DataType dtype, const google::protobuf::RepeatedField<int64_t>& dims) {
  const Integers shape(dims.begin(), dims.end());
  if (shape.size() > nnacl::kMaxRank) Unsupported("it has ", shape.size(), " axes, and Linnet takes up to 8");
  if (!nnacl::IsValidShape(shape)) Fail("its shape ", ToString(Sizes(shape.begin(), shape.end())), " is not valid");
  return nnacl::MakeTensor(dtype, shape);
}

void CheckCount(int64_t given, int64_t needed) {
  if (given != needed) Fail("it has ", given, " values, but its shape needs ", needed);
}

// Typed fields hold an element, or a byte of packed ones, in the low bytes of each number.
template <typename Number>
SharedBytes LowBytes(const google::protobuf::RepeatedField<Number>& numbers, size_t width, size_t size) {
  CheckCount(numbers.size(), static_cast<int64_t>(size / width));
  const auto bytes = std::make_shared<std::vector<std::byte>>(size);
  for (int i = 0; i < numbers.size(); ++i) std::memcpy(bytes->data() + i * width, &numbers[i], width);
  return {*bytes, bytes};
}

SharedBytes StoredBytes(const onnx::TensorProto& stored, const nnacl::Tensor& tensor, ModelFile& file) {
  const size_t size = nnacl::CeilDiv(tensor.count() * StoredBits(tensor.dtype()), 8),
               width = nnacl::SizeOf(tensor.dtype());
  if (HasExternalData(stored) || !stored.raw_data().empty()) return file.RawData(stored, size);
  switch (tensor.dtype()) {
    case DataType_Float32:
      return LowBytes(stored.float_data(), width, size);
    case DataType_Float64:
      return LowBytes(stored.double_data(), width, size);
    case DataType_Int64:
      return LowBytes(stored.int64_data(), width, size);
    case DataType_UInt32:
    case DataType_UInt64:
      return LowBytes(stored.uint64_data(), width, size);
    default:
      return LowBytes(stored.int32_data(), width, size);
  }
}

// Gives each element a byte of its own.
Array Unpacked(const nnacl::Tensor& tensor, Bytes packed) {
  Array array = Array::Allocate(tensor.dtype(), nnacl::ShapeOf(tensor));
  const int bits = StoredBits(tensor.dtype());
  for (int64_t i = 0; i < tensor.count(); ++i) {
    const int element = std::to_integer<int>(packed[i * bits / 8]) >> (i * bits % 8) & ((1 << bits) - 1);
    array.tensor.data<uint8_t>()[i] = tensor.dtype() == DataType_Bool ? element != 0 : element;
  }
  return array;
}

Array ReadStrings(const onnx::TensorProto& stored, nnacl::Tensor tensor) {
  CheckCount(stored.string_data_size(), tensor.count());
  std::vector<NnaclString> strings;
  for (const std::string& text : stored.string_data()) strings.push_back({text.data(), text.size()});
  tensor.data_ = strings.data();
  return Array::CopyOf(tensor);
}

// Where value `index` of a sparse tensor lies. `indices` has a position for each value, or its coordinates.
int64_t DensePosition(const nnacl::Tensor& dense, const nnacl::Tensor& indices, int64_t index) {
  const int64_t count = dense.count();
  const nnacl::Dims limits = indices.rank() == 1 ? nnacl::Dims(&count, 1) : nnacl::ShapeOf(dense);
  int64_t position = 0;
  for (int64_t axis = 0; axis < std::ssize(limits); ++axis) {
    const int64_t coordinate = nnacl::IndexAt(indices, index * std::ssize(limits) + axis);
    if (coordinate < 0 || coordinate >= limits[axis]) Fail("its sparse index ", coordinate, " is out of range");
    position = position * limits[axis] + coordinate;
  }
  return position;
}

const onnx::TypeProto::Tensor& TensorTypeOf(const onnx::TypeProto& type) {
  return type.has_sparse_tensor_type() ? type.sparse_tensor_type() : type.tensor_type();
}

}  // namespace

DataType ReadDtype(int64_t number) {
  constexpr int kComplex64 = 14, kComplex128 = 15;
  if (number == DataType_Undefined) Fail("its element type is missing");
  if (number == kComplex64 || number == kComplex128) Unsupported("it is complex; export pairs of real numbers instead");
  if (number < 0 || number >= DataType_Handle || nnacl::SizeOf(static_cast<DataType>(number)) == 0) {
    Unsupported("it has the element type ", number, ", which Linnet does not know");
  }
  return static_cast<DataType>(number);
}

Type ReadType(const onnx::TypeProto& type) {
  if (type.has_map_type()) Unsupported("it is a map; export the model with tensors instead");
  if (type.has_sequence_type() || type.has_optional_type()) {
    const auto& holder = type.has_sequence_type() ? type.sequence_type() : type.optional_type();
    return {.dtype = DataType_Handle,
            .shape = Sizes{Varying()},
            .element = std::make_shared<const Type>(ReadType(holder.elem_type())),
            .container = type.has_sequence_type() ? Container::kList : Container::kOptional};
  }
  const onnx::TypeProto::Tensor& tensor = TensorTypeOf(type);
  Type result{ReadDtype(tensor.elem_type())};
  if (!tensor.has_shape()) return result;
  if (tensor.shape().dim_size() > nnacl::kMaxRank)
    Unsupported("it has ", tensor.shape().dim_size(), " axes, and Linnet takes up to 8");
  Sizes& shape = result.shape.emplace();
  for (const auto& dim : tensor.shape().dim())
    shape.push_back(dim.has_dim_value() && dim.dim_value() >= 0 ? dim.dim_value() : Varying());
  return result;
}

std::vector<std::string> ReadSymbols(const onnx::TypeProto& type) {
  std::vector<std::string> symbols;
  for (const auto& dim : TensorTypeOf(type).shape().dim()) symbols.push_back(dim.dim_param());
  return symbols;
}

Value ReadTensor(const onnx::TensorProto& stored, ModelFile& file) {
  nnacl::Tensor tensor = Describe(ReadDtype(stored.data_type()), stored.dims());
  if (tensor.count() == 0) return Value(Array::Allocate(tensor.dtype(), nnacl::ShapeOf(tensor)));
  if (tensor.dtype() == DataType_String) return Value(ReadStrings(stored, tensor));
  const SharedBytes data = StoredBytes(stored, tensor, file);
  if (tensor.dtype() == DataType_Bool || StoredBits(tensor.dtype()) < 8) return Value(Unpacked(tensor, data.bytes));
  tensor.data_ = const_cast<std::byte*>(data.bytes.data());
  const bool is_aligned = reinterpret_cast<uintptr_t>(tensor.data_) % nnacl::SizeOf(tensor.dtype()) == 0;
  return Value(is_aligned ? Array{tensor, data.owner} : Array::CopyOf(tensor));
}

Value ReadTensor(const onnx::SparseTensorProto& stored, ModelFile& file) {
  const Value values = ReadTensor(stored.values(), file);
  const nnacl::Tensor tensor = Describe(values.dtype(), stored.dims());
  if (nnacl::ByteSize(tensor) > kMaxDensifiedBytes)
    Unsupported("it is sparse, and would take more than 2 GiB when dense");
  Array dense = Array::Allocate(tensor.dtype(), nnacl::ShapeOf(tensor));
  const int64_t count = values.tensor().count();
  if (count == 0) return Value(std::move(dense));

  const Value indices = ReadTensor(stored.indices(), file);
  if (indices.dtype() != DataType_Int64 ||
      (indices.shape() != Sizes{count} && indices.shape() != Sizes{count, tensor.rank()})) {
    Fail("its sparse indices are ", ToString(indices.type()), ", for ", count, " values");
  }
  const size_t width = nnacl::SizeOf(tensor.dtype());
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(dense.tensor.data<std::byte>() + DensePosition(tensor, indices.tensor(), i) * width,
                values.tensor().data<std::byte>() + i * width, width);
  }
  return Value(tensor.dtype() == DataType_String ? Array::CopyOf(dense.tensor) : std::move(dense));
}

}  // namespace linnet::converter
