// A verified .ms file.
#ifndef CONVERTER_IMPORT_MINDSPORE_FILE_H_
#define CONVERTER_IMPORT_MINDSPORE_FILE_H_

#include "converter/import/common/flat_file.h"
#include "converter/import/mindspore/ms_generated.h"

namespace linnet::converter::ms {

namespace format = ::linnet::ms_format;

// Of the enum that the file's tensors and attributes use. Undefined for its "unknown".
DataType ReadDtype(int64_t number);
// MindSpore Lite's CPU kernels compute float16 in float32, and so does the importer.
inline DataType Computed(DataType dtype) { return dtype == DataType_Float16 ? DataType_Float32 : dtype; }

class File : public FlatFile {
 public:
  // Fails with the reason if the file is damaged, encrypted, obfuscated or too old.
  explicit File(const std::string& path);

  const format::Model& model() const { return *model_; }
  // These fail on an index that is out of range.
  const format::Tensor& tensor(uint32_t index) const;
  const format::Node& node(uint32_t index) const;

  // As it is stored. Empty for a tensor without data.
  Value ConstantAt(uint32_t index) const;

 private:
  const format::Model* model_;
};

Integers DeclaredShape(const format::Tensor& tensor);
PrimType TypeOf(const format::Node& node);

}  // namespace linnet::converter::ms

#endif  // CONVERTER_IMPORT_MINDSPORE_FILE_H_
