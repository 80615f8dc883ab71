# What the client library needs.
exampled_layer(formats FOLDERS io tfrecord example json tensor events
  PUBLIC exampled::proto PRIVATE ZLIB::ZLIB absl::flat_hash_map absl::flat_hash_set absl::time)
target_include_directories(exampled_formats SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})

# What only the daemon and the command line need.
if(EXAMPLED_PROGRAMS)
  exampled_layer(analysis FOLDERS filter statistics saved_model
    PUBLIC exampled::formats PRIVATE absl::flat_hash_map absl::flat_hash_set)
  # What only the command line needs.
  exampled_layer(tables FOLDERS table
    PUBLIC exampled::formats PRIVATE ${CSV_LIBRARY} PkgConfig::libzstd absl::time)
  # An import calls from file to file for every cell, so it gains from inlining across them.
  set_target_properties(exampled_tables PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(exampled_tables SYSTEM PRIVATE ${CSV_INCLUDE_DIR})
endif()
