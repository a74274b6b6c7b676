// Prints docs/operators.md, from the converter's importers and nnacl's declarations.
#include <iostream>
#include <map>
#include <sstream>

#include "converter/converter.h"
#include "nnacl/core/operator.h"

namespace {

using linnet::StrCat;
using linnet::converter::SourceOperator;
using nnacl::Attribute;

template <typename Range, typename Describe>
std::string Listed(const Range& items, Describe describe) {
  std::string text;
  for (const auto& item : items) text += StrCat(text.empty() ? "" : ", ", describe(item));
  return text;
}

void PrintRow(std::initializer_list<std::string> cells) {
  for (const std::string& cell : cells) {
    std::cout << "| ";
    for (const char c : cell) std::cout << (c == '|' || c == '*' ? "\\" : "") << c;
    std::cout << ' ';
  }
  std::cout << "|\n";
}

void PrintHeader(std::initializer_list<std::string> titles) {
  std::cout << '\n';
  PrintRow(titles);
  for (size_t i = 0; i < titles.size(); ++i) std::cout << "|---";
  std::cout << "|\n";
}

void PrintDomain(const std::string& title, const std::vector<SourceOperator>& operators) {
  std::vector<SourceOperator> supported = operators;
  std::erase_if(supported, [](const SourceOperator& op) { return !op.supported; });
  std::cout << "\n### " << title << "\n\n"
            << Listed(supported, [](const SourceOperator& op) { return op.name; }) << '\n';
  for (const bool converted : {true, false}) {
    const auto belongs = [&](const SourceOperator& op) { return op.supported == converted && !op.note.empty(); };
    if (std::ranges::none_of(operators, belongs)) continue;
    PrintHeader({converted ? "Operator" : "Not converted", converted ? "Note" : "Instead"});
    for (const SourceOperator& op : operators) {
      if (belongs(op)) PrintRow({op.name, op.note});
    }
  }
}

void PrintDomains(const std::vector<SourceOperator>& operators, const char* standard) {
  std::map<std::string, std::vector<SourceOperator>> domains;
  for (const SourceOperator& op : operators) domains[op.domain].push_back(op);
  for (const auto& [domain, own] : domains) PrintDomain(domain.empty() ? standard : domain, own);
}

std::string DescribeTypes(nnacl::TypeSet types) {
  std::vector<DataType> present, absent;
  for (int number = 0; number < DataType_END; ++number) {
    const auto dtype = static_cast<DataType>(number);
    if (nnacl::kAnyType.contains(dtype)) (types.contains(dtype) ? present : absent).push_back(dtype);
  }
  const auto name = [](DataType dtype) { return nnacl::NameOf(dtype); };
  if (absent.empty()) return "any";
  return absent.size() < present.size() ? "any but " + Listed(absent, name) : Listed(present, name);
}

std::string DescribeOperand(const nnacl::Operand& operand) {
  return StrCat("`", operand.name, (operand.flags & nnacl::kVariadic) ? "..." : "",
                (operand.flags & nnacl::kOptional) ? "?" : "", "`",
                operand.types.empty() ? "" : StrCat(" (", DescribeTypes(operand.types), ")"));
}

std::string DescribeAttribute(const Attribute& attribute) {
  std::ostringstream text;
  text << '`' << attribute.key << '`';
  if (attribute.required) text << " (required)";
  if (!attribute.required && attribute.is_scalar() && !attribute.choices) text << " = " << attribute.fallback;
  return text.str();
}

std::string DescribeResult(const nnacl::Operator& op) {
  return StrCat(op.summary, op.max_ulps > 0 ? StrCat(" Within ", op.max_ulps, " ULP.") : "",
                op.reference ? "" : " Lowered.");
}

void PrintPrimitives() {
  // The values of each choice, with the primitives that have it.
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> choices;
  PrintHeader({"Number", "Primitive", "Computes", "Inputs", "Outputs", "Attributes", "T"});
  for (int type = 0; type < PrimType_END; ++type) {
    const nnacl::Operator* op = nnacl::FindOperator(type);
    if (!op) continue;
    PrintRow({StrCat(type), nnacl::NameOf(op->type), DescribeResult(*op), Listed(op->inputs, DescribeOperand),
              Listed(op->outputs, DescribeOperand), Listed(op->attributes, DescribeAttribute),
              DescribeTypes(op->types)});
    for (const Attribute& attribute : op->attributes) {
      if (attribute.choices) choices[{attribute.key, attribute.choices}].emplace_back(nnacl::NameOf(op->type));
    }
  }
  std::cout
      << "\n### Choices\n\nThese attributes store the position of a value, counted from 0. The default is the first.\n";
  PrintHeader({"Attribute", "Values", "Primitives"});
  for (const auto& [choice, users] : choices) {
    PrintRow({StrCat("`", choice.first, "`"), choice.second, Listed(users, std::identity())});
  }
}

}  // namespace

int main() {
  std::cout << R"(# Operators

`cmake --build build --target update_operator_page` writes this page from the importers and the declarations.

## ONNX operators

The converter reads opsets 1 to 27, each with its own meaning. A type that a primitive does not compute in is widened
around it, so float16 runs as float32. `test/converter/import/onnx/onnx_known_failures.toml` lists the tests of ONNX's conformance
suite that Linnet fails, with the reasons.
)";
  PrintDomains(linnet::converter::OnnxOperators(), "ai.onnx");
  std::cout << R"(
## TFLite operators

Each is converted in all its versions, and for every type that LiteRT's kernel takes. [Coming from LiteRT](litert.md)
says how quantised tensors run.
)";
  PrintDomains(linnet::converter::TfliteOperators(), "builtin");
  std::cout << R"(
## Primitives

These are the nodes of a converted model, but for the lowered ones, which the converter builds from others. An ONNX model
can [name any of them](primitives.md). `?` marks an optional operand, and `...` one that repeats. Inputs without a type
of their own share the type T. A list attribute defaults to empty.
)";
  PrintPrimitives();
}
