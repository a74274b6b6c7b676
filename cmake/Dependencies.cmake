# Finds the libraries that Linnet stands on.

find_package(Threads REQUIRED)
find_program(FLATC_PROGRAM flatc REQUIRED)
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
add_library(linnet_flatbuffers INTERFACE)
target_include_directories(linnet_flatbuffers SYSTEM INTERFACE ${FLATBUFFERS_INCLUDE_DIR})

foreach(name cpuinfo pthreadpool XNNPACK)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  add_library(linnet_${name} INTERFACE)
  target_link_libraries(linnet_${name} INTERFACE ${${name}_LIBRARY})
endforeach()

if(LINNET_TOOLS)
  find_package(CLI11 REQUIRED)
  find_package(nlohmann_json REQUIRED)
  find_path(STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb REQUIRED)
  add_library(linnet_stb INTERFACE)
  target_include_directories(linnet_stb SYSTEM INTERFACE ${STB_INCLUDE_DIR})
endif()
