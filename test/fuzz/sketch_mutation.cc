// Draws and changes sketches, guided by the operators' declarations alone.
#include <cmath>

#include "fuzz/sketch.h"

namespace linnet::fuzz {
namespace {

using Type = nnacl::Attribute::Type;

bool IsReal(DataType dtype) { return nnacl::kFloats.contains(dtype) || dtype == DataType_Float16; }
bool IsReal(const nnacl::Attribute& declared) { return declared.kind() == NNACL_FLOATS; }

DataType DrawType(nnacl::TypeSet allowed, Dice& dice) {
  if (allowed.empty() || (allowed.contains(DataType_Float32) && dice.OneIn(2))) return DataType_Float32;
  for (;;) {
    if (const auto dtype = static_cast<DataType>(dice.Below(DataType_END)); allowed.contains(dtype)) return dtype;
  }
}

void SetType(OperandSketch& operand, DataType dtype, Dice& dice) {
  if (dtype == DataType_Handle) {
    if (operand.source > Source::kPrevious) operand.source = Source::kBoxed;
    return;
  }
  operand.dtype = dtype;
  if (operand.source == Source::kBoxed && !dice.OneIn(4)) operand.source = Source::kInput;
}

Source DrawSource(const nnacl::Operand& declared, Dice& dice) {
  if ((declared.flags & nnacl::kPanels) != 0 && !dice.OneIn(4)) return Source::kPanels;
  return dice.OneIn(8) ? Source::kStrided : dice.OneIn(3) ? Source::kConstant : Source::kInput;
}

// Most operators want shapes that are alike: the same, one of the same sizes, or a list with an entry for each axis.
Numbers DrawShape(const NodeSketch& node, Dice& dice) {
  Numbers other = node.inputs.empty() ? Numbers() : dice.Among(node.inputs).shape;
  if (!node.inputs.empty() && dice.OneIn(3)) return other;
  if (!other.empty() && dice.OneIn(4)) return {dice.OneIn(2) ? dice.Among(other) : static_cast<double>(other.size())};
  Numbers shape(dice.Below(dice.OneIn(16) ? nnacl::kMaxRank + 1 : 5), 1);
  if (dice.OneIn(2)) std::ranges::generate(shape, [&] { return DrawSize(dice); });
  return shape;
}

OperandSketch DrawOperand(const NodeSketch& node, size_t index, Dice& dice) {
  const nnacl::Operand& declared = node.op->input(index);
  if (declared.flags & nnacl::kOptional && !(declared.flags & nnacl::kVariadic) && dice.OneIn(2)) return {};
  OperandSketch operand{.source = DrawSource(declared, dice), .shape = DrawShape(node, dice)};
  DataType dtype = DrawType(declared.types.empty() ? node.op->types : declared.types, dice);
  for (size_t i = 0; declared.types.empty() && i < node.inputs.size(); ++i) {
    const OperandSketch& other = node.inputs[i];
    if (node.op->input(i).types.empty() && other.source > Source::kPrevious)
      dtype = other.source == Source::kBoxed ? DataType_Handle : other.dtype;
  }
  SetType(operand, dtype, dice);
  operand.values = DrawValues(dice.Below(5), IsReal(dtype), dice);
  return operand;
}

Numbers DrawAttribute(const nnacl::Attribute& declared, Dice& dice) {
  if (declared.type == Type::kFlag) return {static_cast<double>(dice.Below(2))};
  if (declared.type == Type::kChoice)
    return {static_cast<double>(dice.Below(1 + std::ranges::count(std::string_view(declared.choices), ' ')))};
  const bool is_list = declared.type == Type::kInts || declared.type == Type::kFloats;
  return DrawValues(is_list ? dice.Below(dice.OneIn(4) ? 10 : 5) : 1, IsReal(declared), dice);
}

// Sizes that must agree change together. Of the many sizes of 1, only some do.
void ChangeSizeEverywhere(std::span<NodeSketch> nodes, double old, Dice& dice) {
  const double fresh = DrawSize(dice);
  const bool spares_some = old == 1 || dice.OneIn(2), takes_multiples = old > 1 && dice.OneIn(2);
  const bool takes_attributes = dice.OneIn(4);
  const auto change = [&](Numbers& sizes) {
    for (double& size : sizes) {
      const bool matches = size == old || (takes_multiples && std::fmod(size, old) == 0);
      if (matches && !(spares_some && dice.OneIn(2))) size = size == old ? fresh : size / old * fresh;
    }
  };
  for (NodeSketch& node : nodes) {
    for (OperandSketch& operand : node.inputs) change(operand.shape);
    if (takes_attributes) std::ranges::for_each(node.attributes, [&](auto& entry) { change(entry.second); });
  }
}

void ChangeAttribute(NodeSketch& node, Dice& dice) {
  const nnacl::Attribute& declared = dice.Among(node.op->attributes);
  if (!declared.required && dice.OneIn(6)) {
    node.attributes.erase(declared.key);
  } else if (Numbers& values = node.attributes[declared.key]; declared.is_scalar() || values.empty() || dice.OneIn(4)) {
    values = DrawAttribute(declared, dice);
  } else {
    ChangeList(values, DrawValue(IsReal(declared), dice), dice);
  }
}

void ChangeOperand(NodeSketch& node, Dice& dice) {
  const size_t index = dice.Below(node.inputs.size());
  OperandSketch& operand = node.inputs[index];
  const size_t choice = operand.source <= Source::kPrevious ? 0 : dice.Below(12);
  if (choice == 0) {
    operand = DrawOperand(node, index, dice);
  } else if (choice == 1) {
    operand.source = DrawSource(node.op->input(index), dice);
  } else if (choice == 2) {
    const nnacl::TypeSet own = node.op->input(index).types;
    const DataType dtype = DrawType(own.empty() ? node.op->types : own, dice);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.op->input(i).types.bits == own.bits) SetType(node.inputs[i], dtype, dice);
    }
  } else if (choice == 3) {
    operand.shape = DrawShape(node, dice);
  } else if (choice <= 5) {
    ChangeList(operand.shape, DrawSize(dice), dice);
  } else if (choice <= 8 && !operand.shape.empty()) {
    ChangeSizeEverywhere({&node, 1}, dice.Among(operand.shape), dice);
  } else if (choice == 9) {
    operand.values = DrawValues(dice.Below(9), IsReal(operand.dtype), dice);
  } else {
    ChangeList(operand.values, DrawValue(IsReal(operand.dtype), dice), dice);
  }
}

