cmake_minimum_required(VERSION 3.22)
project(exampled VERSION 0.2.0 LANGUAGES CXX
  DESCRIPTION "On-device training examples for trainers that get killed")

option(EXAMPLED_PROGRAMS "Build exampled and examplectl, not just the client library"
  ${PROJECT_IS_TOP_LEVEL})
option(EXAMPLED_DEVELOP "Also build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(EXAMPLED_WERROR "Treat compiler warnings as errors" OFF)

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Hardening.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Layer.cmake)

# From the bottom up: a layer links only layers that come before it.
set(layers base proto formats ipc client/cpp)
if(EXAMPLED_PROGRAMS)
  list(APPEND layers storage daemon cli)
endif()
foreach(layer ${layers})
  add_subdirectory(${layer})
endforeach()
include(cmake/Install.cmake)

if(EXAMPLED_DEVELOP AND EXAMPLED_PROGRAMS)
  enable_testing()
  add_subdirectory(bench)
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
