file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
exampled_program(examplectl ${sources}
  LINK exampled::client exampled::ipc exampled::analysis exampled::tables CLI11::CLI11 absl::time)
# Each command has the same private names.
set_target_properties(examplectl PROPERTIES UNITY_BUILD OFF)
target_compile_definitions(examplectl PRIVATE EXAMPLED_VERSION="${PROJECT_VERSION}")
install(TARGETS examplectl)
