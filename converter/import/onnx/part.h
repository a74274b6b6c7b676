// An ONNX file as one part of a larger graph.
#ifndef CONVERTER_IMPORT_ONNX_PART_H_
#define CONVERTER_IMPORT_ONNX_PART_H_

#include "converter/import/onnx/scope.h"
#include "converter/ir/model.h"
#include "converter/report.h"

namespace linnet::converter {

class OnnxPart {
 public:
  using Given = std::map<std::string, Value>;

  OnnxPart(const std::string& path, const Options& options, Report& report);

  const onnx::GraphProto& graph() const { return file_.model().graph(); }
  // As they are declared, without those that have an initializer.
  const std::vector<Port>& inputs() const { return inputs_; }
  bool HasOutput(std::string_view name) const;

  // The nodes that make these tensors, or nothing if the given ones are not enough.
  std::optional<std::vector<const onnx::NodeProto*>> NodesBetween(const Names& given, const Names& outputs);
  // Builds those at the cursor. Every import has the same constants.
  Values Import(const Given& given, const Names& outputs);

 private:
  Schedule ScheduleOf(const Names& given, const Names& outputs);

  const std::string path_;
  ModelFile file_;
  ImportState state_;
  Report& report_;
  std::vector<Port> inputs_;
};

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_PART_H_
