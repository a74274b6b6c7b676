#include "nnacl/infer_register.h"

#include <array>

namespace {

// Zero-initialised, so it is ready whichever constructor runs first.
constinit std::array<InferShape, PrimType_END> rules{};

bool IsInRange(int prim_type) { return prim_type >= 0 && prim_type < PrimType_END; }

}  // namespace

void RegInfer(int prim_type, InferShape func) {
  if (IsInRange(prim_type)) rules[prim_type] = func;
}

InferShape GetInferFunc(int prim_type) { return IsInRange(prim_type) ? rules[prim_type] : nullptr; }
