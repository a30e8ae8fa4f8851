# The peers that are written in C++, as libraries for benchmarks/ensembles to load. benchmarks/run builds this
# folder alone, once for each instruction set.
cmake_minimum_required(VERSION 3.25)
project(uq_peers LANGUAGES C CXX)

set(PEER_ARCH native CACHE STRING "The peers' -march")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -O3 -march=${PEER_ARCH} -fno-math-errno -fno-trapping-math -fno-plt)

list(APPEND CMAKE_PREFIX_PATH "${PROJECT_SOURCE_DIR}/../../build/packages/libboost1.81-dev/usr")  # See scripts/setup.
find_package(Boost 1.81 REQUIRED)
add_library(odeint_swingup MODULE odeint_swingup.cpp)
# Packing three states into vectors only lengthens each step.
target_compile_options(odeint_swingup PRIVATE -fno-tree-vectorize)
target_link_libraries(odeint_swingup PRIVATE Boost::headers)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_library(hide_avx512 MODULE hide_avx512.cpp)
endif()

if(SUNDIALS_ROOT)
  add_library(cvode_stiff MODULE cvode_stiff.cpp)
  # Fast math lets loops call glibc's vector sine and exponential. Only loops are vectorised, as above.
  target_compile_options(cvode_stiff PRIVATE -ffast-math -fopenmp-simd -fno-tree-slp-vectorize
                                             -fvisibility-inlines-hidden)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    target_compile_options(cvode_stiff PRIVATE -mprefer-vector-width=512)
  endif()
  target_include_directories(cvode_stiff SYSTEM PRIVATE "${SUNDIALS_ROOT}/include")
  foreach(part cvode sunlinsollapackdense core)
    find_library(SUNDIALS_${part} sundials_${part} PATHS "${SUNDIALS_ROOT}/lib" NO_DEFAULT_PATH REQUIRED)
    target_link_libraries(cvode_stiff PRIVATE "${SUNDIALS_${part}}")
  endforeach()
endif()
