#include "converter/ir/lowering.h"

#include "converter/ir/registry.h"

namespace linnet::converter {

using LoweringRegistry = Registry<PrimType, Lowering>;

Lowering::Lowering(PrimType type, Value (*lower)(const Draft&), std::vector<PrimType> onto)
    : type(type), lower([lower](const Draft& draft) { return Values{lower(draft)}; }), onto(std::move(onto)) {}

Lowering::Lowering(PrimType type, Values (*lower)(const Draft&), std::vector<PrimType> onto)
    : type(type), lower(lower), onto(std::move(onto)) {}

Lowerings::Lowerings(std::initializer_list<Lowering> lowerings) noexcept {
  for (const Lowering& lowering : lowerings) LoweringRegistry::Add(lowering.type, lowering);
}

const Lowering* FindLowering(PrimType type) { return LoweringRegistry::Find(type); }

}  // namespace linnet::converter
