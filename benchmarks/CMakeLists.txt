foreach(benchmark layer_benchmark function_benchmark stream_benchmark)
  add_executable(${benchmark} micro/${benchmark}.cc)
  target_link_libraries(${benchmark} PRIVATE linnet_runtime)
  # They spend their time in the library.
  target_compile_options(${benchmark} PRIVATE -O0 -U_FORTIFY_SOURCE)
endforeach()
target_link_libraries(stream_benchmark PRIVATE linnet_test_support)

# scripts/benchmark/estimate compiles it alone. Here it meets the compiler's warnings and the linter.
add_library(trace_plugin OBJECT arm/trace_plugin.c)
