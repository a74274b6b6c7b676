# Finds the libraries that Linnet stands on. Each comes from the first of these that has it:
#   1. a folder of its source, given as -DFETCHCONTENT_SOURCE_DIR_<NAME>;
#   2. an installation under -D<NAME>_ROOT or CMAKE_PREFIX_PATH, or the system's;
#   3. a download of the commit that Debian 12 has.
include(FetchContent)

# linnet_fetch(<name> <GitHub repository> <commit>) sets source_dir and binary_dir.
function(linnet_fetch name repository commit)
  string(TOUPPER ${name} upper)
  if(NOT LINNET_FETCH AND NOT FETCHCONTENT_SOURCE_DIR_${upper})
    message(FATAL_ERROR "${name} is missing. Install it, or give -D${upper}_ROOT=<installation>, "
                        "-DFETCHCONTENT_SOURCE_DIR_${upper}=<source> or -DLINNET_FETCH=ON.")
  endif()
  message(STATUS "Taking ${name} from its source")
  # Naming a folder that does not exist keeps its CMakeLists.txt from being added, along with its install rules.
  FetchContent_Declare(${name} URL https://github.com/${repository}/archive/${commit}.tar.gz SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(${name})
  FetchContent_GetProperties(${name} SOURCE_DIR source BINARY_DIR binary)
  # A package has to pass these on.
  file(GLOB licences LIST_DIRECTORIES FALSE ${source}/LICENSE* ${source}/COPYING)
  file(COPY ${licences} DESTINATION ${PROJECT_BINARY_DIR}/licences/${name} NO_SOURCE_PERMISSIONS)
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

# Without FXDIV_SOURCE_DIR, pthreadpool and XNNPACK clone whatever FXdiv's master is.
function(linnet_fetch_fxdiv)
  linnet_fetch(FXdiv Maratyszcza/FXdiv 63058eff77e11aa15bf531df5dd34395ec3017c8)
  set(FXDIV_SOURCE_DIR ${source_dir} PARENT_SCOPE)
endfunction()

# linnet_dependency(<name> <header> <GitHub repository> <commit> [LIBRARY [LITTLE_USED] [USES_FXDIV] <setting>...
# [SOURCES <pattern>]]) makes the target linnet_<name>. Without LIBRARY, headers are all that there is to it. An app for
# another device has to carry its libraries, so there a LITTLE_USED one is static if it can be, and the linker keeps only
# the part that is called. SOURCES are compiled in place of the project's own build.
function(linnet_dependency name header repository commit)
  cmake_parse_arguments(PARSE_ARGV 4 arg "LIBRARY;LITTLE_USED;USES_FXDIV" SOURCES "")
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
  linnet_fetch(${name} ${repository} ${commit})
  find_path(folder ${header} PATHS ${source_dir} PATH_SUFFIXES single_include include src lib
            REQUIRED NO_CACHE NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
  target_include_directories(linnet_${name} SYSTEM INTERFACE ${folder})
  if(NOT arg_LIBRARY)
    return()
  endif()
  if(arg_USES_FXDIV AND NOT DEFINED FXDIV_SOURCE_DIR)
    linnet_fetch_fxdiv()
  endif()
  if(arg_SOURCES)
    file(GLOB sources ${source_dir}/${arg_SOURCES})
    add_library(${name} STATIC EXCLUDE_FROM_ALL ${sources})
    set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_include_directories(${name} SYSTEM PRIVATE ${folder})
    target_compile_options(${name} PRIVATE -ffunction-sections -fdata-sections)
  else()
    linnet_add_fetched(${arg_UNPARSED_ARGUMENTS})
  endif()
  target_link_libraries(linnet_${name} INTERFACE ${name})
endfunction()

if(NOT EMSCRIPTEN)
  find_package(Threads REQUIRED)
endif()

include(FlatBuffers)

if(LINNET_CPUINFO)
  linnet_dependency(cpuinfo cpuinfo.h pytorch/cpuinfo 082deffc80ce517f81dc2f3aebe6ba671fcd09c9 LIBRARY
                    CPUINFO_BUILD_TOOLS=OFF CPUINFO_BUILD_UNIT_TESTS=OFF CPUINFO_BUILD_MOCK_TESTS=OFF
                    CPUINFO_BUILD_BENCHMARKS=OFF CPUINFO_LOG_LEVEL=none)
endif()
if(LINNET_PTHREADPOOL)
  # Apple's default, dispatch_apply, need not run all items at once, so workers that wait for each other would hang.
  set(back_end "")
  if(APPLE)
    set(back_end PTHREADPOOL_SYNC_PRIMITIVE=condvar)
  endif()
  linnet_dependency(pthreadpool pthreadpool.h Maratyszcza/pthreadpool 1787867f6183f056420e532eec640cba25efafea LIBRARY
                    USES_FXDIV PTHREADPOOL_BUILD_TESTS=OFF PTHREADPOOL_BUILD_BENCHMARKS=OFF ${back_end})
endif()
if(LINNET_LIBYUV)
  # Its own build exports no include folder, and writes CPack's files into ours.
  linnet_dependency(yuv libyuv.h lemenkov/libyuv b2528b0be934de1918e20c85fc170d809eeb49ab LIBRARY LITTLE_USED
                    SOURCES source/*.cc)
endif()
if(LINNET_XNNPACK)
  linnet_dependency(XNNPACK xnnpack.h google/XNNPACK ae108ef49aa5623b896fc93d4298c49d1750d9ba LIBRARY
                    USES_FXDIV XNNPACK_BUILD_TESTS=OFF XNNPACK_BUILD_BENCHMARKS=OFF)
endif()

if(LINNET_FARMHASH)
  linnet_dependency(farmhash farmhash.h google/farmhash 0d859a811870d10f53a594927d0d0b97573ad06d LIBRARY LITTLE_USED
                    SOURCES src/farmhash.cc)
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
    linnet_fetch(protobuf protocolbuffers/protobuf f0dc78d7e6e331b8c6bb2d5283e06aa26883ca7c)
    linnet_add_fetched(protobuf_BUILD_TESTS=OFF protobuf_INSTALL=OFF protobuf_WITH_ZLIB=OFF)
  endif()
endif()

if(LINNET_TOOLS)
  linnet_dependency(CLI11 CLI/CLI.hpp CLIUtils/CLI11 70f8072f9dd2292fd0b9f9e5f58e279f60483ed3)
endif()
if(LINNET_TOOLS OR LINNET_CONVERTER)
  linnet_dependency(json nlohmann/json.hpp nlohmann/json bc889afb4c5bf1c0d8ee29ef35eaaf4c8bef8a5d)
endif()
if((LINNET_TOOLS AND LINNET_CONVERTER) OR LINNET_EXAMPLES)
  linnet_dependency(stb stb_image_resize.h nothings/stb 8b5f1f37b5b75829fc72d38e7b5d4bcbf8a26d55)
endif()
if(LINNET_CONVERTER)
  linnet_dependency(zip zip.h nih-at/libzip 66e496489bdae81bfda8b0088172871d8fda0032 LIBRARY BUILD_TOOLS=OFF
                    BUILD_REGRESS=OFF BUILD_EXAMPLES=OFF BUILD_DOC=OFF LIBZIP_DO_INSTALL=OFF)
  linnet_dependency(utf8proc utf8proc.h JuliaStrings/utf8proc 1cb28a66ca79a0845e99433fd1056257456cef8b LIBRARY
                    UTF8PROC_INSTALL=OFF)
endif()
if(LINNET_TESTS)
  linnet_dependency(Catch2 catch2/catch.hpp catchorg/Catch2 182c910b4b63ff587a3440e08f84f70497e49a81)
endif()
