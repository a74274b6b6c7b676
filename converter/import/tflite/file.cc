#include "converter/import/tflite/file.h"

#include "converter/import/common/given.h"
#include "converter/import/tflite/archive.h"
#include "schema/container.h"

namespace linnet::converter::tflite {
namespace {

enum TypeNumber : int8_t { kComplex64 = 8, kComplex128 = 11, kResource = 13, kVariant = 14 };

std::string DiagnoseForeign(Bytes file) {
  if (schema::HasIdentifier(file)) return "is a Linnet model already";
  const std::vector<std::string> members = Archive(file).names();
  Names models;
  for (const std::string& name : members) {
    if (name.ends_with(".tflite") || name.ends_with(".task")) models.push_back(name);
  }
  if (!models.empty())
    return "is a bundle of several files; unpack it with unzip, and convert each of its models: " + QuotedList(models);
  return schema::DiagnoseDownload(file).value_or("is not a TFLite model: it lacks the identifier TFL3");
}

}  // namespace

File::File(const std::string& path) : FlatFile(path) {
  constexpr size_t kHeaderSize = 8;
  constexpr uint32_t kVersion = 3;
  if (bytes().size() < kHeaderSize || !format::ModelBufferHasIdentifier(bytes().data()))
    Fail(path, " ", DiagnoseForeign(bytes()));
  if (flatbuffers::Verifier verifier = VerifierOf(bytes()); !format::VerifyModelBuffer(verifier))
    Fail(path, " is a truncated or damaged TFLite model; copy or export it again");
  model_ = format::GetModel(bytes().data());
  if (model_->version() != kVersion)
    Unsupported(path, " has version ", model_->version(), " of TFLite's schema, and Linnet reads version ", kVersion);
}

const format::OperatorCode& File::CodeOf(const format::Operator& op) const {
  return ElementOf(model_->codes(), op.code(), "operator code");
}

Bytes File::Buffer(uint32_t index) const {
  if (index == 0 && flatbuffers::VectorLength(model_->buffers()) == 0) return {};
  const format::Buffer& buffer = ElementOf(model_->buffers(), index, "buffer");
  return InlineOrAt(buffer.data(), buffer.offset(), buffer.size());
}

Bytes File::CustomOptions(const format::Operator& op) const {
  const Bytes options = InlineOrAt(op.custom(), op.custom_offset(), op.custom_size());
  Spend(options.size());
  return options;
}

Bytes File::InlineOrAt(const flatbuffers::Vector<uint8_t>* data, uint64_t offset, uint64_t size) const {
  if (offset <= 1) return BytesOf(data);
  if (offset > bytes().size() || size > bytes().size() - offset)
    Fail("it is truncated or damaged: a buffer lies beyond the end of the file");
  return bytes().subspan(offset, size);
}

Integers File::ShapeOf(const format::Tensor& tensor) const {
  Integers shape = Read<int64_t>(tensor.shape());
  if (IsComplex(tensor)) shape.push_back(2);
  if (shape.size() > nnacl::kMaxRank) Unsupported("a tensor has more than ", nnacl::kMaxRank, " axes");
  if (!nnacl::IsValidShape(shape))
    Fail("tensor ", Quoted(TextOf(tensor.name())), " has a shape that is negative or too large");
  return shape;
}

Integers File::SignatureOf(const format::Tensor& tensor) const {
  Integers shape = ShapeOf(tensor);
  const Integers signature = Read<int64_t>(tensor.signature());
  for (size_t axis = 0; axis < std::min(shape.size(), signature.size()); ++axis) {
    if (signature[axis] < 0) shape[axis] = -1;
  }
  return shape;
}

Indices File::BodiesOf(const format::Operator& op) const {
  if (const format::If* options = op.options_as_If()) return {options->then_body(), options->else_body()};
  if (const format::While* options = op.options_as_While()) return {options->condition(), options->body()};
  if (const format::CallOnce* options = op.options_as_CallOnce()) return {options->body()};
  if (const format::Composite* options = op.more_options_as_Composite()) return {options->body()};
  return Read(OptionsOf<format::Case>(op).bodies());
}

DataType DtypeOf(const format::Tensor& tensor) {
  constexpr std::array kTypes{DataType_Float32, DataType_Float16,      DataType_Int32,     DataType_UInt8,
                              DataType_Int64,   DataType_String,       DataType_Bool,      DataType_Int16,
                              DataType_Float32, DataType_Int8,         DataType_Float64,   DataType_Float64,
                              DataType_UInt64,  DataType_Int64,        DataType_Undefined, DataType_UInt32,
                              DataType_UInt16,  DataType_Int4,         DataType_BFloat16,  DataType_Int2,
                              DataType_UInt4,   DataType_Float8E4M3FN, DataType_Float8E5M2};
  const int number = static_cast<uint8_t>(tensor.dtype());
  if (number == kVariant)
    Unsupported("tensor ", Quoted(TextOf(tensor.name())), " is a variant, which only TensorFlow has");
  if (number >= std::ssize(kTypes))
    Unsupported("tensor ", Quoted(TextOf(tensor.name())), " has the unknown type ", number);
  return kTypes[number];
}

bool IsComplex(const format::Tensor& tensor) { return tensor.dtype() == kComplex64 || tensor.dtype() == kComplex128; }

bool IsResource(const format::Tensor& tensor) { return tensor.dtype() == kResource; }

}  // namespace linnet::converter::tflite
