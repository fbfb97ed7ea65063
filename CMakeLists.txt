cmake_minimum_required(VERSION 3.20...4.0)
project(steinbound LANGUAGES CXX)

option(STEINBOUND_WERROR "Treat compiler warnings as errors" OFF)
option(STEINBOUND_JOIN_BINDINGS "Compile the bindings as one: a faster build, but slower rebuilds" ON)
set(STEINBOUND_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Link-time optimisation could move code between objects built for different instruction sets.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)
include(cmake/Xsimd.cmake)

add_library(settings INTERFACE)
target_include_directories(settings INTERFACE cpp)
# Compensated sums rely on each rounding happening as written, so the compiler may not fuse.
target_compile_options(settings INTERFACE -Wall -Wextra -Wshadow -ffp-contract=off -fno-math-errno)
if(STEINBOUND_WERROR)
  target_compile_options(settings INTERFACE -Werror)
endif()
if(STEINBOUND_SANITIZE)
  target_compile_options(settings INTERFACE -fsanitize=${STEINBOUND_SANITIZE} -fno-sanitize-recover=all)
  target_link_options(settings INTERFACE -fsanitize=${STEINBOUND_SANITIZE})
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cpp/*.cpp)
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS cpp/*.simd.cpp)
list(REMOVE_ITEM sources ${kernels})

pybind11_add_module(_core MODULE NO_EXTRAS ${sources})
target_link_libraries(_core PRIVATE settings Threads::Threads)
# Most of a bindings file's compile time is pybind11's own, so they are compiled as one, each in its
# own namespace.
file(GLOB bindings CONFIGURE_DEPENDS cpp/bindings/*.cpp)
set_source_files_properties(${bindings} PROPERTIES UNITY_GROUP bindings)
set_target_properties(_core PROPERTIES UNITY_BUILD ${STEINBOUND_JOIN_BINDINGS} UNITY_BUILD_MODE GROUP)
install(TARGETS _core LIBRARY DESTINATION steinbound)

# Compiles every *.simd.cpp once more, for one instruction set. The linker keeps the first copy of
# an inline function that it meets, so call this from the oldest instruction set to the newest:
# a copy can then only be replaced by one that older processors run too.
function(add_instruction_set name)
  add_library(kernels_${name} OBJECT ${kernels})
  target_compile_definitions(kernels_${name} PRIVATE STEINBOUND_ISA=${name})
  target_compile_options(kernels_${name} PRIVATE ${ARGN})
  if(STEINBOUND_SANITIZE MATCHES "address")
    # This one check would put every inlined vector on the stack, for ten times the compile time.
    target_compile_options(kernels_${name} PRIVATE -fno-sanitize-address-use-after-scope)
  endif()
  target_link_libraries(kernels_${name} PRIVATE settings xsimd)
  target_link_libraries(_core PRIVATE $<TARGET_OBJECTS:kernels_${name}>)
  add_dependencies(_core kernels_${name})
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_instruction_set(sse2)
  add_instruction_set(avx2 -mavx2 -mfma)
  add_instruction_set(avx512 -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl -mfma
                      -mprefer-vector-width=512)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 warns about the deliberately undefined operands in its own AVX-512 headers.
    target_compile_options(kernels_avx512 PRIVATE "SHELL:-Wno-uninitialized -Wno-maybe-uninitialized")
  endif()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  add_instruction_set(neon)
  # GCC notes each std::pair<double, double> argument, whose convention changed in version 10.
  target_compile_options(settings INTERFACE $<$<CXX_COMPILER_ID:GNU>:-Wno-psabi>)
else()
  message(FATAL_ERROR "steinbound needs an x86-64 or AArch64 processor, not ${CMAKE_SYSTEM_PROCESSOR}")
endif()
