# The package `linnet`: importable from build/python, and the contents of a wheel.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/linnet)
linnet_sources(sources src/*.cc)
nanobind_add_module(linnet_python NB_SUPPRESS_WARNINGS NOMINSIZE NOSTRIP ${sources})
linnet_compile_by_folder(linnet_python)
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD ${LINNET_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(linnet_python PRIVATE linnet_converter linnet_runtime linnet_text_objects Python::NumPy)
set_target_properties(linnet_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})

# Links, so that an edit needs no build.
linnet_sources(files linnet/*.py linnet/*.pyi linnet/py.typed)
foreach(file IN LISTS files)
  cmake_path(RELATIVE_PATH file BASE_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/linnet OUTPUT_VARIABLE name)
  cmake_path(GET name PARENT_PATH folder)
  file(MAKE_DIRECTORY ${package}/${folder})
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS linnet_python LIBRARY DESTINATION linnet COMPONENT wheel)
  install(TARGETS linnet_cli benchmark_model RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
endif()
