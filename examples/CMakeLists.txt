# This folder also builds by itself, against an installed Linnet, as an application's project would.
cmake_minimum_required(VERSION 3.25)
project(LinnetExamples LANGUAGES C CXX)
if(PROJECT_IS_TOP_LEVEL)
  find_package(Linnet REQUIRED)
endif()

add_executable(classify classify.c)
target_link_libraries(classify PRIVATE Linnet::linnet)

add_executable(detect_speech detect_speech.cc)
target_compile_features(detect_speech PRIVATE cxx_std_20)
target_link_libraries(detect_speech PRIVATE Linnet::static)

# A plug-in needs the headers, and links nothing.
add_library(median_filter MODULE median_filter.c)
target_include_directories(median_filter PRIVATE $<TARGET_PROPERTY:Linnet::linnet,INTERFACE_INCLUDE_DIRECTORIES>)
