// The SIMD layer for int8 on microcontrollers, whose floats use portable.h. They have too few registers for the tiles
// of larger cores, and their dot products run along the depth. An instruction set's header gives:
//   kInputOrigin                              what the products count the inputs from
//   PackRun(x, length, packed, row, k, depth) puts a run of one row of a tile at `k`, in the form for the next one
//   DotRows(packed, weights, depth, sums)     the sums of a tile's rows with one column, a panel's width apart
//   CopyRun(x, length, to)                    the same for a single row, which takes one byte for each element
//   DotColumns(row, weights, depth, sums)     writes its sums with four columns, and moves `sums` past them
//   kChannels, Tap, ChannelSums               so many neighbouring channels of a depthwise convolution
//   LoadTap(weights, zero_points)             their weights for one tap, which lie 4 bytes apart, less any zero points
//   AddTap(sums, x, zero_point, tap)
//   StoreSums(to, sums)
//   CopySixteen(to, from)
// Lengths and depths are multiples of 4, and weights lie as nnacl/core/panels.h describes.
#ifndef NNACL_SIMD_MICRO_H_
#define NNACL_SIMD_MICRO_H_

#if defined(__ARM_FEATURE_MVE) && (__ARM_FEATURE_MVE & 2) != 0
#include "nnacl/simd/helium.h"
#elif defined(__ARM_FEATURE_DSP) && defined(__ARM_FEATURE_SIMD32) && !defined(__aarch64__)
#include "nnacl/simd/arm_dsp.h"
#else
#include "nnacl/simd/scalar.h"
#endif

#endif  // NNACL_SIMD_MICRO_H_
