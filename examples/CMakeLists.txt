# This folder also builds by itself, against an installed Linnet, as an application's project would.
cmake_minimum_required(VERSION 3.25)
project(LinnetExamples LANGUAGES C CXX)
if(PROJECT_IS_TOP_LEVEL)
  find_package(Linnet REQUIRED)
  find_path(STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb REQUIRED)
  add_library(linnet_stb INTERFACE)
  target_include_directories(linnet_stb SYSTEM INTERFACE ${STB_INCLUDE_DIR})
endif()

add_library(images STATIC exif.c stb.c)
target_link_libraries(images PUBLIC linnet_stb m)

add_executable(classify classify.c)
target_link_libraries(classify PRIVATE Linnet::linnet images)

add_executable(find_faces find_faces.cc)
target_compile_features(find_faces PRIVATE cxx_std_20)
target_link_libraries(find_faces PRIVATE Linnet::linnet images)

add_executable(detect_speech detect_speech.c)
target_link_libraries(detect_speech PRIVATE Linnet::static)

add_executable(chat chat.c)
target_link_libraries(chat PRIVATE Linnet::text)

# A plug-in needs the headers, and links nothing.
add_library(median_filter MODULE median_filter.c)
target_include_directories(median_filter PRIVATE $<TARGET_PROPERTY:Linnet::linnet,INTERFACE_INCLUDE_DIRECTORIES>)
