# What a wheel needs beyond the contents that bindings/python installs.

if(LINUX AND CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  # A wheel must load on any kernel, and those of some Arm servers have pages of 64 KB.
  set_property(TARGET linnet_python linnet_cli benchmark_model APPEND PROPERTY LINK_OPTIONS LINKER:-z,max-page-size=65536)
endif()

if(CMAKE_CROSSCOMPILING)
  # Debian's pyconfig.h includes that of the architecture, by a path from /usr/include.
  target_include_directories(nanobind-static SYSTEM PRIVATE ${Python_INCLUDE_DIR}/..)
endif()

# The licences of the Debian packages whose code scripts/wheel puts into it.
foreach(package libbz2-1.0 libcli11-dev libcpuinfo-dev libfarmhash-dev libflatbuffers-dev libjpeg62-turbo libprotobuf-dev
                libpthreadpool-dev libssl3 libstb-dev libutf8proc-dev libxnnpack-dev libyuv-dev libzip-dev nlohmann-json3-dev)
  find_file(licence_of_${package} copyright PATHS /usr/share/doc/${package} NO_DEFAULT_PATH NO_CACHE)
  if(licence_of_${package})
    file(REAL_PATH ${licence_of_${package}} text)
    install(FILES ${text} DESTINATION ${SKBUILD_METADATA_DIR}/licenses/debian RENAME ${package} COMPONENT wheel)
  endif()
endforeach()
file(GLOB text ${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE)
install(FILES ${text} DESTINATION ${SKBUILD_METADATA_DIR}/licenses/nanobind COMPONENT wheel)
