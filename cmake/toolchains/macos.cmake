# Zig's clang, for Apple silicon. It needs no SDK.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(LINNET_SYSROOT headers)
include(${CMAKE_CURRENT_LIST_DIR}/sysroot.cmake)
set(zig ${sysroots}/zig)
set(CMAKE_C_COMPILER ${zig} cc -target aarch64-macos)
set(CMAKE_CXX_COMPILER ${zig} c++ -target aarch64-macos)
set(CMAKE_CXX_ARCHIVE_CREATE "${zig} ar qc <TARGET> <OBJECTS>")
set(CMAKE_CXX_ARCHIVE_FINISH "${zig} ranlib <TARGET>")
# CMake insists on this tool, and needs it only to install.
set(CMAKE_INSTALL_NAME_TOOL false)
