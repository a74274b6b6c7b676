#include "converter/emit/standalone/files.h"

#include "base/memory.h"
#include "converter/emit/standalone/text.h"

namespace linnet::standalone {
namespace {

// A compiler needs some tens of times a file's size in memory.
constexpr size_t kWeightBytesPerFile = 8 << 20;

class Writer {
 public:
  Writer(const Model& model, const std::string& name, std::span<const FamilyPlan> plans, const Weights& weights)
      : model_(model),
        name_(name),
        macro_(UpperCase(name)),
        plans_(plans),
        weights_(weights),
        has_state_(!plans[0].program.reset.empty() || !model.variables.empty()) {}

  std::string Header(std::span<const Tensor> inputs) const {
    const Program& micro = plans_[0].program;
    std::string text = StrCat("/* A model, as `linnet compile` wrote it. */\n#ifndef ", macro_,
                              "_COMPILED_H_\n#define ", macro_, "_COMPILED_H_\n\n");
    text += StrCat(
        "/* With this, it runs in the least memory rather than the least time. Define it for all that includes this "
        "header. */\n",
        "#if !defined(", macro_,
        "_LEAST_MEMORY) && \\\n    ((defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M') || (defined(__riscv) && "
        "__riscv_xlen == 32))\n#define ",
        macro_, "_LEAST_MEMORY\n#endif\n\n");
    // No flag for an instruction set can change the size, so an application and this code need not share those.
    std::map<std::string, size_t> of_architecture;
    for (const FamilyPlan& plan : plans_.subspan(1, plans_.size() - 2)) {
      size_t& size = of_architecture[plan.family.architecture];
      size = std::max({size, plan.program.arena_size, plans_.back().program.arena_size});
    }
    const auto size = [&](size_t bytes) {
      return StrCat("\n#define ", macro_, "_ARENA_BYTES ", nnacl::RoundUp(std::max<size_t>(bytes, 1), kBufferAlignment),
                    "\n");
    };
    text += StrCat("#if defined(", macro_, "_LEAST_MEMORY)", size(micro.arena_size));
    for (const auto& [architecture, bytes] : of_architecture) text += "#elif " + architecture + size(bytes);
    text += StrCat(
        "#else", size(plans_.back().program.arena_size), "#endif\n",
        "/* The start of the arena that must last from run to run. Other models may share the rest. */\n#define ",
        macro_, "_STATE_BYTES ", micro.state_size, "\n");
    text += Ports("INPUT", model_.inputs, inputs) + Ports("OUTPUT", model_.outputs, micro.outputs);
    text += StrCat("\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n",
                   "/* The arena is aligned to 64 bytes. Tensors are row-major, aligned to their elements, and do not "
                   "overlap. It returns 0\n",
                   " * on success, and otherwise an index or another number in the data was out of range. */\n", "int ",
                   name_, "_run(void* arena, const void* const* inputs, void* const* outputs);\n");
    if (has_state_)
      text += StrCat("\n/* Gives the state its first values. Call it before the first run. */\nvoid ", name_,
                     "_reset(void* arena);\n");
    return text + "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n";
  }

  std::string Main() const {
    std::string text =
        StrCat("// The compiler's target picks one plan, which brings its kernels.\n#include \"", name_, ".h\"\n\n");
    for (const FamilyPlan& plan : plans_) {
      text += plan.family.is_micro ? StrCat("#if defined(", macro_, "_LEAST_MEMORY)")
              : &plan == &plans_.back()
                  ? "#else"
                  : StrCat("#elif ", plan.family.architecture, " && \\\n    ", plan.family.condition);
      text += StrCat("\n#include \"plans/", plan.family.name, ".inc\"\n");
    }
    return text + "#endif\n";
  }

