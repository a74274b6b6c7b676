# An application that has Linnet's source in its own tree, only infers, and takes none of the outside libraries.
cmake_minimum_required(VERSION 3.25)
project(App LANGUAGES C)
foreach(library XNNPACK PTHREADPOOL CPUINFO FARMHASH LIBYUV FETCH TRAINING)
  set(LINNET_${library} OFF CACHE BOOL "")
endforeach()
set(CMAKE_DISABLE_FIND_PACKAGE_Protobuf ON)
set(CMAKE_DISABLE_FIND_PACKAGE_Python ON)
enable_language(CXX)
add_subdirectory(../.. linnet)

add_executable(app ../abi/run_model.c)
target_link_libraries(app PRIVATE Linnet::static)
