file(GLOB sources CONFIGURE_DEPENDS *.cc)
exampled_program(examplectl ${sources} LINK exampled::client exampled::formats CLI11::CLI11 absl::time)
target_compile_definitions(examplectl PRIVATE EXAMPLED_VERSION="${PROJECT_VERSION}")
install(TARGETS examplectl)
