#include "converter/converter.h"

#include "converter/onnx/import.h"
#include "converter/passes/passes.h"
#include "converter/writer.h"

namespace linnet::converter {
namespace {

Report Run(const std::string& source, const std::string& target, const Options& options) {
  const UnknownsScope unknowns;
  Report report;
  const Model model = Import(source, options, report);
  RemoveDeadCode(*model.graph);
  for (const Pass& pass : Pipeline()) RunPass(pass, *model.graph);
  const FileImage file(*model.graph, model.interface);
  OrThrow(ReplaceFile(target, file.pieces()));
  report.nodes = file.node_count();
  report.file_size = file.size();
  return report;
}

}  // namespace

Result<Report> Convert(const std::string& source, const std::string& target, const Options& options) {
  try {
    return Run(source, target, options);
  } catch (const Failure& failure) {
    return Status(failure.code, failure.message);
  } catch (const std::bad_alloc&) {
    return Error(Code::kOutOfMemory, "out of memory while converting ", source);
  } catch (const std::exception& exception) {
    return Error(Code::kInternal, "converting ", source, " failed: ", exception.what());
  }
}

}  // namespace linnet::converter
