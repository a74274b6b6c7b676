#include "converter/import/mindspore/file.h"

#include <cstring>

#include "schema/container.h"

namespace linnet::converter::ms {
namespace {

constexpr int kListType = 17;

std::string DiagnoseForeign(Bytes file) {
  if (auto diagnosis = schema::DiagnoseDownload(file)) return *diagnosis;
  if (schema::HasIdentifier(file)) return "is a Linnet model already";
  // Encrypted files begin with the number of their cipher.
  constexpr std::array<uint32_t, 2> kCipherFlags{0x7F3A5ED8, 0x7F3A5ED9};
  uint32_t first = 0;
  std::memcpy(&first, file.data(), std::min(file.size(), sizeof first));
  if (std::ranges::count(kCipherFlags, first) > 0)
    return "is encrypted; convert the source model again without encryption";
  // A FlatBuffer begins with the place of its root.
  if (first % sizeof first == 0 && first > 0 && first < std::min<size_t>(file.size(), 256)) {
    return "has no MSL2 identifier, so it is from before MindSpore Lite 1.2; convert the source model with a later "
           "version";
  }
  return "is not a MindSpore Lite model, or is encrypted; Linnet reads only plain files with the identifier MSL2";
}

// The type of the items, their rank and shape, and their number.
Value ReadList(Bytes data) {
  const size_t count_at = 2 + static_cast<uint32_t>(WordAt(data, 1));
  if (count_at < data.size() / sizeof(int32_t) && WordAt(data, count_at) > 0)
    Unsupported("it is a constant list that is not empty");
  Value list(Array::Allocate(DataType_Handle, Integers{0}));
  list->type.element = std::make_shared<const Type>(Type{.dtype = ReadDtype(WordAt(data, 0)), .is_placeholder = true});
  return list;
}

}  // namespace

DataType ReadDtype(int64_t number) {
  constexpr std::pair<int, DataType> kTypes[]{
      {0, DataType_Undefined}, {12, DataType_String}, {kListType, DataType_Handle}, {30, DataType_Bool},
      {31, DataType_Int32},    {32, DataType_Int8},   {33, DataType_Int16},         {34, DataType_Int32},
      {35, DataType_Int64},    {36, DataType_UInt32}, {37, DataType_UInt8},         {38, DataType_UInt16},
      {39, DataType_UInt32},   {40, DataType_UInt64}, {41, DataType_Float32},       {42, DataType_Float16},
      {43, DataType_Float32},  {44, DataType_Float64}};
  const auto* found = std::ranges::find(kTypes, number, &std::pair<int, DataType>::first);
  if (found == std::end(kTypes)) Unsupported("Linnet lacks MindSpore's data type ", number);
  return found->second;
}

File::File(const std::string& path) : FlatFile(path) {
  constexpr size_t kHeaderSize = 8;
  const Bytes bytes = this->bytes();
  if (bytes.size() < kHeaderSize || !format::ModelBufferHasIdentifier(bytes.data()))
    Fail(path, " ", DiagnoseForeign(bytes));
  if (bytes.size() >= FLATBUFFERS_MAX_BUFFER_SIZE) Fail(path, " is above the 2 GiB that its format can hold");
  if (flatbuffers::Verifier verifier = VerifierOf(bytes); !format::VerifyModelBuffer(verifier)) {
    Fail(path, " is a truncated or damaged MindSpore Lite model; copy or convert it again");
  }
  model_ = format::GetModel(bytes.data());
  if (model_->is_obfuscated()) Unsupported(path, " is obfuscated; convert the source model again without obfuscation");
}

const format::Tensor& File::tensor(uint32_t index) const { return ElementOf(model_->tensors(), index, "tensor"); }

const format::Node& File::node(uint32_t index) const { return ElementOf(model_->nodes(), index, "node"); }

Value File::ConstantAt(uint32_t index) const {
  const format::Tensor& stored = tensor(index);
  if (flatbuffers::VectorLength(stored.external_data()) > 0) Unsupported("its data is in another file");
  if (flatbuffers::VectorLength(stored.data()) == 0) return {};
  if (stored.is_huffman_coded() || stored.compression() != 0 || flatbuffers::VectorLength(stored.clusters()) > 0) {
    Unsupported("it is compressed; convert the source model with plain 8-bit or float weights");
  }
  const Bytes data = BytesOf(stored.data());
  Spend(data.size());
  const DataType dtype = ReadDtype(stored.dtype());
  if (dtype == DataType_String) return ReadStrings(data);
  if (dtype == DataType_Handle) return ReadList(data);
  const Integers shape = DeclaredShape(stored);
  if (!nnacl::IsValidShape(shape) || nnacl::ByteSize(nnacl::MakeTensor(dtype, shape)) != data.size()) {
    Fail("its ", data.size(),
         " bytes do not match its shape and type; weights of other than 8 or 16 bits are not read");
  }
  return Constant(dtype, shape, data.data());
}

Integers DeclaredShape(const format::Tensor& tensor) {
  if (flatbuffers::VectorLength(tensor.shape()) > nnacl::kMaxRank)
    Unsupported("a tensor has more than ", nnacl::kMaxRank, " axes");
  return tensor.shape() ? Integers(tensor.shape()->begin(), tensor.shape()->end()) : Integers();
}

PrimType TypeOf(const format::Node& node) {
  const auto type = static_cast<PrimType>(node.op() ? node.op()->type() : 0);
  // The format has given Merge's number to SwitchLayer, which has one output.
  return type == PrimType_Merge && flatbuffers::VectorLength(node.outputs()) == 1 &&
                 flatbuffers::VectorLength(node.inputs()) > 2
             ? PrimType_SwitchLayer
             : type;
}

}  // namespace linnet::converter::ms
