# CLinnet.framework for one SDK and architecture: the runtime and the text library behind their C APIs.
# scripts/package/apple merges several into an XCFramework.

# It is dynamic, so that it carries its privacy manifest, and its copies of cpuinfo, pthreadpool and libyuv cannot clash
# with those of another library in the app.
set(bundle ${PROJECT_BINARY_DIR}/CLinnet.framework)
if(IOS)
  set(contents CLinnet.framework)
  set(resources ${bundle})
  set(minimum_version_key MinimumOSVersion)
  set(platform iPhoneOS)
  if(CMAKE_OSX_SYSROOT MATCHES "[Ss]imulator[^/]*$")
    set(platform iPhoneSimulator)
  endif()
else()
  set(contents CLinnet.framework/Versions/A)
  set(resources ${PROJECT_BINARY_DIR}/${contents}/Resources)
  set(minimum_version_key LSMinimumSystemVersion)
  set(platform MacOSX)
  file(MAKE_DIRECTORY ${resources})
  file(CREATE_LINK A ${bundle}/Versions/Current SYMBOLIC)
  foreach(name CLinnet Headers Modules Resources)
    file(CREATE_LINK Versions/Current/${name} ${bundle}/${name} SYMBOLIC)
  endforeach()
endif()
set(folder ${PROJECT_BINARY_DIR}/${contents})

add_library(linnet_framework SHARED $<TARGET_OBJECTS:linnet_text_objects>)
target_link_libraries(linnet_framework PRIVATE linnet_runtime)
target_link_options(linnet_framework PRIVATE LINKER:-exported_symbol,_linnet_* LINKER:-application_extension)
set_target_properties(linnet_framework PROPERTIES
                      OUTPUT_NAME CLinnet PREFIX "" SUFFIX "" LIBRARY_OUTPUT_DIRECTORY ${folder} LINKER_LANGUAGE CXX
                      INSTALL_NAME_DIR @rpath/${contents} BUILD_WITH_INSTALL_NAME_DIR ON)

configure_file(framework/Info.plist.in ${resources}/Info.plist @ONLY)
configure_file(framework/PrivacyInfo.xcprivacy ${resources} COPYONLY)
configure_file(framework/module.modulemap ${folder}/Modules/module.modulemap COPYONLY)

# A framework's headers find one another by its name.
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/runtime/include/linnet/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
foreach(header IN LISTS headers)
  cmake_path(GET header FILENAME name)
  file(READ ${header} text)
  string(REGEX REPLACE "#include \"linnet/([^\"]*)\"" "#include <CLinnet/\\1>" text "${text}")
  file(WRITE ${folder}/Headers/${name} "${text}")
endforeach()
