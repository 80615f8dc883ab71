exampled_layer(base
  PUBLIC absl::status absl::statusor absl::strings fmt::fmt
  PRIVATE absl::time protobuf::libprotobuf)
# From version 22, protobuf validates UTF-8 and logs through other libraries.
if(Protobuf_VERSION VERSION_GREATER_EQUAL 4.22)
  target_link_libraries(exampled_base PRIVATE utf8_range::utf8_validity absl::log_globals)
endif()
