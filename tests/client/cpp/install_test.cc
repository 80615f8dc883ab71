#include "tests/support/daemon.h"
#include "tests/support/test.h"

namespace exampled {

TEST_CASE("A project outside the checkout builds against the installed library") {
  SKIP_IN_BUILD(kSanitized || kEmulated, "this library does not link with the usual compiler");
  const TestDaemon daemon;
  daemon.scratch.Write("app/main.cc", ReadFile(SourcePath("examples/quickstart.cc")));
  daemon.scratch.Write("app/CMakeLists.txt", R"(
    cmake_minimum_required(VERSION 3.22)
    project(app CXX)
    find_package(exampled 0.1 REQUIRED)
    add_executable(app main.cc)
    target_compile_options(app PRIVATE -Wall -Wextra -Werror)
    target_link_libraries(app PRIVATE exampled::client))");
  const Outcome outcome = daemon.Shell(
      fmt::format("cmake --install '{0}' --prefix usr >&2;"
                  "cmake app -B built -DCMAKE_PREFIX_PATH=$PWD/usr >&2;"
                  "cmake --build built >&2; built/app; usr/bin/examplectl count clicks; test -x "
                  "usr/bin/exampled",
                  Program("..")));
  INFO(outcome.err);
  CHECK(outcome.status == 0);
  CHECK(outcome.out == "click-1 has label 1\nclick-2 has label 2\n3\n");
}

}  // namespace exampled
