linnet_sources(sources *.cc ops/*.cc kernels/*.cc)
linnet_layer(linnet_nnacl SOURCES ${sources})
target_include_directories(linnet_nnacl PUBLIC ${LINNET_GENERATED_DIR}/include)
# Reference kernels give the same bits on every CPU, so nothing is contracted into a fused multiply-add.
target_compile_options(linnet_nnacl PRIVATE -fno-exceptions -fno-rtti -fno-math-errno -ffp-contract=off)
