#include <filesystem>
#include <fstream>
#include <set>

#include "tests/support/process.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

namespace fs = std::filesystem;
using Records = std::vector<std::string>;

std::string TokenOf(const std::string& json) {
  const size_t begin = std::string_view(R"({"token":")").size();
  return json.substr(begin, json.find('"', begin) - begin);
}

struct TextLog {
  void Type(std::string_view text) const { std::ofstream(path, std::ios::app) << text; }

  void Rotate(bool copy) const {
    for (int age = 4; age > 0; --age) {
      const std::string older = fmt::format("{}.{}", path, age);
      if (fs::exists(older)) fs::rename(older, fmt::format("{}.{}", path, age + 1));
    }
    copy ? void(fs::copy_file(path, path + ".1")) : fs::rename(path, path + ".1");
  }

  Records After(const std::string& token) const {
    Records arguments = {Program("example_next_word_worker"), path};
    if (!token.empty()) arguments.push_back("--after=" + token);
    const Outcome outcome = Run(arguments);
    INFO(outcome.err);
    REQUIRE(outcome.status == 0);
    return Lines(outcome.out);
  }

  // Runs the worker from the last stored token, and returns how many records are new.
  size_t Collect() {
    const Records more = After(stored.empty() ? "" : TokenOf(stored.back()));
    stored.insert(stored.end(), more.begin(), more.end());
    return more.size();
  }

  Scratch scratch;
  std::string path = scratch.Path("typed.log");
  Records stored;
};

TEST_CASE_METHOD(TextLog, "the next-word worker waits for the rest of a half-written line") {
  CHECK(Collect() == 0);
  Type("see you\nwe meet at no");
  CHECK(Collect() == 1);
  Type("on today\n");
  CHECK(Collect() == 4);
  CHECK_THAT(stored.back(), Contains(R"({"context":["meet","at","noon"],"next":["today"]})"));
}

TEST_CASE_METHOD(TextLog,
                 "the next-word worker resumes exactly from every token across rotations") {
  const bool copy = GENERATE(false, true);
  for (const char* last_line : {"a b c\n", "d e f\n\nalone\n", "g h i\ncut sho"}) {
    Type("good morning\n");
    CHECK(Collect() == 1);
    Type(last_line);
    Rotate(copy);
    CHECK(Collect() == 2);
    scratch.Write("typed.log", "");
    CHECK(Collect() == 0);
  }
  REQUIRE(stored == After(""));
  std::set<std::string> tokens;
  for (auto record = stored.begin(); record != stored.end(); ++record) {
    CHECK(tokens.insert(TokenOf(*record)).second);
    CHECK(After(TokenOf(*record)) == Records(record + 1, stored.end()));
  }
}

TEST_CASE_METHOD(TextLog, "the next-word worker goes on when the file of its token is gone") {
  if (GENERATE(false, true)) scratch.Write("typed.log.1", "old news\n");
  Type("one two\n");
  const size_t before = Collect();
  scratch.Write("typed.log", "three four five\n");
  CHECK(Collect() == 2);
  CHECK(Collect() == 0);
  CHECK_THAT(stored.at(before), Contains("four"));
}

TEST_CASE_METHOD(TextLog, "the next-word worker fails on a foreign token or a missing folder") {
  const std::string worker = Program("example_next_word_worker");
  CHECK_THAT(Run({worker, path, "--after", "row-7"}).err, Contains("error code 2"));
  CHECK_THAT(Run({worker, scratch.Path("none/log")}).err, Contains("error code 1"));
}

}  // namespace
}  // namespace exampled
