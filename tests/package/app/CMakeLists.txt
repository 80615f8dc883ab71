# A user's project. It fetches the library from REPOSITORY if that is set, and otherwise finds it.
cmake_minimum_required(VERSION 3.22)
project(app CXX)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(exampled GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(exampled)
else()
  find_package(exampled REQUIRED)
endif()

add_executable(app quickstart.cc)
target_link_libraries(app PRIVATE exampled::client)

# Links all of the client, not just what this program calls, to show that nothing is missing.
target_link_options(app PRIVATE
  LINKER:--whole-archive $<TARGET_FILE:exampled::client> LINKER:--no-whole-archive)
