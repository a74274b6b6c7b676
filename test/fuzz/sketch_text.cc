// Reads and writes sketches.
#include <charconv>

#include "fuzz/sketch.h"

namespace linnet::fuzz {
namespace {

constexpr std::string_view kSources[]{"absent", "previous", "input", "constant", "panels", "strided", "boxed"};

// Takes the text up to the separator off the front.
std::string_view Take(std::string_view& text, char separator) {
  const std::string_view front = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(front.size() + 1, text.size()));
  return front;
}

Numbers ParseNumbers(std::string_view text) {
  Numbers numbers;
  while (!text.empty()) {
    const std::string_view number = Take(text, ',');
    std::from_chars(number.begin(), number.end(), numbers.emplace_back());
  }
  return numbers;
}

std::string Print(const Numbers& numbers) {
  std::string text;
  for (const double number : numbers) {
    std::array<char, 32> digits{};
    text.append(text.empty() ? "" : ",").append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  }
  return text;
}

OperandSketch ParseOperand(std::string_view word) {
  OperandSketch operand;
  const auto* source = std::ranges::find(kSources, Take(word, ':'));
  if (source != std::end(kSources)) operand.source = static_cast<Source>(source - kSources);
  const std::string_view dtype_name = Take(word, ':');
  for (int number = 0; number < DataType_Handle; ++number) {
    const auto dtype = static_cast<DataType>(number);
    if (nnacl::kAnyType.contains(dtype) && dtype_name == nnacl::NameOf(dtype)) operand.dtype = dtype;
  }
  operand.shape = ParseNumbers(Take(word, ':'));
  operand.values = ParseNumbers(word);
  return operand;
}

const nnacl::Operator* OperatorNamed(std::string_view name) {
  static const auto named = [] {
    std::map<std::string_view, const nnacl::Operator*> operators;
    for (const nnacl::Operator* op : OperatorsWithKernels()) operators[nnacl::NameOf(op->type)] = op;
    return operators;
  }();
  return named.contains(name) ? named.at(name) : nullptr;
}

}  // namespace

std::vector<const nnacl::Operator*> OperatorsWithKernels() {
  std::vector<const nnacl::Operator*> operators;
  for (int type = 0; type < PrimType_END; ++type) {
    if (const nnacl::Operator* op = nnacl::FindOperator(type); op && op->reference) operators.push_back(op);
  }
  return operators;
}

Sketch ParseSketch(std::string_view line) {
  Sketch sketch;
  while (!line.empty()) {
    NodeSketch& node = sketch.emplace_back(NodeSketch{OperatorNamed(Take(line, ' '))});
    if (!node.op) return {};
    for (std::string_view word; !line.empty() && (word = Take(line, ' ')) != "|";) {
      if (word.find('=') == std::string_view::npos) {
        node.inputs.push_back(ParseOperand(word));
        continue;
      }
      const std::string key(Take(word, '='));
      if (key != "outputs" && !node.op->FindAttribute(key)) return {};
      (key == "outputs" ? node.outputs : node.attributes[key]) = ParseNumbers(word);
    }
  }
  return sketch;
}

std::string PrintSketch(const Sketch& sketch) {
  std::string line;
  for (const NodeSketch& node : sketch) {
    line += StrCat(line.empty() ? "" : " | ", nnacl::NameOf(node.op->type));
    for (const auto& [key, values] : node.attributes) line += StrCat(" ", key, "=", Print(values));
    line += " outputs=" + Print(node.outputs);
    for (const OperandSketch& operand : node.inputs) {
      line += StrCat(" ", kSources[static_cast<size_t>(operand.source)]);
      if (operand.source > Source::kPrevious)
        line += StrCat(":", nnacl::NameOf(operand.dtype), ":", Print(operand.shape), ":", Print(operand.values));
    }
  }
  return line;
}

}  // namespace linnet::fuzz
