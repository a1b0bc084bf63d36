cmake_minimum_required(VERSION 3.20)
project(tlbo-nas VERSION 0.1.0 LANGUAGES C DESCRIPTION "Neural architecture search for small networks")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
option(NAS_WARNINGS_AS_ERRORS "Fail on a compiler warning" OFF)
option(NAS_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(NAS_TESTS "Build the tests and the benchmarks, where cmocka is found" ON)

include(cmake/Compiler.cmake)
include(cmake/Folders.cmake)
include(cmake/Dependencies.cmake)

foreach(folder base tlbo encoding run data nn oracle search cli)
  add_subdirectory(${folder})
endforeach()

if(NAS_TESTS AND CMOCKA_FOUND)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
