set(generated ${LINNET_GENERATED_DIR}/protobuf/converter/onnx)
add_custom_command(
  OUTPUT ${generated}/onnx.pb.cc ${generated}/onnx.pb.h
  COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}
  COMMAND protobuf::protoc --proto_path ${PROJECT_SOURCE_DIR} --cpp_out ${LINNET_GENERATED_DIR}/protobuf
          ${CMAKE_CURRENT_SOURCE_DIR}/onnx/onnx.proto
  DEPENDS onnx/onnx.proto
  VERBATIM)

linnet_sources(sources *.cc */*.cc)
linnet_layer(linnet_converter SOURCES ${sources} ${generated}/onnx.pb.cc ${generated}/onnx.pb.h
             USES linnet_runtime linnet_schema linnet_nnacl linnet_json protobuf::libprotobuf-lite)
target_include_directories(linnet_converter SYSTEM PRIVATE ${LINNET_GENERATED_DIR}/protobuf)
# Its time goes to nnacl's kernels and to protobuf, so more optimisation would only slow the build.
target_compile_options(linnet_converter PRIVATE $<$<CONFIG:Release>:-O1>)
