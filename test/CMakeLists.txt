# Catch2's header takes seconds to parse, and tests gain nothing from optimisation.
add_compile_options(-O0 -U_FORTIFY_SOURCE)
if(LINNET_FUZZ)
  # The tests' own branches must not pass for a fuzzer's progress, and their arithmetic is not what is checked.
  add_compile_options(-fno-sanitize=undefined,fuzzer-no-link -Wno-unused-command-line-argument)
endif()

# The other tests need POSIX.
if(WIN32)
  add_executable(threads_test support/main.cc support/model_builder.cc runtime/golden.cc runtime/models.cc
                              runtime/threads_test.cc runtime/workers_test.cc)
  target_compile_definitions(threads_test PRIVATE LINNET_GOLDEN="${CMAKE_CURRENT_SOURCE_DIR}/golden" NOMINMAX)
  target_compile_options(threads_test PRIVATE -Wa,-mbig-obj)
  target_include_directories(threads_test PRIVATE .)
  target_link_libraries(threads_test PRIVATE linnet_Catch2 linnet_runtime)
  return()
endif()

linnet_sources(sources support/*.cc)
add_library(linnet_test_support STATIC ${sources})
target_include_directories(linnet_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(linnet_test_support PUBLIC linnet_Catch2 linnet_schema linnet_nnacl)

# linnet_test(<folder> <target>...) makes the program <folder>_test from that folder's files.
function(linnet_test folder)
  linnet_sources(sources ${folder}/*.cc)
  if(sources)
    add_executable(${folder}_test ${sources})
    linnet_compile_by_folder(${folder}_test)
    target_link_libraries(${folder}_test PRIVATE linnet_test_support ${ARGN})
    add_test(NAME ${folder} COMMAND ${folder}_test)
  endif()
endfunction()

linnet_test(base)
linnet_test(schema)
linnet_test(nnacl)
linnet_test(runtime linnet_runtime)
set_source_files_properties(runtime/limits_test.cc PROPERTIES COMPILE_DEFINITIONS $<$<BOOL:${LINNET_FUZZ}>:LINNET_FUZZ>)
set_source_files_properties(runtime/golden.cc PROPERTIES COMPILE_DEFINITIONS LINNET_GOLDEN="${CMAKE_CURRENT_SOURCE_DIR}/golden")
find_path(SIMDE_INCLUDE_DIR simde/x86/avx512/dpbusd.h)
if(LINNET_AVX512 AND SIMDE_INCLUDE_DIR AND NOT LINNET_FUZZ)
  linnet_tier(runtime_test emulated_vnni BASE avx512 ONLY ${LINNET_DOT_KERNELS} OPTIONS ${LINNET_AVX512} -include${CMAKE_CURRENT_SOURCE_DIR}/runtime/kernels/emulated_vnni.h)
  target_compile_definitions(runtime_test PRIVATE LINNET_EMULATED_VNNI)
endif()

if(NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(fuzz)
endif()

add_executable(run_model abi/run_model.c)
target_link_libraries(run_model PRIVATE linnet)

foreach(library linnet linnet_static)
  foreach(test reg_infer custom)
    add_executable(${library}_${test}_test abi/${test}_test.c)
    target_link_libraries(${library}_${test}_test PRIVATE ${library})
    add_test(NAME ${library}_${test} COMMAND ${library}_${test}_test)
  endforeach()
endforeach()

add_library(test_plugin MODULE nnacl/ops/plugin.c)
target_include_directories(test_plugin PRIVATE $<TARGET_PROPERTY:linnet,INTERFACE_INCLUDE_DIRECTORIES>)

add_library(failing_cpuinfo MODULE runtime/api/failing_cpuinfo.c)

if(LINNET_CONVERTER)
  linnet_test(converter linnet_converter linnet_runtime)
  target_include_directories(converter_test SYSTEM PRIVATE ${LINNET_GENERATED_DIR}/protobuf)

  set(page ${PROJECT_SOURCE_DIR}/docs/operators.md)
  add_executable(operator_page docs/operator_page.cc)
  target_link_libraries(operator_page PRIVATE linnet_converter)
  add_custom_target(update_operator_page COMMAND operator_page > ${page} VERBATIM)
  add_test(NAME operator_page_is_current COMMAND sh -c [["$0" | diff -u "$1" -]] $<TARGET_FILE:operator_page> ${page})
endif()
