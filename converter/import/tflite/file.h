// A verified .tflite file.
#ifndef CONVERTER_IMPORT_TFLITE_FILE_H_
#define CONVERTER_IMPORT_TFLITE_FILE_H_

#include "converter/import/common/flat_file.h"
#include "converter/import/tflite/tflite_generated.h"

namespace linnet::converter::tflite {

namespace format = ::linnet::tflite_format;

inline constexpr uint32_t kLeftOut = UINT32_MAX;

class File : public FlatFile {
 public:
  // Fails with the reason if the file is damaged, or is something else.
  explicit File(const std::string& path);

  const format::Model& model() const { return *model_; }
  // These fail on an index or a range that lies outside.
  const format::Subgraph& subgraph(uint32_t index) const { return ElementOf(model_->subgraphs(), index, "subgraph"); }
  const format::OperatorCode& CodeOf(const format::Operator& op) const;
  Bytes Buffer(uint32_t index) const;
  Bytes CustomOptions(const format::Operator& op) const;

  // With -1 for an open size only in the second.
  Integers ShapeOf(const format::Tensor& tensor) const;
  Integers SignatureOf(const format::Tensor& tensor) const;

  // The subgraphs that an operator runs.
  Indices BodiesOf(const format::Operator& op) const;

 private:
  Bytes InlineOrAt(const flatbuffers::Vector<uint8_t>* data, uint64_t offset, uint64_t size) const;

  const format::Model* model_;
};

inline const format::Tensor& TensorOf(const format::Subgraph& graph, uint32_t index) {
  return ElementOf(graph.tensors(), index, "tensor");
}

inline const format::Operator& OperatorAt(const format::Subgraph& graph, uint32_t index) {
  return ElementOf(graph.operators(), index, "operator");
}

// An operator without such options has the defaults.
template <typename Table>
const Table& OptionsOf(const format::Operator& op) {
  const void* table = nullptr;
  if constexpr (format::OptionsTraits<Table>::enum_value != format::Options::NONE) {
    if (op.options_type() == format::OptionsTraits<Table>::enum_value) table = op.options();
  } else if (op.more_options_type() == format::MoreOptionsTraits<Table>::enum_value) {
    table = op.more_options();
  }
  // The root's place, a vtable without fields, and a table that points back to it.
  alignas(int32_t) static constexpr uint8_t kEmpty[]{8, 0, 0, 0, 4, 0, 4, 0, 4, 0, 0, 0};
  return table ? *static_cast<const Table*>(table) : *flatbuffers::GetRoot<Table>(kEmpty);
}

// A complex tensor is floats with a last axis of 2, and a resource is the int64 number that the importer gives it.
DataType DtypeOf(const format::Tensor& tensor);
bool IsComplex(const format::Tensor& tensor);
bool IsResource(const format::Tensor& tensor);

}  // namespace linnet::converter::tflite

#endif  // CONVERTER_IMPORT_TFLITE_FILE_H_
