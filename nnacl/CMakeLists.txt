linnet_sources(sources *.cc ops/*.cc)
if(NOT LINNET_FARMHASH)
  list(FILTER sources EXCLUDE REGEX "/hashing.cc$")
endif()
linnet_layer(linnet_nnacl SOURCES ${sources} USES $<TARGET_NAME_IF_EXISTS:linnet_farmhash>)
target_include_directories(linnet_nnacl PUBLIC ${LINNET_GENERATED_DIR}/include)
target_compile_options(linnet_nnacl PRIVATE -fno-exceptions -fno-rtti -fno-math-errno)
# No exception passes through it, so only a debugger misses these.
target_compile_options(linnet_nnacl PRIVATE "$<$<CONFIG:MinSizeRel>:-fno-asynchronous-unwind-tables;-fno-unwind-tables>")
# Nothing is contracted into a fused multiply-add unasked. So reference kernels give the same bits on every CPU, and a
# microkernel gives the same bits whichever of its tiles an element falls in.
target_compile_options(linnet_nnacl PRIVATE -ffp-contract=off)

# linnet_tier(<target> <tier> <base> <option>...) compiles the microkernels once more, into the namespace
# nnacl::<tier>. A tier with another as its base has only its own products.
function(linnet_tier target tier base)
  linnet_sources(kernels ${PROJECT_SOURCE_DIR}/nnacl/kernels/products/*.cc)
  if(tier STREQUAL base)
    linnet_sources(others ${PROJECT_SOURCE_DIR}/nnacl/kernels/*.cc)
  endif()
  foreach(kernel ${kernels} ${others})
    cmake_path(RELATIVE_PATH kernel BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    cmake_path(GET kernel FILENAME name)
    set(unit ${CMAKE_CURRENT_BINARY_DIR}/${tier}/${name})
    file(CONFIGURE OUTPUT ${unit} CONTENT "#include \"${kernel}\"\n")
    target_sources(${target} PRIVATE ${unit})
    set_source_files_properties(
      ${unit} PROPERTIES COMPILE_OPTIONS "-O2;${LINNET_NO_LTO};$<$<CONFIG:MinSizeRel>:-DNNACL_SMALL>;-ffp-contract=off;-DNNACL_TIER=${tier};-DNNACL_BASE_TIER=${base};${ARGN}")
  endforeach()
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  linnet_tier(linnet_nnacl baseline baseline -DNNACL_PORTABLE)
  set(LINNET_AVX512 -mavx512f -mavx512vl -mavx512dq -mavx512bw -mfma CACHE INTERNAL "")
  linnet_tier(linnet_nnacl avx2 avx2 -mavx2 -mfma -mf16c)
  linnet_tier(linnet_nnacl avx512 avx512 ${LINNET_AVX512})
  linnet_tier(linnet_nnacl vnni avx512 ${LINNET_AVX512} -mavx512vnni)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64|ARM64)$")
  # Before it has chosen registers, g++ would move all the loads of a tile to its start, and spill the sums.
  set(in_order $<$<CXX_COMPILER_ID:GNU>:-fno-schedule-insns>)
  linnet_tier(linnet_nnacl neon neon ${in_order})
  set(dotprod -march=armv8.2-a+dotprod+fp16)
  set(i8mm ${dotprod}+i8mm)
  if(APPLE) # Zig's driver takes no such -march.
    set(dotprod -Xclang -target-feature -Xclang +dotprod -Xclang -target-feature -Xclang +fullfp16)
    set(i8mm ${dotprod} -Xclang -target-feature -Xclang +i8mm)
  endif()
  linnet_tier(linnet_nnacl dotprod neon ${in_order} ${dotprod})
  linnet_tier(linnet_nnacl i8mm neon ${in_order} ${i8mm})
elseif(EMSCRIPTEN AND LINNET_WASM_SIMD)
  linnet_tier(linnet_nnacl simd128 simd128 -msimd128)
else()
  linnet_tier(linnet_nnacl baseline baseline -DNNACL_PORTABLE)
endif()
