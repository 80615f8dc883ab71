#include "formats/statistics/histogram.h"

#include <random>

#include "tests/support/test.h"

namespace exampled {
namespace {

// Holds each bin against a count of the values between its edges.
template <typename T>
void CheckBins(const std::vector<T>& values) {
  Histogram<T> histogram;
  for (const T value : values) histogram.Add(value);
  const std::vector<HistogramBin<T>> bins = histogram.Bins();
  REQUIRE(bins.size() <= 16);
  CHECK(bins.front().low == *std::min_element(values.begin(), values.end()));
  CHECK(bins.back().high == *std::max_element(values.begin(), values.end()));
  size_t total = 0;
  for (const HistogramBin<T>& bin : bins) {
    const bool closed = std::is_integral_v<T> || &bin == &bins.back();
    const size_t count = std::count_if(values.begin(), values.end(), [&](T value) {
      return value >= bin.low && (closed ? value <= bin.high : value < bin.high);
    });
    if (bin.count != count) FAIL(bin.low << " to " << bin.high << " has " << bin.count);
    total += count;
  }
  CHECK(total == values.size());
}

}  // namespace

TEST_CASE("Up to sixteen consecutive integers get a bin each") {
  Histogram<int64_t> histogram;
  CHECK(histogram.Bins().empty());
  for (int64_t value = 10; value >= -5; --value) histogram.Add(value);
  CHECK(histogram.Bins().size() == 16);
  histogram.Add(11);
  CHECK(histogram.Bins().size() == 9);
}

TEST_CASE("A histogram is exact at the ends of each type's range") {
  using Integers = std::numeric_limits<int64_t>;
  CheckBins<int64_t>({Integers::max(), Integers::max() - 1, Integers::min(), 0, -1});
  CheckBins<int64_t>({Integers::max()});
  using Floats = std::numeric_limits<float>;
  CheckBins<float>({Floats::denorm_min(), 0, -Floats::denorm_min()});
  CheckBins<float>({-Floats::denorm_min(), Floats::max(), Floats::lowest()});
  CheckBins<float>({Floats::max()});
  CheckBins<float>({1, std::nextafter(1.f, 0.f), std::nextafter(1.f, 2.f)});
}

TEST_CASE("A histogram is exact for values of any spread and offset") {
  std::mt19937_64 random(1);
  for (int round = 0; round < 200; ++round) {
    const auto draw = [&](int shift) { return static_cast<int64_t>(random()) >> shift; };
    const int spread = 1 + random() % 63;
    const int exponent = static_cast<int>(random() % 200) - 150;
    const int64_t centre = draw(1 + random() % 63);
    std::vector<int64_t> integers;
    std::vector<float> floats;
    for (int i = 0; i < 100; ++i) {
      integers.push_back(centre + draw(spread));
      floats.push_back(std::ldexp(static_cast<float>(integers.back()), exponent));
    }
    CheckBins(integers);
    CheckBins(floats);
  }
}

}  // namespace exampled
