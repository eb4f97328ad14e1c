cmake_minimum_required(VERSION 3.22)
project(clyoke VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Runs an OpenCL kernel over a file on every GPU and CPU at once")

option(CLYOKE_PROGRAM "Build the program as well as the library" ${PROJECT_IS_TOP_LEVEL})
option(CLYOKE_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(CLYOKE_FUZZ "Instrument the parsers for libFuzzer, which needs Clang" OFF)
option(CLYOKE_WERROR "Treat warnings as errors" OFF)
set(CLYOKE_COMPILER "" CACHE FILEPATH "A clyoke-compiler built from the same source, to use as it is")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(third_party/dependencies.cmake)
include(cmake/arrow.cmake)
include(cmake/targets.cmake)
add_subdirectory(src)
if(PROJECT_IS_TOP_LEVEL AND CLYOKE_PROGRAM)
  include(cmake/package.cmake)
endif()

if(CLYOKE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
