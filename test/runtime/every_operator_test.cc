// What the loader checks of a node, tried on each operand and attribute of each operator.
#include <catch2/catch.hpp>
#include <functional>

#include "models.h"
#include "nnacl/core/operator.h"

namespace linnet::test {
namespace {

using nnacl::Attribute;
using nnacl::Operator;

DataType FirstOf(nnacl::TypeSet types) {
  return types.contains(DataType_Float32) ? DataType_Float32 : static_cast<DataType>(std::countr_zero(types.bits));
}

nnacl::TypeSet TypesOf(const Operator& op, size_t input) {
  return op.input(input).types.empty() ? op.types : op.input(input).types;
}

// A graph of one node with every operand and attribute. Tensor i is its input i, and its outputs follow.
struct Specimen : ModelBuilder {
  explicit Specimen(const Operator& op) {
    std::vector<int> inputs;
    for (size_t i = 0; i < op.inputs.size(); ++i) inputs.push_back(Input(StrCat("x", i), {1}, FirstOf(TypesOf(op, i))));
    for (const int input : inputs) {
      graph().tensors[input]->containers = {schema::Container::List};
      graph().tensors[input]->element_dtype = schema::DataType::Float32;
    }
    std::vector<schema::AttributeT> attributes;
    for (const Attribute& declared : op.attributes) {
      attributes.push_back(Set(declared, {0}));
      attributes.back().floats = {0};
    }
    Output(Node(op.type, inputs, attributes));
    while (node().outputs.size() < op.outputs.size()) {
      node().outputs.push_back(static_cast<int>(graph().tensors.size()));
      graph().tensors.push_back(std::make_unique<schema::TensorT>(*graph().tensors.back()));
    }
  }

