# The text library. It calls only the C API, so a plain runtime does not have it.
set(generated ${LINNET_GENERATED_DIR}/flatbuffers/runtime/extras/text)
add_custom_command(
  OUTPUT ${generated}/tables_generated.h
  COMMAND ${FLATC_PROGRAM} --cpp --scoped-enums --gen-object-api -o ${generated} ${CMAKE_CURRENT_SOURCE_DIR}/tables.fbs
  DEPENDS tables.fbs
  VERBATIM)
add_custom_target(linnet_text_tables DEPENDS ${generated}/tables_generated.h)

linnet_sources(sources *.cc)
add_library(linnet_text_objects OBJECT ${sources})
linnet_compile_by_folder(linnet_text_objects)
add_dependencies(linnet_text_objects linnet_text_tables)
target_include_directories(linnet_text_objects PRIVATE ${PROJECT_BINARY_DIR}/layers/runtime ../../include)
target_include_directories(linnet_text_objects SYSTEM PRIVATE ${LINNET_GENERATED_DIR}/flatbuffers)
target_link_libraries(linnet_text_objects PRIVATE linnet_flatbuffers)
# Beside the model, its time does not count.
target_compile_options(linnet_text_objects PRIVATE $<$<CONFIG:Release>:-O1>)
if(EMSCRIPTEN)
  return()
endif()

add_library(linnet_text SHARED $<TARGET_OBJECTS:linnet_text_objects>)
target_link_libraries(linnet_text PUBLIC linnet)
target_link_options(linnet_text PRIVATE $<$<CONFIG:MinSizeRel>:-s>)
set_target_properties(linnet_text PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINKER_LANGUAGE CXX)
if(NOT APPLE AND NOT WIN32)
  target_link_options(linnet_text PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/runtime/exports.map)
  set_target_properties(linnet_text PROPERTIES INSTALL_RPATH $ORIGIN)
endif()

add_library(linnet_text_static STATIC $<TARGET_OBJECTS:linnet_text_objects>)
target_link_libraries(linnet_text_static PUBLIC linnet_static)
set_target_properties(linnet_text_static PROPERTIES OUTPUT_NAME linnet_text LINKER_LANGUAGE CXX)

add_library(Linnet::text ALIAS linnet_text)
add_library(Linnet::text_static ALIAS linnet_text_static)
