# The `fuzz` preset includes this before any target: sanitizers, libFuzzer's counters, and what keeps the build short.
set(LINNET_FUZZ ON)

# Without the sanitizers' own operator new, a refused allocation is a std::bad_alloc, as it is for users. The vptr and
# function checks are in that same library.
set(sanitizers -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=vptr,function -fno-sanitize-link-c++-runtime)
add_compile_options(${sanitizers} -fno-sanitize-recover=all -gline-tables-only -D_GLIBCXX_ASSERTIONS
                    -fno-sanitize-coverage=stack-depth,indirect-calls,trace-cmp -fsanitize-address-use-after-return=never
                    -fsanitize-coverage-ignorelist=${CMAKE_CURRENT_LIST_DIR}/uncounted.txt)
add_link_options(${sanitizers})
# For a parser that is compiled among the tests.
set(LINNET_FUZZ_PARSER ${sanitizers} -fsanitize-coverage=trace-cmp)

function(linnet_shorten_build)
  # Tracing comparisons finds the magic numbers of a format. Elsewhere it would only take time.
  target_compile_options(linnet_schema PRIVATE -fsanitize-coverage=trace-cmp)
  # The tiers share their source, so UBSan checks the baseline alone. Counters would only slow their loops.
  file(GLOB units ${PROJECT_BINARY_DIR}/nnacl/*/*.cc)
  foreach(unit IN LISTS units)
    set(where SOURCE ${unit} TARGET_DIRECTORY linnet_nnacl)
    set_property(${where} APPEND PROPERTY COMPILE_OPTIONS -O1 -fno-sanitize=fuzzer-no-link -Qunused-arguments)
    if(NOT unit MATCHES "/baseline/[^/]*$")
      set_property(${where} APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=undefined)
    endif()
  endforeach()
endfunction()
cmake_language(DEFER CALL linnet_shorten_build)
