exampled_layer(ipc PUBLIC exampled::proto PRIVATE PkgConfig::libuv Threads::Threads)
