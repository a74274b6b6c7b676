// An ONNX file, parsed, and the data files beside it.
#ifndef CONVERTER_IMPORT_ONNX_MODEL_FILE_H_
#define CONVERTER_IMPORT_ONNX_MODEL_FILE_H_

#include <map>
#include <set>

#include "converter/import/onnx/onnx.pb.h"
#include "converter/ir/value.h"

namespace linnet::converter {

class ModelFile {
 public:
  // Fails with a message that says what the file is instead.
  explicit ModelFile(std::string path);

  const onnx::ModelProto& model() const { return *model_; }
  // Before any tensor is read.
  onnx::ModelProto& mutable_model() { return *model_; }
  // The bytes of a tensor that has raw or external data. They outlive this object.
  SharedBytes RawData(const onnx::TensorProto& tensor, size_t expected_size);
  // The paths of all files that its tensors name, whether the graph needs those tensors or not.
  std::set<std::string> DataPaths() const;

 private:
  std::string PathOf(const std::string& location) const;
  const SharedBytes& DataFile(const std::string& location);

  std::string path_;
  std::shared_ptr<onnx::ModelProto> model_ = std::make_shared<onnx::ModelProto>();
  std::map<std::string, SharedBytes> data_files_;
};

inline bool HasExternalData(const onnx::TensorProto& tensor) { return tensor.data_location() == 1; }

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_MODEL_FILE_H_
