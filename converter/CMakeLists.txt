set(generated ${LINNET_GENERATED_DIR}/protobuf/converter/import/onnx)
add_custom_command(
  OUTPUT ${generated}/onnx.pb.cc ${generated}/onnx.pb.h
  COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}
  COMMAND protobuf::protoc --proto_path ${PROJECT_SOURCE_DIR} --cpp_out ${LINNET_GENERATED_DIR}/protobuf
          ${CMAKE_CURRENT_SOURCE_DIR}/import/onnx/onnx.proto
  DEPENDS import/onnx/onnx.proto
  VERBATIM)

set(ms_header ${LINNET_GENERATED_DIR}/flatbuffers/converter/import/mindspore/ms_generated.h)
add_custom_command(
  OUTPUT ${ms_header}
  COMMAND ${FLATC_PROGRAM} --cpp -o ${LINNET_GENERATED_DIR}/flatbuffers/converter/import/mindspore
          ${CMAKE_CURRENT_SOURCE_DIR}/import/mindspore/ms.fbs
  DEPENDS import/mindspore/ms.fbs
  VERBATIM)

linnet_sources(sources *.cc)
linnet_layer(linnet_converter SOURCES ${sources} ${generated}/onnx.pb.cc ${generated}/onnx.pb.h ${ms_header}
             USES linnet_runtime linnet_schema linnet_nnacl linnet_json protobuf::libprotobuf-lite)
target_include_directories(linnet_converter SYSTEM PRIVATE ${LINNET_GENERATED_DIR}/protobuf)
# Its time goes to nnacl's kernels and to protobuf, so more optimisation would only slow the build.
target_compile_options(linnet_converter PRIVATE $<$<CONFIG:Release>:-O1>)
