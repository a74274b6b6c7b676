#include "converter/emit/standalone/compile.h"

#include "base/memory.h"
#include "converter/emit/standalone/files.h"
#include "converter/emit/standalone/lower.h"
#include "converter/emit/standalone/memory.h"
#include "converter/emit/standalone/needs.h"
#include "converter/emit/standalone/refusals.h"
#include "converter/ir/failure.h"

namespace linnet::standalone {
namespace {

void FitIntoArena(Program& program, const Family& family) {
  if (!family.is_micro) {
    // The converter's order is the best for the caches, and a small gain is not worth leaving it.
    constexpr double kWorthReordering = 0.9;
    OrderForLeastMemory(program, kWorthReordering);
    return PlaceBuffers(program, kBufferAlignment, 1 << 20);
  }
  OrderForLeastMemory(program, 1);
  UseStripsAndOverlaps(program);
  constexpr size_t kWidestVector = 16;
  PlaceBuffers(program, kWidestVector, 1 << 24);
}

Footprint FootprintOf(const FamilyPlan& plan) {
  const Program& program = plan.program;
  Footprint footprint{plan.family.cpus, nnacl::RoundUp(program.arena_size, kBufferAlignment)};
  const std::vector<size_t> in_use = BytesInUse(program);
  size_t most = 0;
  for (size_t i = 0; i < in_use.size(); ++i) {
    const Call& call = program.calls[i];
    const size_t bytes =
        in_use[i] - (call.overlap ? std::min(program.buffers[call.overlap->output].size - call.overlap->lead,
                                             program.buffers[call.overlap->input].size)
                                  : 0);
    if (call.labels.empty() || bytes <= most) continue;
    most = bytes;
    footprint.peak = call.labels.back() +
                     (call.labels.size() > 1 ? StrCat(", with the ", call.labels.size() - 1, " before it") : "");
  }
  return footprint;
}

// Fitted to the MLPerf Tiny models, with g++ 12 at -O2.
size_t EstimateCode(const Program& program) {
  constexpr size_t kBytesPerDriver = 2000, kBytesPerOperator = 10'000, kBytesPerLayer = 200;
  size_t layers = 0;
  for (const Call& call : program.calls) layers += call.labels.size();
  return kBytesPerDriver * program.headers.size() + kBytesPerOperator * program.reference_operators.size() +
         kBytesPerLayer * layers;
}

// As cmake/Crop.cmake writes it.
std::string KeptParts(const Model& model, std::span<const FamilyPlan> plans) {
  Needs needs = NeedsOf(model);
  // These only keep rows of the table, and a plan has no rows but those that it needs.
  needs.kernels.insert({"Winograd", "WinogradLine"});
  for (const FamilyPlan& plan : plans) {
    if (plan.program.has_element_loops) needs.operators.emplace("Cast");
    if (plan.program.has_groups) needs.kernels.emplace("Grouped");
  }
  std::string text = "/* What this model needs of nnacl/core/crop.h. */\n#define NNACL_TRAINING 0";
  for (const auto& [macro, prefix, names] : {std::tuple("OPERATORS", "PrimType_", &needs.operators),
                                             {"DTYPES", "DataType_", &needs.dtypes},
                                             {"KERNELS", "Variant::k", &needs.kernels}}) {
    text += StrCat("\n#define NNACL_KEPT_", macro);
    for (const std::string& name : *names) text += StrCat(" \\\n    , ", prefix, name);
  }
  return text + "\n";
}

Compiled CompileOrThrow(const Model& model, const CompileOptions& options) {
  converter::OrThrow(CheckName(options.name));
  converter::OrThrow(model.file->VerifyChecksum());
  CheckCompilable(model);
  const std::vector<Tensor> inputs = FixedInputs(model, options);
  Compiled compiled;
  Weights weights;
  std::vector<FamilyPlan> plans;
  for (const Family& family : Families()) {
    FamilyPlan& plan = plans.emplace_back(FamilyPlan{family, Lower(model, inputs, family, weights)});
    FitIntoArena(plan.program, family);
    plan.sources = SelectSources(plan.program, family.is_micro);
    for (const std::string& path : plan.sources.files) compiled.files[PathInFolder(path)] = TextInFolder(path);
    compiled.footprints.push_back(FootprintOf(plan));
  }
  compiled.files["nnacl/LICENSE"] = TextInFolder("LICENSE");
  compiled.files["nnacl/kept.h"] = KeptParts(model, plans);
  WriteOwnFiles(model, options.name, inputs, plans, weights, compiled);
  for (const Weights::Weight& weight : weights.all()) compiled.weight_bytes += weight.bytes.size();
  compiled.code_bytes = EstimateCode(plans[0].program);
  for (const std::vector<Tensor>* tensors : {&inputs, &std::as_const(plans[0].program.outputs)}) {
    for (const Tensor& tensor : *tensors) compiled.input_and_output_bytes += nnacl::ByteSize(tensor);
  }
  return compiled;
}

}  // namespace

Status CheckName(const std::string& name) {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
  constexpr size_t kMaxLength = 100;
  if (name.empty() || name.size() > kMaxLength || name.find_first_not_of(kLetters) != name.npos ||
      (name[0] >= '0' && name[0] <= '9'))
    return Error(Code::kInvalidArgument, "the name ", Quoted(name), " is no C identifier of up to ", kMaxLength,
                 " letters, digits and underscores");
  // CMake keeps the first ones for itself, and NAME.h would hide a header of the C library.
  constexpr std::string_view kTaken =
      " all clean help install package test preinstall edit_cache rebuild_cache m assert complex ctype errno fenv "
      "float inttypes limits locale math signal stddef stdint stdio stdlib string time wchar alloca endian "
      "features malloc memory newlib picolibc stdalign stdarg stdbool strings uchar unistd wctype ";
  if (kTaken.find(" " + name + " ") != kTaken.npos)
    return Error(Code::kInvalidArgument, "the name ", Quoted(name), " is that of a target of CMake or a header of C");
  return {};
}

Result<Compiled> Compile(const std::string& source, const std::optional<std::string>& converted,
                         const CompileOptions& options) {
  try {
    LINNET_ASSIGN(const auto model, converted ? LoadModel(std::make_unique<ModelStorage>(
                                                    SharedBytes{std::as_bytes(std::span(*converted))}, source))
                                              : LoadModel(source));
    return CompileOrThrow(*model, options);
  } catch (const converter::Failure& failure) {
    return Status(failure.code, failure.message);
  } catch (const std::bad_alloc&) {
    return Error(Code::kOutOfMemory, "out of memory while compiling the model");
  }
}

}  // namespace linnet::standalone
