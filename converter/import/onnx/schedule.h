// Which nodes of an ONNX graph are needed, and an order in which they can run.
#ifndef CONVERTER_IMPORT_ONNX_SCHEDULE_H_
#define CONVERTER_IMPORT_ONNX_SCHEDULE_H_

#include <unordered_map>
#include <unordered_set>

#include "converter/import/common/cutting.h"
#include "converter/import/onnx/onnx.pb.h"
#include "converter/ir/graph.h"

namespace linnet::converter {

using NodeProtos = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

// A node without a name goes by its first output.
SourceNode SourceOf(const onnx::NodeProto& node);

Names NamesOf(const google::protobuf::RepeatedPtrField<onnx::ValueInfoProto>& values);
// Of the dense ones and the sparse ones.
Names InitializerNames(const onnx::GraphProto& graph);
// Of the inputs, the outputs and the inner tensors that have one.
std::unordered_map<std::string_view, const onnx::TypeProto*> DeclaredTypes(const onnx::GraphProto& graph);

struct Schedule {
  struct Read {
    std::string_view name;
    // Null for an output.
    const onnx::NodeProto* reader;
  };

  // Fails if anything is read from outside, as is right for the main graph and for functions.
  void CheckClosed() const;

  std::vector<const onnx::NodeProto*> nodes;
  // The given names that are read.
  NameSet used;
  // The names that are neither given nor computed.
  std::vector<Read> captures;
};

// Remembers the schedules of bodies and functions, which are imported many times.
class Scheduler {
 public:
  // Keeps the file's order where it is valid, and the nodes that have an effect. Nothing is computed for the `given`
  // names. Fails on a cycle.
  Schedule Make(const NodeProtos& nodes, const NameSet& given, const Names& outputs);
  const Schedule& Of(const onnx::GraphProto& body);
  const Schedule& Of(const onnx::FunctionProto& function);

 private:
  Names ReadsOf(const onnx::NodeProto& node);

  std::unordered_map<const void*, Schedule> known_;
};

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_SCHEDULE_H_
