# cmake -S examples/keywords -DCOMPILED=<the folder that holds the folders mfcc and keywords>
cmake_minimum_required(VERSION 3.21)
project(Keywords LANGUAGES C CXX)

add_subdirectory(${COMPILED}/mfcc mfcc)
add_subdirectory(${COMPILED}/keywords keywords)

add_executable(spot main.c)
target_link_libraries(spot PRIVATE mfcc keywords m)
# The models need no C++ library.
set_target_properties(spot PROPERTIES LINKER_LANGUAGE C)