  schema::NodeT& node() { return *graph().nodes[0]; }
};

std::vector<const Operator*> Loadable() {
  std::vector<const Operator*> all;
  for (int type = 0; type < PrimType_END; ++type) {
    if (const Operator* op = nnacl::FindOperator(type); op && op->reference) all.push_back(op);
  }
  REQUIRE(all.size() > 100);
  return all;
}

void CheckDamage(const Operator& op, const std::string& reason, const std::function<void(Specimen&)>& damage,
                 linnet_status status = LINNET_INVALID_MODEL) {
  INFO(nnacl::NameOf(op.type));
  Specimen specimen(op);
  damage(specimen);
  CheckRefused(specimen, reason, status);
}

TEST_CASE("Every operator loads as it is declared") {
  for (const Operator* op : Loadable()) {
    INFO(nnacl::NameOf(op->type));
    Specimen specimen(*op);
    if (op->type == PrimType_If || op->type == PrimType_Loop) {
      CheckRefused(specimen, "its body is missing");
    } else if (op->type == PrimType_Append) {
      CheckRefused(specimen, "a variable's next value");
    } else {
      CHECK(api::Model::FromBuffer(specimen.Finish()).message().empty());
    }
  }
}

TEST_CASE("Every operand's index is in range, and only an optional one is absent") {
  for (const Operator* op : Loadable()) {
    const auto end = static_cast<int>(op->inputs.size() + op->outputs.size());
    for (const auto& [declared, given] :
         {std::pair(op->inputs, &schema::NodeT::inputs), std::pair(op->outputs, &schema::NodeT::outputs)}) {
      for (size_t i = 0; i < declared.size(); ++i) {
        const auto check = [&, given = given](int index, const std::string& reason) {
          CheckDamage(*op, reason, [&](Specimen& specimen) { (specimen.node().*given)[i] = index; });
        };
        for (const int index : {end, -2, INT32_MIN}) check(index, StrCat("there is no tensor ", index));
        if (const nnacl::Operand& operand = declared.begin()[i]; (operand.flags & nnacl::kOptional) == 0)
          check(-1, StrCat("put ", operand.name, " is missing"));
      }
    }
    if (op->inputs.size() > 0 && (op->input(op->inputs.size()).flags & nnacl::kVariadic) == 0) {
      CheckDamage(*op, StrCat("it has ", op->inputs.size() + 1, " inputs"),
                  [](Specimen& specimen) { specimen.node().inputs.push_back(0); });
    }
  }
}

TEST_CASE("No operator reads its own result, or writes an input or a constant") {
  for (const Operator* op : Loadable()) {
    for (size_t i = 0; i < op->inputs.size(); ++i) {
      CheckDamage(*op, "read before it is written",
                  [&](Specimen& specimen) { specimen.node().inputs[i] = specimen.node().outputs[0]; });
    }
    for (size_t i = 0; i < op->outputs.size(); ++i) {
      CheckDamage(*op, "written twice",
                  [&](Specimen& specimen) { specimen.node().outputs[i] = specimen.Input("other", {}); });
      CheckDamage(*op, "is a constant",
                  [&](Specimen& specimen) { specimen.node().outputs[i] = specimen.Constant({1}); });
    }
  }
}

TEST_CASE("Every input has a type and a format that its operator declares") {
  for (const Operator* op : Loadable()) {
    for (size_t i = 0; i < op->inputs.size(); ++i) {
      nnacl::TypeSet others = nnacl::kAnyType;
      if ((op->input(i).flags & nnacl::kMayBeNarrow) != 0)
        others.bits &= ~nnacl::SetOf(DataType_Float16, DataType_UInt8).bits;
      if ((others.bits &= ~TypesOf(*op, i).bits) != 0) {
        CheckDamage(*op, StrCat("input ", op->input(i).name, " is ", nnacl::NameOf(FirstOf(others))),
                    [&](Specimen& specimen) {
                      specimen.graph().tensors[i]->dtype = static_cast<schema::DataType>(FirstOf(others));
                    });
      }
      if (TypesOf(*op, i).contains(DataType_Float32) && (op->input(i).flags & nnacl::kPanels) == 0) {
        CheckDamage(*op, "cannot be in panels", [&](Specimen& specimen) {
          specimen.node().inputs[i] = specimen.Weights({1, 1}, Format_Panels);
        });
      }
    }
  }
}

TEST_CASE("Every attribute is there if it is required, and has one value if it is a scalar") {
  for (const Operator* op : Loadable()) {
    for (int i = 0; i < std::ssize(op->attributes); ++i) {
      const Attribute& declared = op->attributes.begin()[i];
      if (declared.required) {
        CheckDamage(*op, StrCat("attribute ", declared.key, " is missing"), [&](Specimen& specimen) {
          specimen.node().attributes.erase(specimen.node().attributes.begin() + i);
        });
      }
      if (declared.is_scalar()) {
        CheckDamage(*op, StrCat("attribute ", declared.key, " has the wrong type"),
                    [&](Specimen& specimen) { *specimen.node().attributes[i] = Set(declared, {}); });
      }
    }
  }
}

TEST_CASE("An attribute or a choice that a newer Linnet added is refused by name") {
  for (const Operator* op : Loadable()) {
    const char* name = nnacl::NameOf(op->type);
    const auto add_one = [](Specimen& specimen) {
      specimen.node().attributes.push_back(std::make_unique<schema::AttributeT>(Set(nnacl::Int("novel", 0), {1})));
    };
    if (op->type != PrimType_Custom)
      CheckDamage(*op, StrCat("needs the attribute \"novel\" of ", name), add_one, LINNET_UNSUPPORTED);
    for (size_t i = 0; i < op->attributes.size(); ++i) {
      const Attribute& declared = op->attributes.begin()[i];
      if (!declared.choices) continue;
      const int64_t count = std::ranges::count(std::string_view(declared.choices), ' ') + 1;
      for (const int64_t value : {count, int64_t{-1}, int64_t{1} << 32}) {
        CheckDamage(
            *op, StrCat("needs the value ", value, " for the attribute \"", declared.key, "\" of ", name),
            [&](Specimen& specimen) { specimen.node().attributes[i]->ints = {value}; }, LINNET_UNSUPPORTED);
      }
    }
  }
}

}  // namespace
}  // namespace linnet::test
