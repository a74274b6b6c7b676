# build-wasm/js: the module, its types and the page.
set(folder ${PROJECT_BINARY_DIR}/js)
add_executable(linnet_js layout.cc)
target_link_libraries(linnet_js PRIVATE linnet_runtime)
set_target_properties(linnet_js PROPERTIES OUTPUT_NAME core SUFFIX .mjs RUNTIME_OUTPUT_DIRECTORY ${folder})

set(scripts linnet.mjs heap.mjs)
if(LINNET_TEXT)
  list(APPEND scripts text.mjs)
  target_link_libraries(linnet_js PRIVATE linnet_text_objects)
endif()

# The module exports the functions that those scripts call.
set(functions "")
foreach(script ${scripts})
  file(READ ${script} code)
  string(REGEX MATCHALL "_linnet_[a-z_0-9]+" called "${code}")
  list(APPEND functions ${called})
endforeach()
list(REMOVE_DUPLICATES functions)
string(JOIN , functions ${functions} _aligned_alloc _free)
target_link_options(
  linnet_js PRIVATE -fwasm-exceptions --no-entry -sEXPORTED_FUNCTIONS=${functions} -sEXPORTED_RUNTIME_METHODS=HEAPU8,UTF8ToString
  -sWASM_BIGINT -sMODULARIZE -sEXPORT_ES6 -sALLOW_MEMORY_GROWTH -sFILESYSTEM=0 -sSTACK_SIZE=1MB -sDYNAMIC_EXECUTION=0)

# An application gets those scripts as one file.
set(joined "")
foreach(script heap.mjs text.mjs linnet.mjs)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
  file(READ ${script} code)
  string(REGEX REPLACE "(import|export) {[^}]*} from '[.]/(heap|text)[.]mjs';\n" "" code "${code}")
  if(script STREQUAL heap.mjs)
    string(REGEX REPLACE "export (let|const|function|async)" "\\1" code "${code}")
  endif()
  string(APPEND joined "${code}\n")
endforeach()
file(WRITE ${folder}/linnet.mjs "${joined}")

foreach(file linnet.d.mts index.html page.mjs)
  configure_file(${file} ${folder}/${file} COPYONLY)
endforeach()
