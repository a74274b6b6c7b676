linnet_sources(sources *.cc ops/*.cc)
linnet_layer(linnet_nnacl SOURCES ${sources})
target_include_directories(linnet_nnacl PUBLIC ${LINNET_GENERATED_DIR}/include)
target_compile_options(linnet_nnacl PRIVATE -fno-exceptions -fno-rtti -fno-math-errno)
# Nothing is contracted into a fused multiply-add unasked. So reference kernels give the same bits on every CPU, and a
# microkernel gives the same bits whichever of its tiles an element falls in.
target_compile_options(linnet_nnacl PRIVATE -ffp-contract=off)

# Compiles the microkernels once more, into the namespace nnacl::<tier>.
function(linnet_tier tier)
  linnet_sources(kernels kernels/*.cc)
  foreach(kernel ${kernels})
    cmake_path(GET kernel FILENAME name)
    set(unit ${CMAKE_CURRENT_BINARY_DIR}/${tier}/${name})
    file(CONFIGURE OUTPUT ${unit} CONTENT "#include \"nnacl/kernels/${name}\"\n")
    target_sources(linnet_nnacl PRIVATE ${unit})
    set_source_files_properties(${unit} PROPERTIES COMPILE_OPTIONS "-O2;-DNNACL_TIER=${tier};${ARGN}")
  endforeach()
endfunction()

linnet_tier(baseline -DNNACL_PORTABLE)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  linnet_tier(avx2 -mavx2 -mfma)
  linnet_tier(avx512 -mavx512f -mavx512vl -mavx512dq -mavx512bw -mfma)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64|ARM64)$")
  linnet_tier(neon)
endif()