  std::string PlanOf(const FamilyPlan& plan) const {
    const auto& [family, program, sources] = plan;
    std::string text =
        StrCat("// The plan for: ", family.cpus, ". It takes ", program.arena_size, " bytes of the arena.\n",
               family.definitions, "#include \"../nnacl/standalone/prelude.h\"\n\n");
    for (const std::string& header : sources.standard_headers) text += StrCat("#include <", header, ">\n");
    text += StrCat("\n#include \"../", name_, "_weights.h\"\n\n#define NNACL_TABLE \"../../plans/", family.name,
                   "_table.inc\"\n\nnamespace {\n\n");
    for (const std::string& unit : sources.units) text += StrCat("#include \"../", PathInFolder(unit), "\"\n");
    if (!program.reference_operators.empty()) {
      text += "\nconst nnacl::Operator* nnacl::FindOperator(int type) {\n";
      for (const PrimType type : program.reference_operators)
        text +=
            StrCat("  if (type == PrimType_", nnacl::NameOf(type), ") return &k", nnacl::NameOf(type), "Operator;\n");
      text += "  return nullptr;\n}\n";
    }
    const nnacl::Tuning& tuning = family.tuning;
    text += StrCat("\nnamespace nnacl::drivers {\n\nstatic_assert(tier::kKernels.lanes == ", tuning.lanes,
                   " && tier::kKernels.tile_columns == ", tuning.tile_columns,
                   " &&\n              tier::kKernels.int8_scratch_per_depth <= ", family.int8_scratch_per_depth,
                   ");\n\n", program.declarations.text(),
                   "\nint RunModel([[maybe_unused]] std::byte* arena, [[maybe_unused]] const void* const* inputs,\n    "
                   "         [[maybe_unused]] void* const* outputs) {\n",
                   Body(program, program.calls), "  return 0;\n}\n\n");
    if (has_state_)
      text += StrCat("void ResetModel([[maybe_unused]] std::byte* arena) {\n", Body(program, program.reset), "}\n\n");
    text += StrCat("}  // namespace nnacl::drivers\n}  // namespace\n\nint ", name_,
                   "_run(void* arena, const void* const* inputs, void* const* outputs) {\n",
                   "  return nnacl::drivers::RunModel(static_cast<std::byte*>(arena), inputs, outputs);\n}\n");
    if (has_state_)
      text += StrCat("\nvoid ", name_,
                     "_reset(void* arena) { nnacl::drivers::ResetModel(static_cast<std::byte*>(arena)); }\n");
    return text;
  }

  // Returns the names of the sources.
  std::vector<std::string> AddWeights(std::map<std::string, std::string>& files) const {
    std::string& header = files[name_ + "_weights.h"] =
        StrCat("// The constants of the model.\n#include \"", name_, ".h\"\n\n",
               "// A panel's rows are best read as whole cache lines.\n#ifdef ", macro_, "_LEAST_MEMORY\n#define ",
               macro_, "_ALIGNED alignas(8)\n#else\n#define ", macro_,
               "_ALIGNED alignas(64)\n#endif\n\n#pragma GCC visibility push(hidden)\n");
    std::vector<std::string> sources;
    size_t in_file = 0;
    for (size_t i = 0; i < weights_.all().size(); ++i) {
      const auto& [bytes, label] = weights_.all()[i];
      if (sources.empty() || in_file >= kWeightBytesPerFile) {
        in_file = 0;
        sources.push_back(StrCat(name_, "_weights_", sources.size(), ".cc"));
        files[sources.back()] = StrCat("#include \"", name_, "_weights.h\"\n");
      }
      in_file += bytes.size();
      const std::string declaration = StrCat("const unsigned char ", WeightName(i), "[", bytes.size() + 1, "]");
      header += StrCat(macro_, "_ALIGNED extern ", declaration, ";\n");
      std::string& text = files[sources.back()] += StrCat("\n// ", label, "\n", macro_, "_ALIGNED ", declaration, " =");
      AppendByteLiterals(bytes, text);
      text += ";\n";
    }
    header += "#pragma GCC visibility pop\n";
    return sources;
  }

  std::string CMakeLists(std::span<const std::string> weight_sources) const {
    return StrCat("# Written by `linnet compile`. Without CMake, compile the .cc files of this folder as C++20.\n",
                  "cmake_minimum_required(VERSION 3.13)\nproject(", name_, " LANGUAGES CXX)\n\n", "option(", macro_,
                  "_LEAST_MEMORY \"Run in the least memory, as microcontrollers always do\" OFF)\n\n", "add_library(",
                  name_, " STATIC\n  ", name_, ".cc\n  ", Joined(weight_sources, "\n  "), ")\n",
                  "target_include_directories(", name_, " INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})\n",
                  "set_target_properties(", name_, " PROPERTIES CXX_STANDARD 20)\n", "target_compile_options(", name_,
                  " PRIVATE $<$<CONFIG:>:-O2> $<$<CONFIG:Release>:-O2> -fno-exceptions -fno-rtti\n"
                  "                       -fno-unwind-tables -fno-asynchronous-unwind-tables -fno-fast-math\n",
                  "                       -ffp-contract=off -fno-math-errno -ffunction-sections -fdata-sections)\n",
                  "if(UNIX)\n  set_target_properties(", name_,
                  " PROPERTIES POSITION_INDEPENDENT_CODE ON)\n  target_link_libraries(", name_,
                  " PRIVATE m)\nendif()\n", "if(", macro_, "_LEAST_MEMORY)\n  target_compile_definitions(", name_,
                  " PUBLIC ", macro_, "_LEAST_MEMORY)\nendif()\n");
  }

