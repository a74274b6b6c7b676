set(generated ${LINNET_GENERATED_DIR}/protobuf/converter/import/onnx)
add_custom_command(
  OUTPUT ${generated}/onnx.pb.cc ${generated}/onnx.pb.h
  COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}
  COMMAND protobuf::protoc --proto_path ${PROJECT_SOURCE_DIR} --cpp_out ${LINNET_GENERATED_DIR}/protobuf
          ${CMAKE_CURRENT_SOURCE_DIR}/import/onnx/onnx.proto
  DEPENDS import/onnx/onnx.proto
  VERBATIM)

foreach(schema mindspore/ms tflite/tflite tflite/tflite_metadata)
  set(header ${LINNET_GENERATED_DIR}/flatbuffers/converter/import/${schema}_generated.h)
  cmake_path(GET header PARENT_PATH folder)
  add_custom_command(
    OUTPUT ${header}
    COMMAND ${FLATC_PROGRAM} --cpp --scoped-enums -o ${folder} ${CMAKE_CURRENT_SOURCE_DIR}/import/${schema}.fbs
    DEPENDS import/${schema}.fbs
    VERBATIM)
  list(APPEND headers ${header})
endforeach()

# `linnet compile` copies from nnacl's sources.
set(embedded ${LINNET_GENERATED_DIR}/nnacl_sources.cc)
set(enums ${LINNET_GENERATED_DIR}/include/nnacl/enums.h)
file(GLOB_RECURSE nnacl_files CONFIGURE_DEPENDS ../nnacl/*.h ../nnacl/*.cc ../nnacl/*.inc)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DENUMS=${enums} -DOUTPUT=${embedded}
          -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  DEPENDS ${nnacl_files} ${enums} ../base/rounding.h ../cmake/Embed.cmake
  VERBATIM)

# The converter's time goes to nnacl's kernels and to protobuf, so more optimisation would only slow the build. What
# runs once for each node, and loops over no weights, gets less still.
linnet_sources(sources *.cc)
set(per_node ${sources})
set(per_node_folders "/converter/(emit/standalone|import|rules|lowerings|training)/.*$")
list(FILTER per_node INCLUDE REGEX ${per_node_folders})
list(FILTER sources EXCLUDE REGEX ${per_node_folders})
linnet_layer(linnet_converter SOURCES ${sources} ${generated}/onnx.pb.cc ${generated}/onnx.pb.h ${headers} ${embedded}
             USES linnet_runtime linnet_schema linnet_nnacl linnet_json linnet_utf8proc linnet_zip protobuf::libprotobuf-lite)
add_dependencies(linnet_converter linnet_text_tables)
linnet_compile_again(linnet_converter per_node OPTIONS $<$<CONFIG:Release>:-Og> SOURCES ${per_node})
target_include_directories(linnet_converter SYSTEM PRIVATE ${LINNET_GENERATED_DIR}/protobuf)
target_compile_options(linnet_converter PRIVATE $<$<CONFIG:Release>:-O1>)
