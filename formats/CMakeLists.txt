exampled_layer(formats PUBLIC exampled::proto PRIVATE ZLIB::ZLIB absl::flat_hash_map absl::flat_hash_set absl::time)
target_include_directories(exampled_formats SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
