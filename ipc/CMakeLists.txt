exampled_layer(ipc FOLDERS . PUBLIC exampled::proto PRIVATE Threads::Threads)

# Only the daemon's side uses libuv.
if(EXAMPLED_PROGRAMS)
  exampled_layer(ipc_server FOLDERS server PUBLIC exampled::ipc PRIVATE PkgConfig::libuv)
endif()
