# What a program that links the client library needs. Installed beside the package's config.
find_package(Threads REQUIRED)
# From version 22, only protobuf's own configuration knows which parts of Abseil it needs. Older
# versions are often installed without one.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf MODULE REQUIRED)
endif()
find_package(absl REQUIRED)
find_package(fmt REQUIRED)
find_package(ZLIB REQUIRED)
