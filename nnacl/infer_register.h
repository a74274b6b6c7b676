/* The registry of shape rules, keyed by PrimType. */
#ifndef NNACL_INFER_REGISTER_H_
#define NNACL_INFER_REGISTER_H_

#include "nnacl/op_base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Replaces any earlier rule, and ignores a type outside the enum. Call it before any session exists. */
NNACL_API void RegInfer(int prim_type, InferShape func);

/* Null if there is none. */
NNACL_API InferShape GetInferFunc(int prim_type);

#ifdef __cplusplus
}
#endif

/* Registers `func` before main, and before the constructors of ordinary C++ objects. */
#define REG_INFER(op, type, func) \
  __attribute__((constructor(102))) static void Reg##op##Infer(void) { RegInfer(type, func); }

#endif /* NNACL_INFER_REGISTER_H_ */
