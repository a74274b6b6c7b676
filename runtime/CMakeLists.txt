linnet_sources(sources *.cc)
if(NOT LINNET_XNNPACK)
  list(FILTER sources EXCLUDE REGEX "/xnnpack/[^/]*$")
endif()
if(NOT LINNET_TRAINING)
  list(FILTER sources EXCLUDE REGEX "/training/[^/]*$")
endif()
list(FILTER sources EXCLUDE REGEX "/(native/float16|extras/text)/[^/]*$")
# What runs once for a model or a call, or only around the kernels of a training step, is compiled for size.
set(cold ${sources})
set(cold_folders "/runtime/(api|model|training)/[^/]*$")
list(FILTER cold INCLUDE REGEX ${cold_folders})
list(FILTER sources EXCLUDE REGEX ${cold_folders})
set(libraries ${CMAKE_DL_LIBS})
foreach(library linnet_XNNPACK linnet_cpuinfo linnet_pthreadpool linnet_farmhash linnet_yuv Threads::Threads)
  if(TARGET ${library})
    list(APPEND libraries ${library})
  endif()
endforeach()
linnet_layer(linnet_runtime SOURCES ${sources} USES linnet_base linnet_schema linnet_nnacl ${libraries})
linnet_compile_again(linnet_runtime cold OPTIONS $<$<NOT:$<CONFIG:Debug>>:-Os> SOURCES ${cold})
if(LINNET_FLOAT16)
  set(native ${CMAKE_CURRENT_SOURCE_DIR}/providers/native)
  linnet_sources(generic ${native}/conv/*.cc ${native}/ops/*.cc ${native}/float16/*.cc)
  linnet_compile_again(linnet_runtime float16 OPTIONS -DNATIVE_FLOAT16 SOURCES ${generic} ${native}/geometry.cc
                       ${native}/grid.cc ${native}/driven.cc ${native}/epilogue.cc ${native}/gemm/matmul.cc ${native}/attention/attention.cc)
endif()
configure_file(libraries.h.in ${LINNET_GENERATED_DIR}/private/runtime/libraries.h)
target_include_directories(linnet_runtime PUBLIC include ${LINNET_GENERATED_DIR}/private)
add_subdirectory(extras/text)
if(EMSCRIPTEN)
  add_library(Linnet::static ALIAS linnet_runtime)
  return()
endif()

# What users of either library include: the API, and nnacl's C headers.
set(public_includes ${CMAKE_CURRENT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/layers/nnacl ${LINNET_GENERATED_DIR}/include)

add_library(linnet SHARED)
target_link_libraries(linnet PRIVATE linnet_runtime)
target_link_options(linnet PRIVATE $<$<CONFIG:MinSizeRel>:-s>)
target_include_directories(linnet INTERFACE ${public_includes})
set_target_properties(linnet PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINKER_LANGUAGE CXX)
if(NOT APPLE AND NOT WIN32)
  target_link_options(linnet PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endif()

# A static link takes only the objects that something refers to, and nothing refers to a constructor. So the archive
# holds a single object, and nobody needs --whole-archive.
set(objects $<TARGET_OBJECTS:linnet_base> $<TARGET_OBJECTS:linnet_schema> $<TARGET_OBJECTS:linnet_nnacl> $<TARGET_OBJECTS:linnet_runtime>)
separate_arguments(target_flags NATIVE_COMMAND "${CMAKE_CXX_COMPILER_ARG1}")
if(CMAKE_CXX_COMPILER_TARGET)
  list(APPEND target_flags --target=${CMAKE_CXX_COMPILER_TARGET})
endif()
if(APPLE)
  foreach(architecture IN LISTS CMAKE_OSX_ARCHITECTURES)
    list(APPEND target_flags -arch ${architecture})
  endforeach()
  if(CMAKE_OSX_SYSROOT)
    list(APPEND target_flags -isysroot ${CMAKE_OSX_SYSROOT})
  endif()
  # Otherwise the object takes the SDK's version as its minimum.
  if(CMAKE_OSX_DEPLOYMENT_TARGET)
    list(APPEND target_flags ${CMAKE_CXX_OSX_DEPLOYMENT_TARGET_FLAG}${CMAKE_OSX_DEPLOYMENT_TARGET})
  endif()
endif()
# On Windows a command holds 8,191 characters. Xcode completes the objects' paths only within a command.
set(object_arguments ${objects})
if(NOT XCODE)
  file(GENERATE OUTPUT objects-$<CONFIG>.rsp CONTENT "\"$<JOIN:${objects},\"\n\">\"\n")
  set(object_arguments @objects-$<CONFIG>.rsp)
endif()
add_custom_command(
  OUTPUT linnet.o
  COMMAND ${CMAKE_CXX_COMPILER} ${target_flags} ${LINNET_NO_LTO} -r -nostdlib -o linnet.o ${object_arguments}
  DEPENDS linnet_base linnet_schema linnet_nnacl linnet_runtime ${objects}
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(linnet_static STATIC ${CMAKE_CURRENT_BINARY_DIR}/linnet.o)
# CMake cannot see that the object is C++, so a program in C is told of the libraries that C++ implies.
target_link_libraries(linnet_static PRIVATE ${libraries} "$<$<LINK_LANGUAGE:C>:${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES}>")
target_include_directories(linnet_static INTERFACE ${public_includes})
set_target_properties(linnet_static PROPERTIES OUTPUT_NAME linnet LINKER_LANGUAGE CXX)

# The names that find_package(Linnet) gives.
add_library(Linnet::linnet ALIAS linnet)
add_library(Linnet::static ALIAS linnet_static)
