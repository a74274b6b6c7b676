# What `cmake --install` copies. A wheel's contents are in bindings/python.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS linnet linnet_static)
install(DIRECTORY runtime/include/linnet TYPE INCLUDE)
install(FILES nnacl/custom_register.h nnacl/infer_register.h nnacl/op_base.h nnacl/tensor_c.h ${LINNET_GENERATED_DIR}/include/nnacl/enums.h
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/nnacl)
install(FILES LICENSE NOTICE TYPE DOC)
foreach(program linnet_cli benchmark_model)
  if(TARGET ${program})
    install(TARGETS ${program})
  endif()
endforeach()

# What the static library leaves to the application's link, dependents first. Those that were built here go along.
set(static_needs "")
foreach(name XNNPACK pthreadpool cpuinfo clog farmhash)
  string(TOUPPER ${name} upper)
  if(TARGET ${name})
    install(FILES $<TARGET_FILE:${name}> DESTINATION ${CMAKE_INSTALL_LIBDIR}/linnet)
    list(APPEND static_needs "\${linnet_libraries}/linnet/lib${name}.a")
  elseif(TARGET linnet_${name})
    list(APPEND static_needs ${${upper}_LIBRARY})
  endif()
endforeach()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Linnet)
configure_package_config_file(cmake/LinnetConfig.cmake.in LinnetConfig.cmake INSTALL_DESTINATION ${package_dir}
                              PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(LinnetConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/LinnetConfig.cmake ${PROJECT_BINARY_DIR}/LinnetConfigVersion.cmake
        DESTINATION ${package_dir})
