# One of Debian's cross compilers for Linux, by its `triple`. Programs run under `qemu`.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_C_COMPILER ${triple}-gcc)
set(CMAKE_CXX_COMPILER ${triple}-g++)
include(${CMAKE_CURRENT_LIST_DIR}/sysroot.cmake)
set(libraries ${sysroots}/${LINNET_SYSROOT}/usr/lib/${triple})
# Those libraries need one another, and find each other only with this.
set(CMAKE_EXE_LINKER_FLAGS_INIT "-Wl,--disable-new-dtags,-rpath,${libraries}")
set(CMAKE_CROSSCOMPILING_EMULATOR ${qemu} -L /usr/${triple})
