// Concat's rule and kernel, for operators that find the parts elsewhere. Both read kAxis, and take 0 without it.
#ifndef NNACL_OPS_TENSOR_CONCAT_H_
#define NNACL_OPS_TENSOR_CONCAT_H_

#include "nnacl/core/call.h"

namespace nnacl {

Status InferConcat(const Call& call);
Status Concatenate(const Call& call);

}  // namespace nnacl

#endif  // NNACL_OPS_TENSOR_CONCAT_H_
