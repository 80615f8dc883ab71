#include "base/units.h"

#include "tests/support/test.h"

namespace exampled {

using namespace std::chrono_literals;

TEST_CASE("Durations are read as people write them and written back") {
  CHECK(VALUE(ParseDuration("30d")) == 720h);
  CHECK(VALUE(ParseDuration("1h 30m")) == 90min);
  CHECK(VALUE(ParseDuration("0.25s")) == 250ms);
  CHECK(VALUE(ParseDuration("2w")) == 336h);
  CHECK(FormatDuration(49h + 1500ms) == "2d1h1s500ms");
  for (const char* bad : {"", "30", "-1s", "1y", "d", "1e3s", "5M", "infs"}) {
    CHECK_ERROR(ParseDuration(bad), kInvalidArgument, "must be a duration");
  }
  CHECK_ERROR(ParseDuration("99999999999999999999d"), kInvalidArgument, "100 years");
}

TEST_CASE("A whole number has digits only and lies in its range") {
  CHECK(VALUE(ParseWholeNumber("010", 1, 10)) == 10);
  for (const char* bad : {"", "0", "11", "-1", "1.0", "0x1", "18446744073709551617"}) {
    CHECK_ERROR(ParseWholeNumber(bad, 1, 10), kInvalidArgument, "from 1 to 10");
  }
}

}  // namespace exampled
