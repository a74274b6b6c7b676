// What comes first in the sources that `linnet compile` writes. All the rest of nnacl follows in one anonymous
// namespace, so the compiler drops what is not called, and several models link into one program.
#ifndef NNACL_STANDALONE_PRELUDE_H_
#define NNACL_STANDALONE_PRELUDE_H_

#if __cplusplus < 202002L
#error "Compile this as C++20, as with -std=c++20."
#endif

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || __FINITE_MATH_ONLY__
#error "Fast maths would give wrong results. Compile this file with -fno-fast-math after the other flags."
#endif

// An application may compile this with any other flags. A contracted multiply-add would change the bits of results.
#ifdef __clang__
#pragma clang fp contract(off)
#pragma clang diagnostic ignored "-Wundefined-internal"
#pragma clang diagnostic ignored "-Wunneeded-internal-declaration"
#pragma clang diagnostic ignored "-Wunused-const-variable"
#pragma clang diagnostic ignored "-Wpointer-bool-conversion"
#else
#ifndef __OPTIMIZE__
// Or too few registers are left for the kernels' assembly.
#pragma GCC optimize("O1")
#endif
#pragma GCC optimize("fp-contract=off", "no-math-errno", "no-exceptions")
#undef __cpp_exceptions
#undef __EXCEPTIONS
#pragma GCC diagnostic ignored "-Wattributes"
#pragma GCC diagnostic ignored "-Waddress"
// With constant shapes, g++ finds these in loops that never run.
#pragma GCC diagnostic ignored "-Waggressive-loop-optimizations"
#pragma GCC diagnostic ignored "-Warray-bounds"
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#pragma GCC diagnostic ignored "-Wstringop-overread"
#endif
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wpsabi"
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-variable"

#define NNACL_STANDALONE
#define NNACL_TIER tier
#define NNACL_BASE_TIER tier
#define NNACL_WIDE_TIER tier
#if defined(NNACL_MICRO) || defined(__OPTIMIZE_SIZE__)
#define NNACL_SMALL
#endif

// The C library's headers must not fall within that namespace.
#include <math.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>
#ifdef __AVX2__
#include <immintrin.h>
#endif
#ifdef __ARM_NEON
#include <arm_neon.h>
#endif
#ifdef __ARM_FEATURE_MVE
#include <arm_mve.h>
#endif
#ifdef __arm__
#include <arm_acle.h>
#endif
#ifdef __wasm_simd128__
#include <wasm_simd128.h>
#endif

#endif  // NNACL_STANDALONE_PRELUDE_H_
