// What the operators of a model mean: its own functions, and the versions that it imports.
#ifndef CONVERTER_IMPORT_ONNX_LIBRARY_H_
#define CONVERTER_IMPORT_ONNX_LIBRARY_H_

#include <map>

#include "converter/import/onnx/importer.h"
#include "converter/import/onnx/schedule.h"

namespace linnet::converter {

// The newest version of the standard operators whose meaning the importers know.
inline constexpr int kNewestOpset = 27;
// After functions are inlined.
inline constexpr int64_t kMaxSourceNodes = 2'000'000;

// Empty for the standard operators, which have two names.
std::string_view DomainOf(const onnx::NodeProto& node);

class Library {
 public:
  Library(const onnx::ModelProto& model, bool keeps_unknown);

  // Null unless the node calls one of the model's functions.
  const onnx::FunctionProto* FindFunction(const onnx::NodeProto& node) const;
  // Null for an operator that is unknown, and is not kept as a custom one.
  const Importer* ImporterOf(const onnx::NodeProto& node) const;
  // The version of a domain, within a function or, for null, outside of all.
  int Opset(std::string_view domain, const onnx::FunctionProto* function = nullptr) const;

 private:
  const onnx::ModelProto& model_;
  bool keeps_unknown_;
  // By domain, name and overload.
  std::map<std::array<std::string_view, 3>, const onnx::FunctionProto*> functions_;
};

// Looks through bodies and functions before anything is imported, and counts the nodes. Fails with a list of all the
// operators that Linnet cannot convert, and on functions that recurse or that inline to too many nodes.
int64_t Survey(const Schedule& main, const Library& library, Scheduler& scheduler);

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_LIBRARY_H_
