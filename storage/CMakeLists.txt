exampled_layer(storage PUBLIC exampled::proto absl::flat_hash_map
  PRIVATE absl::btree absl::cleanup absl::int128 SQLite::SQLite3 PkgConfig::libxxhash PkgConfig::libzstd)
