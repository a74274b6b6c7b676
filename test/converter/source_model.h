// Writes small ONNX files, and converts them.
#ifndef TEST_CONVERTER_SOURCE_MODEL_H_
#define TEST_CONVERTER_SOURCE_MODEL_H_

#include "converter/import/onnx/onnx.pb.h"
#include "converter/pipeline.h"

namespace linnet::converter {

// It has one float32 input, "x". A node and its output have one name, and the last node gives the output.
class SourceModel {
 public:
  // -1 is a size that may vary.
  explicit SourceModel(const Integers& input_shape);
  SourceModel(const SourceModel&) = delete;
  SourceModel& operator=(const SourceModel&) = delete;
  ~SourceModel();

  std::string Add(const std::string& name, const std::string& op_type, const std::vector<std::string>& inputs);
  // Seeded noise.
  std::string Weights(const Integers& shape);
  int node_count() const { return model_.graph().node_size(); }

  void Save();
  // After Save.
  Result<Report> Convert(std::span<const Pass> passes = Pipeline(), const Options& options = {}) const;
  std::string target() const { return folder_ + "/model.lnt"; }

 private:
  onnx::ModelProto model_;
  std::string folder_;
};

}  // namespace linnet::converter

#endif  // TEST_CONVERTER_SOURCE_MODEL_H_
