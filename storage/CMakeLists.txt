exampled_layer(storage PUBLIC exampled::proto PRIVATE SQLite::SQLite3)