 private:
  std::string WeightName(size_t index) const { return StrCat(name_, "_weight_", index); }

  std::string Ports(std::string_view role, std::span<const linnet_value_info> declared,
                    std::span<const Tensor> tensors) const {
    std::string text = StrCat("\n#define ", macro_, "_", role, "_COUNT ", tensors.size(), "\n");
    for (size_t i = 0; i < tensors.size(); ++i) {
      const std::string define = StrCat("#define ", macro_, "_", role, "_", i);
      text += StrCat("/* ", CommentText(declared[i].name), ": ", TypeText(tensors[i]), " */\n", define, "_BYTES ",
                     nnacl::ByteSize(tensors[i]), "\n");
      if (declared[i].scale != 0)
        text += StrCat(define, "_SCALE ", FloatLiteral(declared[i].scale), "\n", define, "_ZERO_POINT (",
                       declared[i].zero_point, ")\n");
    }
    return text;
  }

  std::string AddressOf(const Program& program, const Place& place) const {
    if (place.buffer == Place::kNone) return "nullptr";
    const Buffer& buffer = program.buffers[place.buffer];
    if (buffer.kind == Buffer::Kind::kArena || buffer.kind == Buffer::Kind::kState)
      return StrCat("arena + ", buffer.place + place.offset);
    const bool is_weight = buffer.kind == Buffer::Kind::kWeight;
    const std::string start =
        is_weight ? WeightName(buffer.place)
                  : StrCat(buffer.kind == Buffer::Kind::kInput ? "inputs[" : "outputs[", buffer.place, "]");
    return place.offset == 0 ? start
           : is_weight       ? StrCat(start, " + ", place.offset)
                             : StrCat("static_cast<const std::byte*>(", start, ") + ", place.offset);
  }

  std::string Body(const Program& program, std::span<const Call> calls) const {
    std::string text;
    size_t indent = 2;
    for (const Call& call : calls) {
      std::vector<std::string> addresses;
      for (const Place& place : call.operands) addresses.push_back(AddressOf(program, place));
      std::string statement;
      for (size_t i = 0; i < call.statement.size(); ++i) {
        const char c = call.statement[i], key = c == '$' ? call.statement[++i] : '\0';
        statement += key == '*'    ? Joined(addresses)
                     : key == 's'  ? (call.scratch_size > 0 ? StrCat("arena + ", call.scratch_offset) : "nullptr")
                     : key != '\0' ? addresses[key - '0']
                                   : std::string(1, c);
      }
      if (call.kind == Call::Kind::kElse || call.kind == Call::Kind::kClose) indent -= 2;
      for (const std::string& label : call.labels) text += StrCat(std::string(indent, ' '), "// ", label, "\n");
      text += Wrapped(statement, indent);
      if (call.kind != Call::Kind::kPlain && call.kind != Call::Kind::kClose) indent += 2;
    }
    return text;
  }

  const Model& model_;
  const std::string name_, macro_;
  const std::span<const FamilyPlan> plans_;
  const Weights& weights_;
  const bool has_state_;
};

}  // namespace

void WriteOwnFiles(const Model& model, const std::string& name, std::span<const Tensor> inputs,
                   std::span<const FamilyPlan> plans, const Weights& weights, Compiled& compiled) {
  const Writer writer(model, name, plans, weights);
  std::map<std::string, std::string>& files = compiled.files;
  files[name + ".h"] = writer.Header(inputs);
  files[name + ".cc"] = writer.Main();
  files["CMakeLists.txt"] = writer.CMakeLists(writer.AddWeights(files));
  for (const FamilyPlan& plan : plans) {
    files[StrCat("plans/", plan.family.name, ".inc")] = writer.PlanOf(plan);
    files[StrCat("plans/", plan.family.name, "_table.inc")] = TableOf(plan.sources.microkernels);
  }
  files["nnacl/kernels/table.inc"] = "// Each plan has the rows that it needs.\n#include NNACL_TABLE\n";
}

}  // namespace linnet::standalone
