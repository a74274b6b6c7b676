# build-wasm/js: the module, its types and the page.
set(folder ${PROJECT_BINARY_DIR}/js)
add_executable(linnet_js layout.cc)
target_link_libraries(linnet_js PRIVATE linnet_runtime)
set_target_properties(linnet_js PROPERTIES OUTPUT_NAME core SUFFIX .mjs RUNTIME_OUTPUT_DIRECTORY ${folder})

# The module exports the functions that linnet.mjs calls.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS linnet.mjs)
file(READ linnet.mjs script)
string(REGEX MATCHALL "_linnet_[a-z_0-9]+" functions "${script}")
list(REMOVE_DUPLICATES functions)
string(JOIN , functions ${functions} _aligned_alloc _free)
target_link_options(
  linnet_js PRIVATE -fwasm-exceptions --no-entry -sEXPORTED_FUNCTIONS=${functions} -sEXPORTED_RUNTIME_METHODS=HEAPU8,UTF8ToString
  -sWASM_BIGINT -sMODULARIZE -sEXPORT_ES6 -sALLOW_MEMORY_GROWTH -sFILESYSTEM=0 -sSTACK_SIZE=1MB -sDYNAMIC_EXECUTION=0)

foreach(file linnet.mjs linnet.d.mts index.html page.mjs)
  configure_file(${file} ${folder}/${file} COPYONLY)
endforeach()
