exampled_program(bench_layout layout.cc LINK SQLite::SQLite3 fmt::fmt)

# Only scripts/bench installs Redis's client and LMDB.
pkg_check_modules(peers QUIET IMPORTED_TARGET hiredis lmdb)
if(peers_FOUND)
  exampled_program(bench_load load.cc exampled_loads.cc lmdb_loads.cc machine_loads.cc redis_loads.cc
    LINK exampled::client exampled::ipc PkgConfig::peers)
  set_target_properties(bench_load PROPERTIES UNITY_BUILD OFF)
endif()
