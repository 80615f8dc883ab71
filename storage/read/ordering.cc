#include "storage/read/ordering.h"

#include <algorithm>
#include <cmath>

#include <exampled/limits.h>

#include "base/crc32c.h"
#include "base/text.h"
#include "exampled/proto/protocol.pb.h"

namespace exampled::storage {
namespace {

constexpr size_t kMaxFeatureNameBytes = 1024;
// A cursor stores its weights again with each commit.
constexpr int kMaxWeights = 4096;
constexpr size_t kMaxWeightNameBytes = 256;

Status ParseWeights(const wire::Ordering& ordering, IndexUse& use) {
  if (ordering.weights_size() > kMaxWeights)
    return InvalidArgument("at most {} values can be given a weight", Commas(kMaxWeights));
  for (const wire::Weight& given : ordering.weights()) {
    const double weight = given.weight();
    if (given.value().size() > kMaxWeightNameBytes)
      return InvalidArgument("a value that has a weight may have {} bytes", kMaxWeightNameBytes);
    if (weight != 0 && !(weight >= 1e-6 && weight <= 1e6)) {
      return InvalidArgument("the weight of {} is {}; it must be 0, or from 0.000001 to 1,000,000",
                             Quote(given.value()), weight);
    }
    use.weights.emplace_back(given.value(), std::llround(weight * IndexUse::kUnitWeight));
  }
  std::ranges::sort(use.weights);
  const auto twice = std::ranges::adjacent_find(
      use.weights, [](const auto& a, const auto& b) { return a.first == b.first; });
  if (twice == use.weights.end()) return OkStatus();
  return InvalidArgument("the value {} has two weights", Quote(twice->first));
}

}  // namespace

Status CheckFeatureName(std::string_view feature) {
  if (!feature.empty() && feature.size() <= kMaxFeatureNameBytes) return OkStatus();
  return InvalidArgument("the name of a feature to index must have 1 to {} bytes",
                         Commas(kMaxFeatureNameBytes));
}

uint32_t FeatureChecksum(std::string_view feature) { return Crc32c(feature); }

StatusOr<Ordering> ParseOrdering(const wire::Ordering& ordering) {
  const bool balance = !ordering.balance().empty();
  if (!balance && !ordering.weights().empty()) return InvalidArgument("weights need `balance`");
  if (int{balance} + int{ordering.has_window()} + int{ordering.has_rehearse()} != 1)
    return InvalidArgument("a read can have only one of `balance`, `window` and `rehearse`");
  Ordering parsed;
  IndexedSpec& spec = parsed.spec;
  if (balance) {
    parsed.use.feature = ordering.balance();
    RETURN_IF_ERROR(ParseWeights(ordering, parsed.use));
    spec.weighting = parsed.use.weighting();
  } else if (ordering.has_window()) {
    const wire::Window& window = ordering.window();
    if (window.length() == 0 && (window.stride() != 0 || !window.within().empty()))
      return InvalidArgument("`stride` and `within` need the length of a `window`");
    if (window.length() == 0 || window.length() > kMaxWindowLength)
      return InvalidArgument("a window must have 1 to {} records", Commas(kMaxWindowLength));
    parsed.use.feature = window.within();
    spec.kind = IndexedSpec::Kind::kWindows;
    spec.length = window.length();
    spec.stride = window.stride() == 0 ? window.length() : window.stride();
  } else {
    if (!(ordering.rehearse() >= 0 && ordering.rehearse() <= 0.99)) {
      return InvalidArgument(
          "`rehearse` is the share of old records, so it must be from 0 to 0.99, not {}",
          ordering.rehearse());
    }
    spec.kind = IndexedSpec::Kind::kRehearsal;
    spec.share = std::lround(ordering.rehearse() * IndexedSpec::kWholeShare);
  }
  if (!parsed.use.feature.empty()) RETURN_IF_ERROR(CheckFeatureName(parsed.use.feature));
  spec.feature = FeatureChecksum(parsed.use.feature);
  return parsed;
}

}  // namespace exampled::storage
