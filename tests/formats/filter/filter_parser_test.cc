#include <random>

#include "formats/filter/filter.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

std::string CanonicalText(std::string_view text) { return VALUE(Filter::Parse(text)).text(); }

std::string Mistake(std::string_view text) {
  return std::string(Message(Filter::Parse(text).status()));
}

std::string Repeat(std::string_view text, size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

}  // namespace

TEST_CASE("Spellings of one filter have the same canonical text") {
  CHECK(CanonicalText(
            "((label IN(3,1,3.0)))AND\n NOT('lang'=='en'or score<.50)and(has( image/x ))") ==
        R"(label in (1, 3) and not (lang == "en" or score < 0.5) and has(image/x))");
  CHECK(CanonicalText("a==1 or(b==1 or(c==1 and d==1))") ==
        "a == 1 or b == 1 or c == 1 and d == 1");
  CHECK(CanonicalText("bucket(1e2)<9 and bucket('a b',7)not in(true)") ==
        R"(bucket(100) < 9 and bucket("a b", 7) not in (1))");
  CHECK(CanonicalText("x in (+012.50, -0.0, 1E3, 15e-4, 25e39, 1e-30, -inf)") ==
        "x in (-inf, 0, 1e-30, 0.0015, 12.5, 1000, 2.5e40)");
  CHECK(CanonicalText(R"('Or' in ('é\t"\\', '\xff', ''))") ==
        R"("Or" in ("", "é\x09\"\\", "\xff"))");
}

TEST_CASE("A syntax error shows the filter with a caret under its column") {
  CHECK(Mistake("größe > 1\tand label = 3") ==
        "the filter has a mistake at column 21: write == to compare\n"
        "  größe > 1 and label = 3\n"
        "                      ^");
  const std::string padding = Repeat("é", 100);
  CHECK(Mistake(padding + " ? " + padding) ==
        "the filter has a mistake at column 102: this character can only stand between quotes\n"
        "  ..." +
            Repeat("é", 29) + " ? " + Repeat("é", 29) + "...\n" + std::string(35, ' ') + "^");
}

TEST_CASE("A syntax error says what belongs in its place") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"", "column 1: expected a feature's key"},
      {"a == 1 and", "column 11: expected a feature's key"},
      {"3 < a", "column 1: expected a feature's key; if this is one, put it in quotes"},
      {"two words == 1", "column 5: expected ==, !="},
      {"lang == en", "column 9: expected a number, or text in quotes"},
      {"a == 1.2.3", "column 6: expected a number"},
      {"a == 1e", "column 6: expected a number"},
      {"a == 'en", "column 6: this quote is never closed"},
      {"a == '\\x4'", "column 7: the escapes are"},
      {"a == 1 && b == 2", "column 8: write \"and\""},
      {"a == 1)", "column 7: expected \"and\", \"or\" or the end"},
      {"(a == 1", "column 8: expected \"and\", \"or\" or \")\""},
      {"a in [1]", "column 6: a list goes in round brackets"},
      {"a in ()", "column 7: expected a number"},
      {"a in (1 2)", "column 9: expected \",\" or \")\""},
      {"a in (1, 'b')", "column 10: a list holds numbers or text, not both"},
      {"len(a) > 1", "column 1: the functions are has and bucket"},
      {"has(a", "column 6: expected \")\""},
      {"bucket(user) < 1", "column 12: expected a comma and the number of buckets"},
      {"bucket(0) < 1", "column 8: expected the number of buckets"},
      {"bucket(a, 2.5) < 1", "column 11: expected the number of buckets"},
      {"bucket(2) == 'a'", "column 14: expected a number to compare the bucket with"},
  }));
  CHECK_ERROR(Filter::Parse(text), kInvalidArgument, message);
}

TEST_CASE("A filter may reach each limit but not pass it") {
  const auto nested = [](size_t n) { return Repeat("(", n) + "a == 1" + Repeat(")", n); };
  REQUIRE_OK(Filter::Parse(nested(32)));
  CHECK_THAT(Mistake(nested(33)), Contains("column 33") && Contains("may nest 32 deep"));
  CHECK_THAT(Mistake(Repeat("not ", 4000) + "a == 1"), Contains("may nest 32 deep"));

  REQUIRE_OK(Filter::Parse(Repeat("a == 1 or ", 255) + "has(a)"));
  CHECK_THAT(Mistake(Repeat("a == 1 or ", 256) + "has(a)"), Contains("may have 256 tests"));

  const std::string key(filter::kMaxBytes - 5, 'k');
  REQUIRE_OK(Filter::Parse(key + " == 1"));
  CHECK(Mistake(key + " == 10") == "the filter is 16,385 bytes; the limit is 16,384");
  CHECK_THAT(Mistake(key + "==100"), Contains("with standard spacing"));
}

TEST_CASE("A mangled filter is refused with a caret or has canonical text that parses to itself") {
  const std::vector<std::string> pieces = {"(",  ")",  " not ", " and ", " or ", "'",
                                           "\"", "\\", ",",     "e",     "-1",   ".",
                                           "0",  "é",  "\xc2",  "\n",    "9e9"};
  std::mt19937 random(1);
  int accepted = 0;
  for (int i = 0; i < 20'000; ++i) {
    std::string text = "not (a in (1, 2.5) or 'b c' != \"x\") and has(d) or bucket(e, 10) < 3";
    for (size_t n = 1 + random() % 3; n > 0; --n) {
      const size_t at = random() % text.size();
      text.erase(at, random() % 3);
      text.insert(at, pieces[random() % pieces.size()]);
    }
    const StatusOr<Filter> filter = Filter::Parse(text);
    accepted += filter.ok();
    if (filter.ok() ? CanonicalText(filter->text()) != filter->text()
                    : !Message(filter.status()).ends_with('^')) {
      FAIL(text);
    }
  }
  CHECK(accepted > 500);
}

}  // namespace exampled
