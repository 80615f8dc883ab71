exampled_layer(daemon
  PUBLIC exampled::storage exampled::ipc_server exampled::analysis spdlog::spdlog
  PRIVATE PkgConfig::libseccomp tomlplusplus::tomlplusplus PkgConfig::systemd Threads::Threads)
target_compile_definitions(exampled_daemon PUBLIC EXAMPLED_VERSION="${PROJECT_VERSION}")

exampled_program(exampled main.cc LINK exampled::daemon CLI11::CLI11)
install(TARGETS exampled)
