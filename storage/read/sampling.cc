#include "storage/read/sampling.h"

#include <algorithm>
#include <span>

#include <absl/numeric/int128.h>
#include <exampled/limits.h>

#include "base/bytes.h"
#include "base/text.h"
#include "exampled/proto/protocol.pb.h"
#include "storage/collection/identity.h"
#include "storage/index/priority_table.h"
#include "storage/read/permutation.h"
#include "storage/read/tokens.h"

namespace exampled::storage {
namespace {

// Within these limits, a priority raised to the exponent fits a float.
constexpr double kMaxExponent = 4;
constexpr float kMaxPriority = 1e9;

uint64_t RandomBelow(uint64_t bound, uint64_t& state) {
  return absl::Uint128High64(absl::uint128(NextRandom(state)) * bound);
}

// Draws positions until they have a record.
Status DrawByRejection(Gaps& gaps, Range positions, uint64_t& state, std::span<Draw> draws) {
  for (Draw& draw : draws) {
    for (uint64_t next_left = UINT64_MAX; next_left != draw.position;) {
      draw.position = positions.begin + RandomBelow(positions.size(), state);
      ASSIGN_OR_RETURN(next_left, gaps.SkipRemoved(draw.position));
    }
  }
  return OkStatus();
}

// Draws the numbers of records, and finds their positions in one pass over the gaps.
Status DrawByNumber(Gaps& gaps, Range positions, uint64_t records, uint64_t& state,
                    std::span<Draw> draws) {
  std::vector<std::pair<uint64_t, Draw*>> numbers;
  for (Draw& draw : draws) numbers.emplace_back(RandomBelow(records, state), &draw);
  std::ranges::sort(numbers);
  auto next = numbers.begin();
  uint64_t passed = 0;
  return gaps.VisitLive(positions, [&](Range run) {
    for (; next != numbers.end() && next->first < passed + run.size(); ++next)
      next->second->position = run.begin + next->first - passed;
    passed += run.size();
    return next != numbers.end();
  });
}

}  // namespace

Status CheckSample(const wire::Sample& request) {
  if (request.records() == 0 || request.records() > kMaxBatchRecords)
    return InvalidArgument("a sample must have 1 to {} records", Commas(kMaxBatchRecords));
  const double exponent = request.priority_exponent();
  if (exponent >= 0 && exponent <= kMaxExponent) return OkStatus();
  return InvalidArgument("the priority exponent must be from 0 to {}, not {}", kMaxExponent,
                         exponent);
}

Status CheckPriorities(const wire::SetPriorities& request) {
  const auto count = static_cast<size_t>(request.tokens_size());
  if (request.tokens_size() != request.priorities_size()) {
    return InvalidArgument("each token needs one priority, but there are {} for {}",
                           Commas(request.priorities_size()), Plural(count, "token"));
  }
  if (count > kMaxBatchRecords)
    return InvalidArgument("at most {} priorities can be set at once", Commas(kMaxBatchRecords));
  for (const float priority : request.priorities()) {
    if (priority >= 0 && priority <= kMaxPriority) continue;
    return InvalidArgument("a priority must be from 0 to 1e9, not {}; none was set", priority);
  }
  return OkStatus();
}

StatusOr<std::vector<Draw>> MakeDraws(Database& db, const Collection& collection,
                                      const wire::Sample& request, PriorityTable* table) {
  if (collection.records == 0)
    return FailedPrecondition("collection {} has no records to draw", Quote(collection.name));
  uint64_t state = request.has_seed() ? Mix64(request.seed()) : RandomId();
  const auto records = static_cast<double>(collection.records);
  std::vector<Draw> draws(request.records(), {.probability = 1 / records});
  if (table != nullptr) {
    const double total = table->Total(request.priority_exponent());
    if (total == 0) {
      return FailedPrecondition("every record of collection {} has the priority 0",
                                Quote(collection.name));
    }
    std::vector<double> points(draws.size());
    for (double& point : points)
      point = static_cast<double>(NextRandom(state) >> 11) * 0x1p-53 * total;
    std::ranges::transform(table->Draw(points), draws.begin(), [&](const auto& drawn) {
      return Draw{drawn.position, drawn.weight / total};
    });
    return draws;
  }
  // A lookup costs about as much as passing eight gaps, and there are no more gaps than records.
  Gaps gaps(db, collection);
  const Range positions{collection.first, collection.next};
  const double lookups = request.records() * static_cast<double>(positions.size()) / records;
  RETURN_IF_ERROR(8 * lookups < records
                      ? DrawByRejection(gaps, positions, state, draws)
                      : DrawByNumber(gaps, positions, collection.records, state, draws));
  return draws;
}

StatusOr<std::string_view> RecordTokens::Of(uint64_t position) {
  auto known = std::ranges::find_if(
      known_, [&](const Known& each) { return each.positions.Contains(position); });
  if (known == known_.end()) {
    ASSIGN_OR_RETURN(const Identity identity, IdentityFor(db_, collection_, position + 1));
    std::erase_if(known_, [&](const Known& each) { return each.identity == identity.value; });
    known = known_.insert(known_.end(), {identity.value, {position, identity.horizon}});
  }
  Mint({.identity = known->identity, .step = position + 1, .record = position}, minted_);
  return minted_;
}

StatusOr<std::optional<uint64_t>> RecordTokens::PositionOf(std::string_view token) {
  // A plain token is valid if one with its identity has been, and it is within the same horizon.
  const std::optional<ResumePoint> point = ParseMinted(token);
  const bool plain = point && point->record && !point->fixed && !point->lease;
  if (plain) {
    const auto horizon = horizons_.find(point->identity);
    if (horizon != horizons_.end() && *point->record < horizon->second) return point->record;
  }
  const StatusOr<ResolvedToken> resolved = ResolveToken(db_, collection_, token);
  if (absl::IsNotFound(resolved.status())) return std::nullopt;
  RETURN_IF_ERROR(resolved.status());
  if (!resolved->point.record) return NamesNoRecord(token);
  if (plain) horizons_[point->identity] = resolved->horizon;
  return resolved->point.record;
}

}  // namespace exampled::storage
