# Makes a cross build take its libraries from the folder LINNET_SYSROOT that `scripts/setup` unpacks, and from no other.
cmake_path(SET sysroots NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../build-sysroots)
list(APPEND CMAKE_FIND_ROOT_PATH ${sysroots}/${LINNET_SYSROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
