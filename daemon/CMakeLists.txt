exampled_layer(daemon
  PUBLIC exampled::storage exampled::ipc_server exampled::analysis spdlog::spdlog
  PRIVATE PkgConfig::libseccomp tomlplusplus::tomlplusplus PkgConfig::systemd Threads::Threads)
target_compile_definitions(exampled_daemon PUBLIC EXAMPLED_VERSION="${PROJECT_VERSION}")

# musl has neither of these.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(mallopt malloc.h HAVE_MALLOPT)
check_cxx_symbol_exists(sigabbrev_np string.h HAVE_SIGABBREV_NP)
target_compile_definitions(exampled_daemon PRIVATE
  HAVE_MALLOPT=$<BOOL:${HAVE_MALLOPT}> HAVE_SIGABBREV_NP=$<BOOL:${HAVE_SIGABBREV_NP}>)

exampled_program(exampled main.cc LINK exampled::daemon CLI11::CLI11)
install(TARGETS exampled)
