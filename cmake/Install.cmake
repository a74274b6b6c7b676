# What `cmake --install` copies. A wheel's contents are in bindings/python.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS linnet linnet_static linnet_text linnet_text_static)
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
foreach(name XNNPACK pthreadpool cpuinfo clog farmhash yuv)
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

# pkg-config has linnet, and linnet-static, since -llinnet takes the shared library wherever both are.
file(RELATIVE_PATH to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
set(implied ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(REMOVE_ITEM implied ${CMAKE_C_IMPLICIT_LINK_LIBRARIES})
list(APPEND implied ${CMAKE_DL_LIBS})
list(TRANSFORM implied PREPEND -l REGEX "^[^-/]")
string(JOIN " " private_libraries ${static_needs} ${implied} ${CMAKE_THREAD_LIBS_INIT})
string(REPLACE "{linnet_libraries}" "{libdir}" private_libraries "${private_libraries}")
function(linnet_pkg_config name libraries private_libraries)
  configure_file(cmake/linnet.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
linnet_pkg_config(linnet "-L\${libdir} -llinnet" "${private_libraries}")
linnet_pkg_config(linnet-text "-L\${libdir} -llinnet_text -llinnet" "${private_libraries}")
linnet_pkg_config(linnet-static "\${libdir}/liblinnet.a ${private_libraries}" "")
