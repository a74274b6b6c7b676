#include "converter/emit/standalone/describe.h"

#include "converter/emit/standalone/fields.h"
#include "runtime/providers/native/conv/stage.h"
#include "runtime/providers/native/driven.h"

namespace linnet::standalone {
namespace {

std::optional<RowWindow> WindowOf(const Geometry& geometry, int16_t x, int16_t y, int64_t input_size, int64_t size,
                                  int64_t band_rows) {
  if (geometry.batch != 1) return std::nullopt;
  RowWindow window = native::StageOf(geometry, band_rows, input_size, size);
  window.x = x;
  window.y = y;
  if (geometry.strides != ImageStrides{geometry.x.input * geometry.in_channels, geometry.in_channels, 1})
    window.input_row_bytes = 0;
  return window;
}

template <typename Driver>
std::optional<RowWindow> RowsOf(const Driver& driver) {
  if constexpr (std::is_same_v<Driver, Chain>) {
    const Layer& layer = driver.layers[0];
    if (driver.layers.size() > 1 || !layer.epilogue.spread.empty()) return std::nullopt;
    return WindowOf(layer.geometry, kLayerX, kLayerY, sizeof(float), sizeof(float), layer.band_rows);
  } else if constexpr (std::is_same_v<Driver, Int8Gemm> || std::is_same_v<Driver, Int8Window>) {
    const Int8Layer& layer = driver.layer;
    return WindowOf(layer.geometry, Int8Layer::kX, Int8Layer::kY, 1, layer.type == nnacl::Results::Type::kInt8 ? 1 : 4,
                    layer.rows.largest());
  } else if constexpr (std::is_same_v<Driver, TableLookup>) {
    if (driver.width > 1) return std::nullopt;
    constexpr int64_t kBytesPerBand = 512;
    return RowWindow{0, TableLookup::kX, TableLookup::kY, 1, 1, 0, driver.count, 1, driver.count, 1, kBytesPerBand};
  } else {
    return std::nullopt;
  }
}

template <typename Driver>
void NoteOptionalParts(const Driver& driver, Program& program) {
  if constexpr (std::is_same_v<Driver, Elementwise>) {
    for (const auto& instruction : driver.program)
      program.has_element_loops |= instruction.kind == Elementwise::Instruction::Kind::kLoop;
  } else if constexpr (std::is_same_v<Driver, Resize>) {
    program.has_element_loops |= driver.converts_bytes;
  } else if constexpr (std::is_same_v<Driver, Chain>) {
    for (const Layer& layer : driver.layers)
      program.has_groups |= layer.geometry.groups > 1 && layer.geometry.group_channels() > 1;
  } else if constexpr (std::is_same_v<Driver, Int8Window>) {
    program.has_groups |= driver.layer.geometry.group_channels() > 1;
  } else if constexpr (std::is_same_v<Driver, Int8Chain>) {
    for (const Int8Chain::Stage& stage : driver.stages) {
      for (const Int8Window& window : stage.sliding) NoteOptionalParts(window, program);
    }
  }
}

struct DriverType {
  const char* file;
  bool (*holds)(const Kernel& kernel);
  void (*describe)(const Kernel& kernel, Program& program, Call& call);
};

template <typename Driver>
constexpr DriverType In(const char* file) {
  const auto describe = [](const Kernel& kernel, Program& program, Call& call) {
    const Driver& driver = static_cast<const native::Driven<Driver>&>(kernel).driver;
    call.driver_type = kTypeName<Driver>;
    call.driver = program.declarations.Add(call.driver_type, call.driver_type.substr(0, call.driver_type.find('<')),
                                           Initializers(program).Of(driver));
    const std::string run = StrCat("Run(", call.driver, ", {$*}", kernel.scratch_size > 0 ? ", $s)" : ")");
    const bool can_fail = !std::is_void_v<decltype(driver.Run(std::declval<Frame>()))>;
    call.statement = can_fail ? StrCat("if (", run, " != 0) return 1;") : run + ";";
    call.rows = RowsOf(driver);
    NoteOptionalParts(driver, program);
  };
  return {file, [](const Kernel& kernel) { return dynamic_cast<const native::Driven<Driver>*>(&kernel) != nullptr; },
          describe};
}

constexpr DriverType kDrivers[]{
    In<Chain>("chain"),
    In<Winograd>("winograd"),
    In<Winograd1d>("winograd_1d"),
    In<ConvTranspose>("conv_transpose"),
    In<Col2Im>("col2im"),
    In<MatMul>("matmul"),
    In<DequantizeWeights>("dequantize"),
    In<DequantizeAndMultiply>("dequantize"),
    In<Blocked>("blocked"),
    In<Attention>("attention"),
    In<Elementwise>("elementwise"),
    In<Copies>("copies"),
    In<Reduce<float>>("reduce"),
    In<Reduce<uint8_t>>("reduce"),
    In<Softmax>("softmax"),
    In<ColumnSoftmax>("column_softmax"),
    In<Normalize>("normalize"),
    In<Resize>("resize"),
    In<Recurrent>("recurrent"),
    In<Int8Gemm>("int8_gemm"),
    In<Int8Window>("int8_window"),
    In<Int8Chain>("int8_chain"),
    In<Scaling<true>>("int8_elementwise"),
    In<Scaling<false>>("int8_elementwise"),
    In<Int8Add>("int8_elementwise"),
    In<TableLookup>("int8_elementwise"),
};

const DriverType* TypeOf(const Kernel& kernel) {
  const auto* found = std::ranges::find_if(kDrivers, [&](const DriverType& type) { return type.holds(kernel); });
  return found == std::end(kDrivers) ? nullptr : found;
}

std::string ListOf(nnacl::Dims numbers) {
  std::vector<std::string> texts;
  // The lowest has no literal.
  for (const int64_t number : numbers) texts.push_back(number == INT64_MIN ? "INT64_MIN" : std::to_string(number));
  return StrCat("{", Joined(texts), "}");
}

std::string Describe(const Tensor* tensor) {
  if (!tensor) return "{}";
  return StrCat("{", EnumText(tensor->dtype()), tensor->format_ == Format_Panels ? ", Format_Panels" : ", Format_Plain",
                ", nullptr, ", tensor->rank(), ", ", ListOf(nnacl::ShapeOf(*tensor)), ", ",
                ListOf(nnacl::StridesOf(*tensor)), "}");
}

// The loader has checked the key against the operator's declaration. Texts are messages and names, which nothing here
// reads.
std::string Describe(const NnaclAttribute& attribute, Program& program) {
  const size_t size = attribute.kind == NNACL_TEXT ? 0 : attribute.size;
  const std::string table =
      size == 0 ? "nullptr"
      : attribute.kind == NNACL_INTS
          ? program.declarations.Add("int64_t[]", "Table", ListOf({static_cast<const int64_t*>(attribute.data), size}))
          : Initializers(program).Of(std::span(static_cast<const float*>(attribute.data), size));
  constexpr std::array kKinds{"NNACL_INTS", "NNACL_FLOATS", "NNACL_TEXT"};
  return StrCat("{\"", attribute.key, "\", ", kKinds[attribute.kind], ", ", table, ", ", size, "}");
}

}  // namespace

bool HasDriver(const Kernel& kernel) { return TypeOf(kernel) != nullptr; }

Described DescribeDriver(const Kernel& kernel, Program& program) {
  const std::span operands = static_cast<const native::DrivenKernel&>(kernel).operands();
  Described described{.operands = {operands.begin(), operands.end()}};
  const DriverType& type = *TypeOf(kernel);
  program.headers.insert(StrCat("nnacl/drivers/", type.file, ".h"));
  type.describe(kernel, program, described.call);
  return described;
}

Described DescribeReference(const Step& step, bool is_random, Program& program) {
  Described described{.operands = step.inputs};
  described.operands.insert(described.operands.end(), step.outputs.begin(), step.outputs.end());
  std::vector<std::string> tensors, attributes;
  for (const Tensor* tensor : described.operands) tensors.push_back(Describe(tensor));
  for (const NnaclAttribute& attribute : std::span(step.parameter.attributes_, step.parameter.attributes_size_))
    attributes.push_back(Describe(attribute, program));
  const auto table = [&](std::string_view type, const std::vector<std::string>& items) {
    return items.empty() ? "nullptr" : program.declarations.Add(type, "Table", StrCat("{", Joined(items), "}"));
  };
  const std::string name = nnacl::NameOf(step.op->type), attribute_table = table("NnaclAttribute[]", attributes);
  const std::string reference = program.declarations.Add(
      "Reference", name,
      StrCat("{k", name, "Operator.reference, {PrimType_", name, ", ", attribute_table, ", ", attributes.size(), ", ",
             step.parameter.scratch_size_, "}, ", table("Tensor[]", tensors), ", ", step.inputs.size(), "}"));
  program.reference_operators.insert(step.op->type);
  // The state is the start of the arena, and the generator's is the start of that.
  described.call.statement =
      StrCat("if (RunReference(", reference, ", {$*}, $s", is_random ? ", arena" : "", ") != 0) return 1;");
  return described;
}

}  // namespace linnet::standalone
