# liblinnet_jni, which holds the whole runtime, and linnet.jar. On Android, Gradle compiles the classes.
linnet_sources(sources src/main/cpp/*.cc)
add_library(linnet_jni SHARED ${sources})
target_link_libraries(linnet_jni PRIVATE Linnet::static)
if(NOT ANDROID)
  find_package(JNI REQUIRED COMPONENTS JVM)
  find_package(Java REQUIRED COMPONENTS Development)
  include(UseJava)
  target_link_libraries(linnet_jni PRIVATE JNI::JNI)
  linnet_sources(classes src/main/java/ai/linnet/*.java)
  # Android has Java 8's library.
  set(CMAKE_JAVA_COMPILE_FLAGS --release 8 -Xlint:all,-options)
  add_jar(linnet_jar ${classes} OUTPUT_NAME linnet OUTPUT_DIR ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
endif()
