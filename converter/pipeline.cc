#include "converter/converter.h"

#include "converter/check/check.h"
#include "converter/pipeline.h"
#include "converter/emit/writer.h"
#include "converter/import/external_data.h"
#include "converter/import/mindspore/import.h"
#include "converter/import/onnx/import.h"
#include "converter/ir/constants/folding.h"
#include "converter/quantize/quantizer.h"
#include "converter/passes/state.h"
#include "converter/training/training_file.h"
#include "base/memory.h"

namespace linnet::converter {
namespace {

using Sink = std::function<void(std::span<const Bytes> pieces)>;

Report Run(std::span<const Pass> passes, const std::string& source, const Sink& write, const Options& options) {
  const UnknownsScope unknowns;
  const FoldingScope folding;
  const MemoryScope memory(options.memory_limit != 0 ? options.memory_limit : DefaultMemoryLimit());
  const bool is_ms = ms::IsMeantAsModel(source);
  if (options.training && (is_ms || options.quantization || options.auto_state || !options.state.empty()))
    BadOption("a training file is made from an ONNX model, without quantisation or state");
  Report report;
  Model model = is_ms ? ms::Import(source, options, report) : Import(source, options, report);
  RemoveDeadCode(*model.graph);
  // It settles what a float16 model means, so it runs even without the other passes, and before the self-check looks.
  RunPass({"keep floats wide", KeepFloatsWide}, *model.graph);
  const std::vector<StatePair> state = FindStatePairs(model, options);
  std::optional<Quantizer> quantizer;
  if (options.quantization) quantizer.emplace(model.interface, state, *options.quantization, options);
  if (!options.optimize) passes = {};
  std::optional<TrainingFile> training;
  if (options.training) {
    Report repeated;
    Model step = Import(source, options, repeated, GraphUse::kStep);
    if (options.progress) options.progress("differentiate", 0);
    training.emplace(model, std::move(step), passes, options, report);
  }
  std::optional<SelfCheck> check;
  if (options.check) check.emplace(model, passes, options);
  PassRunner runner(*model.graph);
  for (size_t i = 0; i < passes.size(); ++i) {
    if (options.progress) options.progress("optimise", static_cast<double>(i) / passes.size());
    // The quantiser chooses for itself how weights are stored.
    if (quantizer && &passes[i] == StoringPasses().data()) continue;
    runner.Run(passes[i]);
  }
  if (check) report.check = check->Run();
  check.reset();
  if (quantizer) {
    if (passes.empty()) BadOption("a model cannot be quantised without the passes");
    model.graph = quantizer->Run(*model.graph, report);
  }
  KeepState(model, state);
  if (options.progress) options.progress("write", 0);
  std::optional<FileImage> plain;
  const FileImage& file = training ? training->Finish(model) : plain.emplace(*model.graph, model.interface);
  write(file.pieces());
  report.nodes = file.node_count();
  report.file_size = file.size();
  return report;
}

Result<Report> Guarded(const std::string& source, const std::function<Report()>& convert) {
  try {
    return convert();
  } catch (const Failure& failure) {
    return Status(failure.code, failure.message);
  } catch (const OverMemoryLimit& refusal) {
    return refusal.Describe();
  } catch (const std::bad_alloc&) {
    return Error(Code::kOutOfMemory, "out of memory while converting ", source);
  } catch (const std::exception& exception) {
    return Error(Code::kInternal, "converting ", source, " failed: ", exception.what());
  } catch (...) {
    return Error(Code::kInternal, "converting ", source, " failed: the progress function threw");
  }
}

}  // namespace

Result<Report> Convert(const std::string& source, const std::string& target, const Options& options) {
  return ConvertWith(Pipeline(), source, target, options);
}

Result<Report> ConvertWith(std::span<const Pass> passes, const std::string& source, const std::string& target,
                           const Options& options) {
  return Guarded(source, [&] {
    OverwriteGuard guard;
    guard.AddInput("the source model", source);
    GuardExternalData(source, {target}, guard);
    OrThrow(guard.AddOutput("the result", target, FileKind::kLinnetModel));
    return Run(
        passes, source, [&](std::span<const Bytes> pieces) { OrThrow(ReplaceFile(target, pieces)); }, options);
  });
}

Result<Report> ConvertToMemory(const std::string& source, std::string& file, const Options& options) {
  const auto append = [&](std::span<const Bytes> pieces) {
    file.clear();
    for (const Bytes piece : pieces) file.append(reinterpret_cast<const char*>(piece.data()), piece.size());
  };
  return Guarded(source, [&] { return Run(Pipeline(), source, append, options); });
}

}  // namespace linnet::converter
