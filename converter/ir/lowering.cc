#include "converter/ir/lowering.h"

#include <map>

namespace linnet::converter {
namespace {

auto& Registry() {
  static std::map<PrimType, Lowering> registry;
  return registry;
}

}  // namespace

Lowering::Lowering(PrimType type, Value (*lower)(const Draft&), std::vector<PrimType> onto)
    : type(type), lower([lower](const Draft& draft) { return Values{lower(draft)}; }), onto(std::move(onto)) {}

Lowering::Lowering(PrimType type, Values (*lower)(const Draft&), std::vector<PrimType> onto)
    : type(type), lower(lower), onto(std::move(onto)) {}

Lowerings::Lowerings(std::initializer_list<Lowering> lowerings) noexcept {
  for (const Lowering& lowering : lowerings) Registry().try_emplace(lowering.type, lowering);
}

const Lowering* FindLowering(PrimType type) {
  const auto found = Registry().find(type);
  return found == Registry().end() ? nullptr : &found->second;
}

}  // namespace linnet::converter
