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

# The module exports the functions that those scripts call. The copies below make CMake read them again after an edit.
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

foreach(file linnet.mjs heap.mjs text.mjs linnet.d.mts index.html page.mjs)
  configure_file(${file} ${folder}/${file} COPYONLY)
endforeach()
