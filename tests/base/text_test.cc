#include "base/text.h"

#include "tests/support/test.h"

namespace exampled {

TEST_CASE("Printable text keeps accents and disarms control characters and stray bytes") {
  CHECK(Printable("größe/€ 😀") == "größe/€ 😀");
  CHECK(Printable("a\x1b[2J\n\x7f") == "a\\x1b[2J\\x0a\\x7f");
  CHECK(Printable("\xc2\x9b\xff\xe2\x82") == "\\xc2\\x9b\\xff\\xe2\\x82");
  CHECK(Quote(std::string(201, 'a')) == '"' + std::string(200, 'a') + "...\"");
}

TEST_CASE("Numbers are written for people") {
  CHECK(Commas(999) == "999");
  CHECK(Commas(9311204) == "9,311,204");
  CHECK(Plural(1, "record") == "1 record");
  CHECK(Plural(1000, "record") == "1,000 records");
  CHECK(ByteSize(1023) == "1023 B");
  CHECK(ByteSize(3 << 19) == "1.5 MiB");
}

}  // namespace exampled
