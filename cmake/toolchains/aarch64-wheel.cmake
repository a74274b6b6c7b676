# As aarch64, with the converter's libraries and Python's headers. For `scripts/wheel --aarch64`.
set(LINNET_SYSROOT arm64-wheel)
include(${CMAKE_CURRENT_LIST_DIR}/aarch64.cmake)
# The wheel carries its libraries, so only the linker needs to find them here.
set(CMAKE_EXE_LINKER_FLAGS_INIT "-Wl,-rpath-link,${libraries}:${sysroots}/${LINNET_SYSROOT}/lib/${triple}")
# The build runs this machine's Python.
unset(CMAKE_CROSSCOMPILING_EMULATOR)
