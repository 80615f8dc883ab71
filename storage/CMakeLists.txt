exampled_layer(storage PUBLIC exampled::proto PRIVATE absl::btree absl::cleanup SQLite::SQLite3)
