exampled_program(bench_layout layout.cc LINK SQLite::SQLite3 fmt::fmt)
