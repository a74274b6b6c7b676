// The drivers' data as C++ initialisers. A list of fields that differs from its struct does not compile.
#ifndef CONVERTER_EMIT_STANDALONE_FIELDS_H_
#define CONVERTER_EMIT_STANDALONE_FIELDS_H_

#include "converter/emit/standalone/program.h"
#include "converter/emit/standalone/text.h"
#include "converter/ir/failure.h"
#include "nnacl/drivers/attention.h"
#include "nnacl/drivers/blocked.h"
#include "nnacl/drivers/chain.h"
#include "nnacl/drivers/col2im.h"
#include "nnacl/drivers/column_softmax.h"
#include "nnacl/drivers/conv_transpose.h"
#include "nnacl/drivers/copies.h"
#include "nnacl/drivers/dequantize.h"
#include "nnacl/drivers/elementwise.h"
#include "nnacl/drivers/gemm_layer.h"
#include "nnacl/drivers/int8_chain.h"
#include "nnacl/drivers/int8_elementwise.h"
#include "nnacl/drivers/matmul.h"
#include "nnacl/drivers/normalize.h"
#include "nnacl/drivers/recurrent.h"
#include "nnacl/drivers/reduce.h"
#include "nnacl/drivers/resize.h"
#include "nnacl/drivers/softmax.h"
#include "nnacl/drivers/tap_layer.h"
#include "nnacl/drivers/window_layer.h"
#include "nnacl/drivers/winograd.h"
#include "nnacl/drivers/winograd_1d.h"
#include "schema/model_generated.h"

namespace linnet::standalone {

using namespace nnacl::drivers;

// The name of a type in the generated code.
template <typename T>
inline constexpr std::string_view kTypeName;
template <>
inline constexpr std::string_view kTypeName<int32_t> = "int32_t";
template <>
inline constexpr std::string_view kTypeName<float> = "float";

inline std::string EnumText(PrimType type) {
  return StrCat("PrimType_", schema::EnumNamePrimType(static_cast<schema::PrimType>(type)));
}
inline std::string EnumText(DataType dtype) {
  return StrCat("DataType_", schema::EnumNameDataType(static_cast<schema::DataType>(dtype)));
}

// "kClamp". Both compilers end a function's signature with the value of its argument.
template <auto kValue>
std::string_view Enumerator() {
  const std::string_view signature = __PRETTY_FUNCTION__;
  const size_t end = signature.find_first_of(";]", signature.find("kValue = ")), start = signature.rfind(':', end) + 1;
  return signature.substr(start, end - start);
}

template <typename Enum, int... kNumbers>
std::string_view EnumeratorOf(Enum value, std::integer_sequence<int, kNumbers...> /*numbers*/) {
  return std::array{Enumerator<static_cast<Enum>(kNumbers)>...}.at(static_cast<size_t>(value))();
}

class Initializers {
 public:
  explicit Initializers(Program& program) : program_(program) {}

  static std::string Of(bool flag) { return flag ? "true" : "false"; }
  static std::string Of(float number) { return FloatLiteral(number); }
  static std::string Of(int number) { return std::to_string(number); }
  static std::string Of(int64_t number) {
    if (!std::in_range<int32_t>(number))
      converter::Unsupported("a size or a stride is ", number, ", and standalone code counts in 32 bits");
    return std::to_string(number);
  }
  static std::string Of(PrimType type) { return EnumText(type); }
  static std::string Of(DataType dtype) { return EnumText(dtype); }
  // Addresses come from the operands, and loops from their keys.
  static std::string Of(const void* /*address*/) { return "nullptr"; }
  static std::string Of(nnacl::ElementLoop /*loop*/) { return "nullptr"; }
  static std::string Of(const Partition& parts) {
    return parts.parts() == 0 ? "{}"
                              : StrCat("{", Of(parts.size()), ", ", Of(parts.parts()),
                                       parts.grain() == 1 ? "" : ", " + Of(parts.grain()), "}");
  }

  std::string Of(decltype(Layer::compute) compute) {
    if (!compute) return "nullptr";
    const auto [name, file] = compute == GemmBand::Compute  ? std::pair("Gemm", "gemm")
                              : compute == TapBand::Compute ? std::pair("Tap", "tap")
                                                            : std::pair("Window", "window");
    program_.headers.insert(StrCat("nnacl/drivers/", file, "_layer.h"));
    return StrCat(name, "Band::Compute");
  }

  template <typename T, size_t kSize>
  std::string Of(const std::array<T, kSize>& items) {
    size_t count = kSize;
    while (count > 0 && items[count - 1] == T{}) --count;
    return ListOf(std::span(items).first(count));
  }

  template <typename T>
  std::string Of(std::span<const T> table) {
    return table.empty() ? "{}" : program_.declarations.Add(StrCat(kTypeName<T>, "[]"), "Table", ListOf(table));
  }

#define LINNET_ENUM(Type, count)                                                              \
  static std::string Of(Type value) {                                                         \
    return StrCat(#Type "::", EnumeratorOf(value, std::make_integer_sequence<int, count>())); \
  }
  LINNET_ENUM(nnacl::ActivationKind, 16)
  LINNET_ENUM(nnacl::CacheRows::Type, 4)
  LINNET_ENUM(nnacl::CellKind, 8)
  LINNET_ENUM(nnacl::Function, 64)
  LINNET_ENUM(nnacl::GateFunction, 16)
  LINNET_ENUM(nnacl::QuantizedPanels::Type, 4)
  LINNET_ENUM(nnacl::Reduction, 8)
  LINNET_ENUM(nnacl::Results::Type, 4)
  LINNET_ENUM(nnacl::WindowKind, 4)
  LINNET_ENUM(Elementwise::Instruction::Kind, 8)

  template <typename Record>
  requires std::is_class_v<Record> std::string Of(const Record& record) {
    const std::vector<std::string> given = FieldsOf(record), defaults = FieldsOf(Record{});
    std::vector<std::string> fields;
    std::string_view names = NamesOf(record);
    for (size_t i = 0; i < given.size(); ++i) {
      const std::string_view name = names.substr(0, names.find(','));
      if (given[i] != defaults[i]) fields.push_back(StrCat(".", name, " = ", given[i]));
      names.remove_prefix(std::min(name.size() + 2, names.size()));
    }
    return StrCat("{", Joined(fields), "}");
  }

 private:
  template <typename T>
  std::string ListOf(std::span<const T> items) {
    std::vector<std::string> texts;
    for (const T& item : items) texts.push_back(Of(item));
    return StrCat("{", Joined(texts), "}");
  }

  std::vector<std::string> Each(const auto&... fields) { return {Of(fields)...}; }

#define LINNET_FIELDS(Type, ...)                                              \
  static const char* NamesOf(const Type& /*record*/) { return #__VA_ARGS__; } \
  std::vector<std::string> FieldsOf(const Type& record) {                     \
    const auto& [__VA_ARGS__] = record;                                       \
    return Each(__VA_ARGS__);                                                 \
  }
#include "converter/emit/standalone/fields.inc"
#undef LINNET_FIELDS

  Program& program_;
};

#define LINNET_FIELDS(Type, ...) \
  template <>                    \
  inline constexpr std::string_view kTypeName<Type> = #Type;
#include "converter/emit/standalone/fields.inc"
#undef LINNET_FIELDS

}  // namespace linnet::standalone

#endif  // CONVERTER_EMIT_STANDALONE_FIELDS_H_
