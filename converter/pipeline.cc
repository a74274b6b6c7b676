#include "converter/pipeline.h"

#include "base/memory.h"
#include "converter/check/check.h"
#include "converter/check/chunks.h"
#include "converter/emit/writer.h"
#include "converter/import/common/ports.h"
#include "converter/import/external_data.h"
#include "converter/import/formats.h"
#include "converter/ir/constants/folding.h"
#include "converter/passes/passes.h"
#include "converter/passes/state/caches.h"
#include "converter/quantize/quantizer.h"
#include "converter/training/training_file.h"

namespace linnet::converter {
namespace {

using Sink = std::function<void(std::span<const Bytes> pieces)>;

// One conversion. Each stage does nothing unless the options ask for it.
class Conversion {
 public:
  Conversion(std::span<const Pass> passes, const std::string& source, const Options& options)
      : source_(source), options_(options) {
    std::ranges::copy_if(passes, std::back_inserter(passes_), [&](const Pass& pass) {
      return options.optimize && (options.uses_integers || pass.run != UseIntegers);
    });
  }

  Report Run(const Sink& write) && {
    Import();
    ReadSamples();
    Differentiate();
    OptimizeAndCheck();
    TryChunks();
    Quantize();
    KeepCaches();
    Write(write);
    return std::move(report_);
  }

 private:
  void Announce(std::string_view stage, double done = 0) const {
    if (options_.progress) options_.progress(stage, done);
  }

  void Import() {
    if (options_.training &&
        (!format_.can_train || options_.quantization || options_.auto_state || !options_.state.empty()))
      BadOption("a training file is made from an ONNX model, without quantisation or state");
    if (!options_.signature.empty() && !format_.has_signatures) BadOption("only a .tflite model has signatures");
    if (!options_.variant.empty() && !format_.has_variants) BadOption("only a folder has variants");
    model_ = format_.import(source_, options_, report_, GraphUse::kInference);
    if (model_.decoder) options_.state = model_.decoder->caches;
    RemoveDeadCode(*model_.graph);
    DescribeQuantizedPorts(model_);
    ResolveAliases(model_.interface, options_);
    // It settles what a float16 model means, so it runs even without the other passes, and before the self-check looks.
    RunPass({"keep floats wide", KeepFloatsWide}, *model_.graph);
    state_ = FindStatePairs(model_, options_);
    KeepUntouchedCaches(model_, state_);
  }

  // Early, so that a bad sample is refused before the long stages.
  void ReadSamples() {
    if (!options_.quantization) return;
    if (passes_.empty()) BadOption("a model cannot be quantised without the passes");
    quantizer_.emplace(model_.interface, state_, *options_.quantization, options_);
  }

  void Differentiate() {
    if (!options_.training) return;
    Report repeated;
    Model step = format_.import(source_, options_, repeated, GraphUse::kStep);
    Announce("differentiate");
    training_.emplace(model_, std::move(step), passes_, options_, report_);
  }

  void OptimizeAndCheck() {
    if (!options_.check) return Optimize();
    const SelfCheck check(model_, passes_, options_);
    Optimize();
    report_.check = check.Run();
  }

  void Optimize() {
    PassRunner runner(*model_.graph);
    for (size_t i = 0; i < passes_.size(); ++i) {
      Announce("optimise", static_cast<double>(i) / static_cast<double>(passes_.size()));
      // The quantiser chooses for itself.
      if (!(quantizer_ && passes_[i].follows_quantizer)) runner.Run(passes_[i]);
    }
    if (model_.decoder) DropPlainMasks(*model_.graph, model_.decoder->context);
  }

  // After the self-check, since it changes what the graph gives for several tokens.
  void TryChunks() {
    if (model_.decoder && model_.decoder->may_take_one_token) AllowChunks(model_, state_);
  }

  void Quantize() {
    if (quantizer_) model_.graph = quantizer_->Run(*model_.graph, report_);
  }

  void KeepCaches() {
    const bool prefers_narrow = model_.decoder && (quantizer_ || model_.decoder->has_narrow_caches);
    NarrowCaches(model_, state_, options_.cache.value_or(prefers_narrow ? CacheType::kFloat16 : CacheType::kFloat32),
                 options_.cache.has_value());
    KeepState(model_, state_);
  }

  void Write(const Sink& write) {
    Announce("write");
    const auto store = [&](const FileImage& file) {
      write(file.pieces());
      report_.nodes = file.node_count();
      report_.file_size = file.size();
    };
    training_ ? store(training_->Finish(model_)) : store(FileImage(*model_.graph, model_.interface));
  }

  std::vector<Pass> passes_;
  const std::string& source_;
  Options options_;
  const UnknownsScope unknowns_;
  const FoldingScope folding_;
  const MemoryScope memory_{options_.memory_limit != 0 ? options_.memory_limit : DefaultMemoryLimit()};
  const SourceFormat& format_ = FormatOf(source_);
  Report report_;
  Model model_;
  std::vector<StatePair> state_;
  std::optional<Quantizer> quantizer_;
  std::optional<TrainingFile> training_;
};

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
    return Conversion(passes, source, options).Run([&](std::span<const Bytes> pieces) {
      OrThrow(ReplaceFile(target, pieces));
    });
  });
}

Result<Report> ConvertToMemory(const std::string& source, std::string& file, const Options& options) {
  const auto append = [&](std::span<const Bytes> pieces) {
    file.clear();
    for (const Bytes piece : pieces) file.append(reinterpret_cast<const char*>(piece.data()), piece.size());
  };
  return Guarded(source, [&] { return Conversion(Pipeline(), source, options).Run(append); });
}

}  // namespace linnet::converter
