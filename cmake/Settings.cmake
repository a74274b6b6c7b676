# Compiler settings that every Linnet target shares.

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# The microkernels unroll their own loops. Elsewhere -O3 only costs size and build time.
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # With a base directory, checkouts in different places share their cache entries. In depend mode a miss does not run the
  # preprocessor a second time.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_DEPEND=1
                                  ${CCACHE_PROGRAM})
  set(CMAKE_C_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()

# Designated initialisers leave fields out on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-psabi -ffunction-sections -fdata-sections)
# A parent project may ask for fast maths, which would drop the tests for NaN and the sums that round.
add_compile_options(-fno-fast-math)
if(LINNET_WERROR)
  add_compile_options(-Werror)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # g++ would spend a tenth of its time collecting garbage, in heaps that are far below this size in kilobytes.
  add_compile_options(--param=ggc-min-heapsize=655360)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict) # g++ 12 reports an overlap inside std::string's operator+ (GCC bug 105329).
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_BUILD_TYPE STREQUAL MinSizeRel)
  # The objects hold plain code too, for the static library.
  add_compile_options(-flto -ffat-lto-objects)
  add_link_options(-flto -flto-partition=one)
  set(LINNET_NO_LTO -fno-lto)
endif()
if(APPLE)
  add_link_options(LINKER:-dead_strip)
elseif(EMSCRIPTEN)
  add_compile_options(-fwasm-exceptions -sSUPPORT_LONGJMP=wasm)
  set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
elseif(WIN32)
  add_link_options(LINKER:--gc-sections)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    add_compile_options(-Wa,-muse-unaligned-vector-move) # It does not align the stack for AVX (GCC bug 54412).
  endif()
else()
  # Android 15 has pages of 16 KB.
  add_link_options(LINKER:--gc-sections LINKER:--as-needed LINKER:-z,max-page-size=16384)
  add_compile_definitions(_FILE_OFFSET_BITS=64)
endif()

if(LINNET_COVERAGE)
  add_link_options(--coverage)
endif()

# linnet_sources(<variable> <pattern>...) lists the matching files, in subfolders too, so that a new file needs no edit.
# Those of one folder are compiled as one unit.
function(linnet_sources variable)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${ARGN})
  foreach(file IN LISTS files)
    cmake_path(GET file PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} unit)
    set_source_files_properties(${file} PROPERTIES UNITY_GROUP ${unit})
  endforeach()
  set(${variable} ${files} PARENT_SCOPE)
endfunction()

# linnet_compile_by_folder(<target>...) parses the headers and instantiates their templates once for each folder, and not
# for each file, which was most of the build's time. So a name that is local to a file must be unique in its folder.
function(linnet_compile_by_folder)
  set_target_properties(${ARGN} PROPERTIES UNITY_BUILD ${LINNET_UNITY_BUILD} UNITY_BUILD_MODE GROUP)
endfunction()

# linnet_compile_again(<target> <name> SOURCES <file>... OPTIONS <option>...) adds sources to a target under other options,
# as for another instruction set or element. The units that include them go into the folder <name>.
function(linnet_compile_again target folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;OPTIONS")
  set(names "")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    cmake_path(REMOVE_EXTENSION source OUTPUT_VARIABLE name)
    if(LINNET_UNITY_BUILD)
      cmake_path(GET source PARENT_PATH name)
    endif()
    string(MAKE_C_IDENTIFIER ${name} name)
    list(APPEND names ${name})
    string(APPEND includes_${name} "#include \"${source}\"\n")
  endforeach()
  list(REMOVE_DUPLICATES names)
  foreach(name IN LISTS names)
    set(unit ${CMAKE_CURRENT_BINARY_DIR}/${folder}/${name}.cc)
    file(CONFIGURE OUTPUT ${unit} CONTENT "${includes_${name}}")
    target_sources(${target} PRIVATE ${unit})
    set_source_files_properties(${unit} PROPERTIES COMPILE_OPTIONS "${arg_OPTIONS}")
  endforeach()
endfunction()

# Makes this folder's headers appear in another. On Windows a symbolic link needs special rights, and without them each
# header gets a file that includes it.
function(linnet_mirror_headers mirror)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${mirror} SYMBOLIC RESULT failed)
  if(NOT failed OR IS_SYMLINK ${mirror})
    return()
  endif()
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.h *.inc)
  foreach(header IN LISTS headers)
    file(CONFIGURE OUTPUT ${mirror}/${header} CONTENT "#include \"${CMAKE_CURRENT_SOURCE_DIR}/${header}\"\n")
  endforeach()
endfunction()

# linnet_layer(<target> SOURCES <file>... [USES <target>...]) makes the object library of one layer.
# Operators and kernels register themselves from constructors, which a static library would drop, so whatever links
# <target> gets all of its objects. It sees the headers of its own folder and of the layers that it uses, and no others.
function(linnet_layer target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  set(include_root ${PROJECT_BINARY_DIR}/layers/${folder})
  file(MAKE_DIRECTORY ${include_root})
  linnet_mirror_headers(${include_root}/${folder})
  add_library(${target} OBJECT ${arg_SOURCES})
  linnet_compile_by_folder(${target})
  target_include_directories(${target} PUBLIC ${include_root})
  target_link_libraries(${target} PUBLIC ${arg_USES})
  target_sources(${target} INTERFACE $<TARGET_OBJECTS:${target}>)
  if(LINNET_COVERAGE AND folder MATCHES "^(base|schema|nnacl|runtime)$")
    # Atomic counters would be slow. Without -fno-ivopts, g++ ends loops by a counter, which other threads change.
    target_compile_options(${target} PRIVATE --coverage -fprofile-update=single -fno-ivopts -Wno-error)
  endif()
endfunction()
