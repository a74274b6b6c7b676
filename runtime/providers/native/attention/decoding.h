// Attention for one new token, and the reading of caches that are narrower than float32.
#ifndef RUNTIME_PROVIDERS_NATIVE_ATTENTION_DECODING_H_
#define RUNTIME_PROVIDERS_NATIVE_ATTENTION_DECODING_H_

#include "nnacl/ops/nn/attention.h"
#include "runtime/providers/native/provider.h"

namespace linnet::native {

// Whether the microkernels can read these keys or values as CacheRows.
bool HasCacheRows(const Tensor& rows);
// Of input 1 or 2 of an attention.
nnacl::CacheRows CacheRowsOf(const nnacl::Call& call, size_t input, int64_t item, int64_t group, int64_t first);

// `general` if the call is no decoding step. Otherwise it is kept for the runs whose results are not finite.
std::unique_ptr<Kernel> BindDecoding(const Step& step, const Target& target, std::unique_ptr<Kernel> general);

}  // namespace linnet::native

#endif  // RUNTIME_PROVIDERS_NATIVE_ATTENTION_DECODING_H_
