// Lists the primitives, with their kernels and lowerings.

#include "converter/converter.h"
#include "converter/ir/lowering.h"
#include "runtime/providers/providers.h"

namespace linnet::converter {
namespace {

template <typename Visit>
void ForEachType(nnacl::TypeSet types, const Visit& visit) {
  for (int number = 0; number < DataType_END; ++number) {
    if (types.contains(static_cast<DataType>(number))) visit(static_cast<DataType>(number));
  }
}

void ListKernels(const nnacl::Operator& op, std::vector<Primitive::Kernel>& kernels) {
  const auto add = [&](const ProviderKind& provider, nnacl::TypeSet types, Format format) {
    ForEachType(types, [&](DataType dtype) {
      kernels.push_back({provider.name, nnacl::NameOf(dtype), format == Format_Panels ? "panels" : "plain"});
    });
  };
  for (const ProviderKind& provider : ProviderKinds()) {
    for (const KernelEntry* entry = provider.registry ? provider.registry->First(op.type) : nullptr; entry;
         entry = entry->next)
      add(provider, entry->dtypes, entry->format);
  }
  const ProviderKind& reference = ProviderKinds().back();
  add(reference, op.types, Format_Plain);
  const auto takes_panels = [](const nnacl::Operand& input) { return (input.flags & nnacl::kPanels) != 0; };
  if (std::ranges::any_of(op.inputs, takes_panels))
    add(reference, op.types.contains(DataType_Float32) ? DataType_Float32 : op.types, Format_Panels);
}

void Describe(const nnacl::Operator& op, Primitive& primitive) {
  if (op.reference) ListKernels(op, primitive.kernels);
  if (const Lowering* lowering = FindLowering(op.type)) {
    for (const PrimType part : lowering->onto) primitive.lowered_to.emplace_back(nnacl::NameOf(part));
  }
  ForEachType(op.types, [&](DataType dtype) { primitive.dtypes.emplace_back(nnacl::NameOf(dtype)); });
  // Other types are widened too, but then mean something else: the root of an integer, say.
  if (!op.types.contains(DataType_Float32) || op.type == PrimType_PackPanels) return;
  for (const DataType narrow : {DataType_Float16, DataType_BFloat16}) {
    if (op.types.contains(narrow)) continue;
    primitive.dtypes.emplace_back(nnacl::NameOf(narrow));
    primitive.widened.emplace_back(nnacl::NameOf(narrow));
  }
}

}  // namespace

std::vector<Primitive> Primitives() {
  std::vector<Primitive> all;
  for (int number = 0; number < PrimType_END; ++number) {
    const nnacl::Operator* op = nnacl::FindOperator(number);
    if (!op && number > PrimType_Affine) continue;
    all.push_back({nnacl::NameOf(static_cast<PrimType>(number)), number, GetInferFunc(number) != nullptr});
    if (op) Describe(*op, all.back());
  }
  return all;
}

}  // namespace linnet::converter