size_t DrawCount(std::initializer_list<nnacl::Operand> declared, Dice& dice) {
  const bool is_variadic = declared.size() > 0 && (std::prev(declared.end())->flags & nnacl::kVariadic) != 0;
  return is_variadic ? declared.size() - 1 + dice.Below(dice.OneIn(16) ? 20 : 4) : declared.size();
}

void DrawCounts(NodeSketch& node, Dice& dice) {
  const size_t inputs = DrawCount(node.op->inputs, dice);
  node.inputs.resize(std::min(inputs, node.inputs.size()));
  while (node.inputs.size() < inputs) node.inputs.push_back(DrawOperand(node, node.inputs.size(), dice));
  node.outputs.assign(DrawCount(node.op->outputs, dice), 1);
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if ((node.op->output(i).flags & nnacl::kOptional) != 0 && dice.OneIn(2)) node.outputs[i] = 0;
  }
}

}  // namespace

NodeSketch DrawNode(const nnacl::Operator& op, Dice& dice) {
  NodeSketch node{&op};
  DrawCounts(node, dice);
  for (const nnacl::Attribute& declared : op.attributes) {
    if (declared.required || dice.OneIn(4)) node.attributes[declared.key] = DrawAttribute(declared, dice);
  }
  return node;
}

void Mutate(NodeSketch& node, Dice& dice) {
  if (node.op->attributes.size() > 0 && dice.OneIn(3)) {
    ChangeAttribute(node, dice);
  } else if (node.inputs.empty() || dice.OneIn(16)) {
    DrawCounts(node, dice);
  } else {
    ChangeOperand(node, dice);
  }
}

void Mutate(Sketch& sketch, Dice& dice) {
  constexpr size_t kMaxChainLength = 4;
  static const std::vector operators = OperatorsWithKernels();
  if (sketch.empty() || dice.OneIn(64)) {
    sketch = {DrawNode(*dice.Among(operators), dice)};
  } else if (sketch.size() < kMaxChainLength && dice.OneIn(24)) {
    NodeSketch next = dice.OneIn(4) ? sketch.back() : DrawNode(*dice.Among(operators), dice);
    if (!next.inputs.empty()) (dice.OneIn(4) ? dice.Among(next.inputs) : next.inputs[0]) = {Source::kPrevious};
    sketch.push_back(std::move(next));
  } else if (sketch.size() > 1 && dice.OneIn(8)) {
    sketch.pop_back();
  } else if (sketch.size() > 1 && dice.OneIn(4)) {
    ChangeSizeEverywhere(sketch, DrawSize(dice), dice);
  } else {
    Mutate(dice.Among(sketch), dice);
  }
}

}  // namespace linnet::fuzz
