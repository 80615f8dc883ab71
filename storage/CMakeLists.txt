exampled_layer(storage PUBLIC exampled::proto absl::flat_hash_map
  PRIVATE absl::btree absl::cleanup absl::int128 SQLite::SQLite3 PkgConfig::libxxhash PkgConfig::libzstd)

# musl lacks this, and gives freed memory back by itself.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(malloc_trim malloc.h HAVE_MALLOC_TRIM)
set_source_files_properties(index/view_cache.cc PROPERTIES
  COMPILE_DEFINITIONS HAVE_MALLOC_TRIM=$<BOOL:${HAVE_MALLOC_TRIM}>)
