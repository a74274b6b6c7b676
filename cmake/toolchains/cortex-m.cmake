# Bare programs for qemu's Cortex-M boards, which reach the host's files and terminal by semihosting.
#   cmake --toolchain cortex-m.cmake -DCPU=cortex-m3|cortex-m4|cortex-m7|cortex-m55
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR arm)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_CXX_COMPILER arm-none-eabi-g++)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CPU)

set(float_abi hard)
if(CPU STREQUAL cortex-m3)
  set(float_abi soft)
endif()
# The AN547 has 512 KB each of flash and RAM at these addresses, and the MPS2 boards 4 MB.
set(memory 0x400000)
if(CPU STREQUAL cortex-m55)
  set(memory 0x80000)
endif()
set(CMAKE_C_FLAGS_INIT "-mcpu=${CPU} -mfloat-abi=${float_abi} --specs=picolibc.specs")
set(CMAKE_CXX_FLAGS_INIT ${CMAKE_C_FLAGS_INIT})
set(CMAKE_EXE_LINKER_FLAGS_INIT "--oslib=semihost --crt0=semihost -Wl,--defsym=__flash=0,--defsym=__flash_size=${memory}")
string(APPEND CMAKE_EXE_LINKER_FLAGS_INIT ",--defsym=__ram=0x20000000,--defsym=__ram_size=${memory},--defsym=__stack_size=8192")
