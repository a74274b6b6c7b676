// Products by dots along the depth: in float64 and int32, and of a float32 matrix and a vector.
#ifndef RUNTIME_PROVIDERS_NATIVE_TYPED_PRODUCTS_H_
#define RUNTIME_PROVIDERS_NATIVE_TYPED_PRODUCTS_H_

#include "runtime/dispatch/kernel.h"

namespace linnet::native {

// For a MatMul whose operands have at least two axes.
std::unique_ptr<Kernel> MakeRowProducts(const Step& step, const Target& target);

}  // namespace linnet::native

#endif  // RUNTIME_PROVIDERS_NATIVE_TYPED_PRODUCTS_H_
