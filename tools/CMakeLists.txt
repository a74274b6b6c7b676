# The programs spend their time in the library, and CLI11 and nlohmann-json take long to optimise.
add_compile_options($<$<CONFIG:Release>:-Og>)

linnet_sources(sources common/*.cc)
add_library(linnet_tools STATIC ${sources})
linnet_compile_by_folder(linnet_tools)
target_include_directories(linnet_tools PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(linnet_tools PUBLIC linnet_runtime linnet_json)

linnet_sources(sources benchmark_model/*.cc)
add_executable(benchmark_model ${sources})
linnet_compile_by_folder(benchmark_model)
target_link_libraries(benchmark_model PRIVATE linnet_tools linnet_CLI11 $<TARGET_NAME_IF_EXISTS:linnet_converter>)
target_compile_definitions(benchmark_model PRIVATE LINNET_CONVERTER=$<BOOL:${LINNET_CONVERTER}>)

if(TARGET linnet_converter)
  linnet_sources(sources cli/*.cc cli/*.c)
  # The examples must build on their own, so they hold the reader of EXIF that both need.
  add_executable(linnet_cli ${sources} ../examples/exif.c)
  target_include_directories(linnet_cli PRIVATE ../examples)
  set_source_files_properties(cli/stb.c PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
  linnet_compile_by_folder(linnet_cli)
  target_link_libraries(linnet_cli PRIVATE linnet_tools linnet_converter linnet_text_objects linnet_stb linnet_zip linnet_CLI11)
  set_target_properties(linnet_cli PROPERTIES OUTPUT_NAME linnet)
endif()
