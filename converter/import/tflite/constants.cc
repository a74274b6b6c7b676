#include "converter/import/tflite/constants.h"

#include "converter/ir/builder.h"
#include "converter/ir/permutation.h"
#include "nnacl/ops/common/number.h"

namespace linnet::converter::tflite {
namespace {

// Narrow elements are packed from the low bits of each byte.
Array Unpacked(Bytes data, DataType dtype, const Integers& shape) {
  const int64_t count = nnacl::MakeTensor(dtype, shape).count(),
                bits = dtype == DataType_Bool ? 8 : nnacl::BitWidth(dtype);
  const int64_t needed = bits < 8 ? nnacl::CeilDiv(count, 8 / bits) : count * (bits / 8);
  if (std::ssize(data) != needed) Fail("it has ", data.size(), " bytes, and its shape and type take ", needed);
  Array array = Array::Allocate(dtype, shape);
  const auto* from = reinterpret_cast<const uint8_t*>(data.data());
  auto* to = array.tensor.data<uint8_t>();
  if (dtype == DataType_Bool) {
    for (int64_t i = 0; i < count; ++i) to[i] = from[i] != 0 ? 1 : 0;
  } else if (bits < 8) {
    for (int64_t i = 0; i < count; ++i) to[i] = from[i * bits / 8] >> (i * bits % 8) & ((1U << bits) - 1);
  } else {
    std::copy_n(from, needed, to);
  }
  return array;
}

// Walks the levels of a sparse tensor. Those of blocks come after those of the tensor's own axes.
class SparseLayout {
 public:
  SparseLayout(const File& file, const format::Sparsity& sparsity, const Integers& shape) : file_(file) {
    const Integers order = file.Read<int64_t>(sparsity.order()), blocked = file.Read<int64_t>(sparsity.blocked_axes());
    const size_t rank = shape.size(), count = rank + blocked.size();
    if (blocked.size() > rank || !std::ranges::is_permutation(order, Iota(static_cast<int>(count))) ||
        flatbuffers::VectorLength(sparsity.levels()) != count)
      Fail("its sparse order does not have one level for each axis and each block");
    Integers sizes = shape, strides(rank, 1);
    for (size_t axis = rank; axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
    for (const int64_t axis : blocked) {
      const int64_t size = sparsity.levels()->Get(std::ranges::find(order, std::ssize(sizes)) - order.begin())->size();
      if (axis < 0 || axis >= std::ssize(shape) || size <= 0 || sizes[axis] % size != 0)
        Fail("its sparse blocks do not divide its shape");
      sizes.push_back(size);
      strides.push_back(strides[axis]);
      sizes[axis] /= size;
      strides[axis] *= size;
    }
    for (size_t i = 0; i < count; ++i) {
      const format::Level& level = *sparsity.levels()->Get(i);
      if (level.format() > 1) Unsupported("Linnet does not know its sparse format, number ", int{level.format()});
      if (level.format() == 0 && level.size() != sizes[order[i]])
        Fail("the size of a sparse level does not fit its shape");
      levels_.push_back({level.format() == 1, sizes[order[i]], strides[order[i]],
                         Read(level.segments_type(), level.segments()), Read(level.indices_type(), level.indices())});
    }
  }

  // Where each stored element lies in the dense tensor.
  Integers Offsets() const {
    Integers offsets{0};
    for (const Level& level : levels_) {
      Integers inner;
      for (size_t parent = 0; parent < offsets.size(); ++parent) {
        if (level.is_compressed && parent + 1 >= level.segments.size()) Fail("its sparse segments end early");
        const int64_t first = level.is_compressed ? level.segments[parent] : 0;
        const int64_t end = level.is_compressed ? level.segments[parent + 1] : level.size;
        if (first < 0 || end < first || (level.is_compressed && end > std::ssize(level.indices)))
          Fail("it has a sparse segment out of range");
        file_.Spend(end - first);
        for (int64_t at = first; at < end; ++at) {
          const int64_t index = level.is_compressed ? level.indices[at] : at;
          if (index < 0 || index >= level.size) Fail("it has a sparse index out of range");
          inner.push_back(offsets[parent] + index * level.stride);
        }
      }
      offsets = std::move(inner);
    }
    return offsets;
  }

 private:
  struct Level {
    bool is_compressed;
    int64_t size, stride;
    Integers segments, indices;
  };

  Integers Read(format::Positions type, const void* table) const {
    using enum format::Positions;
    if (table && type == Int32List) return file_.Read<int64_t>(static_cast<const format::Int32List*>(table)->values());
    if (table && type == UInt16List)
      return file_.Read<int64_t>(static_cast<const format::UInt16List*>(table)->values());
    if (table && type == UInt8List) return file_.Read<int64_t>(static_cast<const format::UInt8List*>(table)->values());
    return {};
  }

  const File& file_;
  std::vector<Level> levels_;
};

Array Densified(const File& file, const format::Sparsity& sparsity, Bytes data, DataType dtype, const Integers& shape) {
  // A step of work for so many elements lets through a tensor with one stored element in a hundred.
  constexpr int64_t kElementsPerStep = 8;
  file.Spend(nnacl::MakeTensor(dtype, shape).count() / kElementsPerStep);
  const Integers offsets = SparseLayout(file, sparsity, shape).Offsets();
  const Array stored = Unpacked(data, dtype, {std::ssize(offsets)});
  Array dense = Array::Allocate(dtype, shape);
  const size_t width = nnacl::SizeOf(dtype);
  for (size_t i = 0; i < offsets.size(); ++i)
    std::memcpy(dense.tensor.data<char>() + offsets[i] * width, stored.tensor.data<char>() + i * width, width);
  return dense;
}

}  // namespace

Value ConstantOf(const File& file, const format::Tensor& tensor) {
  if (tensor.external_buffer() != 0) Unsupported("its data is in an external buffer; export the model as one file");
  const Bytes data = file.Buffer(tensor.buffer());
  const DataType dtype = DtypeOf(tensor);
  const Integers shape = file.ShapeOf(tensor);
  if (data.empty() && !tensor.sparsity())
    return std::ranges::count(shape, 0) > 0 ? Value(Array::Allocate(dtype, shape)) : Value();
  file.Spend(data.size());
  if (dtype == DataType_String) return ReshapeExactly(ReadStrings(data), shape);
  return Value(tensor.sparsity() ? Densified(file, *tensor.sparsity(), data, dtype, shape)
                                 : Unpacked(data, dtype, shape));
}

}  // namespace linnet::converter::tflite
