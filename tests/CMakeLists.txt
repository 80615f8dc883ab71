find_package(Catch2 REQUIRED)
include(Catch)

add_subdirectory(fuzz)

# Tests are many and short: they compile in half the time unoptimized.
add_compile_options(-O0 -U_FORTIFY_SOURCE)

file(GLOB support CONFIGURE_DEPENDS support/*.cc)
add_library(test_support STATIC ${support})
set_source_files_properties(support/main.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
exampled_configure(test_support)
target_link_libraries(test_support PUBLIC Catch2::Catch2 exampled::client exampled::ipc)
target_compile_definitions(test_support PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  PUBLIC EXAMPLED_SANITIZED=$<BOOL:${EXAMPLED_SANITIZE}>
    EXAMPLED_THREAD_SANITIZED=$<STREQUAL:${EXAMPLED_SANITIZE},thread>)

# Everything that the C++ tests run.
add_custom_target(tests)
add_dependencies(tests exampled examplectl)

# Emulation makes a test about ten times as slow.
set(timeout 300)
if(CMAKE_CROSSCOMPILING)
  set(timeout 1800)
endif()

# Makes FOLDER_test of a folder's sources, and a CTest test of each of its cases.
function(exampled_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  exampled_program(${folder}_test ${sources} LINK test_support ${ARGN})
  add_dependencies(tests ${folder}_test)
  catch_discover_tests(${folder}_test TEST_PREFIX "${folder}: "
    PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED:" TIMEOUT ${timeout})
endfunction()

exampled_tests(base)
exampled_tests(formats exampled::analysis exampled::tables ZLIB::ZLIB)
exampled_tests(storage exampled::storage)
exampled_tests(faults exampled::storage SQLite::SQLite3)
exampled_tests(ipc exampled::ipc_server)
exampled_tests(daemon exampled::daemon)
exampled_tests(client)
exampled_tests(cli)

add_subdirectory(programs)
target_link_libraries(daemon_test PRIVATE SQLite::SQLite3 PkgConfig::libzstd)
add_dependencies(daemon_test test_worker without_calls)
add_dependencies(faults_test failing_disk)
add_dependencies(client_test test_worker example_next_word_worker)

exampled_program(conformance_driver conformance/drivers/driver.cc LINK exampled::client)
