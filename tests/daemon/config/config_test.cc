#include "daemon/config/config.h"

#include "tests/support/files.h"
#include "tests/support/process.h"
#include "tests/support/test.h"

namespace exampled::daemon {

TEST_CASE("A configuration reads the same however it was saved") {
  const Scratch scratch;
  std::string utf16 = "\xff\xfe";
  for (const char c : std::string("socket = '/s'\r\nstate_dir = 'd'\r\n")) utf16 += {c, 0};
  for (const std::string& text :
       {std::string("socket = \"/s\"\nstate_dir = \"d\"\n"), utf16,
        std::string("\xef\xbb\xbf# note\r\n\r\nsocket = \"/s\"\r\n\r\nstate_dir = \"d\"")}) {
    const Config config = VALUE(LoadConfig({.config_file = scratch.Write("c.toml", text)}));
    CHECK(config.socket == "/s");
    CHECK(config.state_dir == scratch.Path("d"));
  }
}

TEST_CASE("Flags win over the configuration") {
  const Scratch scratch;
  const std::string file = scratch.Write("c.toml", "socket = '/s'\nstate_dir = '/d'");
  const Config config = VALUE(LoadConfig({.config_file = file, .socket = "/flag"}));
  CHECK(config.socket == "/flag");
  CHECK(config.state_dir == "/d");
}

TEST_CASE("A bad configuration is refused with its file and line") {
  const Scratch scratch;
  const auto load = [&](const std::string& text) {
    return LoadConfig({.config_file = scratch.Write("c.toml", text)});
  };
  CHECK_ERROR(load("\nsockt = '/s'"), kInvalidArgument, "c.toml:2: \"sockt\" is unknown");
  CHECK_ERROR(load("\n\nsocket = 3"), kInvalidArgument, "c.toml:3: \"socket\" must be text");
  CHECK_ERROR(load("state_dir = /no/quotes"), kInvalidArgument, "c.toml:1: ");
  CHECK_ERROR(load("socket = '/" + std::string(107, 's') + "'"), kInvalidArgument,
              "Linux allows 107");
  CHECK_ERROR(LoadConfig({.config_file = scratch.Path("none")}), kNotFound, "none");
}

TEST_CASE("The exit status tells a good configuration from a bad one and from a wrong call") {
  const Scratch scratch;
  CHECK(
      Run({"exampled", "--check-config", "--config", SourcePath("config/exampled.toml")}).status ==
      0);
  CHECK(Run({"exampled", "--check-config", "--config", scratch.Write("c.toml", "x = 1")}).status ==
        1);
  CHECK(Run({"exampled", "--no-such-flag"}).status == 2);
}

TEST_CASE("Every key that the default configuration shows is understood") {
  const Scratch scratch;
  std::string text;
  for (const std::string& line : Lines(ReadFile(SourcePath("config/exampled.toml")))) {
    if (line.size() > 1 && line[1] != ' ') text += line.substr(1) + "\n";
  }
  const Config config = VALUE(LoadConfig({.config_file = scratch.Write("c.toml", text)}));
  CHECK(config.collections.at("clicks").limits.max_bytes == 2UL << 30);
  CHECK(config.workers.at("keyboard").every == std::chrono::minutes(5));
  CHECK(config.runs.at("keyboard").groups.size() == 1);
}

TEST_CASE("Applications' files add users but cannot contradict each other") {
  const Scratch scratch;
  const Flags flags{
      .config_file = scratch.Write("c.toml", "[collections.c]\nread = ['root']\nmax_age = '1d'")};
  scratch.Write("conf.d/a.toml", "[collections.c]\nread = ['7', '@root']");
  scratch.Write("conf.d/a.toml.dpkg-old", "nonsense");
  CHECK(VALUE(LoadConfig(flags)).collections.at("c").read.users == std::vector<uid_t>{0, 7});
  const auto with = [&](const std::string& text) {
    return scratch.Write("conf.d/b.toml", text), LoadConfig(flags);
  };
  CHECK_ERROR(with("[collections.c]\nmax_age = '2d'"), kInvalidArgument,
              "b.toml:2: \"max_age\" is set in an earlier file");
  CHECK_ERROR(with("socket = '/s'"), kInvalidArgument, "b.toml:1: \"socket\" is unknown");
  CHECK_ERROR(with("[collections.d]\nwrite = ['no-such-user']"), kInvalidArgument,
              "which is no user");
  CHECK_ERROR(with("[collections.d]\nmax_bytes = '2 gigs'"), kInvalidArgument, "must be a size");
  CHECK_ERROR(with("[collections.d]\ncommit_delay = '1m'"), kInvalidArgument, "at most 20s");
  CHECK_ERROR(with("[collections.d]\nmax_state_bytes = '2GiB'"), kInvalidArgument, "at most 1GiB");
  CHECK_ERROR(with("[collections.d]\ncompress = 'zstd'"), kInvalidArgument, "true or false");
}

}  // namespace exampled::daemon
