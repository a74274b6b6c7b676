linnet_sources(sources core/*.cc ops/*.cc)
if(NOT LINNET_TRAINING)
  list(FILTER sources EXCLUDE REGEX "/ops/training/[^/]*$")
endif()
if(NOT LINNET_FARMHASH)
  list(FILTER sources EXCLUDE REGEX "/hashing.cc$")
endif()
linnet_layer(linnet_nnacl SOURCES ${sources} USES linnet_base $<TARGET_NAME_IF_EXISTS:linnet_farmhash>)
target_include_directories(linnet_nnacl PUBLIC ${LINNET_GENERATED_DIR}/include)
target_compile_options(linnet_nnacl PRIVATE -fno-exceptions -fno-rtti -fno-math-errno)
# No exception passes through it, so only a debugger misses these. Link-time optimisation would bring them back.
# On AArch64 a backtrace follows the frame records instead.
if(CMAKE_BUILD_TYPE STREQUAL MinSizeRel OR (CMAKE_BUILD_TYPE STREQUAL Release AND CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64))
  target_compile_options(linnet_nnacl PRIVATE -fno-asynchronous-unwind-tables -fno-unwind-tables ${LINNET_NO_LTO})
endif()
# Nothing is contracted into a fused multiply-add unasked. So reference kernels give the same bits on every CPU, and a
# microkernel gives the same bits whichever of its tiles an element falls in.
target_compile_options(linnet_nnacl PRIVATE -ffp-contract=off)

# linnet_tier(<target> <tier> [BASE <tier>] [WIDE <tier>] [ONLY <regex>] [OPTIONS <option>...]) compiles microkernels once
# more, into the namespace nnacl::<tier>. kernels/tier.h describes the base and the wide tier.
function(linnet_tier target tier)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "BASE;WIDE;ONLY" OPTIONS)
  if(NOT arg_BASE)
    set(arg_BASE ${tier})
  endif()
  if(NOT arg_WIDE)
    set(arg_WIDE ${arg_BASE})
  endif()
  linnet_sources(kernels ${PROJECT_SOURCE_DIR}/nnacl/kernels/*.cc)
  # Only `linnet compile` uses those for microcontrollers.
  list(FILTER kernels EXCLUDE REGEX "/kernels/micro/")
  if(arg_ONLY)
    list(FILTER kernels INCLUDE REGEX "/kernels/(${arg_ONLY})[.]cc$")
  endif()
  set(options -O2 ${LINNET_NO_LTO} $<$<CONFIG:MinSizeRel>:-DNNACL_SMALL> -ffp-contract=off
              -DNNACL_TIER=${tier} -DNNACL_BASE_TIER=${arg_BASE} -DNNACL_WIDE_TIER=${arg_WIDE} ${arg_OPTIONS})
  set(typed ${kernels})
  list(FILTER typed INCLUDE REGEX "/kernels/typed/")
  list(FILTER kernels EXCLUDE REGEX "/kernels/typed/")
  linnet_compile_again(${target} ${tier} SOURCES ${kernels} OPTIONS ${options})
  # The compiler makes vectors of these loops, and for that it must be free to compute both sides of a choice.
  linnet_compile_again(${target} ${tier} SOURCES ${typed} OPTIONS ${options} -ftree-vectorize -fno-trapping-math)
endfunction()

# All that a tier has of its own if it only adds int8 dot products to another.
set(LINNET_DOT_KERNELS "int8/gemm|int8/[a-z]*_lanes|int8/depthwise_band|blocked/gemm|table" CACHE INTERNAL "")

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  linnet_tier(linnet_nnacl baseline OPTIONS -DNNACL_PORTABLE)
  set(LINNET_AVX512 -mavx512f -mavx512vl -mavx512dq -mavx512bw -mfma -mbmi -mprefer-vector-width=512 CACHE INTERNAL "")
  linnet_tier(linnet_nnacl avx2 OPTIONS -mavx2 -mfma -mf16c -mbmi)
  linnet_tier(linnet_nnacl avx512 OPTIONS ${LINNET_AVX512})
  linnet_tier(linnet_nnacl vnni BASE avx512 ONLY ${LINNET_DOT_KERNELS} OPTIONS ${LINNET_AVX512} -mavx512vnni)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64|ARM64)$")
  # Before it has chosen registers, g++ would move all the loads of a tile to its start, and spill the sums.
  set(in_order $<$<CXX_COMPILER_ID:GNU>:-fno-schedule-insns>)
  linnet_tier(linnet_nnacl neon OPTIONS ${in_order})
  set(dotprod -march=armv8.2-a+dotprod+fp16)
  set(i8mm ${dotprod}+i8mm)
  if(APPLE) # Zig's driver takes no such -march.
    set(dotprod -Xclang -target-feature -Xclang +dotprod -Xclang -target-feature -Xclang +fullfp16)
    set(i8mm ${dotprod} -Xclang -target-feature -Xclang +i8mm)
  endif()
  linnet_tier(linnet_nnacl dotprod BASE neon ONLY ${LINNET_DOT_KERNELS} OPTIONS ${in_order} ${dotprod})
  linnet_tier(linnet_nnacl i8mm BASE neon ONLY ${LINNET_DOT_KERNELS} OPTIONS ${in_order} ${i8mm})
  if(LINNET_FLOAT16)
    set(float16 ${in_order} ${dotprod} -DNNACL_ELEMENT=__fp16)
    linnet_tier(linnet_nnacl fp16 WIDE fp16_wide ONLY "float/[^/]*|table" OPTIONS ${float16} -DNNACL_FLOAT16)
    linnet_tier(linnet_nnacl fp16_wide BASE fp16 WIDE fp16_wide ONLY "float/wide/.*" OPTIONS ${float16})
  endif()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^arm")
  linnet_tier(linnet_nnacl baseline OPTIONS -DNNACL_PORTABLE)
  # g++ puts vector operators on NEON, which flushes subnormal numbers, only with the first of these. The others take
  # back the rest of what it allows.
  set(flushing -funsafe-math-optimizations -fno-associative-math -fno-reciprocal-math -fsigned-zeros -ftrapping-math -fno-schedule-insns)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    unset(flushing)
  endif()
  linnet_tier(linnet_nnacl neon OPTIONS -mfpu=neon ${flushing})
elseif(EMSCRIPTEN AND LINNET_WASM_SIMD)
  linnet_tier(linnet_nnacl simd128 OPTIONS -msimd128)
else()
  linnet_tier(linnet_nnacl baseline OPTIONS -DNNACL_PORTABLE)
endif()
