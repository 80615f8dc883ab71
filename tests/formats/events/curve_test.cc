#include "formats/events/curve.h"

#include <cmath>
#include <limits>

#include "tests/support/test.h"

namespace exampled {

TEST_CASE("A curve is drawn from corner to corner between labelled axes") {
  CHECK(DrawCurve({{0, 0, 1}, {15, 0, 0}}, 11, 2) ==
        "1 ┤⠉⠒⠤⣀\n"
        "0 ┤    ⠉⠒⠤⣀\n"
        "  └────────\n"
        "   0     15\n");
}

TEST_CASE("A single point is drawn in the middle") {
  CHECK(DrawCurve({{7, 0, 0.5}}, 14, 3) ==
        "    │\n"
        "0.5 ┤    ⠐\n"
        "    │\n"
        "    └─────────\n"
        "         7\n");
}

TEST_CASE("A value that is not finite breaks the curve and marks the axis") {
  CHECK(DrawCurve({{0, 0, 1}, {6, 0, NAN}, {15, 0, 0}}, 11, 2) ==
        "1 ┤⠁\n"
        "0 ┤       ⢀\n"
        "  └───×────\n"
        "   0     15\n");
  CHECK_THAT(DrawCurve({{0, 0, NAN}, {1, 0, INFINITY}}, 11, 2), Contains("└×──────×"));
  CHECK(DrawCurve({}, 80, 9).empty());
}

TEST_CASE("A curve's labels tell its ends apart at any scale") {
  CHECK_THAT(DrawCurve({{0, 0, 1.000001}, {1, 0, 1.000002}}, 40, 2),
             Contains("1.000002 ┤") && Contains("1.000001 ┤"));
  using Steps = std::numeric_limits<int64_t>;
  CHECK_THAT(DrawCurve({{Steps::min(), 0, -1.7e308}, {Steps::max(), 0, 1.7e308}}, 1, 3),
             Contains("-1.7e+308 ┤") && Contains(" 9223372036854775807\n"));
}

}  // namespace exampled
