# The Emscripten that `scripts/setup wasm` installs.
set(LINNET_SYSROOT headers)
include(${CMAKE_CURRENT_LIST_DIR}/sysroot.cmake)
file(GLOB toolchain ${sysroots}/emscripten/lib/emscripten-*/cmake/Modules/Platform/Emscripten.cmake)
if(NOT toolchain)
  message(FATAL_ERROR "Emscripten is missing; run scripts/setup wasm")
endif()
include(${toolchain})
# Objects with these instructions link both with threads and without.
add_compile_options(-matomics -mbulk-memory)
