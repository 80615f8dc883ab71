exampled_layer(storage PUBLIC exampled::proto PRIVATE absl::btree absl::flat_hash_map SQLite::SQLite3)
