# The generated header asserts the exact version of FlatBuffers, so it is made by the build and stays private.
set(generated ${LINNET_GENERATED_DIR}/flatbuffers/schema/model_generated.h)
add_custom_command(
  OUTPUT ${generated}
  COMMAND ${FLATC_PROGRAM} --cpp --scoped-enums --gen-object-api -o ${LINNET_GENERATED_DIR}/flatbuffers/schema
          ${CMAKE_CURRENT_SOURCE_DIR}/model.fbs
  DEPENDS model.fbs
  VERBATIM)

linnet_sources(sources *.cc)
linnet_layer(linnet_schema SOURCES ${sources} ${generated} USES linnet_base linnet_flatbuffers)
# It runs once for a model.
target_compile_options(linnet_schema PRIVATE $<$<NOT:$<CONFIG:Debug>>:-Os>)
target_include_directories(linnet_schema SYSTEM PUBLIC ${LINNET_GENERATED_DIR}/flatbuffers)

# nnacl knows no FlatBuffers, so it gets the same enums as plain C.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS model.fbs)
file(READ model.fbs schema)
set(enums "")
foreach(enum DataType Format PrimType)
  string(REGEX MATCH "enum ${enum} : [^}]*" body "${schema}")
  string(REGEX MATCHALL "[A-Za-z0-9_]+ = [0-9]+" values "${body}")
  set(members "")
  set(visits "")
  foreach(value IN LISTS values)
    string(REGEX REPLACE " = .*" "" name "${value}")
    string(APPEND members "  ${enum}_${value},\n")
    string(APPEND visits " X(${name})")
  endforeach()
  string(TOUPPER ${enum} macro)
  string(APPEND enums "typedef enum ${enum} {\n${members}  ${enum}_END\n} ${enum};\n")
  string(APPEND enums "#define NNACL_EACH_${macro}(X)${visits}\n\n")
endforeach()
file(CONFIGURE OUTPUT ${LINNET_GENERATED_DIR}/include/nnacl/enums.h @ONLY CONTENT
     "/* Generated from schema/model.fbs. */\n#ifndef NNACL_ENUMS_H_\n#define NNACL_ENUMS_H_\n\n@enums@#endif\n")
