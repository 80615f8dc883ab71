exampled_program(test_worker test_worker.cc acts.cc LINK exampled::client SQLite::SQLite3)
exampled_program(without_calls without_calls.cc LINK PkgConfig::libseccomp)

add_library(failing_disk MODULE failing_disk.cc ../faults/disk.cc)
exampled_configure(failing_disk)
target_link_libraries(failing_disk PRIVATE SQLite::SQLite3)
set_target_properties(failing_disk PROPERTIES PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
