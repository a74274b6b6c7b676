#include "converter/converter.h"

#include <filesystem>

#include "converter/check/check.h"
#include "converter/conversion.h"
#include "converter/onnx/import.h"
#include "converter/writer.h"

namespace linnet::converter {
namespace {

Report Run(std::span<const Pass> passes, const std::string& source, const std::string& target, const Options& options) {
  if (std::error_code missing; std::filesystem::equivalent(source, target, missing)) {
    BadOption(target, " is the source model; give the result another name");
  }
  const UnknownsScope unknowns;
  Report report;
  Model model = Import(source, options, report);
  RemoveDeadCode(*model.graph);
  std::optional<SelfCheck> check;
  if (options.check) check.emplace(model, passes, options);
  for (size_t i = 0; i < passes.size(); ++i) {
    if (options.progress) options.progress("optimise", static_cast<double>(i) / passes.size());
    RunPass(passes[i], *model.graph);
  }
  if (check) report.check = check->Run();
  check.reset();
  if (options.progress) options.progress("write", 0);
  const FileImage file(*model.graph, model.interface);
  OrThrow(ReplaceFile(target, file.pieces()));
  report.nodes = file.node_count();
  report.file_size = file.size();
  return report;
}

}  // namespace

Result<Report> Convert(const std::string& source, const std::string& target, const Options& options) {
  return ConvertWith(Pipeline(), source, target, options);
}

Result<Report> ConvertWith(std::span<const Pass> passes, const std::string& source, const std::string& target,
                           const Options& options) {
  try {
    return Run(passes, source, target, options);
  } catch (const Failure& failure) {
    return Status(failure.code, failure.message);
  } catch (const std::bad_alloc&) {
    return Error(Code::kOutOfMemory, "out of memory while converting ", source);
  } catch (const std::exception& exception) {
    return Error(Code::kInternal, "converting ", source, " failed: ", exception.what());
  } catch (...) {
    return Error(Code::kInternal, "converting ", source, " failed: the progress function threw");
  }
}

}  // namespace linnet::converter
