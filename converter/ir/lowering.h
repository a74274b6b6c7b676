// How a primitive without a kernel is built from others. Emit does that once the node has passed its checks.
// Each file in converter/lowerings ends with its table.
#ifndef CONVERTER_IR_LOWERING_H_
#define CONVERTER_IR_LOWERING_H_

#include "converter/ir/operator_rules.h"

namespace linnet::converter {

struct Lowering {
  Lowering(PrimType type, Value (*lower)(const Draft&), std::vector<PrimType> onto);
  Lowering(PrimType type, Values (*lower)(const Draft&), std::vector<PrimType> onto);

  PrimType type;
  // It may return more outputs than the node has.
  std::function<Values(const Draft&)> lower;
  // The primitives that do the work, apart from views and arithmetic on shapes.
  std::vector<PrimType> onto;
};

struct Lowerings {
  Lowerings(std::initializer_list<Lowering> lowerings) noexcept;
};

// Null if there is none.
const Lowering* FindLowering(PrimType type);

}  // namespace linnet::converter

#endif  // CONVERTER_IR_LOWERING_H_
