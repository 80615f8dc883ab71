set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
  find_program(CCACHE ccache)
  if(CCACHE)
    # Relative paths let two checkouts share one cache.
    set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
  endif()
endif()

set(EXAMPLED_SANITIZE "" CACHE STRING "Sanitizers: address (with undefined behaviour) or thread")
if(EXAMPLED_SANITIZE STREQUAL "address")
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  # AddressSanitizer misses an index that leaves a view but not the buffer behind it.
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
elseif(EXAMPLED_SANITIZE STREQUAL "thread")
  set(sanitizers -fsanitize=thread)
elseif(EXAMPLED_SANITIZE)
  message(FATAL_ERROR "EXAMPLED_SANITIZE is '${EXAMPLED_SANITIZE}'; it can be address or thread")
endif()
if(EXAMPLED_SANITIZE)
  add_compile_options(${sanitizers} -O1 -fno-omit-frame-pointer
    $<IF:$<CXX_COMPILER_ID:Clang>,-gline-tables-only,-g1>)
  add_link_options(${sanitizers})
  # Most of a file's time goes to library headers, so here files are compiled, and linted, by the
  # dozen. A library's files must therefore not use one private name for two things.
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)
endif()

# The options that let libFuzzer see into a parser. Programs without libFuzzer still link and run,
# so one tree serves the tests and the fuzzers.
if(EXAMPLED_SANITIZE STREQUAL "address" AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  set(EXAMPLED_FUZZ_COVERAGE -fsanitize=fuzzer-no-link)
endif()

# GCC takes each file of a unity build for a header, in which private types would be a mistake.
if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options(-Wno-subobject-linkage)
endif()

add_link_options(LINKER:--as-needed)

# Files may pass 2 GiB, and dates 2038. No public header has a type that these change.
if(CMAKE_SIZEOF_VOID_P EQUAL 4)
  add_compile_definitions(_FILE_OFFSET_BITS=64 _TIME_BITS=64)
endif()

# GCC 12 reports missing initializers for every designated one, and overlaps in std::string's +. On
# 32-bit ARM, it notes every call that GCC 7 changed.
set(EXAMPLED_WARNINGS -Wall -Wextra -Wno-missing-field-initializers
  "$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-psabi>" $<$<BOOL:${EXAMPLED_WERROR}>:-Werror>)
