// VNNI's one instruction from SIMDe, so that its tier is tested on AVX-512 CPUs without it. It precedes each kernel.
#ifndef TEST_RUNTIME_KERNELS_EMULATED_VNNI_H_
#define TEST_RUNTIME_KERNELS_EMULATED_VNNI_H_

#include <simde/x86/avx512/dpbusd.h>

namespace nnacl::emulated_vnni {

using Bits = uint32_t __attribute__((vector_size(64)));

#define NNACL_SIMD_HAS_INT8_DOT
[[gnu::noinline]] inline void AddInt8Dot(Bits& sum, Bits u, Bits s) {
  sum = Bits(simde_mm512_dpbusd_epi32(simde__m512i(sum), simde__m512i(u), simde__m512i(s)));
}

}  // namespace nnacl::emulated_vnni

#endif  // TEST_RUNTIME_KERNELS_EMULATED_VNNI_H_
