# Finds the libraries that Linnet stands on. Each comes from the first of these that has it:
#   1. a folder of its source, given as -DFETCHCONTENT_SOURCE_DIR_<NAME>;
#   2. an installation under -D<NAME>_ROOT or CMAKE_PREFIX_PATH, or the system's;
#   3. a download of the version that Debian 12 has.
include(FetchContent)

# linnet_fetch(<name> <GitHub repository> <revision>) sets source_dir and binary_dir.
function(linnet_fetch name repository revision)
  string(TOUPPER ${name} upper)
  if(NOT LINNET_FETCH AND NOT FETCHCONTENT_SOURCE_DIR_${upper})
    message(FATAL_ERROR "${name} is missing. Install it, or give -D${upper}_ROOT=<installation>, "
                        "-DFETCHCONTENT_SOURCE_DIR_${upper}=<source> or -DLINNET_FETCH=ON.")
  endif()
  message(STATUS "Taking ${name} from its source")
  # Naming a folder that does not exist keeps its CMakeLists.txt from being added, along with its install rules.
  FetchContent_Declare(${name} URL https://github.com/${repository}/archive/${revision}.tar.gz SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(${name})
  FetchContent_GetProperties(${name} SOURCE_DIR source BINARY_DIR binary)
  set(source_dir ${source} PARENT_SCOPE)
  set(binary_dir ${binary} PARENT_SCOPE)
endfunction()

# Adds the fetched project as a static library, with settings of the form NAME=VALUE.
function(linnet_add_fetched)
  foreach(setting IN LISTS ARGN)
    string(REPLACE = ";" setting ${setting})
    set(${setting} CACHE INTERNAL "")
  endforeach()
  set(BUILD_SHARED_LIBS OFF)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  set(CMAKE_POLICY_VERSION_MINIMUM 3.5) # CMake 4 refuses older projects.
  add_subdirectory(${source_dir} ${binary_dir} EXCLUDE_FROM_ALL SYSTEM)
endfunction()

# linnet_dependency(<name> <header> <GitHub repository> <revision> [LIBRARY [LITTLE_USED] <setting>...]) makes the
# target linnet_<name>. Without LIBRARY, headers are all that there is to it. An app for another device has to carry its
# libraries, so there a LITTLE_USED one is static if it can be, and the linker keeps only the part that is called.
function(linnet_dependency name header repository revision)
  cmake_parse_arguments(PARSE_ARGV 4 arg "LIBRARY;LITTLE_USED" "" "")
  string(TOUPPER ${name} upper)
  add_library(linnet_${name} INTERFACE)
  if(NOT FETCHCONTENT_SOURCE_DIR_${upper})
    find_path(${upper}_INCLUDE_DIR ${header} HINTS ${${upper}_ROOT} PATH_SUFFIXES include include/${name} ${name})
    if(arg_LIBRARY)
      set(names ${name})
      if(arg_LITTLE_USED AND CMAKE_CROSSCOMPILING)
        list(PREPEND names lib${name}.a)
      endif()
      find_library(${upper}_LIBRARY NAMES ${names} HINTS ${${upper}_ROOT} PATH_SUFFIXES lib lib64)
    endif()
    if(${upper}_INCLUDE_DIR AND (${upper}_LIBRARY OR NOT arg_LIBRARY))
      target_include_directories(linnet_${name} SYSTEM INTERFACE ${${upper}_INCLUDE_DIR})
      target_link_libraries(linnet_${name} INTERFACE ${${upper}_LIBRARY})
      return()
    endif()
  endif()
  linnet_fetch(${name} ${repository} ${revision})
  if(arg_LIBRARY)
    if(EXISTS ${source_dir}/CMakeLists.txt)
      linnet_add_fetched(${arg_UNPARSED_ARGUMENTS})
    else() # It is one source file.
      add_library(${name} STATIC ${source_dir}/src/${name}.cc)
      set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
      target_include_directories(${name} SYSTEM PUBLIC ${source_dir}/src)
    endif()
    target_link_libraries(linnet_${name} INTERFACE ${name})
    return()
  endif()
  find_path(folder ${header} PATHS ${source_dir} PATH_SUFFIXES single_include include
            REQUIRED NO_CACHE NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
  target_include_directories(linnet_${name} SYSTEM INTERFACE ${folder})
endfunction()

if(LINNET_PTHREADPOOL)
  find_package(Threads REQUIRED)
endif()

# The generated code asserts that flatc and the headers have the same version, so fetched headers bring their own.
linnet_dependency(flatbuffers flatbuffers/flatbuffers.h google/flatbuffers v2.0.8)
FetchContent_GetProperties(flatbuffers SOURCE_DIR source_dir BINARY_DIR binary_dir)
if(flatbuffers_POPULATED AND NOT CMAKE_CROSSCOMPILING)
  linnet_add_fetched(FLATBUFFERS_BUILD_TESTS=OFF FLATBUFFERS_INSTALL=OFF FLATBUFFERS_CXX_FLAGS=-w)
  set(FLATC_PROGRAM flatc)
else()
  find_program(FLATC_PROGRAM flatc HINTS ${FLATBUFFERS_ROOT} PATH_SUFFIXES bin REQUIRED)
endif()

if(LINNET_CPUINFO)
  linnet_dependency(cpuinfo cpuinfo.h pytorch/cpuinfo 082deffc80ce517f81dc2f3aebe6ba671fcd09c9 LIBRARY
                    CPUINFO_BUILD_TOOLS=OFF CPUINFO_BUILD_UNIT_TESTS=OFF CPUINFO_BUILD_MOCK_TESTS=OFF
                    CPUINFO_BUILD_BENCHMARKS=OFF)
endif()
if(LINNET_PTHREADPOOL)
  linnet_dependency(pthreadpool pthreadpool.h Maratyszcza/pthreadpool 1787867f6183f056420e532eec640cba25efafea LIBRARY
                    PTHREADPOOL_BUILD_TESTS=OFF PTHREADPOOL_BUILD_BENCHMARKS=OFF)
endif()
if(LINNET_LIBYUV)
  linnet_dependency(yuv libyuv.h lemenkov/libyuv b2528b0 LIBRARY LITTLE_USED CMAKE_DISABLE_FIND_PACKAGE_JPEG=ON)
endif()
if(LINNET_XNNPACK)
  linnet_dependency(XNNPACK xnnpack.h google/XNNPACK ae108ef49aa5623b896fc93d4298c49d1750d9ba LIBRARY
                    XNNPACK_BUILD_TESTS=OFF XNNPACK_BUILD_BENCHMARKS=OFF)
endif()

if(LINNET_FARMHASH)
  linnet_dependency(farmhash farmhash.h google/farmhash 0d859a811870d10f53a594927d0d0b97573ad06d LIBRARY LITTLE_USED)
endif()

if(LINNET_CONVERTER)
  if(NOT FETCHCONTENT_SOURCE_DIR_PROTOBUF)
    list(PREPEND CMAKE_PREFIX_PATH ${PROTOBUF_ROOT})
    # Since version 22 it needs Abseil, which only its own package file knows. Debian 12 has no such file.
    find_package(Protobuf CONFIG QUIET)
    if(NOT Protobuf_FOUND)
      find_package(Protobuf MODULE)
    endif()
  endif()
  if(NOT Protobuf_FOUND)
    linnet_fetch(protobuf protocolbuffers/protobuf v21.12)
    linnet_add_fetched(protobuf_BUILD_TESTS=OFF protobuf_INSTALL=OFF protobuf_WITH_ZLIB=OFF)
  endif()
endif()

if(LINNET_TOOLS)
  linnet_dependency(CLI11 CLI/CLI.hpp CLIUtils/CLI11 v2.1.2)
endif()
if(LINNET_TOOLS OR LINNET_CONVERTER)
  linnet_dependency(json nlohmann/json.hpp nlohmann/json v3.11.2)
endif()
if((LINNET_TOOLS AND LINNET_CONVERTER) OR LINNET_EXAMPLES)
  linnet_dependency(stb stb_image_resize.h nothings/stb 8b5f1f37b5b75829fc72d38e7b5d4bcbf8a26d55)
endif()
if(LINNET_CONVERTER)
  linnet_dependency(zip zip.h nih-at/libzip v1.7.3 LIBRARY BUILD_TOOLS=OFF BUILD_REGRESS=OFF BUILD_EXAMPLES=OFF
                    BUILD_DOC=OFF LIBZIP_DO_INSTALL=OFF)
  linnet_dependency(utf8proc utf8proc.h JuliaStrings/utf8proc v2.8.0 LIBRARY UTF8PROC_INSTALL=OFF)
endif()
if(LINNET_TESTS)
  linnet_dependency(Catch2 catch2/catch.hpp catchorg/Catch2 v2.13.10)
endif()
