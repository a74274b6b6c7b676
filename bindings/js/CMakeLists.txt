# build-wasm/js: the contents of the npm package, and the page.
set(folder ${PROJECT_BINARY_DIR}/js)
find_program(ESBUILD_PROGRAM esbuild REQUIRED)

# The modules export the functions that the scripts call.
set(scripts heap.mjs session.mjs values.mjs)
if(LINNET_TEXT)
  list(APPEND scripts text.mjs)
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scripts})
set(functions "")
foreach(script ${scripts})
  file(READ ${script} code)
  string(REGEX MATCHALL "_linnet_[a-z_0-9]+" called "${code}")
  list(APPEND functions ${called})
endforeach()
list(REMOVE_DUPLICATES functions)
string(JOIN , functions ${functions} _aligned_alloc _free)

# linnet_module(<name> [THREADS] [RELAXED_SIMD]) links <name>.wasm, and its glue <name>.mjs. An engine refuses a whole
# module for one feature that it lacks, so there is one for each set of features. They share their objects.
function(linnet_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "THREADS;RELAXED_SIMD" "" "")
  add_executable(${name} layout.cc)
  set_target_properties(${name} PROPERTIES SUFFIX .mjs RUNTIME_OUTPUT_DIRECTORY ${folder})
  target_link_libraries(${name} PRIVATE linnet_runtime $<$<BOOL:${LINNET_TEXT}>:linnet_text_objects>)
  if(arg_RELAXED_SIMD)
    target_link_libraries(${name} PRIVATE linnet_relaxed_simd)
    # Binaryen 117 folds relaxed_madd(a, b, c) of constants to a + b * c. So it runs only passes that fold nothing.
    set(passes duplicate-function-elimination,coalesce-locals,reorder-locals,reorder-functions)
    target_link_options(${name} PRIVATE -O1 -sBINARYEN_EXTRA_PASSES=${passes})
  endif()
  set(methods UTF8ToString,wasmMemory)
  if(arg_THREADS)
    # Starting a Worker takes a turn of the event loop, so the scripts do it beforehand, and a thread without one fails.
    target_link_options(${name} PRIVATE -pthread -sPTHREAD_POOL_SIZE_STRICT=2 -Wno-pthreads-mem-growth)
    string(APPEND methods ,PThread)
  endif()
  target_link_options(
    ${name} PRIVATE -fwasm-exceptions --no-entry -sEXPORTED_FUNCTIONS=${functions} -sEXPORTED_RUNTIME_METHODS=${methods}
    -sWASM_BIGINT -sMODULARIZE -sEXPORT_ES6 -sALLOW_MEMORY_GROWTH -sFILESYSTEM=0 -sSTACK_SIZE=1MB -sDYNAMIC_EXECUTION=0)
endfunction()

linnet_module(core)
linnet_module(core-threads THREADS)
set(has_relaxed_simd false)
if(LINNET_WASM_SIMD)
  set(has_relaxed_simd true)
  add_library(linnet_relaxed_simd OBJECT relaxed_simd.cc)
  add_dependencies(linnet_relaxed_simd linnet_nnacl)
  target_include_directories(linnet_relaxed_simd PRIVATE $<TARGET_PROPERTY:linnet_runtime,INCLUDE_DIRECTORIES>)
  target_compile_options(linnet_relaxed_simd PRIVATE $<TARGET_PROPERTY:linnet_nnacl,COMPILE_OPTIONS>)
  linnet_tier(linnet_relaxed_simd relaxed_simd OPTIONS -msimd128 -mrelaxed-simd)
  # These import and export the same, so the glue of the two above serves.
  linnet_module(core-relaxed RELAXED_SIMD)
  linnet_module(core-threads-relaxed THREADS RELAXED_SIMD)
endif()

# linnet_bundle(<output> <entry> <host> <esbuild's option>...) joins a script and what it imports into one file.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.mjs)
function(linnet_bundle output entry host)
  add_custom_command(
    OUTPUT ${folder}/${output}
    COMMAND ${ESBUILD_PROGRAM} ${CMAKE_CURRENT_SOURCE_DIR}/${entry} --bundle --outfile=${output} --log-level=warning
            --alias:core=./core.mjs --alias:core-threads=./core-threads.mjs
            --alias:host=${CMAKE_CURRENT_SOURCE_DIR}/async/host_${host}.mjs --external:module --external:worker_threads
            --external:node:* --define:HAS_RELAXED_SIMD=${has_relaxed_simd} ${ARGN}
    WORKING_DIRECTORY ${folder}
    DEPENDS ${sources} core core-threads
    VERBATIM)
  target_sources(linnet_js PRIVATE ${folder}/${output})
endfunction()

add_custom_target(linnet_js ALL)
linnet_bundle(linnet.mjs linnet.mjs browser --format=esm --external:./core.mjs)
linnet_bundle(index.js async/index.mjs browser --format=esm)
linnet_bundle(linnet.global.js async/index.mjs browser --global-name=linnet --define:import.meta.url=undefined --minify)
linnet_bundle(linnet-worker.js async/worker.mjs browser --format=esm --minify)
linnet_bundle(node.js async/index.mjs node --format=esm)
linnet_bundle(linnet-node-worker.js async/worker.mjs node --format=esm --minify)

configure_file(package.json.in ${folder}/package.json @ONLY)
foreach(file async/index.d.ts linnet.d.mts README.md index.html page.mjs ../../LICENSE ../../NOTICE)
  configure_file(${file} ${folder} COPYONLY)
endforeach()
configure_file(${EMSCRIPTEN_ROOT_PATH}/LICENSE ${folder}/licenses/emscripten.txt COPYONLY)
configure_file(${EMSCRIPTEN_ROOT_PATH}/system/lib/libc/musl/COPYRIGHT ${folder}/licenses/musl.txt COPYONLY)
