# Any compiler can build these, which lets the linters see them. Only libFuzzer can run them.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(fuzz_targets OBJECT EXCLUDE_FROM_ALL ${sources} ../support/files.cc)
# Each target has the same private names.
set_target_properties(fuzz_targets PROPERTIES UNITY_BUILD OFF)
exampled_configure(fuzz_targets)
target_link_libraries(fuzz_targets PUBLIC exampled::daemon exampled::tables ZLIB::ZLIB)
target_compile_definitions(fuzz_targets PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
if(NOT EXAMPLED_FUZZ_COVERAGE)
  return()
endif()

# Only the parsers pay for coverage. Much of them is inline, so the targets need it too.
foreach(target exampled_base exampled_proto exampled_formats exampled_analysis exampled_tables
    exampled_ipc fuzz_targets)
  target_compile_options(${target} PRIVATE ${EXAMPLED_FUZZ_COVERAGE})
endforeach()
set_source_files_properties(
  ${PROJECT_SOURCE_DIR}/storage/read/resume_point.cc ${PROJECT_SOURCE_DIR}/storage/read/read_spec.cc
  ${PROJECT_SOURCE_DIR}/daemon/workers/worker_stream.cc
  TARGET_DIRECTORY exampled_storage exampled_daemon
  PROPERTIES COMPILE_OPTIONS ${EXAMPLED_FUZZ_COVERAGE})

add_executable(fuzz EXCLUDE_FROM_ALL)
target_link_libraries(fuzz PRIVATE fuzz_targets)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
