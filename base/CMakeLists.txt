exampled_layer(base
  PUBLIC absl::status absl::statusor absl::strings fmt::fmt
  PRIVATE absl::time protobuf::libprotobuf PkgConfig::isal)
